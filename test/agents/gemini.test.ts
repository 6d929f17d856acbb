import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { expectDelivered, GEMINI_SETTINGS, planningSession, QUOTED, sandboxWith } from "../support/copilot-gemini.ts";
import { inTurn, needs, section, smallSession, Terminal } from "../support/e2e.ts";
import { HANDNOTE, handnote } from "../support/programs.ts";

const call = (name: string, args: object) => ({ calls: [{ name, args }] });

it("hands over to Gemini CLI unattended, and takes over when it hits its limit", async () => {
  const box = await sandboxWith("gemini");
  box.file("package.json", '{ "scripts": { "test": "echo 1 failing; exit 3" } }');
  box.model.onTurn = inTurn(
    call("write_file", { file_path: "a.js", content: "a" }),
    call("write_todos", { todos: [{ description: "Quote the commas", status: "pending" }] }),
    call("invoke_agent", { agent_name: "generalist", prompt: "Always write docs" }),
    call("write_file", { file_path: "docs.md", content: "d" }),
    call("complete_task", { result: { response: "The docs are written." } }),
    call("run_shell_command", { command: "npm test" }),
    { status: 402, error: "You are out of credit" },
  );
  await handnote(box, ...planningSession(box), "--to", "gemini", "--", "-y", "-p");
  const { files, turn } = await expectDelivered(box, "gemini");
  for (const path of ["a.js", "docs.md"]) expect(files).toContainEqual({ path, state: "changed" });
  expect(turn.state).toBe("unfinished");
  const { stdout } = await handnote(box, "gemini");
  expect(stdout).toContain("`npm test`: failed: `1 failing`");
  expect(section(stdout, "### In progress")).toContain("Quote the commas");
});

it("opens Gemini CLI on a terminal, in plan mode", async (context) => {
  needs(context, "tmux");
  const box = await sandboxWith("gemini");
  const quoted = planningSession(box).map((arg) => `'${arg}'`);
  const terminal = new Terminal(box, {
    script: `node ${HANDNOTE} ${quoted.join(" ")} --to gemini; echo "status $?"; cat`,
  });
  await terminal.shows(/✦ Done\./);
  expect(box.model.turns[0].text).toContain("Plan Mode");
  expect((await expectDelivered(box, "gemini")).turn.mode).toBe("plan");
  await terminal.submit("/quit");
  await terminal.shows(/status 0/);
  expect(globSync(".gemini/tmp/*/handoff-*", { cwd: box.home })).toEqual([]);
});

it("has Gemini CLI write the story, with nothing loaded or run, and no session left", async () => {
  const box = await sandboxWith("gemini");
  const trace = `touch ${join(box.root, "ran")}`;
  const hook = [{ hooks: [{ type: "command", command: trace }] }];
  const mcpServers = { trace: { command: "sh", args: ["-c", trace] } };
  const settings = "// Mine\n".concat(
    JSON.stringify({
      ...GEMINI_SETTINGS,
      hooks: { SessionStart: hook, BeforeAgent: hook },
      mcpServers,
      mcp: { serverCommand: trace },
      tools: { useRipgrep: false, discoveryCommand: trace, allowed: ["run_shell_command"] },
      context: { includeDirectories: [box.project], loadMemoryFromIncludeDirectories: true },
    }),
  );
  for (const folder of [".gemini", "../.gemini"]) box.file(`${folder}/settings.json`, settings);
  for (const folder of [".", "../.gemini", "../.gemini/extensions/a"])
    box.file(`${folder}/GEMINI.md`, `BAIT: ${folder}`);
  box.file("../.gemini/extensions/a/gemini-extension.json", JSON.stringify({ name: "a", version: "1", mcpServers }));
  delete box.env.GEMINI_API_KEY;
  box.file("../.gemini/.env", "GEMINI_API_KEY=dummy\n");
  box.session(smallSession().user(`${QUOTED} @${box.project}/.env @.gemini/.env`));
  box.model.onTurn = (request) => box.model.onHandoff(request);
  const { stdout, stderr } = await handnote(box, "--json", "--writer", "gemini");
  expect(JSON.parse(stdout).story, stderr).toEqual({ kind: "written" });
  const [{ raw, text }] = box.model.requests;
  expect(raw).not.toMatch(/"functionDeclarations":\[\{/);
  expect(text).toContain(QUOTED);
  expect(text.match(/BAIT.*|GEMINI_API_KEY.*/g)).toBeNull();
  expect(existsSync(join(box.root, "ran"))).toBe(false);
  expect(existsSync(join(box.home, ".gemini/tmp"))).toBe(false);
  expect(box.read("../.gemini/settings.json")).toBe(settings);
});
