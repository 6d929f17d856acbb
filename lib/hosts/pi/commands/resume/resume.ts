import { relative } from "node:path";
import { UserFacingError } from "../../../../core/text/errors.ts";
import { findModel } from "../../model/models.ts";
import { pick } from "../../session/picker.ts";
import type { Session } from "../../session/session.ts";
import type { CommandRequest } from "../../startup/command-request.ts";
import { load } from "../../startup/load.ts";
import type { CommandHost } from "../command.ts";
import { type EarlierHandoff, earlierHandoffs } from "./earlier-handoffs.ts";
import { rowOf } from "./handoff-row.ts";

export async function run(host: CommandHost, request: CommandRequest): Promise<void> {
  const { session } = host;
  const model = request.model ? findModel(session.ctx, request.model) : undefined;
  const handoff = request.text
    ? await (await load(() => import("./named-file.ts"))).namedFile(session, request.text)
    : await picked(session);
  // Loaded only now, so that the picker does not wait for it.
  const { startFrom } = await load(() => import("./start-from.ts"));
  await startFrom(host, handoff, model);
}

async function picked(session: Session): Promise<EarlierHandoff> {
  const { ctx } = session;
  const items = await earlierHandoffs(session);
  if (items.length === 0)
    throw new UserFacingError(
      "This project has no saved handoff, copy, checkpoint or parked note yet. /handoff:copy makes one, and /handoff from takes over a session that has none.",
    );
  return pick(ctx, {
    question: "Resume from which handoff?",
    items,
    row: (handoff) => rowOf(handoff, ctx.cwd),
    instead: { advice: "Name a file: /handoff resume <file>", name: ({ file }) => file && relative(ctx.cwd, file) },
  });
}
