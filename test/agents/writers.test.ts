import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { sandboxWithAgents } from "../support/agents.ts";
import { inTurn, STORY, smallSession } from "../support/e2e.ts";
import { handnote } from "../support/programs.ts";

async function project() {
  const box = await sandboxWithAgents();
  box.file("notes.txt", "Not for any provider");
  box.session(smallSession().user("The plan is in @notes.txt now."));
  // Claude Code puts more after the request, so the server takes it for a turn.
  box.model.onTurn = (request) => box.model.onHandoff(request);
  return box;
}

it.for([
  ["pi", []],
  ["claude", []],
  ["codex", ["apply_patch"]],
] as const)("has %s write the story, with no file attached and no session left", async ([name, allowed]) => {
  const box = await project();
  const { stdout, stderr } = await handnote(box, "--json", "--writer", name);
  expect(JSON.parse(stdout).story, stderr).toEqual({ kind: "written" });
  const [{ body, text }] = box.model.requests;
  const tools = ((body.tools ?? []) as { name?: string; type?: string }[]).map((tool) => tool.name ?? tool.type);
  expect(tools.filter((tool) => tool !== "tool_search")).toEqual(allowed);
  expect(text).toContain("@notes.txt");
  expect(text).not.toContain("Not for any provider");
  expect(JSON.parse((await handnote(box, "list", "--json")).stdout)).toHaveLength(1);
});

it("runs no command that Codex's model asks for", async () => {
  const box = await project();
  const script = inTurn({ calls: [{ name: "exec_command", args: { cmd: "touch ran" } }] }, STORY);
  Object.assign(box.model, { onTurn: script, onHandoff: script });
  expect((await handnote(box, "--writer", "codex")).stdout).toContain("Write the exporter.");
  expect(existsSync(join(box.project, "ran"))).toBe(false);
});

it.for(["pi", "claude", "codex"])("passes on why %s failed", async (name) => {
  const box = await project();
  box.model.onHandoff = () => ({ status: 400, error: "You are out of credit" });
  expect((await handnote(box, "--writer", name)).stderr).toContain("out of credit");
});
