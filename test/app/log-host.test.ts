import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { logHost } from "../../lib/app/log-host.ts";
import { slashCommand } from "../../lib/app/verbs.ts";

const MODE = { type: "mode", mode: "normal" };
const PROMPT = { type: "user", uuid: "1", parentUuid: null, message: { role: "user", content: "Go" } };

it.for<[string, object[] | undefined, number]>([
  ["no log yet", undefined, 0],
  ["an empty log", [], 0],
  ["only bookkeeping", [MODE], 0],
  ["a first message", [MODE, PROMPT], 1],
])("opens a session with %s", async ([, lines, steps]) => {
  const cwd = mkdtempSync(join(tmpdir(), "handnote-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const logPath = join(cwd, "log.jsonl");
  if (lines) writeFileSync(logPath, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  const basics = { cwd, commandName: slashCommand, notify: () => undefined };
  const { session } = await logHost({ ...basics, agent: "claude-code", id: "one", logPath });
  expect(session.source().id).toBe("one");
  expect(session.record().steps).toHaveLength(steps);
});
