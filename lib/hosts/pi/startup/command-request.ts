import type { Checkpoint } from "../../../agents/pi/entries.ts";

/** What a command, a trigger or the chain asks for. */
export interface CommandRequest {
  /** What followed the verb: for a handoff, its goal. */
  text: string;
  trigger: Checkpoint["trigger"];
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
