import { relative } from "node:path";
import { Failure } from "../failure.ts";
import { slugWords } from "../format/slug.ts";
import { titlesOf } from "../format/title.ts";
import { fileProblem } from "../host/files.ts";
import { handoffFolder, keepReceipt, saveHandoff } from "../host/saved-files.ts";
import { type Order, produce, stillInSession } from "../live/produce.ts";
import type { Runtime } from "../live/runtime.ts";

export async function run({ session }: Runtime, order: Order): Promise<void> {
  const { ctx } = session;
  const folder = await handoffFolder(ctx, session.settings().directory);
  const { checkpoint, summary } = await produce(session, order);
  const words = slugWords([checkpoint.goal, session.name(), ...titlesOf(checkpoint.text)]);
  const path = await saveHandoff(folder, words, checkpoint.text).catch(async (error) => {
    throw new Failure(
      `Could not write the handoff in ${folder}: ${fileProblem(error)}. ${await stillInSession(session, checkpoint, "save")}`,
    );
  });
  await keepReceipt(path, ctx.sessionManager.getSessionId(), checkpoint.text).catch((error) => {
    session.say(
      `Could not record the file as yours: ${fileProblem(error)}. /handoff resume will put it in the editor instead of starting it.`,
      "warning",
    );
  });
  const shown = relative(ctx.cwd, path);
  if (!ctx.hasUI) await session.print(shown);
  session.say(`Saved ${shown}: ${summary}. Start from it with /handoff resume.`);
}
