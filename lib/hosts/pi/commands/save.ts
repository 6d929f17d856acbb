import { dirname, relative } from "node:path";
import { slugWords } from "../../../core/document/slug.ts";
import { titlesOf } from "../../../core/document/title.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { fileProblem } from "../../../system/files.ts";
import { datedNames, keepReceipt, numberedNames, saveHandoff } from "../../../system/saved-files.ts";
import { queueCheckpoint } from "../checkpoint/queue.ts";
import { stillInSession } from "../checkpoint/store.ts";
import { handoffFolder } from "../session/handoff-folder.ts";
import { ownPath } from "../session/own-path.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { usersName } from "../switch/names.ts";
import type { CommandHost } from "./command.ts";
import { saveTarget } from "./save-target.ts";

export async function run({ session }: CommandHost, request: CommandRequest): Promise<void> {
  const { ctx } = session;
  const target = request.file ? await saveTarget(session, request.file, request) : undefined;
  const folder = target ? dirname(target.path) : await handoffFolder(ctx, session.settings().directory);
  const { checkpoint, summary } = await queueCheckpoint(session, { ...request, verb: "save" });
  const words = slugWords([checkpoint.goal, usersName(session), ...titlesOf(checkpoint.text)]);
  const names = target ? numberedNames(target.path) : datedNames(folder, words);
  const options = { replace: target?.replace, staging: ownPath("staging") };
  const path = await saveHandoff(names, checkpoint.text, options).catch(async (error) => {
    throw new UserFacingError(
      `Could not write the handoff in ${folder}: ${fileProblem(error)}. ${await stillInSession(session, checkpoint, "save")}`,
    );
  });
  await keepReceipt(ownPath("saved.jsonl"), path, ctx.sessionManager.getSessionId(), checkpoint.text).catch((error) => {
    session.say(
      `Could not record the file as yours: ${fileProblem(error)}. /handoff resume will put it in the editor instead of starting it.`,
      "warning",
    );
  });
  const shown = relative(ctx.cwd, path);
  if (!ctx.hasUI) await session.print(shown);
  session.say(`Saved ${shown}: ${summary}. Start from it with /handoff resume.`);
}
