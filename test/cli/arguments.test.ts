import { expect, it } from "vitest";
import { parseCommand, sourceIn, UsageError } from "../../lib/hosts/cli/arguments.ts";
import { VERBS } from "../../lib/hosts/cli/main.ts";

const parse = (...args: string[]) => parseCommand(args, VERBS);

it.for([
  [[], { verb: "", words: [], writer: undefined, to: undefined }],
  [["--goal", "Ship it", "pi", "--BRIEF"], { words: ["pi"], options: { goal: "Ship it", brief: "" } }],
  [["--Goal=Keep CASE=1"], { options: { goal: "Keep CASE=1" } }],
  [["--goal", "--force must go"], { options: { goal: "--force must go" } }],
  [["--goal", "- first\n- second"], { options: { goal: "- first\n- second" } }],
  [["--", "-odd.jsonl"], { words: ["-odd.jsonl"] }],
  [["--", "save"], { verb: "", words: ["save"] }],
  [["--to", " Codex "], { to: { agent: "codex", args: [] } }],
  [["--to=claude-code", "--", "--help"], { words: [], to: { agent: "claude-code", args: ["--help"] } }],
  [["--writer", "pi -p --model x"], { writer: "pi -p --model x" }],
  [["--timeout", "1.5", "--input-tokens", "4000"], { timeoutSeconds: 1.5, inputTokens: 4000 }],
  [["LIST", "codex", "--json", "--all"], { verb: "list", words: ["codex"], options: { json: "", all: "" } }],
  [["resume", "a.md", "b.md", "--to", "pi"], { verb: "resume", words: ["a.md", "b.md"], to: { agent: "pi" } }],
  [["pin", "--", "Never", "use", "--force"], { verb: "pin", words: ["Never", "use", "--force"] }],
  [["pin", "help", "me"], { verb: "pin", words: ["help", "me"] }],
  [["constructor"], { verb: "", words: ["constructor"] }],
  [["help"], { verb: "help" }],
  [["list", "-h"], { verb: "help" }],
  [["-v"], { verb: "version" }],
] as const)("reads %j", ([args, expected]) => {
  expect(parse(...args)).toMatchObject(expected);
});

it("prefers --writer to HANDNOTE_WRITER, also to turn it off", () => {
  expect(parseCommand([], VERBS, "mine")).toMatchObject({ writer: "mine" });
  expect(parseCommand(["--writer", "other"], VERBS, "mine")).toMatchObject({ writer: "other" });
  expect(parseCommand(["--writer", ""], VERBS, "mine")).toMatchObject({ writer: undefined });
});

it.for([
  ["--breif", "There is no option --breif."],
  ["--constructor", "There is no option --constructor."],
  ["--goal", "--goal needs a value."],
  ["--goal --json", "--goal needs a value."],
  ["--brief=no", "--brief takes no value."],
  ["--to cursor", 'not "cursor".'],
  ["--to pi --json", "Choose one."],
  ["--timeout soon", '--timeout takes a number from 0.1 to 86400, not "soon".'],
  ["--input-tokens 5", "--input-tokens takes a number from 1000"],
  ["list --brief", "--brief does not go with list."],
  ["--all", "--all does not go with a handoff."],
  ["forget everything", 'Did not expect "everything" after forget.'],
  ["pin Never use --force", "put -- before the rule"],
  ["--last --redo", "Choose one."],
] as const)("refuses %s", ([line, message]) => {
  expect(() => parse(...line.split(" "))).toThrow(UsageError);
  expect(() => parse(...line.split(" "))).toThrow(message);
});

it("takes one source, which may be an agent's name in two words", () => {
  expect(sourceIn(["Claude", "Code"])).toBe("Claude Code");
  expect(() => sourceIn(["codex", "finish", "it"])).toThrow('Did not expect "finish it".');
});
