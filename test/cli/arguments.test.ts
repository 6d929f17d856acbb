import { expect, it } from "vitest";
import { PROGRAMS } from "../../lib/agents/programs.ts";
import { parseCommand, UsageError } from "../../lib/hosts/cli/arguments.ts";

const parse = (...args: string[]) => parseCommand(args, undefined);

it.for([
  [[], { kind: "handoff", source: undefined, brief: false, writer: undefined, output: { kind: "text" } }],
  [["--goal", "Ship it", "pi", "--BRIEF"], { source: "pi", goal: "Ship it", brief: true }],
  [["--Goal=Keep CASE=1"], { goal: "Keep CASE=1" }],
  [["--goal", "--force must go"], { goal: "--force must go" }],
  [["--goal", "- first\n- second"], { goal: "- first\n- second" }],
  [["Claude", "Code"], { source: "Claude" }],
  [["--", "-odd.jsonl"], { source: "-odd.jsonl" }],
  [["--json"], { output: { kind: "json" } }],
  [["--to", " Codex "], { output: { kind: "agent", agent: "codex", args: [] } }],
  [["--to=claude-code", "--", "--help"], { output: { agent: "claude-code", args: ["--help"] } }],
  [["--writer", "Claude"], { writer: PROGRAMS["claude-code"].writer }],
  [["--writer", "pi -p --model x"], { writer: "pi -p --model x" }],
  [["--timeout", "1.5", "--input-tokens", "4000"], { timeoutSeconds: 1.5, inputTokens: 4000 }],
  [["LIST", "codex", "--json"], { kind: "list", agent: "codex", json: true }],
  [["help"], { kind: "help" }],
  [["list", "-h"], { kind: "help" }],
  [["-v"], { kind: "version" }],
] as const)("reads %j", ([args, expected]) => {
  expect(parse(...args)).toMatchObject(expected);
});

it("prefers --writer to HANDNOTE_WRITER, also to turn it off", () => {
  expect(parseCommand([], "mine")).toMatchObject({ writer: "mine" });
  expect(parseCommand(["--writer", "other"], "mine")).toMatchObject({ writer: "other" });
  expect(parseCommand(["--writer", ""], "mine")).toMatchObject({ writer: undefined });
});

it.for([
  ["--breif", "There is no option --breif."],
  ["--constructor", "There is no option --constructor."],
  ["--goal", "--goal needs a value."],
  ["--goal --json", "--goal needs a value."],
  ["--brief=no", "--brief takes no value."],
  ["--to cursor", '--to takes pi, claude or codex, not "cursor".'],
  ["--to pi --json", "Choose one."],
  ["--timeout soon", '--timeout takes a number from 0.1 to 86400, not "soon".'],
  ["--input-tokens 5", "--input-tokens takes a number from 1000"],
  ["codex finish the exporter", 'Did not expect "finish the exporter".'],
  ["list --brief", "--brief does not go with list."],
  ["list all", 'list takes pi, claude or codex, not "all".'],
] as const)("refuses %s", ([line, message]) => {
  expect(() => parse(...line.split(" "))).toThrow(UsageError);
  expect(() => parse(...line.split(" "))).toThrow(message);
});
