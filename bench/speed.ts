import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { Rpc } from "../test/support/rpc.ts";
import { PACKAGE, type Sandbox } from "../test/support/sandbox.ts";
import { generatedSession } from "./generated.ts";
import { type Figure, mb, median, ms, sideBySide, timed } from "./measure.ts";

/** From the spawn until Pi answers over RPC. */
async function startUp(sandbox: Sandbox, load: string[], args: string[] = []): Promise<{ pi: Rpc; time: number }> {
  sandbox.load = load;
  const start = performance.now();
  const pi = new Rpc(sandbox, ...args);
  await pi.send("get_state");
  return { pi, time: performance.now() - start };
}

async function startUpTime(sandbox: Sandbox, load: string[], args?: string[]): Promise<number> {
  const { pi, time } = await startUp(sandbox, load, args);
  await pi.quit();
  return time;
}

/** The first command of a new process, so that loading our modules is in it. */
async function firstUseTime(sandbox: Sandbox, args: string[]): Promise<number> {
  const { pi } = await startUp(sandbox, ["-e", PACKAGE], args);
  const time = await timed(() => pi.command("/handoff --no-model"));
  if (!pi.notices.some((notice) => notice.includes("facts only")))
    throw new Error(`No handoff was made: ${pi.notices}`);
  await pi.quit();
  return time;
}

/** The empty extension shows how much of the difference is Pi starting its loader. */
export async function startUpFigures(sandbox: Sandbox): Promise<Figure[]> {
  const loads = [[], sandbox.extension(""), ["-e", PACKAGE]];
  const [bare = 0, empty = 0, ours = 0] = await sideBySide(
    41,
    ...loads.map((load) => () => startUpTime(sandbox, load)),
  );
  const figure = (name: string, time: number, atMost?: number): Figure => ({
    name,
    value: time / bare,
    atMost,
    detail: `${ms(time)} against ${ms(bare)}`,
  });
  return [
    figure("start-up, against bare Pi", ours, 1.05),
    figure("start-up with an empty extension, against bare Pi", empty),
  ];
}

export async function firstUseFigure(sandbox: Sandbox, name: string, open: () => string[]): Promise<Figure> {
  const [bare = 0, ours = 0] = await sideBySide(
    11,
    () => startUpTime(sandbox, [], open()),
    () => firstUseTime(sandbox, open()),
  );
  return {
    name: `${name}: first --no-model, against Pi's start-up`,
    value: ours / bare,
    atMost: 0.6,
    detail: `${ms(ours)} against ${ms(bare)}`,
  };
}

export function scaleFigures(sandbox: Sandbox): Figure[] {
  const measure = (entries: number): Record<"time" | "memory" | "file", number> => {
    const [, path] = sandbox.session(generatedSession(entries));
    const args = ["--expose-gc", "--no-warnings", join(import.meta.dirname, "pipeline.ts"), path];
    const runs = [1, 2, 3].map(() => JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" })));
    return {
      time: median(runs.map((run) => run.time)),
      memory: median(runs.map((run) => run.memory)),

      file: statSync(path).size,
    };
  };
  const [small, large] = [measure(2000), measure(20_000)];
  return [
    {
      name: "20,000 entries against 2,000: time",
      value: large.time / small.time,
      atMost: 12,
      detail: `${ms(large.time)} against ${ms(small.time)}`,
    },
    {
      name: "20,000 entries: live heap against the file",
      value: large.memory / large.file,
      atMost: 2,
      detail: `${mb(large.memory)} against ${mb(large.file)}`,
    },
  ];
}

/** What the whole process grows by, loaded modules and uncollected garbage included. */
export async function residentFigure(sandbox: Sandbox): Promise<Figure> {
  const meter = sandbox.extension(
    'pi.registerCommand("rss", { handler: (_, ctx) => ctx.ui.notify(String(process.resourceUsage().maxRSS * 1024)) })',
  );
  const growth = async (entries: number): Promise<{ bytes: number; file: number }> => {
    const args = sandbox.session(generatedSession(entries));
    const { pi } = await startUp(sandbox, ["-e", PACKAGE, ...meter], args);
    const before = Number(await pi.command("/rss"));
    await pi.command("/handoff --no-model");
    const bytes = Number(await pi.command("/rss")) - before;
    await pi.quit();
    return { bytes, file: statSync(args[1]).size };
  };
  const [small, large] = [await growth(2000), await growth(20_000)];
  return {
    name: "20,000 entries: growth of Pi's peak RSS against the file",
    value: large.bytes / large.file,
    detail: `${mb(large.bytes)}; ${mb(small.bytes)} at 2,000`,
  };
}
