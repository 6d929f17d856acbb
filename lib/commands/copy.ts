import { Failure } from "../failure.ts";
import { copy } from "../host/clipboard.ts";
import { type Order, produce } from "../live/produce.ts";
import type { Runtime } from "../live/runtime.ts";

export async function run({ session }: Runtime, order: Order): Promise<void> {
  const { checkpoint, summary } = await produce(session, order);
  if (!session.ctx.hasUI) {
    await session.print(checkpoint.text);
    session.say(`Handoff: ${summary}.`);
    return;
  }
  order.progress?.stage("copying");
  const delivery = await copy(checkpoint.text);
  if (delivery.kind === "failed") {
    throw new Failure(
      `The handoff did not reach the clipboard. ${delivery.cause}. It is kept in this session: /handoff show displays it, /handoff save --last writes it to a file, and /handoff:copy --last tries again.`,
    );
  }
  session.say(
    delivery.kind === "copied"
      ? `Copied the handoff: ${summary}. Paste it into a new session (/new).`
      : `Handoff sent to your terminal: ${summary}. Paste it into a new session (/new); if it did not arrive, use /handoff show.`,
  );
}
