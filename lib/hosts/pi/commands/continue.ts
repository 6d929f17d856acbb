import { queueCheckpoint } from "../checkpoint/queue.ts";
import { findModel } from "../model/models.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { successorName, usersName } from "../switch/names.ts";
import { requestRecord } from "../switch/request-record.ts";
import { openSuccessor } from "../switch/successor.ts";
import type { CommandHost } from "./command.ts";
import { holdingMessages, startWith } from "./leaving.ts";

export async function run(host: CommandHost, request: CommandRequest): Promise<void> {
  const { session } = host;
  const ctx = await host.commandContext();
  const named = request.model ? findModel(ctx, request.model) : undefined;
  const seen = session.branch().length;
  await holdingMessages(session, async () => {
    const { checkpoint, summary, warnings, successorModel } = await queueCheckpoint(session, {
      ...request,
      verb: "continue",
    });
    const parentFile = ctx.sessionManager.getSessionFile();
    request.progress?.end();
    await openSuccessor(session, ctx, {
      from: ctx.sessionManager.getSessionId(),
      parentFile,
      ...successorName(usersName(session), checkpoint.text, checkpoint.goal),
      requests: requestRecord(session.branch(), request.text),
      model: successorModel ?? named,
      seen,
      warnings,
      ...startWith(session, checkpoint, {
        summary,
        started: `Continuing in a new session: ${summary}.${parentFile ? " The old one is in /resume." : ""}`,
        inPrintMode: "Use /handoff:copy --no-model to see it.",
      }),
    });
  });
}
