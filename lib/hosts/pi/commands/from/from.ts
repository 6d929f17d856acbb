import { READERS } from "../../../../agents/agents.ts";
import type { LogInfo } from "../../../../agents/find.ts";
import { scanHandoffs } from "../../../../agents/pi/handoffs.ts";
import { ago } from "../../../../core/text/duration.ts";
import { oneAtATime } from "../../checkpoint/queue.ts";
import { refuseReviewWithoutEditor } from "../../checkpoint/review.ts";
import { findModel } from "../../model/models.ts";
import type { CommandRequest } from "../../startup/command-request.ts";
import { successorName } from "../../switch/names.ts";
import { markNote } from "../../switch/parked-notes.ts";
import { openSuccessor } from "../../switch/successor.ts";
import type { CommandHost } from "../command.ts";
import { holdingMessages, startWith } from "../leaving.ts";
import { chooseLog, splitSource } from "./choose-log.ts";
import { handoffOfLog } from "./handoff-of-log.ts";

/** Takes over another session, of any agent, from its log. */
export async function run(host: CommandHost, typed: CommandRequest): Promise<void> {
  const { session } = host;
  const ctx = await host.commandContext();
  refuseReviewWithoutEditor(session, typed);
  const named = typed.model ? findModel(ctx, typed.model) : undefined;
  const { source, goal } = splitSource(typed.text, ctx.cwd);
  const choose = (): Promise<LogInfo> => chooseLog(ctx, source, goal);
  const log = await (typed.progress?.aside(choose) ?? choose());
  const isPi = log.agent === "pi";
  const whose = `${READERS[log.agent].label} session "${log.title}" (${ago(log.modified)})`;
  session.say(`Reading the ${whose}.`);

  await holdingMessages(session, async () => {
    const request: CommandRequest = { ...typed, text: goal, verb: "from", foreign: true };
    const made = await oneAtATime(session, request, (running) => handoffOfLog(session, log.path, running));
    typed.progress?.end();
    await openSuccessor(session, ctx, {
      from: log.id,
      log: log.path,
      parentFile: isPi ? log.path : undefined,
      ...successorName(isPi ? scanHandoffs(log.path, () => true)?.name : undefined, made.text, made.goal),
      model: made.successorModel ?? named,
      warnings: made.warnings,
      ...startWith(session, made, {
        summary: made.summary,
        started: `Took over the ${whose}: ${made.summary}.`,
        inPrintMode:
          `${made.warnings.join(" ")} Run this in interactive Pi, or print the handoff with the handnote command.`.trim(),
      }),
    });
    if (made.note) await markNote(made.note, "used");
  });
}
