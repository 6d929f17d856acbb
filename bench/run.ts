// Usage: npm run bench -- [PART...]. "speed" stands for every part but cost and redaction.
import { execFileSync } from "node:child_process";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { PACKAGE, type Sandbox } from "../test/support/sandbox.ts";
import { copySession, sharedSessions } from "../test/support/shared-sessions.ts";
import { chainFigures, recallFigure } from "./chain.ts";
import { claudePluginFigures } from "./claude-plugin.ts";
import { commandLineFigures, generatedLogFigures, unusedAgentsFigure, withFullStore } from "./cli.ts";
import { codexPluginFigures } from "./codex-plugin.ts";
import { costFigures } from "./cost.ts";
import { diskFigures } from "./disk.ts";
import { generatedSession } from "./generated.ts";
import { type Figure, inSandbox } from "./measure.ts";
import { moveFigures } from "./move.ts";
import { pickerFigure } from "./picker.ts";
import { readerFigures } from "./readers.ts";
import { redactionFigures } from "./redaction.ts";
import { firstUseFigure, installFigures, residentFigure, scaleFigures, startUpFigures } from "./speed.ts";

const WITH_TARGETS = ["large-session", "before-compaction"];

type Part = (sandbox: Sandbox) => Promise<Figure | Figure[]>;

const SPEED: Record<string, Part> = {
  "start-up": startUpFigures,
  pi: firstUseFigure,
  install: installFigures,
  scale: async (sandbox) => [...scaleFigures(sandbox), await residentFigure(sandbox)],
  cli: commandLineFigures,
  store: withFullStore,
  "unused-agents": unusedAgentsFigure,
  growth: generatedLogFigures,
  readers: readerFigures,
  "claude-code": claudePluginFigures,
  codex: codexPluginFigures,
  chain: chainFigures,
  recall: recallFigure,
  picker: pickerFigure,
  disk: diskFigures,
};
const PARTS: Record<string, Part> = { cost: allCostFigures, redaction: async () => redactionFigures(), ...SPEED };

async function allCostFigures(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const name of sharedSessions()) {
    const open = (box: Sandbox): string[] => copySession(box, name).args;
    const hasTargets = WITH_TARGETS.includes(name);
    figures.push(
      ...(await moveFigures(name, open, hasTargets ? 0.4 : undefined)),
      ...(await costFigures(name, open, hasTargets)),
    );
  }
  return [...figures, ...(await costFigures("generated", (box) => box.session(generatedSession(2000)), false))];
}

function report(figures: Figure[]): void {
  for (const { name, value, atMost, detail } of figures) {
    const isMissed = atMost !== undefined && !(value <= atMost);
    if (isMissed) process.exitCode = 1;
    const target = atMost === undefined ? "" : `${isMissed ? "MISSED" : "within"} ${atMost}`;
    console.log(`${name.padEnd(76)} ${value.toFixed(3).padStart(7)}  ${target.padEnd(12)} ${detail}`);
  }
}

const typed = process.argv.slice(2).flatMap((name) => (name === "speed" ? Object.keys(SPEED) : name));
const unknown = typed.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) {
  console.error(`There is no part "${unknown}". The parts are speed, ${Object.keys(PARTS).join(", ")}.`);
  process.exit(2);
}

execFileSync(process.execPath, [join(PACKAGE, "scripts/build.js")]);
console.log(`Node ${process.version}, ${availableParallelism()} cores, ${cpus()[0]?.model}`);
for (const [name, part] of Object.entries(PARTS).filter(([name]) => typed.length === 0 || typed.includes(name))) {
  const start = Date.now();
  try {
    report([await inSandbox(part)].flat());
  } catch (error) {
    process.exitCode = 1;
    console.error(`${name} FAILED`, error);
  }
  console.log(`(${name}: ${Math.round((Date.now() - start) / 1000)} s)`);
}
