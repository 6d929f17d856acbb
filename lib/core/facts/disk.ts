import type { Uncommitted } from "../document/sections/repository.ts";

/**
 * What the machine can say about a session's files. The core asks, and `system/` answers.
 * Paths are absolute and spelled as `Paths` spells them. Times are milliseconds since 1970.
 */
export interface Disk {
  /** The home directory of the machine that we run on. */
  home: string;
  /** The session's directory on this machine, for display. */
  directory: string;
  /** The work tree around that directory. Where there is none, its status says so. */
  ownTree(): WorkTree;
  /** The further work trees that hold any of these paths. */
  treesAround(paths: string[]): WorkTree[];
  /** Undefined when nothing is there. */
  look(path: string): FileEntry | undefined;
  /** The file is a handoff of ours, or is about to become one. */
  isNote(path: string): boolean;
}

export interface FileEntry {
  modifiedAt: number;
  isFolder: boolean;
}

/** When git fails, `status` gives the reason, and the other methods return nothing. */
export interface WorkTree {
  top: string;
  /** Made by `git worktree add`, or a submodule. */
  isLinked: boolean;
  status(): Promise<Status>;
  /**
   * The latest commits on HEAD and on local branches, newest first, and those of `hashes` that git still has.
   * Whether they are pushed is found out only if one of them `matters`.
   */
  commits(hashes: string[], matters: (commit: GitCommit) => boolean): Promise<GitCommit[]>;
  filesOf(hashes: string[], only?: "deleted"): Promise<string[]>;
  /** Some of the tracked files that git knows to have been written after `time`. */
  writtenAfter(time: number): Promise<string[]>;
  ignored(paths: string[]): Promise<string[]>;
  /** How HEAD has moved away from a commit. Undefined when git does not know that commit. */
  movesSince(hash: string): Promise<Moves | undefined>;
  /** The latest stashes, newest first. */
  stashes(): Promise<Stash[]>;
}

export interface Stash {
  name: string;
  /** The commit on which it was made. */
  base: string;
  files: string[];
}

export interface Status {
  branch?: string;
  commit?: string;
  uncommitted?: Uncommitted[];
  unavailable?: string;
}

export interface GitCommit {
  hash: string;
  parents: string[];
  subject: string;
  authoredAt: number;
  committedAt: number;
  isPushed: boolean;
  /** A reset, an amend or a rebase has left it on no branch. */
  isAbandoned: boolean;
}

export interface Moves {
  /** Subjects, newest first. */
  gained: string[];
  lost: string[];
  /** The files that differ between the two commits. */
  files: string[];
}
