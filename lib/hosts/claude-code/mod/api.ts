// The part of Claude Code's plugin API that we use, as of version 2.1.358.
import type { ModelResult } from "../protocol.ts";

export interface Message {
  role: "user" | "assistant";
  text: string;
  toolUses: unknown[];
  toolResults?: unknown[];
  uuid?: string;
}

export interface Usage {
  context: { tokens?: number; window: number };
  promptCache?: { isWarm: boolean; expiresAt?: number; ttl: string };
}

type Cancel = { signal: AbortSignal };
type Child = { token: unknown };
type Piece = { stream: "stdout" | "stderr"; text: string } | { exit: { code: number | null; signal: string | null } };
export type Elements = Record<"Box" | "Text" | "Button" | "Input", (props: object) => unknown>;

/** Claude Code calls this `$`. */
export interface Claude {
  plugin: { root: string };
  ui: {
    log(text: string): void;
    status(text: string | undefined): void;
    invalidate(event: "ui.render"): void;
    resolve(event: unknown): Elements;
    copy(input: { text: string }): Promise<{ isCopied: boolean; reason?: string }>;
    open(pane: object): Promise<{ isPlaced: boolean; value?: unknown }>;
    close(pane: { id: string; value?: unknown }): Promise<void>;
  };
  model: {
    stream(request: object, options: Cancel): AsyncIterable<unknown> & { result: Promise<ModelResult> };
  };
  session: {
    id(): Promise<string>;
    root(): Promise<string>;
    model(): Promise<string>;
    info(): Promise<{ transcriptPath: string }>;
    usage(): Promise<Usage>;
    messages(range: { last: number }): Promise<Message[]>;
    append(row: { message: object }): Promise<{ deny?: string }>;
  };
  prompt: {
    submit(prompt: { text: string; asUser?: true }): Promise<{ drop?: string }>;
    fill(draft: { text: string; mode: "append" | "replace" }): Promise<{ isFilled: boolean }>;
    read(): Promise<{ text: string }>;
  };
  turn: { abort(turn: { turnId: string }): Promise<void> };
  command: {
    register(command: object): Promise<unknown>;
    run(command: { command: string; args?: string }): Promise<{ text?: string }>;
  };
  tool: { register(tool: object): Promise<{ dispose(): Promise<void> }> };
  clock: { after(ms: number, action: () => void): { cancel(): void } };
  process: {
    open(child: { argv: string[]; cwd: string }): Promise<Child>;
    send(input: Child & { text: string }): Promise<void>;
    read(child: Child): Promise<Piece>;
    close(child: Child): Promise<void>;
  };
}

export interface Prompt {
  text: string;
  origin: { kind: string; name?: string };
  command?: unknown;
  attachments?: unknown[];
  context?: string[];
  /** The turn that was running when it was typed. */
  turnId?: string;
}

export interface Compaction {
  trigger: "manual" | "auto" | "plugin" | "precompute";
  instructions?: string;
  agentId?: string;
}

export type Compacted = { messages?: Message[]; skip?: string };
export type CommandOutput = { text?: string; isTextDisplayOnly?: true; context?: string[]; exitCode?: number };
export type ToolOutput = { result: string } | { deny: string };

/** Each event's input and result. Those of a sub-agent or a fork have an agent's id. */
interface Events {
  "session.start": [{ isInteractive: boolean }, unknown];
  "session.load": [object, { skip?: string }];
  "session.compact": [Compaction, Compacted];
  "command.run": [{ command: string; args: string }, CommandOutput];
  "prompt.submit": [Prompt, object];
  "turn.start": [{ turnId: string; agentId?: string }, unknown];
  "turn.complete": [{ reason: string; agentId?: string }, unknown];
  "tool.call": [{ query?: string; around?: string; action?: string; agentId?: string }, ToolOutput];
  "ui.render": [{ props: { bodyColumns: number; text: string } }, unknown];
  "ui.focus": [{ element?: string }, unknown];
  "classic.PostToolBatch": [{ agent_id?: string }, unknown];
  "classic.StopFailure": [{ error: string; agent_id?: string }, unknown];
}

export type Next<E, R> = ((event: E) => Promise<R>) & Cancel;
type Hook<N extends keyof Events, More = unknown> = (
  $: Claude,
  event: Events[N][0],
  next: Next<Events[N][0], Events[N][1]> & More,
) => Events[N][1] | Promise<Events[N][1]>;
type Registration<N extends keyof Events> = {
  catch(handler: Hook<N, { error: { kind: string; message?: string } }>): void;
};

export interface On {
  <N extends keyof Events>(event: N, hook: Hook<N>): Registration<N>;
  <N extends keyof Events>(event: N, matcher: object, hook: Hook<N>): Registration<N>;
}
