// Runs our commands in Pi: one at a time, after the current turn, with progress and Escape.
import { type ExtensionCommandContext, type InputEvent, parseArgs } from "@earendil-works/pi-coding-agent";
import type { CommandRequest } from "../../app/host.ts";
import { readCommand, runVerb } from "../../app/run.ts";
import type { Verb } from "../../app/verbs.ts";
import { Cancelled, UserFacingError } from "../../core/text/errors.ts";
import { oneLine } from "../../core/text/text.ts";
import type { PiHost } from "./host.ts";
import { showProgress } from "./session/progress.ts";
import type { Session } from "./session/session.ts";
import { LOOKS_LIKE_OURS } from "./startup/commands.ts";

interface Parts {
  session: Session;
  host: PiHost;
  /** A handoff is being written, or the session is being left. */
  isBusy(): boolean;
  stopAutomatic(): void;
}

export class Dispatcher {
  /** Set while a command that makes a handoff or leaves the session is at work. */
  running?: AbortController;
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Runs what the user typed after `/handoff`, and turns every outcome into a notice. */
  async run(input: string, ctx: ExtensionCommandContext): Promise<void> {
    const { session, host } = this.parts;
    const { mode } = ctx;
    try {
      const { verb, request } = await readCommand(host, input);
      if (!verb.makes && !verb.leaves) await session.show(await runVerb(host, verb.name, request));
      // The TUI keeps typed messages to itself until a command returns, and they have to move with the work.
      else if (verb.leaves && mode === "tui") this.runAlone(verb, request, ctx).catch((error) => session.report(error));
      else await this.runAlone(verb, request, ctx);
    } catch (error) {
      session.report(error);
    }
    if (mode === "print" && !session.closed.aborted && isLastPrompt(input)) await silenceEcho(ctx);
  }

  private async runAlone(verb: Verb, request: CommandRequest, ctx: ExtensionCommandContext): Promise<void> {
    const { session, host, isBusy, stopAutomatic } = this.parts;
    if (isBusy())
      throw new UserFacingError("A handoff is already being written. Wait for it, or press Escape to stop it.");
    // This refuses a model that does not exist, before the user has picked or waited.
    if (request.model) host.writer?.name(request);
    const running = new AbortController();
    const signal = session.untilClosed(running.signal);
    this.running = running;
    const progress = showProgress(session, () => {
      running.abort(new Cancelled());
      if (host.session.isLocked) stopAutomatic();
    });
    try {
      if (verb.makes && !ctx.isIdle()) {
        // RPC has no Escape. After its abort, a new session must not start the work again.
        if (verb.leaves) ctx.signal?.addEventListener("abort", () => running.abort(new Cancelled()));
        progress.stage("waiting for the current turn to finish");
        session.say("Waiting for the current turn to finish; the handoff follows.");
        await Promise.race([ctx.waitForIdle(), new Promise((resolve) => signal.addEventListener("abort", resolve))]);
      }
      await session.show(await runVerb(host, verb.name, { ...request, signal, progress }));
    } finally {
      this.running = undefined;
      progress.end();
    }
  }
}

/** `pi -p` may be given several prompts, and the later ones need the session that they were meant for. */
function isLastPrompt(input: string): boolean {
  const last = parseArgs(process.argv.slice(2)).messages.at(-1) ?? "";
  const typed = last.replace(/^\/handoff:\d+/, "/handoff");
  return LOOKS_LIKE_OURS.test(typed) && oneLine(typed.replace(LOOKS_LIKE_OURS, "")) === oneLine(input);
}

/** Print mode ends by printing the session's last reply, however old, and by failing if that was an error. */
async function silenceEcho(ctx: ExtensionCommandContext): Promise<void> {
  if (ctx.sessionManager.buildSessionProjection().messages.at(-1)?.role === "assistant") await ctx.newSession();
}

/** Runs `/Handoff copy` or `/handoff:contnue` as our command, since Pi would send it to the model. True if it was one. */
export async function takesStrayCommand(
  session: Session,
  { text, source }: InputEvent,
  run: (input: string) => Promise<void>,
): Promise<boolean> {
  if (source === "extension" || !LOOKS_LIKE_OURS.test(text) || session.closed.aborted) return false;
  const name = text.trim().slice(1).split(/\s/)[0];
  // Prompt templates are expanded after this, and another package may have a /handoff-notes.
  if (session.pi.getCommands().some((command) => command.name === name && command.source !== "extension")) return false;

  if (name === "handoff" && session.commandName() !== name)
    session.report(
      new UserFacingError(
        "Another extension has a command of that name too, so Pi numbers them. pi-handnote's is /handoff.",
      ),
    );
  else await run(text.replace(LOOKS_LIKE_OURS, "").trim());
  return true;
}
