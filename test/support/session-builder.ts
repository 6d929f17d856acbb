import type { SessionEntry } from "@earendil-works/pi-coding-agent";

const START = Date.parse("2026-01-05T09:00:00Z");

interface Result {
  output?: string;
  failed?: boolean;
  unanswered?: boolean;
  details?: unknown;
  nestedCalls?: unknown;
}

/** Builds a session entry by entry, as Pi stores it. */
export class SessionBuilder {
  readonly entries: SessionEntry[] = [];
  leaf: string | null = null;

  add(entry: object): this {
    const id = (this.entries.length + 1).toString(16).padStart(8, "0");
    const timestamp = new Date(START + this.entries.length * 1000).toISOString();
    this.entries.push({ id, parentId: this.leaf, timestamp, ...entry } as SessionEntry);
    this.leaf = id;
    return this;
  }

  message(message: object): this {
    return this.add({ type: "message", message: { timestamp: START, ...message } });
  }

  user(text: string): this {
    return this.message({ role: "user", content: [{ type: "text", text }] });
  }

  assistant(content: string | object[], stopReason: string = "stop", extra: object = {}): this {
    const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
    const usage = { input: 1000, output: 10, cacheRead: 0, cacheWrite: 0, totalTokens: 1010, cost };
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    return this.message({
      role: "assistant",
      content: blocks,
      api: "openai-completions",
      provider: "mock",
      model: "main",
      usage,
      stopReason,
      ...extra,
    });
  }

  tool(name: string, args: unknown, { output = "ok", failed = false, unanswered, ...rest }: Result = {}): this {
    const id = `t${this.entries.length}`;
    this.assistant([{ type: "toolCall", id, name, arguments: args }], "toolUse");
    if (unanswered) return this;
    return this.message({
      role: "toolResult",
      toolCallId: id,
      toolName: name,
      content: [{ type: "text", text: output }],
      isError: failed,
      ...rest,
    });
  }

  write(path: string): this {
    return this.tool("write", { path, content: "text" });
  }

  bash(command: string, output: string = "", exitCode: number = 0): this {
    const result =
      exitCode === 0 ? { output } : { output: `${output}\n\nCommand exited with code ${exitCode}`, failed: true };
    return this.tool("bash", { command }, result);
  }

  /** The user's own `!` command, or with `hidden` a `!!` one. */
  shell(command: string, output: string = "", hidden: boolean = false): this {
    return this.message({
      role: "bashExecution",
      command,
      output,
      exitCode: 0,
      cancelled: false,
      truncated: false,
      excludeFromContext: hidden,
    });
  }

  compact(summary: string, firstKeptEntryId: string | null = this.leaf, details?: object): this {
    return this.add({ type: "compaction", summary, firstKeptEntryId, tokensBefore: 50_000, details });
  }

  custom(customType: string, data: unknown): this {
    return this.add({ type: "custom", customType, data });
  }

  jsonl(cwd: string, id: string): string {
    const header = { type: "session", version: 3, id, timestamp: new Date(START).toISOString(), cwd };
    return [header, ...this.entries].map((entry) => `${JSON.stringify(entry)}\n`).join("");
  }
}

export function session(): SessionBuilder {
  return new SessionBuilder().add({ type: "thinking_level_change", thinkingLevel: "off" });
}

export function smallSession(): SessionBuilder {
  return session()
    .user("Add CSV export to the report page. Never touch migrations/.")
    .write("src/parser.ts")
    .assistant("The parser is done.");
}
