import type { Skill } from "../document/sections/skills.ts";

/** One session of any agent. Readers make it from a log; everything after that reads only this. */
export interface SessionRecord {
  source: Source;
  /** The active branch, oldest first. */
  steps: Step[];
  pins: Pin[];
  /** The handoffs that were made of this session, oldest first. */
  earlierHandoffs: EarlierHandoff[];
  /** What could not be read, each as a sentence for the user. */
  problems: string[];
  /** A mode that limits the agent, while it is on. */
  mode?: Mode;
  /** Words that another extension keeps from the provider. The steps lack them already; text from elsewhere must too. */
  withheldWords?: string[];
}

export interface Mode {
  name: "plan";
  /** A plan that the agent has proposed, and the user has not yet approved or refused. */
  pendingPlan?: string;
}

export interface Source {
  /** Its key in the table of agents, and its name as written in a sentence. */
  agent: string;
  agentName: string;
  id: string;
  /** Where the session started, as its own machine spells it. */
  directory: string;
  logPath?: string;
  /** The name that the user or the agent gave the session. */
  title?: string;
  /** The git branch that the log last recorded. */
  branch?: string;
}

export interface Pin {
  action: "pin" | "unpin";
  rule: string;
  at: number;
}

export interface EarlierHandoff {
  at: number;
  text: string;
  /** What it was made for, if not simply to go on. */
  goal: string;
  /** A model wrote a story for it, and nothing has since been edited out of the conversation that it tells. */
  hasStory: boolean;
  /** The user changed it in an editor. */
  edited: boolean;
  withdrawn: { rule: string; words: string }[];
}

export interface StepBase {
  /** A whole number that orders steps, pins and earlier handoffs. The steps of one message may share it. */
  at: number;
  /** False once a compaction has taken it out of the model's context. */
  inContext: boolean;
  /** Milliseconds since 1970. For a call, when it began. */
  time?: number;
}

export interface UserStep extends StepBase {
  kind: "user";
  /** What the user wrote, without any skill body, attached file or handoff. It can become a rule. */
  words: string;
  /** Files and other text that the agent put into the message. */
  attached: string;
  images: number;
  skill?: Skill;
  handoff?: string;
  /** The arguments of a built-in command, as in `/model opus`: the user's words, but no request to the model. */
  isAside?: true;
  /** With `isAside`, the command that used the words, such as `/model`. */
  command?: string;
  /** A plan that the user approved, and that this message tells the agent to carry out. A model wrote it. */
  plan?: string;
  /** It was queued, and the agent never got it. */
  undelivered?: true;
}

/** A question that a tool put to the user. With nothing chosen or typed, and no `result`, it got no answer. */
export interface AnswerStep extends StepBase {
  kind: "answer";
  question: string;
  /** A model wrote these options, so they never become rules. */
  chosen: string[];
  typed?: string;
  /** What the tool returned, when no answer could be read from it and it does not say that there was none. */
  result?: string;
}

export interface ReplyStep extends StepBase {
  kind: "reply";
  text: string;
  end: "done" | "tools" | "interrupted";
  /** Why it was interrupted, such as a usage limit. */
  error?: string;
}

export interface CallStep extends StepBase {
  kind: "call";
  by: "user" | "agent" | "subagent" | "tool";
  /** Its full name, as in `mcp__slack__post_message`. */
  tool: string;
  /** What it acted on, for display: the command, the path, or else its arguments. */
  subject: string;
  input: unknown;
  output: string;
  /** None for an unknown tool, and several for a patch. They hold for a failed call too, as what it tried. */
  actions: Action[];
  result: Result;
  endedAt?: number;
}

export interface SummaryStep extends StepBase {
  kind: "summary";
  of: "compaction" | "branch";
  text: string;
  read: string[];
  changed: string[];
}

/** Text that reached the model without the user typing it. `handoff` is set when one of our hosts delivered one. */
export interface InjectedStep extends StepBase {
  kind: "injected";
  /**
   * An extension, a kind of notice, or the name of an instruction file such as AGENTS.md.
   * "compaction" marks this session's own handoff, which took the place of a summary.
   */
  from: string;
  text: string;
  skill?: Skill;
  handoff?: string;
  /** The user's images, which a switch brought from the previous session. */
  images?: number;
}

export type Step = UserStep | AnswerStep | ReplyStep | CallStep | SummaryStep | InjectedStep;

/** Paths are absolute, or relative to the session's directory. */
export type Action =
  | ShellAction
  | { kind: "read" | "delete"; path: string }
  /** `diff` has its added lines start with `+` and its removed ones with `-`. */
  | { kind: "write"; path: string; content?: string; diff?: string }
  | { kind: "move"; from: string; to: string }
  /** It looked something up, and changed nothing. */
  | { kind: "search" }
  | { kind: "skill"; skill: Skill }
  /** The whole of one list, as it stands after the call. */
  | { kind: "todos"; list: "todo" | "plan"; items: Todo[] }
  /** A task for a sub-agent. The sub-agent's own calls follow as steps. */
  | { kind: "delegate"; task: string };

export interface ShellAction {
  kind: "shell";
  script: string;
  /** Bash when absent. */
  dialect?: "powershell";
  cwd?: string;
  /** Names a shell whose directory persists: without `cwd`, a script starts where that shell's last one ended. */
  persistentShell?: string;
}

export interface Todo {
  text: string;
  state: "open" | "active" | "done";
}

/** A job's or sub-agent's later result belongs to the call that started it. */
export type Result =
  | { kind: "ok" }
  /** Without an exit code, a shell command may never have started. */
  | { kind: "failed"; exitCode?: number }
  | { kind: "running"; jobId?: string; endsWithSession?: true }
  /** It ran, but the log does not hold its exit status. */
  | { kind: "unknown" }
  | { kind: "interrupted" | "blocked" | "unanswered" };
