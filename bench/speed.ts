import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { Registry } from "../test/support/registry.ts";
import { Rpc } from "../test/support/rpc.ts";
import { PACKAGE, type Sandbox } from "../test/support/sandbox.ts";
import { copySession, sharedSessions } from "../test/support/shared-sessions.ts";
import { generatedSession } from "./generated.ts";
import { type Figure, inSandbox, mb, median, ms, sideBySide, timed } from "./measure.ts";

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
async function firstUseTime(sandbox: Sandbox, load: string[], args: string[]): Promise<number> {
  const { pi } = await startUp(sandbox, load, args);
  const time = await timed(() => pi.command("/handoff --no-model"));
  if (!pi.notices.some((notice) => notice.includes("facts only")))
    throw new Error(`No handoff was made: ${pi.notices}`);
  await pi.quit();
  return time;
}

/** Any extension makes Pi start its loader, so that is not counted. */
export async function startUpFigures(sandbox: Sandbox): Promise<Figure[]> {
  const loads = [[], sandbox.extension(""), ["-e", PACKAGE]];
  const [bare = 0, empty = 0, ours = 0] = await sideBySide(
    31,
    ...loads.map((load) => () => startUpTime(sandbox, load)),
  );
  return [
    {
      name: "Pi's start-up: above an empty extension's, against bare Pi",
      value: (ours - empty) / bare,
      atMost: 0.02,
      detail: `${ms(ours)}; ${ms(empty)} with an empty extension; ${ms(bare)} bare`,
    },
  ];
}

/** The largest public session, or else a generated one. */
const LARGE = sharedSessions().includes("before-compaction") ? "before-compaction" : "generated";

function openLarge(sandbox: Sandbox): string[] {
  return LARGE === "generated" ? sandbox.session(generatedSession(2000)) : copySession(sandbox, LARGE).args;
}

function againstStartUp(name: string, ours: number, bare: number, atMost: number): Figure {
  return {
    name: `${LARGE}: ${name}, against Pi's start-up`,
    value: ours / bare,
    atMost,
    detail: `${ms(ours)} against ${ms(bare)}`,
  };
}

export async function firstUseFigure(sandbox: Sandbox): Promise<Figure> {
  const [bare = 0, ours = 0] = await sideBySide(
    11,
    () => startUpTime(sandbox, [], openLarge(sandbox)),
    () => firstUseTime(sandbox, ["-e", PACKAGE], openLarge(sandbox)),
  );
  return againstStartUp("a later --no-model", ours, bare, 0.8);
}

/** Each run installs into a new home, with a new folder for the cache of Pi's loader. */
export async function installFigures(): Promise<Figure[]> {
  const registry = new Registry();
  try {
    await registry.start();
    const sources = { tarball: `npm:pi-handnote@file:${registry.tarball}`, git: `git:${registry.gitUrl}` };
    const figures: Figure[] = [];
    for (const [name, source] of Object.entries(sources)) {
      const [bare, ours]: [number[], number[]] = [[], []];
      for (let round = 0; round < 3; round++) {
        await inSandbox(async (box) => {
          Object.assign(box.env, { npm_config_registry: registry.url, npm_config_audit: "false", TMPDIR: box.root });
          bare.push(...(await sideBySide(1, () => startUpTime(box, [], openLarge(box)))));
          const { status, stderr } = await box.pi("install", source);
          if (status !== 0) throw new Error(stderr);
          ours.push(await firstUseTime(box, [], openLarge(box)));
        });
      }
      figures.push(againstStartUp(`first --no-model, ${name} install`, median(ours), median(bare), 1.2));
    }
    return figures;
  } finally {
    registry.stop();
  }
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
