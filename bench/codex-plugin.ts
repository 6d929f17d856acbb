import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE, type Sandbox } from "../test/support/sandbox.ts";
import { SESSIONS } from "../test/support/shared-sessions.ts";
import { startDisplay } from "../test/support/terminal.ts";
import { generatedLog } from "./generated-logs.ts";
import { type Figure, mb, ms, sideBySide, timed } from "./measure.ts";

const HANDNOTE = join(PACKAGE, "dist/handnote.cjs");
const HOOK = join(PACKAGE, "dist/plugins/codex/hook.cjs");

/** The built plugin's prompt hook, as the whole process that Codex starts. */
export async function codexPluginFigures(sandbox: Sandbox): Promise<Figure[]> {
  await startDisplay(sandbox);
  const env = { ...sandbox.env, PLUGIN_DATA: join(sandbox.root, "plugin-data") };
  const node = (args: string[], expected: RegExp, input?: object) => () =>
    timed(async () => {
      const options = { cwd: sandbox.project, env, input: JSON.stringify(input ?? {}), encoding: "utf8" } as const;
      const { stdout, stderr } = spawnSync(process.execPath, args, options);
      if (!expected.test(stdout + stderr)) throw new Error(`${args[0]} printed: ${stdout}${stderr}`);
    });
  const session = { session_id: "bench", cwd: sandbox.project, model: "none" };
  const hook = (prompt: string, expected: RegExp, transcript_path?: string): (() => Promise<number>) =>
    node([HOOK], expected, { ...session, hook_event_name: "UserPromptSubmit", prompt, transcript_path });
  await node([HOOK], /^$/, { ...session, hook_event_name: "SessionStart", source: "startup" })();
  // Only a session's first prompt looks for a waiting handoff.
  await hook("Add CSV export", /^\{\}$/)();

  const [bare = 0, ordinary = 0] = await sideBySide(41, node(["-e", ""], /^$/), hook("Fix the tests", /^$/));
  const figures: Figure[] = [
    {
      name: 'Codex, hook on an ordinary prompt: against node -e ""',
      value: ordinary / bare,
      atMost: 1.3,
      detail: `${ms(ordinary)} against ${ms(bare)}`,
    },
  ];
  const logs = {
    "generated, short": sandbox.file(join(sandbox.root, "short.jsonl"), generatedLog("codex", 20_000, sandbox.project)),
    "code-mode": join(SESSIONS, "codex-cli/code-mode.jsonl"),
  };
  for (const [name, path] of Object.entries(logs).filter(([, path]) => existsSync(path))) {
    const [command = 0, plugin = 0] = await sideBySide(
      11,
      node([HANDNOTE, path, "--copy"], /Copied the handoff/),
      hook("$handoff:copy --no-model", /Copied the handoff/, path),
    );
    figures.push({
      name: `Codex, facts-only copy, ${name}: against handnote`,
      value: plugin / command,
      atMost: 1.5,
      detail: `${ms(plugin)} against ${ms(command)}, both to the clipboard, ${mb(statSync(path).size)}`,
    });
  }
  return figures;
}
