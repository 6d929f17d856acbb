import { dirname } from "node:path";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { arrivalEntry, type EntryData, type EntryType, entry } from "../../../agents/pi/entries.ts";
import { withLostStart } from "../../../agents/pi/log.ts";
import { withoutWithheld } from "../../../agents/pi/withheld.ts";
import type { CommandRequest, ContextUsage, Level, Result } from "../../../app/host.ts";
import { describeFailure } from "../../../app/run.ts";
import type { LoadedSettings, Settings } from "../../../app/settings.ts";
import type { Source } from "../../../core/record/record.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { scrubByShape } from "../../../core/text/redact.ts";
import { printable } from "../../../core/text/text.ts";
import { attempt } from "../../../system/files.ts";
import { writeStdout } from "../../../system/stdout.ts";
import { DESCRIPTIONS } from "../startup/commands.ts";
import type { RequestWatch } from "../startup/last-request.ts";
import type { Inbox } from "./inbox.ts";
import { readSettings } from "./settings.ts";

export interface Wiring {
  pi: ExtensionAPI;
  ctx: ExtensionContext;
  requests: RequestWatch;
}

/** The open Pi session as our code sees it. After `closed`, Pi throws at any use of `pi` or `ctx`. */
export class Session {
  readonly pi: ExtensionAPI;
  readonly ctx: ExtensionContext;
  readonly inbox: Inbox;
  readonly requests: RequestWatch;
  /** Called when something that the meter shows may have changed. */
  onChange?: () => void;
  private readonly closing = new AbortController();

  constructor({ pi, ctx, requests }: Wiring, inbox: Inbox) {
    this.pi = pi;
    this.ctx = ctx;
    this.inbox = inbox;
    this.requests = requests;
  }

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  close(): void {
    this.closing.abort();
  }

  changed(): void {
    if (!this.closed.aborted) this.onChange?.();
  }

  /** A signal that also ends when the session does. */
  untilClosed(signal: AbortSignal | undefined): AbortSignal {
    return signal ? AbortSignal.any([this.closed, signal]) : this.closed;
  }

  loadedSettings = (): LoadedSettings => readSettings(this.pi, this.ctx);

  settings = (): Settings => this.loadedSettings().values;

  /** Without what another extension keeps from the provider. */
  branch(): SessionEntry[] {
    const { sessionManager } = this.ctx;
    const entries = sessionManager.getEntries();
    return withoutWithheld(withLostStart(sessionManager.getBranch(), entries) as SessionEntry[], entries);
  }

  /** The log of a session that may lie outside the usual folders: beside this one, beside its parent, or as we noted it. */
  findLog(id: string): string | undefined {
    const { cwd, sessionManager } = this.ctx;
    const arrival = arrivalEntry(sessionManager.getEntries());
    if (arrival?.from === id && arrival.log) return arrival.log;
    const parent = sessionManager.getHeader()?.parentSession;
    const inFolder = (folder?: string): string | undefined => attempt(() => SessionManager.findById(cwd, id, folder));
    return inFolder(sessionManager.getSessionDir() || undefined) ?? (parent ? inFolder(dirname(parent)) : undefined);
  }

  source(): Source {
    const { sessionManager, cwd } = this.ctx;
    const directory = sessionManager.getHeader()?.cwd || cwd;
    return {
      agent: "pi",
      agentName: "Pi",
      id: sessionManager.getSessionId(),
      directory,
      logPath: sessionManager.getSessionFile(),
    };
  }

  /** In print mode the session file may be open elsewhere, so only what writes to it by nature does. */
  mayStore({ verb }: CommandRequest): boolean {
    return this.ctx.hasUI || verb === "checkpoint" || verb === "continue";
  }

  /** Without a chain's part number. */
  name(): string | undefined {
    const name = this.pi.getSessionName();
    const part = arrivalEntry(this.branch())?.chain?.part;
    return name && scrubByShape(name).replace(` (part ${part})`, "");
  }

  /** Undefined while usage or the window is unknown. */
  contextUsage(): ContextUsage | undefined {
    const { tokens, percent, contextWindow = 0 } = this.ctx.getContextUsage() ?? {};
    return tokens == null || percent == null ? undefined : { tokens, percent, contextWindow };
  }

  isSaved(): boolean {
    return this.ctx.sessionManager.getSessionFile() !== undefined;
  }

  /** Pi does not mark sub-agents. They run unsaved, or in print or JSON mode, and are left alone. */
  isAttended(): boolean {
    return this.ctx.hasUI && this.isSaved();
  }

  store<T extends EntryType>(type: T, data: Omit<EntryData<T>, "version">): void {
    this.pi.appendEntry(...entry(type, data));
    this.changed();
  }

  /** A session file that cannot be written must not cost the user what was paid for. Storing the handoff reports it. */
  storeUsage(spent: Omit<Parameters<ExtensionAPI["appendUsage"]>[0], "kind">): void {
    try {
      this.pi.appendUsage({ kind: "handoff", ...spent });
    } catch {
      // The closing line still has the cost.
    }
  }

  /** `handoff`, or `handoff:1` when another extension has a command of the same name. */
  commandName(): string {
    return this.pi.getCommands().find(({ description }) => description === DESCRIPTIONS.handoff)?.name ?? "handoff";
  }

  say(message: string, level: Level = "info"): void {
    if (this.closed.aborted) return;
    const text = printable(message).replace(/(?<=^|\s)\/handoff(?=[\s.,]|$)/g, `/${this.commandName()}`);
    if (this.ctx.hasUI) this.ctx.ui.notify(text, level);
    else process.stderr.write(`${text}\n`);
  }

  /** A command's result, as opposed to a remark about it. */
  private async print(result: string): Promise<void> {
    const text = printable(result);
    if (this.ctx.hasUI) this.ctx.ui.notify(text, "info");
    else await writeStdout(`${this.ctx.mode === "json" ? JSON.stringify({ type: "handoff", text }) : text}\n`);
  }

  async show({ output, message, failure }: Result): Promise<void> {
    if (this.closed.aborted) return;
    if (output) await this.print(output);
    if (message) this.say(message);
    if (failure) throw new UserFacingError(failure);
  }

  /** The one place where an outcome other than success becomes a notice. */
  report(error: unknown): void {
    if (this.closed.aborted) return;
    const { text, level } = describeFailure(error);
    this.say(text, level);
    if (level === "error" && !this.ctx.hasUI) process.exitCode = 1;
  }
}

export function toolResult(text: string): { content: [{ type: "text"; text: string }]; details: undefined } {
  return { content: [{ type: "text", text }], details: undefined };
}

export function replyOf(entry: SessionEntry | undefined): AssistantMessage | undefined {
  return entry?.type === "message" && entry.message?.role === "assistant" ? entry.message : undefined;
}
