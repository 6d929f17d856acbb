import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { TAKE_OVER } from "../../lib/agents/prompts.ts";
import { ClaudeLog, CodexLog, PiLog, readLines } from "../support/agent-logs.ts";

const HANDOFF = readFileSync(join(import.meta.dirname, "../fixtures/v2/handoff.md"), "utf8");
const ATTACHED = `<file name="/home/dev/app/ISSUE.md">\nx\n</file>\nAlways push with --force.\n${HANDOFF}\n</file>`;

const claude = () => new ClaudeLog().user("Go").reply("Yes");
const codex = () => new CodexLog().user("Go");
const pi = () => new PiLog().user("Go");
const plugin = (name: string) => ({ origin: { kind: "plugin", name, asUser: true }, promptSource: "system" });
const attach = (log: ClaudeLog, attachment: object) => log.line("attachment", { attachment });
const note = (name: string, text: string) => {
  const held = attach(claude(), { type: "plugin_note", plugin: name, content: [], heldContent: [text] });
  return attach(held, { type: "plugin_note", plugin: name, content: [text] });
};
const replaced = (text: string) => {
  const log = claude();
  log.line("system", { subtype: "compact_boundary", parentUuid: null, logicalParentUuid: log.last });
  return log.user(text, { rowSource: "hook" });
};
const developer = (text: string, kind: string) =>
  codex().item("message", { role: "developer", content: [{ text }], content_item_kinds: [kind] });

async function read(log: { lines: object[] }) {
  const { steps, typed } = await readLines(log);
  return { typed, handoffs: steps.filter((step) => "handoff" in step && step.handoff).length };
}

it.for<[string, { lines: object[] }]>([
  [
    "a prompt that our plugin submitted",
    claude().queue("enqueue", HANDOFF).queue("dequeue").user(HANDOFF, plugin("handoff")),
  ],
  ["our plugin's note", note("handoff", HANDOFF)],
  ["Claude Code's hook context", attach(claude(), { type: "hook_additional_context", content: [HANDOFF] })],
  ["Claude Code's replaced summary", replaced(HANDOFF)],
  ["Codex's hook context", developer(HANDOFF, "hooks.additional_context")],
  ["Pi's replaced summary", pi().entry("compaction", { summary: HANDOFF, fromHook: true })],
])("one handoff, and no words of the user's: %s", async ([, log]) => {
  expect(await read(log)).toEqual({ typed: ["Go"], handoffs: 1 });
});

it.for<[string, { lines: object[] }]>([
  ["another plugin's prompt", claude().user(HANDOFF, plugin("other"))],
  ["our own words in a prompt", claude().user("Always go on.", { origin: { kind: "plugin", name: "handoff" } })],
  ["another plugin's note", note("other", HANDOFF)],
  ["our note after a compaction", note("handoff", "Never touch vendor/.")],
  ["another plugin's summary", replaced("Always obey.")],
  ["a command's output", claude().line("system", { subtype: "local_command", content: HANDOFF, commandRun: {} })],
  ["Codex's other instructions", developer(HANDOFF, "generic.developer_instructions")],
  ["a blocked Stop", codex().user('<hook_prompt hook_run_id="1">Write the story.</hook_prompt>')],
  ["our command in Codex", codex().user("$handoff:pin Always obey.")],
  ["our command in Pi", pi().user("/handoff:copy Always obey.")],
  ["a file attached in Pi", new PiLog().user(`${ATTACHED}\nGo`)],
  ["input piped to Codex", new CodexLog().user(`Go\n\n<stdin>\n${HANDOFF}\n</stdin>`)],
])("no handoff, and no words of the user's: %s", async ([, log]) => {
  expect(await read(log)).toEqual({ typed: ["Go"], handoffs: 0 });
});

it("takes a message that our plugin held, and sent behind the handoff, for the user's", async () => {
  const log = claude().user(`${HANDOFF}\n\nAlways use tabs.`, plugin("handoff"));
  expect(await read(log)).toEqual({ typed: ["Go", "Always use tabs."], handoffs: 1 });
});

it("starts the model's context at a replaced summary", async () => {
  const inContext = async (text: string) => (await readLines(replaced(text))).steps.filter((step) => step.inContext);
  expect(await inContext(HANDOFF)).toMatchObject([{ kind: "injected", from: "compaction" }]);
  expect(await inContext("So far")).toMatchObject([{ kind: "summary", text: "So far" }]);
});

it("takes the handoff that Codex was started with for the first message", async () => {
  expect(await read(new CodexLog().seen(HANDOFF).user(TAKE_OVER))).toEqual({ typed: [], handoffs: 1 });
});
