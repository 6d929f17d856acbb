import { type ExtensionCommandContext, parseArgs } from "@earendil-works/pi-coding-agent";
import { Cancelled, UserFacingError } from "../../../core/text/errors.ts";
import { oneLine } from "../../../core/text/text.ts";
import { parseCommand } from "../session/parse-command.ts";
import { showProgress } from "../session/progress.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { load } from "../startup/load.ts";
import { LOOKS_LIKE_OURS, type Verb } from "../startup/verbs.ts";
import type { CommandHost } from "./command.ts";
import { runVerb } from "./handlers.ts";

/** Runs what the user typed after `/handoff`, and turns every outcome into a notice. */
export class Dispatcher {
  /** Set while a command that makes a handoff or leaves the session is at work. */
  running?: AbortController;
  private readonly host: CommandHost;

  constructor(host: CommandHost) {
    this.host = host;
  }

  async run(input: string, ctx: ExtensionCommandContext): Promise<void> {
    const { session } = this.host;
    const { mode } = ctx;
    try {
      const parsed = parseCommand(input);
      const { verb, request } =
        parsed.kind === "command" ? parsed : await (await load(() => import("./bare-goal.ts"))).askWhatFor(ctx, parsed);
      if (!verb.makes && !verb.leaves) await runVerb(this.host, verb.name, request);
      // The TUI keeps typed messages to itself until a command returns, and they have to move with the work.
      else if (verb.leaves && mode === "tui") this.runAlone(verb, request, ctx).catch((error) => session.report(error));
      else await this.runAlone(verb, request, ctx);
    } catch (error) {
      session.report(error);
    }
    if (mode === "print" && !session.closed.aborted && isLastPrompt(input)) await silenceEcho(ctx);
  }

  private async runAlone(verb: Verb, request: CommandRequest, ctx: ExtensionCommandContext): Promise<void> {
    const { session, checkpoints } = this.host;
    if (this.host.isBusy())
      throw new UserFacingError("A handoff is already being written. Wait for it, or press Escape to stop it.");
    const running = new AbortController();
    const { signal } = running;
    this.running = running;
    const progress =
      verb.makes &&
      showProgress(session, () => {
        running.abort(new Cancelled());
        if (session.writing) checkpoints.triggers.cancel();
      });
    try {
      if (progress && !ctx.isIdle()) {
        // RPC has no Escape. After its abort, a new session must not start the work again.
        if (verb.leaves) ctx.signal?.addEventListener("abort", () => running.abort(new Cancelled()));
        progress.stage("waiting for the current turn to finish");
        session.say("Waiting for the current turn to finish; the handoff follows.");
        await Promise.race([ctx.waitForIdle(), new Promise((resolve) => signal.addEventListener("abort", resolve))]);
      }
      await runVerb(this.host, verb.name, { ...request, signal, progress });
    } finally {
      this.running = undefined;
      progress?.end();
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
