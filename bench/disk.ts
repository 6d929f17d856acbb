// What asking the disk costs in a large repository, and how following moves and globs grows. Also runs alone.
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readPiBranch } from "../lib/agents/pi/record.ts";
import { collectFacts } from "../lib/core/facts/collect-facts.ts";
import type { Disk } from "../lib/core/facts/disk.ts";
import { buildHandoff } from "../lib/core/pipeline/build-handoff.ts";
import { openDisk } from "../lib/system/disk.ts";
import { record } from "../test/support/record-builder.ts";
import { Sandbox } from "../test/support/sandbox.ts";
import { generatedSession } from "./generated.ts";
import { type Figure, sideBySide, timed } from "./measure.ts";

const FILES = 50_000;
const DIRTY = 200;
const LONG_AGO = Date.parse("2025-01-01");

export async function diskFigures(): Promise<Figure[]> {
  const sandbox = await new Sandbox().setUp();
  try {
    return [await evidenceFigure(sandbox), await movesFigure()];
  } finally {
    await sandbox.tearDown();
  }
}

/** The session's files are there, a check is current, and the user has committed since, which rewrote the index. */
async function evidenceFigure(sandbox: Sandbox): Promise<Figure> {
  const { project } = sandbox;
  const { entries } = generatedSession(2000).bash("npm test");
  const read = () => readPiBranch(entries, { id: "bench", directory: project });
  const { source, steps } = read();
  const write = (name: string, time: number): void => {
    const path = join(project, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${time}\n`);
    utimesSync(path, time / 1000, time / 1000);
  };
  const own = collectFacts(read(), "/").files.flatMap(({ path, state }) => (state === "deleted" ? [] : [path]));
  const others = Array.from({ length: FILES - own.length }, (_, n) => `packages/package${n % 500}/src/file${n}.ts`);
  for (const name of [...own, ...others]) write(name, LONG_AGO);
  sandbox.git("init");
  sandbox.git("add", ".");
  sandbox.git("commit", "--quiet", "-m", "First");
  sandbox.git("commit", "--quiet", "--allow-empty", "-m", "Second");
  for (const name of others.slice(0, DIRTY)) write(name, steps.find(({ kind }) => kind === "call")?.time ?? 0);

  const handoff = (disk: Disk) =>
    buildHandoff({ record: read(), disk, goal: "", brief: false, writeStory: async () => ({ kind: "skipped" }) });
  const { handoff: made } = await handoff(openDisk(source, project));
  if (!made.files.some(({ path }) => path === others[0])) throw new Error("The disk gave no evidence.");
  const [full = 0, logOnly = 0, status = 0] = await sideBySide(
    11,
    () => timed(() => handoff(openDisk(source, project))),
    () => timed(() => handoff(mute(openDisk(source, project)))),
    () => timed(() => openDisk(source, project).ownTree().status()),
  );
  return {
    name: "the disk's evidence in 50,000 files, beyond git status / facts-only",
    value: (full - status - logOnly) / logOnly,
    atMost: 0.5,
    detail: `${full.toFixed(0)} ms in all, ${status.toFixed(0)} for git status, ${logOnly.toFixed(0)} from the log alone`,
  };
}

function mute(disk: Disk): Disk {
  const none = async (): Promise<never[]> => [];
  const status = async () => ({ unavailable: "not asked" });
  const tree = { ...disk.ownTree(), status, commits: none, filesOf: none, writtenAfter: none, ignored: none };
  return { ...disk, ownTree: () => tree, treesAround: () => [] };
}

async function movesFigure(): Promise<Figure> {
  const task = (files: number): (() => Promise<number>) => {
    const builder = record();
    for (let n = 0; n < files; n++) builder.write(`src/file${n}.ts`);
    for (let n = 0; n < files * 0.4; n++) builder.bash(`git mv src/file${n}.ts src/moved${n}.ts; rm -f src/*.orig`);
    return () => timed(async () => collectFacts(builder.record, "/home/dev"));
  };
  const [small = 0, large = 0] = await sideBySide(5, task(2500), task(10_000));
  return {
    name: "10,000 files with 4,000 moves and globs / a quarter of both",
    value: large / small,
    atMost: 6,
    detail: `${large.toFixed(0)} ms against ${small.toFixed(0)}`,
  };
}

if (process.argv[1] === import.meta.filename) console.table(await diskFigures());
