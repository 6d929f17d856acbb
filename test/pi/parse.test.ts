import { expect, it } from "vitest";
import { parseCommand } from "../../lib/app/parse.ts";
import { completeOptions, completeVerbs } from "../../lib/hosts/pi/startup/commands.ts";

it.each([
  ["", "", {}],
  ["--redo", "", { redo: true }],
  ["  COPY   --No-Model —review  write --it  ", "copy", { noModel: true, review: true, text: "write --it" }],
  ["copy -- --force must go", "copy", { text: "--force must go" }],
  ["save\nline one\r\nline two", "save", { text: "line one\nline two" }],
  ["pin --no-verify is banned", "pin", { text: "--no-verify is banned" }],
  ["copy fix it --no-model", "copy", { noModel: true, text: "fix it" }],
  [
    "copy --brief fix it —Review --model mock/other",
    "copy",
    { brief: true, review: true, model: "mock/other", text: "fix it" },
  ],
  ['continue --model="a/b:free" fix it', "continue", { model: "a/b:free", text: "fix it" }],
  ["continue --last --model a/b", "continue", { last: true, model: "a/b" }],
  ["resume my notes.md --model a/b", "resume", { model: "a/b", text: "my notes.md" }],
  ["--no-model copy fix it", "copy", { noModel: true, text: "fix it" }],
  ["copy -- fix it --no-model", "copy", { text: "fix it --no-model" }],
  ["copy fix it -- --no-model", "copy", { text: "fix it --no-model" }],
  ["copy fix it --brief -- --redo", "copy", { brief: true, text: "fix it --redo" }],
  ["copy run npm test -- --watch", "copy", { text: "run npm test -- --watch" }],
  ["copy add a --last flag, then run --fast", "copy", { text: "add a --last flag, then run --fast" }],
  ["copy “document the --no-model flag” --brief", "copy", { brief: true, text: "document the --no-model flag" }],
  ["copy - fix it\n- test it", "copy", { text: "- fix it\n- test it" }],
  ["save NEXT.md --last", "save", { last: true, file: "NEXT.md" }],
  ['save "my notes.MD" fix it', "save", { file: "my notes.MD", text: "fix it" }],
  ["save @docs/my\\ notes.md", "save", { file: "docs/my notes.md" }],
  ["save update README.md", "save", { text: "update README.md" }],
  ["--help", "help", {}],
  ["copy -h", "help", {}],
  ["help copy", "help", {}],
])("reads %j", (input, name, request) => {
  expect(parseCommand(input)).toEqual({
    kind: "command",
    verb: expect.objectContaining({ name }),
    request: { text: "", trigger: "command", ...request },
  });
});

it.each([
  ["fix the tests --brief", "fix the tests", undefined],
  ["修复测试", "修复测试", undefined],
  ["contnue with the tests", "contnue with the tests", "continue with the tests"],
  ["-- copy the table", "copy the table", undefined],
])("takes %j for a goal that needs a question", (input, text, corrected) => {
  expect(parseCommand(input)).toMatchObject({ kind: "goal", request: { text }, corrected });
});

it.each([
  ["contnue", /Did you mean \/handoff continue\?/],
  ["cpoy --no-model", /Did you mean \/handoff:copy\?/],
  ["stat", /Did you mean \/handoff status\?/],
  ["list", /Did you mean \/handoff resume\?/],
  ["copy fix it --no-modle", /Did you mean --no-model\?/],
  ["copy fix it --breif --review", /Did you mean --brief\?/],
  ["copy fix it --no-model please", /in the middle of the goal/],
  ["copy fix it --model", /--model needs a model/],
  ["copy --model --brief", /--model needs a model/],
  ["copy --no-model=false", /takes no value/],
  ["copy --no-model --model a/b", /cannot go with --model/],
  ["resume --brief", /only option is --model/],
  ["copy --nomodel", /Unknown option --nomodel.*--no-model/],
  ["copy --last --redo", /cannot go with --redo/],
  ["copy --last new goal", /cannot go with a goal/],
  ["status now", /takes no text/],
  [`copy ${"x".repeat(20_000)}`, /over 20000 characters/],
])("refuses bad input (%#)", (input, message) => {
  expect(() => parseCommand(input)).toThrow(message);
});

it("completes verbs and options, but not what is already complete", () => {
  const values = (items: { value: string }[] | null) => items?.map((item) => item.value);
  expect(values(completeVerbs("co"))).toEqual(["copy", "continue"]);
  expect(values(completeVerbs("save --review --re"))).toEqual(["save --review --redo"]);
  expect(values(completeVerbs("auto o"))).toEqual(["auto on", "auto off"]);
  expect(values(completeOptions("--l"))).toEqual(["--last"]);
  expect([completeVerbs("status"), completeOptions("--last"), completeOptions("write it")]).toEqual([null, null, null]);
});
