/** What happens in a session, in no agent's format. Paths are relative to `APP`, the session's directory. */
export type Happening =
  | { kind: "user"; text: string }
  | { kind: "reply"; text: string }
  /** Text in the user's role that the agent marks as its own. */
  | { kind: "injected"; text: string }
  | { kind: "write"; path: string; fails?: true }
  /** Without `exit`, the log ends before the command does. */
  | { kind: "run"; command: string; output?: string; exit?: number }
  /** A `!` command. */
  | { kind: "userRun"; command: string; output: string }
  | { kind: "todos"; items: { text: string; status: "completed" | "in_progress" | "pending" }[] }
  | { kind: "question"; question: string; options: string[]; answer: string }
  /** A sub-agent that writes one file. */
  | { kind: "delegate"; task: string; path: string }
  | { kind: "compaction"; summary: string }
  /** The provider refuses a request. */
  | { kind: "limit"; message: string }
  /** The user goes back to before their last message. */
  | { kind: "rewind" };

/** Writes the session into an empty folder as one agent would, and gives the path to read. */
export type Builder = (happenings: Happening[], folder: string) => string;

type Handlers = { [Each in Happening as Each["kind"]]: (happening: Each) => unknown };

export function play(happenings: Happening[], handlers: Handlers): void {
  for (const each of happenings) handlers[each.kind](each as never);
}
