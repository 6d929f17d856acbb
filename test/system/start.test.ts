import { spawn } from "node:child_process";
import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import { AGENT_TABLE, AGENTS, agentNamed } from "../../lib/agents/agents.ts";

vi.mock("node:child_process", () => ({ spawn: vi.fn() }));
afterEach(() => vi.unstubAllGlobals());

const END = "<!-- end of handoff (pi-handnote v3, id 0123456789ab) -->";

it.for(AGENTS)("knows %s by its key, command and name, as people type them", (agent) => {
  const { name, label } = AGENT_TABLE[agent];
  for (const typed of [agent, name, ` ${label.toUpperCase()} `, `${name}-cli`]) expect(agentNamed(typed)).toBe(agent);
});

it.for([
  ["claude-code", [], /(?:^|[\s。、？！])@\S/],
  ["codex", ["exec"], /\$[\w:-]|\[@\w/],
] as const)("leaves %s no mark to act on, and gets the same text back", async ([agent, args, mark]) => {
  const { successor, restore } = await AGENT_TABLE[agent].start();
  const unit = fc.constantFrom(..."@$\\[ \n。\u3000a.", "deploy");
  for (const words of fc.sample(fc.string({ unit, maxLength: 30 }), { seed: 1, numRuns: 500 })) {
    const text = `## Context\n\n${words}.\n\n${END}`;
    const { input = "" } = await successor({ text, args: [...args], folder: "" });
    expect(input).not.toMatch(mark);
    expect(input.endsWith(END)).toBe(true);
    expect(restore?.(input)).toBe(text);
  }
});

it("starts Claude Code in plan mode, unless the user chose a mode", async () => {
  const { successor } = await AGENT_TABLE["claude-code"].start();
  const argsFor = async (...args: string[]) => (await successor({ text: "", folder: "", args, mode: "plan" })).args;
  expect(await argsFor("-p")).toEqual(["--permission-mode", "plan", "-p"]);
  expect(await argsFor("--permission-mode=auto")).toEqual(["--permission-mode=auto"]);
});

it("keeps Windows from running a program of the current directory", async () => {
  vi.stubGlobal("process", { ...process, platform: "win32" });
  vi.resetModules();
  const { startProgram } = await import("../../lib/system/command-writer.ts");
  startProgram({ name: "claude", args: ["--tools", "", 'a "b" & c', "C:\\my app\\"] }, {});
  startProgram({ line: "llm -m x" }, {});
  const options = expect.objectContaining({
    env: expect.objectContaining({ NoDefaultCurrentDirectoryInExePath: "1" }),
  });
  expect(vi.mocked(spawn).mock.calls).toEqual([
    ['claude "--tools" "" "a ""b"" & c" "C:\\my app\\\\"', options],
    ["llm -m x", options],
  ]);
});
