// What the plugin's two halves say to each other. The mod (mod/) runs inside Claude Code, where there is no Node.
// For each job it starts a Node process (main.ts), which runs the app. Every message is one line of JSON.
import type { ChainConditions, ChainEvent, ChainState } from "../../app/auto/chain.ts";
import type { MeterState } from "../../app/auto/meter.ts";
import type { ChainLink } from "../../app/auto/stop-rules.ts";
import type { CacheLife } from "../../app/auto/triggers.ts";
import type { ContextUsage, Level, NextSession, Row } from "../../app/host.ts";
import type { Settings } from "../../app/settings.ts";

/** What only the mod knows of the session. It comes with every job. */
export interface Snapshot {
  id: string;
  cwd: string;
  logPath: string;
  /** The id of the newest reply or tool result. The log lags, so a job waits until that is in it. */
  lastMessage?: string;
  model: string;
  isInteractive: boolean;
  /** `/handoff` is the user's own command. */
  isNameTaken?: boolean;
  usage?: ContextUsage;
  /** Set while the provider has the conversation in its cache, for this model. */
  cache?: CacheLife;
  chain: ChainState;
  idle: { dueAt?: number; isRunning: boolean };
}

/** What the mod needs between jobs. It comes back with every result. */
export interface View {
  settings: Pick<Settings, "idleMinutes" | "checkpointPercent" | "autoPercent" | "meter" | "agentTool" | "onCompact">;
  meter: MeterState;
  /** Why no checkpoint may be made for a full context. */
  skipReason?: string;
}

/** A session to open. */
export interface Move extends NextSession {
  chain?: { link: ChainLink; on: boolean };
  /** For the model, beside the handoff. */
  notes?: string[];
  /** The agent had finished, so the handoff goes into the context and starts nothing. */
  waits?: boolean;
}

export type AgentAction = "checkpoint" | "save" | "continue";

/** Each job's input and result. jobs.ts describes them. */
export interface Jobs {
  start(input: { isFirst: boolean }): {
    isNew: boolean;
    hasEarlier: boolean;
    isChainOn: boolean;
    hasAnnouncedNote: boolean;
  };
  view(input: object): object;
  command(input: { typed: string }): { text: string; hasFailed: boolean; move?: Move; chainEvent?: ChainEvent };
  prompt(input: { text: string; isFirst: boolean; asks: boolean }): { context: string[]; hasHandoff: boolean };
  arrive(input: Move): { context: string[] };
  automatic(input: { trigger: "idle" | "context" }): { other?: { command: string; args: string } };
  limit(input: object): object;
  recall(input: { query?: string; around?: string }): { text: string };
  compaction(input: { mayReplace: boolean }): { summary?: string; note?: string };
  conditions(input: { hasQueue: boolean; startPercent?: number }): ChainConditions;
  nextPart(input: object): { move: Move; goOn: string; isPaused: boolean };
  rememberChain(input: { on: boolean; reason?: string }): object;
  agentAsks(input: { action: AgentAction }): { refusal?: string };
  agentAction(input: { action: AgentAction }): object;
}

export type JobName = keyof Jobs;
export type JobInput<N extends JobName> = Parameters<Jobs[N]>[0];
export type JobResult<N extends JobName> = ReturnType<Jobs[N]>;

export interface ModelCall {
  prompt: string;
  timeoutMs: number;
  /** Without it, the prompt follows the session's own conversation. */
  alone?: { model: string; system: string; maxTokens: number };
}

export interface ModelUsage {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
}

/** As Claude Code gives it, and "unsent" or "refused" if it would not send the conversation, or the excerpts. */
export type ModelResult = { usage?: ModelUsage } & (
  | { isAnswered: true; text: string }
  | { isAnswered: false; reason: "unsent" | "empty-reply" | "aborted" }
  | { isAnswered: false; reason: "api-error" | "refused"; status?: number | null; error: string }
);

/** What a job may ask of the mod. Null means that the user backed out. */
export interface Calls {
  model(input: ModelCall): ModelResult;
  copy(input: { text: string }): { isCopied: boolean; reason?: string };
  choose(input: { question: string; rows: Pick<Row, "title" | "preview">[] }): number | null;
  edit(input: { title: string; text: string }): string | null;
}

export type CallName = keyof Calls;
export type Ask = <N extends CallName>(name: N, input: Parameters<Calls[N]>[0]) => Promise<ReturnType<Calls[N]>>;

/** The mod's first line. Each later one answers a call. */
export interface JobRequest {
  job: JobName;
  input: unknown;
  session: Snapshot;
}

/** A line from the process. An empty one only says that it is alive. */
export interface JobMessage {
  notice?: { text: string; level: Level };
  stage?: string;
  call?: { name: CallName; input: unknown };
  done?: { result: unknown; view: View };
  failure?: string;
}
