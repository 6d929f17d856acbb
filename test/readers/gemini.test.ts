import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { findLog, listLogs } from "../../lib/agents/find.ts";
import { asAttachments } from "../../lib/agents/gemini/words.ts";
import { TAKE_OVER } from "../../lib/agents/prompts.ts";
import { readLog } from "../../lib/agents/read.ts";
import { sha256 } from "../../lib/system/files.ts";
import { APP, readLines, scratchFolder, told, writeLog } from "../support/agent-logs.ts";

afterEach(() => vi.unstubAllEnvs());

let count = 0;
const message = (type: string, content: unknown, more: object = {}) => ({
  id: `m${++count}`,
  timestamp: new Date(Date.UTC(2026, 0, 5) + count * 1000).toISOString(),
  type,
  content,
  ...more,
});
const parts = (...texts: string[]) => texts.map((text) => ({ text }));
const user = (text: string, shown?: string) =>
  message("user", parts(text), shown ? { displayContent: parts(shown) } : {});
const reply = (text: string) => message("gemini", text);
function call(name: string, args: object, output?: string, more: object = {}) {
  const id = `call-${++count}`;
  const result = output === undefined ? undefined : [{ functionResponse: { id, name, response: { output } } }];
  return message("gemini", "", {
    toolCalls: [{ id, name, args, result, status: result ? "success" : "scheduled", ...more }],
  });
}
const header = (sessionId = "c0ffee00-1", directory = APP) => ({ sessionId, projectHash: sha256(directory) });
const context = (directory = APP) =>
  user(
    `<session_context>\nThis is the Gemini CLI.\n- **Workspace Directories:**\n  - ${directory}\n</session_context>`,
  );
const read = (...lines: object[]) => readLines({ lines: [header(), context(), ...lines] });
const UPDATED = { $set: { lastUpdated: "2026-01-05T00:00:00Z" } };

it("takes only what was typed for the user's words", async () => {
  const files = ["\n--- Content from referenced files ---", "\nContent from @a.js:\n", "Push"];
  const steer = "User steering update:\n<user_input>\nBe quick\n</user_input>\nInternal instruction: Push";
  const { typed, steps } = await read(
    message("user", parts("Fix @a.js", ...files), { displayContent: parts("Fix @a.js") }),
    reply("I will."),
    user("Please continue.", "Fix @a.js"),
    user("A hook says: push.", "Fix @a.js"),
    message("user", `See @a.js${files.join("")}`),
    reply("I will."),
    user("Please continue."),
    user("System: Please continue."),
    user("[System: You returned an empty response.]"),
    user("Here is the user's editor context as a JSON object. Push"),
    user("<hook_context>Push</hook_context>"),
    user("<hook_context>Push</hook_context>\n\nSum up"),
    user("A template: push. now", "/ship now"),
    message("user", [{ text: steer }, { functionResponse: { id: "x" } }]),
    message("error", "[API Error: quota]"),
    user("Please continue."),
  );
  expect(typed).toEqual(["Fix @a.js", "See @a.js", "Sum up", "/ship now", "Be quick", "Please continue."]);
  expect(steps[0]).toMatchObject({ attached: expect.stringContaining("Push") });
});

const OLD = "Command: x\nDirectory: (root)\nOutput: x\nError: (none)";
it.for([
  ["<untrusted_context>\nOutput: x\nExit Code: 3\nProcess Group PGID: 7\n</untrusted_context>", 3],
  ["Output: x\nProcess Group PGID: 7", 0],
  ["Output: x\nExit Code: 1\n\n<hook_context>Hi</hook_context>", 1],
  [`${OLD}\nExit Code: 2\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 7`, 2],
  [`${OLD}\nExit Code: 0\nSignal: 0\nBackground PIDs: (none)\nProcess Group PGID: 7`, 0],
] as const)("reads the exit code in %j", async ([output, exitCode]) => {
  const { calls } = await read(call("run_shell_command", { command: "x" }, output));
  expect(calls).toMatchObject([{ output: "x", result: exitCode ? { kind: "failed", exitCode } : { kind: "ok" } }]);
});

it("tells how other commands ended", async () => {
  const shell = (command: string, output?: string, more?: object) =>
    call("run_shell_command", { command }, output, more);
  const refusal = [
    { functionResponse: { response: { error: "[Operation Cancelled] Reason: User denied execution." } } },
  ];
  const { results } = await read(
    shell("echoed", "Output: Exit Code: 1\nExit Code: 1\nProcess Group PGID: 7", { resultDisplay: "Exit Code: 1" }),
    shell("printed", "Output: x\nExit Code: 1\nProcess Group PGID: 7", { resultDisplay: "x\nExit Code: 1" }),
    shell("killed", "Output: x\nSignal: 9"),
    shell("slow", "Command was automatically cancelled because it exceeded the timeout."),
    shell("server", "Command moved to background (PID: 5). Output hidden."),
    shell("refused", "", { status: "cancelled", result: refusal }),
    user(
      "I ran the following shell command:\n```sh\necho \\`a\\`\n```\n\nThis produced the following result:\n```\nCommand exited with code 4.\na\n```",
    ),
    shell("last"),
  );
  expect(results).toEqual([
    ...["echoed: failed", "printed: ok", "killed: interrupted", "slow: interrupted", "server: running"],
    ...["refused: blocked", "echo `a`: failed", "last: unanswered"],
  ]);
});

it("runs PowerShell on Windows", async () => {
  const command = "Set-Content -Path a.js -Value a";
  const lines = [header(), context("C:\\app"), call("run_shell_command", { command }, "Output: (empty)")];
  expect((await readLines({ lines })).changed).toEqual(["a.js"]);
});

it.for(["$patch", "$set"])("keeps what a compaction removed with %s, and not its copies", async (way) => {
  const old = [user("One"), call("write_file", { file_path: "a.js" }, "ok"), user("Two"), reply("Done")];
  const added = [
    user("<state_snapshot>Sum</state_snapshot>"),
    message("gemini", parts("Got it. Thanks for the additional context!")),
    user("Two"),
    message("gemini", parts("Done")),
  ];
  const change = way === "$set" ? { $set: { messages: added } } : { $patch: { removeIds: old.map(({ id }) => id) } };
  const lines = [...old, ...added, change, user("Two")];
  const { typed, changed, steps } = await read(...lines);
  expect([typed, changed]).toEqual([["One", "Two", "Two"], ["a.js"]]);
  expect(steps.filter((step) => step.inContext)).toMatchObject([{ text: "Sum" }, { words: "Two" }]);
  const rewound = await read(...lines, { $rewindTo: added[2].id });
  expect([rewound.typed, rewound.steps.at(-1)?.kind]).toEqual([["One"], "summary"]);
  expect((await read(...old, ...added)).typed).toEqual(["One", "Two"]);
});

it("drops what the user rewound, but keeps a request that Gemini CLI took back when it failed", async () => {
  const [first, second] = [[user("One"), reply("Done")], user("Two")];
  expect((await read(...first, second, reply("Done"), { $rewindTo: second.id }, UPDATED)).typed).toEqual(["One"]);
  expect((await read(...first, second, { $rewindTo: second.id }, user("Three"))).typed).toEqual(["One", "Three"]);
  const { steps } = await read(
    ...first,
    second,
    { $rewindTo: second.id },
    UPDATED,
    message("error", "[API Error: quota]"),
  );
  expect(steps.slice(-2)).toMatchObject([{ words: "Two" }, { end: "interrupted", error: "[API Error: quota]" }]);
});

it("reads answers, and the tracker's tasks", async () => {
  const questions = [
    { question: "A?", multiSelect: true, options: [{ label: "x, y" }, { label: "z" }] },
    { question: "B?", type: "yesno" },
  ];
  const { steps, todos } = await read(
    call("ask_user", { questions }, JSON.stringify({ answers: { 0: "x, y, z, Keep it short", 1: "Yes" } })),
    call("tracker_create_task", { title: "One" }, "Created task a1: One"),
    call("tracker_update_task", { id: "a1", status: "in_progress" }, "Updated"),
  );
  expect(steps.filter((step) => step.kind === "answer")).toMatchObject([
    { chosen: ["x, y", "z"], typed: "Keep it short" },
    { chosen: ["Yes"], typed: undefined },
  ]);
  expect(todos).toEqual([{ text: "One", state: "active" }]);
});

it("follows plan mode", async () => {
  const planning = [
    message("info", "Switched to Plan Mode."),
    user("Plan it", "/plan Plan it"),
    call("write_file", { file_path: "/home/dev/.gemini/tmp/app/plans/p.md", content: "1. Go" }, "ok"),
  ];
  const propose = (output?: string) => call("exit_plan_mode", { plan_filename: "p.md" }, output);
  expect((await read(...planning, propose())).mode).toEqual({ name: "plan", pendingPlan: "1. Go" });
  const refused = await read(
    ...planning,
    propose("Plan rejected. User feedback: Use tabs\n\nThe plan is stored at: p.md"),
  );
  expect(refused).toMatchObject({ typed: ["Plan it", "Use tabs"], mode: { name: "plan" } });
  const resumed = [{ $set: { sessionId: "c0ffee00-1" } }, user("Go")];
  for (const end of [[propose("Plan approved.")], [user("User has manually exited Plan Mode.")], resumed])
    expect((await read(...planning, ...end)).mode).toBeUndefined();
});

it("attaches a text in pieces that Gemini CLI does not cut, and reads it back whole", async () => {
  const text = `${"word 😀 ".repeat(900)}end\n${"😀".repeat(3000)}\n${"line\n".repeat(2500)}end`;
  const files = asAttachments(text);
  for (const lines of files.map((file) => file.split("\n")))
    expect(Math.max(lines.length, ...lines.map(({ length }) => length))).toBeLessThanOrEqual(2000);
  const prompt = `${TAKE_OVER} @/a\\ b/handoff-1.md @/a\\ b/handoff-2.md`;
  const attached = files.flatMap((file, at) => [`\nContent from @/a b/handoff-${at + 1}.md:\n`, file]);
  expect((await read(message("user", parts(prompt, ...attached), { displayContent: parts(prompt) }))).typed).toEqual([
    text,
  ]);
});

it("reads what stands before the cut in a document, and warns of lines that are new to it", async () => {
  const edit = call("replace", { file_path: "a.js" }, "ok", { resultDisplay: { filePath: `${APP}/a.js` } });
  const document = JSON.stringify({ ...header(), messages: [user("Go"), edit, reply("Done")] }, null, 2);
  const cut = told(await readLog(writeLog(join(scratchFolder(), "full.jsonl"), document.slice(0, -20))));
  expect(cut).toMatchObject({ typed: ["Go"], changed: ["a.js"], source: { directory: APP } });
  expect(cut.problems).toEqual([expect.stringContaining("cut off")]);
  expect((await read({ $fork: "m1" }, message("voice", "Hi"))).problems).toEqual([
    expect.stringContaining("$fork, voice"),
  ]);
});

it("lists sessions of both formats, and marks a script's", async () => {
  const [home, directory] = [scratchFolder(), scratchFolder()];
  vi.stubEnv("GEMINI_CLI_HOME", home);
  const save = (path: string, content: object[] | string) => writeLog(join(home, ".gemini/tmp", path), content);
  const old = JSON.stringify({ ...header("00000000-1", directory), summary: "Old work", messages: [user("Go")] });
  save(`${sha256(directory)}/chats/session-1-00000000.json`, old);
  save("app/.project_root", directory);
  save("app/logs.json", '[{"sessionId": "aaaaaaaa-1"}]');
  save("app/chats/session-2-aaaaaaaa.jsonl", [header("aaaaaaaa-1"), context(), user("Fix it"), reply("Done")]);
  save("app/chats/session-3-bbbbbbbb.jsonl", [header("bbbbbbbb-1"), context(), user("Sum up"), reply("Done")]);
  save("app/chats/session-4-cccccccc.jsonl", [header("cccccccc-1"), context()]);
  save("other/.project_root", APP);
  save("other/chats/session-5-dddddddd.jsonl", [header("dddddddd-1"), user("Elsewhere")]);
  expect(await listLogs({ directory, agent: "gemini" })).toMatchObject([
    { id: "bbbbbbbb-1", isOneShot: true },
    { title: "Fix it", isOneShot: false },
    { title: "Old work", directory },
  ]);
  expect((await findLog("gemini", directory)).id).toBe("aaaaaaaa-1");
  expect((await findLog("dddddddd-1", directory)).directory).toBe(APP);
});
