import { rmSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, Rpc } from "../test/support/rpc.ts";
import { Sandbox } from "../test/support/sandbox.ts";
import { smallSession } from "../test/support/session-builder.ts";
import { generatedSession } from "./generated.ts";
import { type Figure, sideBySide, timed } from "./measure.ts";

const SESSIONS = 500;
const ENTRIES = 100;
const WITH_HANDOFF_EVERY = 5;

/** Pi's /resume exists only in the TUI. This makes the call that fills it, and offers the result as we do over RPC. */
const PIS_LIST = `pi.registerCommand("sessions", { async handler(_, { cwd, sessionManager, ui }) {
  const sessions = await sessionManager.constructor.list(cwd);
  await ui.select("Resume", sessions.map(({ firstMessage }) => firstMessage));
} });`;

/** From the command to the full list, as the first command of a new Pi, so that loading our modules is in it. */
export async function pickerFigure(): Promise<Figure> {
  const box = await new Sandbox().setUp();
  try {
    await fill(box);
    const extension = box.extension(PIS_LIST);
    const timeToList = async (command: string, rows: number): Promise<number> => {
      const pi = new Rpc(box, ...extension);
      // A person types no command before the extension has woken, which it does right after the start.
      await pi.command("/handoff help");
      const time = await timed(() => pi.command(command));
      const listed = pi.ui("select")[0]?.options.length;
      if (listed !== rows) throw new Error(`${command} listed ${listed} rows instead of ${rows}: ${pi.notices.at(-1)}`);
      await pi.quit();
      return time;
    };
    const [pis = 0, ours = 0] = await sideBySide(
      7,
      () => timeToList("/sessions", SESSIONS),
      () => timeToList("/handoff resume", SESSIONS),
    );
    return {
      name: `picker with ${SESSIONS} sessions, against Pi's /resume`,
      value: ours / pis,
      atMost: 1,
      detail: `${Math.round(ours)} ms against ${Math.round(pis)} ms`,
    };
  } finally {
    await box.tearDown();
  }
}

async function fill(box: Sandbox): Promise<void> {
  box.git("init");
  const pi = new Rpc(box, "--session", box.file(`${box.root}/first.jsonl`, smallSession().jsonl(box.project, "first")));
  await pi.command("/handoff");
  const [checkpoint] = await pi.stored("handoff-checkpoint");
  await pi.quit();
  rmSync(join(box.home, ".local"), { recursive: true });
  for (let count = 0; count < SESSIONS; count++) {
    const builder = generatedSession(ENTRIES);
    const text = checkpoint.text.replace("CSV export", `export number ${count}`);
    if (count % WITH_HANDOFF_EVERY === 0)
      builder.custom("handoff-checkpoint", { ...checkpoint, text, createdAt: checkpoint.createdAt - count * 60_000 });
    const [, path] = box.session(builder);
    // Each checkpoint is its own session's, as it would be.
    const own = box.read(path).replaceAll("`first`", `\`${entriesOf(path)[0].id}\``);
    box.file(path, own.replaceAll(checkpoint.id, count.toString(16).padStart(12, "0")));
  }
}
