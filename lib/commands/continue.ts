import { Cancelled, Failure } from "../failure.ts";
import { holdMessages, releaseMessages, returnToEditor } from "../live/messages.ts";
import { type Order, produce } from "../live/produce.ts";
import { requestRecord } from "../live/request-record.ts";
import type { Runtime } from "../live/runtime.ts";
import { openSuccessor } from "../live/successor.ts";

export async function run(runtime: Runtime, order: Order): Promise<void> {
  const { session } = runtime;
  const ctx = await runtime.commandContext();
  const seen = session.branch().length;
  holdMessages(session);
  try {
    const { checkpoint, summary, warnings } = await produce(session, { ...order, verb: "continue" });
    const isFactsOnly = checkpoint.route === "facts";
    if (isFactsOnly && !ctx.hasUI) {
      throw new Failure(
        "A facts-only handoff is not started unread, and print mode has no editor. Use /handoff:copy --no-model to see it.",
      );
    }
    const parentFile = ctx.sessionManager.getSessionFile();
    order.progress?.end();
    await openSuccessor(session, ctx, {
      from: ctx.sessionManager.getSessionId(),
      parentFile,
      name: session.name(),
      requests: requestRecord(session.branch(), order.text),
      seen,
      start: { kind: isFactsOnly ? "editor" : "prompt", text: checkpoint.text },
      warnings,
      notice: isFactsOnly
        ? `The facts-only handoff is in the editor (${summary}). Read it, then press Enter to start.`
        : `Continuing in a new session: ${summary}.${parentFile ? " The old one is in /resume." : ""}`,
    });
  } catch (error) {
    if (error instanceof Cancelled) returnToEditor(session);
    else if (!session.closed.aborted) void releaseMessages(session);
    throw error;
  }
}
