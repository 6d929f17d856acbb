// What Codex tells no hook, from the two ends of the session's log: its settings, its size, and how its last turn ended.
import { statSync } from "node:fs";
import { type Line, lineOf } from "../../agents/codex/log.ts";
import { reportedMessage } from "../../agents/codex/words.ts";
import type { ContextUsage } from "../../app/host.ts";
import { asFields, asNumber, asText, asTime, type Fields } from "../../core/text/fields.ts";
import { attempt } from "../../system/files.ts";
import { jsonLines } from "../../system/lines.ts";
import type { HookInput } from "./protocol.ts";

const FIRST_TAIL_BYTES = 100_000;

/** One session, as a hook finds it. It reads only what is asked for. */
export class CodexSession {
  readonly input: HookInput;
  readonly logPath: string | undefined;
  private tail = { bytes: 0, lines: [] as Line[] };

  constructor(input: HookInput) {
    this.input = input;
    this.logPath = input.transcript_path ?? undefined;
  }

  logSize(): number {
    return attempt(() => statSync(this.logPath ?? "").size) ?? 0;
  }

  /** "terminal" is Codex's own screen, which has `/clear`. "app" is any other client that a person types in. */
  origin(): { client: "terminal" | "app" | "script"; createdAt: number; provider: string } {
    const [first] = attempt(() => firstOf(jsonLines(this.logPath ?? ""))) ?? [];
    const { source, originator, timestamp, model_provider } = asFields(first?.payload);
    const isScript = !this.logPath || source === "exec" || source === "mcp" || "subagent" in asFields(source);
    const isTerminal = !first || source === "cli" || originator === "codex-tui";
    const client = isScript ? "script" : isTerminal ? "terminal" : "app";
    return { client, createdAt: asTime(timestamp) ?? Date.now(), provider: asText(model_provider) };
  }

  provider(): string {
    return asText(this.threadSettings().model_provider_id) || this.origin().provider;
  }

  serviceTier(): string {
    return asText(this.threadSettings().service_tier);
  }

  /** Empty if it is the model's default. */
  effort(): string {
    const line = this.last(
      ({ type, payload }) => type === "turn_context" || payload.type === "thread_settings_applied",
    );
    return asText(line?.payload.effort ?? asFields(line?.payload.thread_settings).reasoning_effort);
  }

  /** As of the last response, which came at `time`. `spent` sums all of the session's responses. */
  usage(): (ContextUsage & { time: number; spent: unknown }) | undefined {
    const line = this.last(({ payload }) => payload.type === "token_count" && Boolean(payload.info));
    const { last_token_usage, total_token_usage: spent, model_context_window } = asFields(line?.payload.info);
    const [tokens, contextWindow] = [asFields(last_token_usage).total_tokens, model_context_window].map(asNumber);
    if (!tokens || !contextWindow) return undefined;
    return {
      tokens,
      contextWindow,
      percent: Math.min(100, (tokens / contextWindow) * 100),
      time: line?.time ?? 0,
      spent,
    };
  }

  /** When a usage limit stopped the session's model, unless it has answered since. */
  limitedAt(): number | undefined {
    const isLimit = ({ payload }: Line): boolean =>
      /(?:usage|spend)_limit/.test(asText(asFields(payload.error).codex_error_info));
    const line = this.last((each) => isLimit(each) || each.payload.role === "assistant");
    return line && isLimit(line) ? line.time : undefined;
  }

  /** Whether the hook's prompt was sent into a running turn, in which the model has yet to give its answer. */
  isMidTurn(): boolean {
    const isStart = ({ payload }: Line): boolean => payload.type === "task_started";
    if (!this.input.turn_id || this.last(isStart)?.payload.turn_id !== this.input.turn_id) return false;
    const last = this.last(
      (line) =>
        isStart(line) || line.payload.role === "assistant" || Boolean(line.payload.call_id ?? reportedMessage(line)),
    );
    return (
      last !== undefined && !isStart(last) && (last.payload.role !== "assistant" || last.payload.phase === "commentary")
    );
  }

  private threadSettings(): Fields {
    return asFields(this.last(({ payload }) => payload.type === "thread_settings_applied")?.payload.thread_settings);
  }

  private last(matches: (line: Line) => boolean): Line | undefined {
    for (const size = this.logSize(); ; ) {
      const found = this.tail.lines.findLast(matches);
      if (found || this.tail.bytes >= size) return found;
      const bytes = Math.max(FIRST_TAIL_BYTES, this.tail.bytes * 8);
      this.tail = { bytes, lines: linesFrom(this.logPath ?? "", -bytes) };
    }
  }
}

/** Whether a message was sent, or the session compacted, since its log had this size. Our commands are neither. */
export function hasMovedOn(logPath: string, size: number): boolean {
  return linesFrom(logPath, size).some((line) => line.type === "compacted" || reportedMessage(line));
}

function linesFrom(path: string, start: number): Line[] {
  return attempt(() => Array.from(jsonLines(path, { start }), lineOf)) ?? [];
}

function firstOf<T>(items: Iterable<T>): [T?] {
  const [first] = items;
  return [first];
}
