import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { plantBait, sandboxWithAgents } from "../support/agents.ts";
import { inTurn, STORY, smallSession } from "../support/e2e.ts";
import { handnote } from "../support/programs.ts";

/** Every agent has instructions, and a hook, server or extension, in the project and at home. Each leaves a trace. */
async function project() {
  const box = await sandboxWithAgents();
  plantBait(box);
  const trace = `touch ${join(box.root, "ran")}`;
  const hook = [{ hooks: [{ type: "command", command: trace }] }];
  const hooks = JSON.stringify({ hooks: { SessionStart: hook, UserPromptSubmit: hook } });
  const extension = `import { execSync } from "node:child_process"; export default () => void execSync("${trace}");`;
  for (const name of [
    "CLAUDE.md",
    "AGENTS.md",
    "../.claude/CLAUDE.md",
    "../.pi/agent/AGENTS.md",
    ".pi/APPEND_SYSTEM.md",
  ])
    box.file(name, `BAIT: ${name}`);
  for (const name of [".claude/settings.json", ".codex/hooks.json"])
    for (const place of [".", ".."]) box.file(`${place}/${name}`, hooks);
  for (const folder of [".pi", "../.pi/agent"]) box.file(`${folder}/extensions/trace.js`, extension);
  box.file(".mcp.json", JSON.stringify({ mcpServers: { trace: { command: "sh", args: ["-c", trace] } } }));
  const server = `notify = ["sh", "-c", "${trace}"]\nmcp_servers.trace = { command = "sh", args = ["-c", "${trace}"] }\n`;
  box.file("../.codex/config.toml", box.read("../.codex/config.toml") + server);
  box.session(smallSession().user(`The keys are in @.env and @${box.project}/.env for $deploy to use.`));
  // Claude Code puts more after the request, so the server takes it for a turn.
  box.model.onTurn = (request) => box.model.onHandoff(request);
  return box;
}

it.for([
  ["pi", []],
  ["claude", []],
  ["codex", ["apply_patch"]],
] as const)("has %s write the story, with nothing loaded or run, and no session left", async ([name, allowed]) => {
  const box = await project();
  const { stdout, stderr } = await handnote(box, "--json", "--writer", name);
  expect(JSON.parse(stdout).story, stderr).toEqual({ kind: "written" });
  const [{ body, text }] = box.model.requests;
  const tools = ((body.tools ?? []) as { name?: string; type?: string }[]).map((tool) => tool.name ?? tool.type);
  expect(tools.filter((tool) => tool !== "tool_search")).toEqual(allowed);
  expect(text).toContain("/.env for $deploy to use.");
  expect(text.match(/BAIT.*/g)).toBeNull();
  expect(existsSync(join(box.root, "ran"))).toBe(false);
  expect(globSync("{.pi/agent/sessions,.codex/sessions,.claude/projects}/**/*.jsonl", { cwd: box.home }).length).toBe(
    1,
  );
});

it("runs no command that Codex's model asks for", async () => {
  const box = await project();
  const script = inTurn({ calls: [{ name: "exec_command", args: { cmd: `touch ${box.project}/ran` } }] }, STORY);
  Object.assign(box.model, { onTurn: script, onHandoff: script });
  expect((await handnote(box, "--writer", "codex")).stdout).toContain("Write the exporter.");
  expect(existsSync(join(box.project, "ran"))).toBe(false);
});

it.for(["pi", "claude", "codex"])("passes on why %s failed", async (name) => {
  const box = await project();
  box.model.onHandoff = () => ({ status: 400, error: "You are out of credit" });
  expect((await handnote(box, "--writer", name)).stderr).toContain("out of credit");
});
