import type { Checkpoint } from "../../readers/pi/entries.ts";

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
  /** These two write to the session by nature, so they do in print mode too. */
  verb?: "checkpoint" | "continue";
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
