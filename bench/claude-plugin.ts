import { spawn } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { initialChain } from "../lib/app/auto/chain.ts";
import type { JobMessage, JobRequest } from "../lib/hosts/claude-code/protocol.ts";
import { run } from "../test/support/programs.ts";
import { PACKAGE, type Sandbox } from "../test/support/sandbox.ts";
import { SESSIONS } from "../test/support/shared-sessions.ts";
import { generatedLog } from "./generated-logs.ts";
import { type Figure, mb, ms, sideBySide, timed } from "./measure.ts";

/** `/handoff:copy --no-model`, from the start of the plugin's process to its result. It needs dist/. */
export async function claudePluginFigures(sandbox: Sandbox): Promise<Figure[]> {
  const short = sandbox.file(join(sandbox.root, "short.jsonl"), generatedLog("claude-code", 50_000, sandbox.project));
  const logs = Object.entries({ generated: short, windows: join(SESSIONS, "claude-code/windows.jsonl") });
  const figures: Figure[] = [];
  for (const [name, log] of logs.filter(([, path]) => existsSync(path))) {
    const [command = 0, plugin = 0] = await sideBySide(
      11,
      () => timed(() => run(sandbox, process.execPath, join(PACKAGE, "dist/handnote.cjs"), log)),
      () => timed(() => copy(sandbox, log)),
    );
    figures.push({
      name: `Claude Code's plugin, ${name}: a copy against handnote`,
      value: plugin / command,
      atMost: 1.5,
      detail: `${ms(plugin)} against ${ms(command)}, ${mb(statSync(log).size)}`,
    });
  }
  return figures;
}

/** Plays the mod's part. */
async function copy({ project: cwd, env }: Sandbox, logPath: string): Promise<void> {
  const child = spawn(process.execPath, [join(PACKAGE, "dist/plugins/claude-code/run.cjs")], { env });
  const send = (value: object): boolean => child.stdin.write(`${JSON.stringify(value)}\n`);
  const state = { isInteractive: true, chain: initialChain(false), idle: { isRunning: false } };
  const session = { id: logPath, cwd, logPath, model: "main", ...state };
  send({ job: "command", input: { typed: "copy --no-model" }, session } satisfies JobRequest);
  let wasCopied = false;
  for await (const line of createInterface({ input: child.stdout })) {
    const { call, done, failure }: JobMessage = JSON.parse(line);
    if (call) wasCopied = send({ isCopied: true });
    if (done || failure) break;
  }
  child.kill();
  if (!wasCopied) throw new Error("the plugin copied nothing");
}
