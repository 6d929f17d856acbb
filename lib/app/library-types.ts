// The library's promise. It imports nothing, so that the core can change freely and users need no other types.

/** One session of an agent, as `readSession` read it. */
export interface Session {
  /** Such as "pi", "claude-code" or "codex". Later releases add agents. */
  readonly agent: string;
  readonly id: string;
  /** Where the session worked. */
  readonly directory: string;
  /** The log file. */
  readonly path: string;
}

export interface ReadOptions {
  /** Whose sessions are searched, and where a relative path starts. The current directory by default. */
  directory?: string;
}

/** Sends the request to a model, and gives its reply. It should stop when `signal` aborts. */
export type Writer = (request: string, options: { signal: AbortSignal }) => Promise<string>;

export interface HandoffOptions {
  /** What the next session should do. By default it goes on with the same work. */
  goal?: string;
  /** The short form, for a ticket or a colleague. */
  brief?: boolean;
  /** Writes the story. Without it the handoff is facts-only, and nothing leaves the machine. */
  writer?: Writer;
  /** How long the writer has for one reply. 120 by default. */
  timeoutSeconds?: number;
  /** The most tokens that the writer is sent. */
  inputTokens?: number;
  /** Gives up on the writer. You still get a handoff, a facts-only one. */
  signal?: AbortSignal;
}

export interface Handoff {
  /** The Markdown prompt for the next session. */
  text: string;
  /** Anything but "written" is a facts-only handoff. */
  story: { kind: "written" } | { kind: "skipped" } | { kind: "failed"; cause: string };
  /** Where the work stands: the request that governs it, and how the agent's last turn ended. */
  turn: { state: "answered" | "unfinished"; request: string; reply?: string; mode?: string };
  /** With `count`, the path is a folder that stands for so many files. */
  files: { path: string; state: "changed" | "deleted" | "attempted" | "read"; count?: number }[];
  /** Stale means that files changed after the check ran. `statusHidden`: it printed a pass, but a pipe hid its status. */
  checks: {
    command: string;
    result: "passed" | "failed" | "unknown" | "still running";
    stale: boolean;
    statusHidden?: true;
  }[];
  /** The user's standing instructions, in their own words. */
  rules: string[];
  /** What the user should be told, such as lines of the log that could not be read. */
  warnings: string[];
}
