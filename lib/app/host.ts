// The contract between the app and a host: Pi, Claude Code, Codex or the command line.
// A host hands what the user typed to `runCommand` (run.ts), and shows the `Result`.
import type { HandoffData } from "../core/ledger/items.ts";
import type { HandoffResult } from "../core/pipeline/build-handoff.ts";
import type { Pin, SessionRecord, Source } from "../core/record/record.ts";
import type { Draft } from "../core/story/attempts.ts";
import type { StoryInput } from "../core/story/requests.ts";
import type { Fields } from "../core/text/fields.ts";
import type { Store } from "../store/store.ts";
import type { LoadedSettings } from "./settings.ts";
import type { CommandName } from "./verbs.ts";

/** The app copies a host with `...`, so make it a plain object whose functions need no `this`. */
export interface Host {
  /** Where the session's work lies on this machine. */
  readonly cwd: string;
  readonly store: Store;
  readonly session: SessionStore;
  readonly commandName: CommandName;
  /** What the user types for an empty session, such as `/new`. */
  readonly newSessionCommand?: string;
  settings(): LoadedSettings;
  /** A remark beside a verb's result. A host without `openSession` may get one twice. */
  notify(text: string, level: Level): void;
  /** Undefined while the host cannot tell. */
  contextUsage?(): ContextUsage | undefined;
  /** Without it, a handoff is facts-only unless a stored story is up to date. */
  readonly writer?: StoryWriter;
  /** Absent where nobody can answer. */
  readonly dialogs?: Dialogs;
  /** Without it, `copy` gives the text as its output. */
  copy?(text: string): Promise<Delivery>;
  /** Replaces the session, and shows `next.notice` in the new one. Without it, the handoff is left as a note. */
  openSession?(next: NextSession): Promise<void>;
  /** Wraps the making of a handoff and `openSession`, so that the host can hold what the user types meanwhile. */
  whileLeaving?<T>(leave: () => Promise<T>): Promise<T>;
  /** Kept with the note that stands in for `openSession`, so that only the session it is meant for takes it. */
  noteAddress?(): Fields;
  readonly automation?: Automation;
  /** Logs of this host that are outside its usual folders, such as those of Pi's `--session-dir`. */
  otherLogs?(): string[];
  /** One of those, or any other log that only the host knows the place of, by its session's id. */
  findLog?(sessionId: string): string | undefined;
  /** What the host wants to have again when this handoff is reused. It becomes the checkpoint's `extra`. */
  extraToKeep?(built: HandoffResult): unknown;
}

export type Level = "info" | "warning" | "error";

/** What a verb gives its host to show. A failure is thrown, as a `UserFacingError` or as `Cancelled`. */
export interface Result {
  /** What was asked for, such as a handoff or a list. On a command line it is standard output. */
  output?: string;
  /** Says what was done. */
  message?: string;
  /** The delivery failed, and `output` has the handoff so that it is not lost. The host shows this as an error. */
  failure?: string;
}

/** One session, and what we keep for it. Pi keeps that in its session entries; other hosts use `StoredSession`. */
export interface SessionStore {
  source(): Source;
  /** False for a session that the user wants no trace of: its handoffs stay out of the store. */
  isSaved?(): boolean;
  /** A name that the user gave it, where the host can tell that from a generated one. */
  usersName?(): string | undefined;
  /** The conversation, with its pins and earlier handoffs. */
  record(): SessionRecord;
  /** Names the state of the conversation: it changes exactly when something new enters. */
  basis(): string;
  /** Those of the active branch, oldest first. */
  checkpoints(): Checkpoint[];
  /** Keeps a checkpoint, and its data in the store. It never throws: a failure costs a remark. */
  keep(checkpoint: Checkpoint, data: HandoffData | undefined, request: CommandRequest): Kept;
  /** The pin commands, oldest first. With `after`, only those that followed the conversation that it tells. */
  pins(after?: Checkpoint): PinChange[];
  addPin(change: PinChange): void;
  /** Claims the right to write a story, and gives its release. Undefined while another has it. */
  lock(): (() => void) | undefined;
  /** Why the last request to a model failed, if it did. */
  lastError: string | undefined;
}

/** Whether a later command can get the handoff again: for good, until the host quits, or not at all. */
export type Kept = "stored" | "in memory" | "no";

export type PinChange = Pick<Pin, "action" | "rule">;

export type Trigger = "command" | "idle" | "context" | "chain" | "agent" | "compaction";

/** A handoff that is kept with its session, so that it can be given again without a request. */
export interface Checkpoint {
  /** Its data is in the store under this id. Those of version 0.1 have none. */
  id?: string;
  text: string;
  /** The Repository section as it stands in `text`. */
  repository: string;
  files: number;
  /** What the model was sent: the whole conversation, excerpts, or nothing. */
  route: "aligned" | "digest" | "facts";
  trigger: Trigger;
  createdAt: number;
  /** With `goal` and `pins`, what it was made from: it is up to date while all three hold. */
  basis: string;
  goal: string;
  pins: string[];
  withdrawn: { rule: string; words: string }[];
  edited: boolean;
  brief?: boolean;
  /** The model that wrote the story. */
  writer?: string;
  /** The model that was asked first, and failed. */
  insteadOf?: string;
  /** It is facts-only because the model failed, not because the user asked for that. */
  failed?: boolean;
  /** The command that made it, such as `copy`. */
  verb?: string;
  extra?: unknown;
}

/** What a command, a trigger or a chain asks for. */
export interface CommandRequest {
  /** What followed the verb: for a handoff, its goal. */
  text: string;
  trigger: Trigger;
  noModel?: boolean;
  review?: boolean;
  last?: boolean;
  redo?: boolean;
  brief?: boolean;
  /** The value of `--model`, as typed. */
  model?: string;
  /** The file that `save` was given, as typed. */
  file?: string;
  /** The story is of another log than the open session's, so the session's context has no part in it. */
  foreign?: boolean;
  /** What the handoff is for. */
  verb?: "checkpoint" | "continue" | "copy" | "save" | "park" | "from";
  /** Cancels the command. */
  signal?: AbortSignal;
  progress?: Progress;
}

export type RunningRequest = CommandRequest & { signal: AbortSignal };

export interface Progress {
  stage(name: string): void;
  received(characters: number): void;
  /** Runs a dialog, whose Escape is its own. */
  aside<T>(dialog: () => Promise<T>): Promise<T>;
  end(): void;
}

export interface StoryWriter {
  /** The model that would be asked first. A stored story by another is not reused. Undefined accepts any. */
  name(request: Pick<CommandRequest, "model">): string | undefined;
  /** It throws only when the request is cancelled or wrong. A model's failure is a draft of kind "failed". */
  write(input: StoryInput, request: RunningRequest): Promise<WrittenStory>;
}

export interface WrittenStory {
  draft: Draft;
  /** The model that wrote it, if that is not the one that `name` gave. */
  writer?: string;
  /** Follows "written from excerpts" in the closing line, such as " by x/y, 90% from cache, $0.02". */
  detail?: string;
  warnings?: string[];
  /** Set when the user chose another model to go on with. */
  successorModel?: string;
}

/** Each gives undefined when the user backs out. */
export interface Dialogs {
  select(question: string, choices: string[]): Promise<string | undefined>;
  /** Gives the index of the chosen row. Without it, the rows are offered through `select`. */
  pick?(question: string, rows: Row[]): Promise<number | undefined>;
  edit?(title: string, text: string): Promise<string | undefined>;
}

export interface Row {
  title: string;
  /** Short values, aligned from row to row. */
  columns: string[];
  /** What the user should know before choosing it. A narrow list has only a star for it. */
  remark?: string;
  /** The preview's first line, such as where it is kept. */
  place: string;
  preview: string;
  /** A few lines to show above the preview. They take time, so ask only for the selected row's. */
  details?(): Promise<string>;
}

/** "terminal" means that the text was offered to the terminal, which does not say whether it took it. */
export type Delivery = { kind: "copied" | "terminal" } | { kind: "failed"; cause: string };

export interface NextSession {
  /** Its first prompt. */
  text: string;
  goal?: string;
  /** The session whose work it takes over, as far as that is known. `name` is one that the user gave it. */
  from?: { id: string; agent?: string; logPath?: string; name?: string };
  /** Takes over in place of the session's model. */
  model?: string;
  notice: string;
  /** To be shown in the new session, since the screen is cleared. */
  warnings: string[];
  /** The user should read it before it starts: it is facts-only, or may be a stranger's. */
  readFirst?: {
    /** Such as "It is facts-only". */
    reason: string;
    /** In place of the other notice, for a host that puts the text into its editor. */
    notice: string;
    /** For a host that has no editor, and does not start it. */
    refusal: string;
  };
}

export interface ContextUsage {
  tokens: number;
  contextWindow: number;
  /** From 0 to 100. */
  percent: number;
}

/** What the host runs unasked, as far as `status`, `auto` and `pause` need it. lib/app/auto has the rules. */
export interface Automation {
  idle?(): IdleStatus;
  /** Absent in a host that cannot replace its session. */
  chain?: {
    status(): { on: boolean; isUnderWay: boolean; part: number; stopReason?: string };
    /** Sends the event to the chain's state machine. */
    turn(on: boolean): void;
  };
  /** The user has paused or unpaused everything. */
  onPause?(paused: boolean): void;
}

export interface IdleStatus {
  dueAt?: number;
  /** Why nothing can run, such as a setting that names no command. */
  problem?: string;
  /** Why it would be skipped now; see `skipReason`. */
  skipReason?: string;
  cacheExpiresAt?: number;
  isRunning?: boolean;
}
