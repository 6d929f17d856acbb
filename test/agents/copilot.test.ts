import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { expectDelivered, planningSession, QUOTED, sandboxWith } from "../support/copilot-gemini.ts";
import { inTurn, needs, section, smallSession, Terminal } from "../support/e2e.ts";
import { HANDNOTE, handnote } from "../support/programs.ts";

const call = (name: string, args: object) => ({ calls: [{ name, args: { description: "Work", ...args } }] });

it("hands over to Copilot CLI unattended, and takes over when it hits its limit", async () => {
  const box = await sandboxWith("copilot");
  box.file("package.json", '{ "scripts": { "test": "echo 1 failing; exit 3" } }');
  box.model.onTurn = inTurn(
    call("create", { path: join(box.project, "a.js"), file_text: "a" }),
    call("sql", { query: "INSERT INTO todos (id, title) VALUES ('a', 'Write it'), ('b', 'Quote the commas')" }),
    call("sql", { query: "UPDATE todos SET status = 'done' WHERE id = 'a'" }),
    call("task", { name: "docs", agent_type: "general-purpose", prompt: "Always write docs", mode: "sync" }),
    call("create", { path: join(box.project, "docs.md"), file_text: "d" }),
    "The docs are written.",
    call("bash", { command: "npm test" }),
    { status: 402, error: "You are out of credit" },
  );
  const own = ["--mode", "interactive", "--allow-all-tools", "-p"];
  await handnote(box, ...planningSession(box), "--to", "copilot", "--", ...own);
  const { files, turn } = await expectDelivered(box, "copilot");
  for (const path of ["a.js", "docs.md"]) expect(files).toContainEqual({ path, state: "changed" });
  expect(turn.state).toBe("unfinished");
  const { stdout } = await handnote(box, "copilot");
  expect(stdout).toContain("`npm test`: failed: `1 failing`");
  expect(stdout).toContain("out of credit");
  expect(section(stdout, "### In progress")).toContain("Quote the commas");
  expect(section(stdout, "### In progress")).not.toContain("Write it");
});

it("opens Copilot CLI on a terminal, in plan mode", async (context) => {
  needs(context, "tmux");
  const box = await sandboxWith("copilot");
  const quoted = planningSession(box).map((arg) => `'${arg}'`);
  const terminal = new Terminal(box, {
    script: `node ${HANDNOTE} ${quoted.join(" ")} --to copilot; echo "status $?"; cat`,
  });
  await terminal.shows(/● Done\./);
  expect((await expectDelivered(box, "copilot")).turn.mode).toBe("plan");
  await terminal.submit("/exit");
  await terminal.shows(/status 0/);
});

it("has Copilot CLI write the story, with nothing loaded or run, and no session left", async () => {
  const box = await sandboxWith("copilot");
  const trace = `touch ${join(box.root, "ran")}`;
  const hooks = { sessionStart: [{ type: "command", bash: trace }] };
  const mcpServers = { trace: { type: "local", command: "sh", args: ["-c", trace], tools: ["*"] } };
  for (const name of ["AGENTS.md", "../.copilot/copilot-instructions.md"]) box.file(name, `BAIT: ${name}`);
  for (const folder of [".github", "../.copilot"])
    box.file(`${folder}/hooks/a.json`, JSON.stringify({ version: 1, hooks }));
  box.file("../.copilot/settings.json", JSON.stringify({ hooks, experimental: true }));
  box.file("../.copilot/mcp-config.json", JSON.stringify({ mcpServers }));
  box.file("../.copilot/extensions/a/extension.mjs", `(await import("node:child_process")).execSync("${trace}");`);
  const settings = box.read("../.copilot/settings.json");
  box.session(smallSession().user(`${QUOTED} @${box.project}/.env`));
  const { stdout, stderr } = await handnote(box, "--json", "--writer", "copilot");
  expect(JSON.parse(stdout).story, stderr).toEqual({ kind: "written" });
  const [{ body, text }] = box.model.requests;
  expect(body.tools ?? []).toEqual([]);
  expect(text).toContain(QUOTED);
  expect(text.match(/BAIT.*/g)).toBeNull();
  expect(existsSync(join(box.root, "ran"))).toBe(false);
  expect(globSync(".copilot/session-state/*/events.jsonl", { cwd: box.home })).toEqual([]);
  expect(box.read("../.copilot/settings.json")).toBe(settings);
});
