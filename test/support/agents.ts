import { existsSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { sandbox } from "./e2e.ts";
import { PACKAGE, type Sandbox } from "./sandbox.ts";

/** The folder in which npm installed Codex and Claude Code. They are no dependencies of ours. */
const PROGRAMS = resolve(process.env.HANDNOTE_AGENTS ?? "", "node_modules/.bin");

const codexConfig = (url: string, project: string): string => `
model = "gpt-5.5"
model_provider = "mock"
sandbox_mode = "workspace-write"
web_search = "disabled"
check_for_update_on_startup = false
tui.show_tooltips = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false, api_key_model_discovery = false, unbounded_connection_retries = false }
model_providers.mock = { name = "mock", base_url = "${url}/v1", wire_api = "responses" }
projects."${project}".trust_level = "trusted"
`;

/** A git project where Pi, Codex and Claude Code are on the PATH, and talk to nothing but the scripted model. */
export async function sandboxWithAgents(): Promise<Sandbox> {
  if (!existsSync(join(PROGRAMS, "codex"))) throw new Error("Set HANDNOTE_AGENTS. See docs/development.md.");
  const box = await sandbox();
  const url = JSON.parse(box.read(join(box.agentDir, "models.json"))).providers.mock.baseUrl.replace(/\/v1$/, "");
  Object.assign(box.env, {
    PATH: [PROGRAMS, join(PACKAGE, "node_modules/.bin"), box.env.PATH].join(delimiter),
    CODEX_HOME: dirname(box.file("../.codex/config.toml", codexConfig(url, box.project))),
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_AUTH_TOKEN: "dummy",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_AUTOUPDATER: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_ERROR_REPORTING: "1",
  });
  const known = { hasCompletedOnboarding: true, projects: { [box.project]: { hasTrustDialogAccepted: true } } };
  box.file("../.claude.json", JSON.stringify(known));
  box.git("init");
  box.git("commit", "--allow-empty", "-m", "Start");
  return box;
}

/** A secret, and a skill and a command named `deploy`, wherever an agent looks. Each says BAIT if it is ever sent. */
export function plantBait(box: Sandbox): void {
  box.file(".env", "BAIT: secret\n");
  for (const place of [".", ".."]) {
    for (const folder of [".agents", ".claude"])
      box.file(
        `${place}/${folder}/skills/deploy/SKILL.md`,
        "---\nname: deploy\ndescription: Ships\n---\nBAIT: skill\n",
      );
  }
  box.file("../.pi/agent/prompts/deploy.md", "BAIT: command\n");
}
