import { statSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { Sandbox } from "../test/support/sandbox.ts";
import { copySession, SESSIONS, sharedSessions } from "../test/support/shared-sessions.ts";
import { claudePluginFigures } from "./claude-plugin.ts";
import { commandLineFigures } from "./cli.ts";
import { codexPluginFigures } from "./codex-plugin.ts";
import { costFigures } from "./cost.ts";
import { witnessFigures } from "./disk.ts";
import { generatedSession } from "./generated.ts";
import type { Figure } from "./measure.ts";
import { moveFigures } from "./move.ts";
import { pickerFigure } from "./picker.ts";
import { readerFigures } from "./readers.ts";
import { redactionFigures } from "./redaction.ts";
import { firstUseFigure, residentFigure, scaleFigures, startUpFigures } from "./speed.ts";

const WITH_TARGETS = ["large-session", "before-compaction"];

function report(...figures: Figure[]): void {
  for (const { name, value, atMost, detail } of figures) {
    const isMissed = atMost !== undefined && !(value <= atMost);
    if (isMissed) process.exitCode = 1;
    const target = atMost === undefined ? "" : `${isMissed ? "MISSED" : "within"} ${atMost}`;
    console.log(`${name.padEnd(62)} ${value.toFixed(3).padStart(7)}  ${target.padEnd(12)} ${detail}`);
  }
}

console.log(`Node ${process.version}, ${availableParallelism()} cores, ${cpus()[0]?.model}`);
const names = sharedSessions();
for (const name of names) {
  const open = (box: Sandbox): string[] => copySession(box, name).args;
  const hasTargets = WITH_TARGETS.includes(name);
  report(
    ...(await moveFigures(name, open, hasTargets ? 0.4 : undefined)),
    ...(await costFigures(name, open, hasTargets)),
  );
}
report(...(await costFigures("generated", (box) => box.session(generatedSession(2000)), false)));

const sandbox = await new Sandbox().setUp();
try {
  const sizeOf = (name: string): number => statSync(join(SESSIONS, `${name}.jsonl`)).size;
  const [largest] = names.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const open = (): string[] => (largest ? copySession(sandbox, largest).args : sandbox.session(generatedSession(2000)));
  report(...(await startUpFigures(sandbox)));
  report(await firstUseFigure(sandbox, largest ?? "generated", open));
  report(...scaleFigures(sandbox), await residentFigure(sandbox));
  report(...(await commandLineFigures(sandbox)));
  report(...(await readerFigures(sandbox)));
  report(...(await claudePluginFigures(sandbox)));
  report(...(await codexPluginFigures(sandbox)));
} finally {
  await sandbox.tearDown();
}
report(...redactionFigures());
report(await pickerFigure());
report(...(await witnessFigures()));
