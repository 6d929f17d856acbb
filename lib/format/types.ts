export const FILE_STATES = ["changed", "deleted", "attempted", "read"] as const;
export type FileState = (typeof FILE_STATES)[number];

export interface FileFact {
  path: string;
  state: FileState;
  note?: string;
  /** Set when `path` is a folder that stands for this many files left unnamed. */
  count?: number;
}

export interface Skill {
  name: string;
  path?: string;
}

export interface Rule {
  text: string;
  pinned: boolean;
}

export interface Check {
  command: string;
  result: "passed" | "failed" | "unknown";
  stale: boolean;
  errorLine?: string;
}

export interface Repository {
  directory: string;
  sessionId: string;
  /** Absent on a detached HEAD. */
  branch?: string;
  /** Absent before the first commit. */
  commit?: string;
  uncommitted?: { path: string; status: string }[];
  /** Why git's facts are missing. */
  unavailable?: string;
}

/** Markdown for the two parts that code does not own. */
export interface Story {
  context: string;
  task: string;
}

export interface Handoff {
  /** Lines above the story, such as "written without a model". */
  labels: string[];
  story: Story;
  goal: string;
  rules: Rule[];
  checks: Check[];
  repository: Repository;
  /** Oldest first. */
  files: FileFact[];
  skills: Skill[];
}
