import { Cancelled, UserFacingError } from "../../core/text/errors.ts";
import { queueCheckpoint } from "../checkpoint/queue.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { holdMessages, releaseMessages, returnToEditor } from "../switch/messages.ts";
import { requestRecord } from "../switch/request-record.ts";
import { openSuccessor } from "../switch/successor.ts";
import type { CommandHost } from "./command.ts";

export async function run(host: CommandHost, request: CommandRequest): Promise<void> {
  const { session } = host;
  const ctx = await host.commandContext();
  const seen = session.branch().length;
  holdMessages(session);
  try {
    const { checkpoint, summary, warnings, successorModel } = await queueCheckpoint(session, {
      ...request,
      verb: "continue",
    });
    const isFactsOnly = checkpoint.route === "facts";
    if (isFactsOnly && !ctx.hasUI) {
      throw new UserFacingError(
        "A facts-only handoff is not started unread, and print mode has no editor. Use /handoff:copy --no-model to see it.",
      );
    }
    const parentFile = ctx.sessionManager.getSessionFile();
    request.progress?.end();
    await openSuccessor(session, ctx, {
      from: ctx.sessionManager.getSessionId(),
      parentFile,
      name: session.name(),
      requests: requestRecord(session.branch(), request.text),
      model: successorModel,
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
