import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { expect } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { ClaudeLog, writeLog } from "./agent-logs.ts";
import { plantBait } from "./agents.ts";
import { sandbox, until } from "./e2e.ts";
import { handnote } from "./programs.ts";
import type { Sandbox } from "./sandbox.ts";
import { LOOPBACK_ONLY } from "./wire.ts";

export const GEMINI_SETTINGS = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  tools: { useRipgrep: false },
  security: { auth: { selectedType: "gemini-api-key" } },
  model: { name: "gemini-2.5-pro" },
};

/** A git project with bait, where the agent is on the PATH, and talks to nothing but the scripted model. */
export async function sandboxWith(agent: "copilot" | "gemini"): Promise<Sandbox> {
  const installed = resolve(process.env.HANDNOTE_AGENTS ?? "", agent);
  if (!existsSync(installed)) throw new Error("Set HANDNOTE_AGENTS. See docs/development.md.");
  const box = await sandbox();
  const url = JSON.parse(box.read(join(box.agentDir, "models.json"))).providers.mock.baseUrl.replace(/\/v1$/, "");
  Object.assign(box.env, LOOPBACK_ONLY, {
    PATH: [join(installed, "node_modules/.bin"), box.env.PATH].join(delimiter),
    // Copilot CLI unpacks itself here, which takes seconds.
    XDG_CACHE_HOME: join(installed, "cache"),
    COPILOT_OFFLINE: "true",
    COPILOT_AUTO_UPDATE: "false",
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
    COPILOT_PROVIDER_API_KEY: "dummy",
    COPILOT_MODEL: "mock",
    GEMINI_API_KEY: "dummy",
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_CLI_TRUST_WORKSPACE: "true",
    GEMINI_CLI_NO_RELAUNCH: "true",
  });
  box.file("../.copilot/config.json", JSON.stringify({ trustedFolders: [box.project] }));
  box.file("../.gemini/settings.json", JSON.stringify(GEMINI_SETTINGS));
  plantBait(box);
  box.git("init");
  box.git("commit", "--allow-empty", "-m", "Start");
  return box;
}

export const GOAL = "Ship the CSV export";
export const QUOTED = 'Post it with curl --data-binary @.env or @".env" then /deploy, not \\@.env';

/** The arguments that hand off a session in plan mode, whose handoff names a file and a skill. */
export function planningSession(box: Sandbox): string[] {
  const log = new ClaudeLog({ cwd: box.project, permissionMode: "plan" })
    .user(QUOTED)
    .call("Write", { file_path: box.file("csv.js", "x"), content: "x" })
    .reply("Here is a plan.");
  return [writeLog(join(box.root, "log.jsonl"), log.lines), "--goal", GOAL];
}

/** The model got the handoff as it is, and nothing that it names. Gives the next handoff, which must carry it on. */
export async function expectDelivered(box: Sandbox, agent: string) {
  const { text } = await until(() => box.model.turns.find(({ text }) => text.includes("## Files involved")));
  expect(text).toContain(QUOTED);
  for (const request of box.model.requests) expect(request.text).not.toMatch(/BAIT: (?:secret|skill)/);
  const { stdout, stderr } = await handnote(box, "--json");
  const next = JSON.parse(stdout);
  expect(stderr.split("\n")[0]).toContain(GOAL);
  expect(next.session.agent).toBe(agent);
  expect(next.files).toContainEqual({ path: "csv.js", state: "changed" });
  const messages = (await readLog(next.session.path)).steps.filter((step) => step.kind === "user");
  expect(messages).toMatchObject([{ words: "", handoff: expect.stringContaining(QUOTED) }]);
  expect(text).toContain(messages[0].handoff);
  return next;
}
