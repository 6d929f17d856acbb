import { relative } from "node:path";
import type { Api, Model } from "@earendil-works/pi-ai";
import { locateHandoff } from "../../../../core/document/locate.ts";
import { readHandoff } from "../../../../core/document/read.ts";
import { ago } from "../../../../core/text/duration.ts";
import { UserFacingError } from "../../../../core/text/errors.ts";
import { scrubberFor } from "../../../../core/text/redact.ts";
import { hasReceipt } from "../../../../system/saved-files.ts";
import { ownPath } from "../../session/own-path.ts";
import { successorName } from "../../switch/names.ts";
import { markNote } from "../../switch/parked-notes.ts";
import { openSuccessor } from "../../switch/successor.ts";
import type { CommandHost } from "../command.ts";
import { holdingMessages } from "../leaving.ts";
import type { EarlierHandoff } from "./earlier-handoffs.ts";
import { wentOnSentence } from "./handoff-row.ts";

/** Opens a session with the handoff as its first prompt. A file that may be a stranger's only goes into the editor. */
export async function startFrom(host: CommandHost, earlier: EarlierHandoff, model?: Model<Api>): Promise<void> {
  const { session } = host;
  const ctx = await host.commandContext();
  const { file, note, checkpoint } = earlier;
  const text = scrubberFor([earlier.text])(earlier.text);
  const handoff = locateHandoff(text)?.handoff;
  const from = handoff && readHandoff(handoff).origin.sessionId;
  const isOwn =
    !file || checkpoint?.text === earlier.text || (await hasReceipt(ownPath("saved.jsonl"), file, from, earlier.text));
  const what = file
    ? relative(ctx.cwd, file)
    : `the ${note ? "parked note" : "handoff"} made ${ago(earlier.createdAt)}`;
  const doubt = `${handoff ? "No session of yours wrote" : "No handoff's headings were found in"} ${what}`;
  if (!isOwn && !ctx.hasUI)
    throw new UserFacingError(`${doubt}, so it is not started unread. Resume it in interactive Pi.`);

  const source = isOwn ? earlier.source : undefined;
  const wentOn = source && wentOnSentence(earlier);
  if (!ctx.isIdle()) session.say("Waiting for the current turn to finish.");
  await ctx.waitForIdle();
  await holdingMessages(session, () =>
    openSuccessor(session, ctx, {
      from,
      parentFile: source?.path,
      ...successorName(source?.name, text, checkpoint?.goal),
      model,
      start: { kind: isOwn ? "prompt" : "editor", text },
      warnings: wentOn ? [`This handoff may be out of date: ${wentOn}. /resume lists that session.`] : [],
      notice: isOwn
        ? `Resumed from ${what}.`
        : `${doubt}, so it is in the editor and was not started. Read it, then press Enter.`,
    }),
  );
  if (note && note.state !== "used") await markNote(note, "used");
}
