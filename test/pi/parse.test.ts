import { expect, it } from "vitest";
import { parseCommand } from "../../lib/pi/session/parse-command.ts";
import { completeOptions, completeVerbs } from "../../lib/pi/startup/verbs.ts";

it.each([
  ["", "", {}],
  ["--redo", "", { redo: true }],
  ["  COPY   --No-Model —review  write --it  ", "copy", { noModel: true, review: true, text: "write --it" }],
  ["copy -- --force must go", "copy", { text: "--force must go" }],
  ["save\nline one\r\nline two", "save", { text: "line one\nline two" }],
  ["pin --no-verify is banned", "pin", { text: "--no-verify is banned" }],
])("reads %j", (input, name, request) => {
  expect(parseCommand(input)).toMatchObject({ verb: { name }, request: { text: "", ...request } });
});

it.each([
  ["fix the bug", /Unknown verb "fix"[\s\S]*\/handoff continue/],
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
