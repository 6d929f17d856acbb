import { type Arguments, option, type Syntax, splitArguments } from "./arguments.ts";
import { inlineChanges } from "./inline-code.ts";
import type { Word } from "./parse.ts";

export type Effect =
  | { kind: "write" | "delete" | "read" | "makeFolder" | "removeFolder" | "restore"; path: Word }
  | { kind: "move" | "copy"; sources: Word[]; target: Word; intoFolder?: boolean }
  | { kind: "patch"; file?: Word; strip?: number }
  | { kind: "deleteFound"; search: Search }
  /** Those of a program given on the command line. */
  | { kind: "inline"; effects: Effect[] }
  /** Files change, but the command does not say which. */
  | { kind: "unnamed" }
  /** A program writes a file whose path it computes. */
  | { kind: "computedWrite" };

interface Row extends Syntax {
  effects: (args: Arguments) => Effect[];
  /** With one of these options it changes nothing. */
  unless?: string;
}

type PathEffect = Extract<Effect, { path: Word }>["kind"];

const UNNAMED: Effect[] = [{ kind: "unnamed" }];
const COMPUTED_WRITE: Effect[] = [{ kind: "computedWrite" }];
const on = (kind: PathEffect, paths: (Word | undefined)[]): Effect[] =>
  paths.flatMap((path) => (path && path.text !== "-" ? [{ kind, path }] : []));
const each =
  (kind: PathEffect): Row["effects"] =>
  ({ operands }) =>
    on(kind, operands);
const output =
  (names: string): Row["effects"] =>
  (args) =>
    on("write", [option(args, names)]);

const transfer =
  (kind: "move" | "copy"): Row["effects"] =>
  (args) => {
    const folder = option(args, "t target-directory");
    const [sources, target] = folder ? [args.operands, folder] : [args.operands.slice(0, -1), args.operands.at(-1)];
    const intoFolder = option(args, "T no-target-directory") ? false : folder ? true : undefined;
    return target && sources.length > 0 ? [{ kind, sources, target, intoFolder }] : [];
  };

/** sed, perl and ruby: a script, given as an option or as the first operand, and then files. */
const scripted =
  (script: string, otherwise?: PathEffect): Row["effects"] =>
  (args) => {
    const inPlace = option(args, "i in-place");
    // On macOS the backup suffix of `sed -i` is a word of its own, most often empty.
    const hasSuffix =
      inPlace?.text === "" && /^(?:\.(?:bak|orig|old|tmp|backup))?$/.test(args.operands[0]?.text ?? "-");
    const files = args.operands.slice((hasSuffix ? 1 : 0) + (option(args, script) ? 0 : 1));
    const kind = inPlace ? "write" : otherwise;
    return kind ? on(kind, files) : [];
  };

function applyPatch(args: Arguments, file: Word | undefined): Effect[] {
  const strip = option(args, "p strip");
  return [{ kind: "patch", file, strip: strip && Number(strip.text) }];
}

/** From the index or HEAD, a file only loses its changes. From another commit, it gets new ones. */
function restore({ operands }: Arguments, source: string | undefined): Effect[] {
  if (source === undefined || source === "HEAD") return on("restore", operands);
  return operands.flatMap((path) => (/^(?:\.|:.*)$|\/$/.test(path.text) ? UNNAMED : on("write", [path])));
}

/** The commit or the side of a merge that `git checkout` takes files from. */
function sourceOf(args: Arguments): string | undefined {
  const first = args.operands[0]?.text;
  return option(args, "ours theirs")?.text ?? (/\.[a-z]{1,5}$|^\.$/.test(first ?? ".") ? undefined : first);
}

const COMMANDS: Record<string, Row> = {
  cat: { effects: each("read") },
  bat: { valued: "r l line-range language", effects: each("read") },
  less: { effects: each("read") },
  more: { effects: each("read") },
  nl: { valued: "b w s v n", effects: each("read") },
  head: { valued: "n c lines bytes", effects: each("read") },
  tail: {
    valued: "n c lines bytes pid",
    effects: ({ operands }) =>
      on(
        "read",
        operands.filter(({ text }) => !/^\+\d/.test(text)),
      ),
  },
  tee: { effects: each("write") },
  touch: { valued: "d t r date reference", effects: each("write") },
  truncate: { valued: "s r size reference", effects: each("write") },
  sed: { valued: "e f expression file", attached: "i", effects: scripted("e f expression file", "read") },
  perl: { valued: "e E", attached: "iIMmF", effects: scripted("e E") },
  ruby: { valued: "e r I", attached: "iF", effects: scripted("e") },
  awk: {
    valued: "i f v F",
    effects: (args) =>
      option(args, "i")?.text === "inplace" ? on("write", args.operands.slice(option(args, "f") ? 0 : 1)) : [],
  },
  yq: { effects: (args) => (option(args, "i inplace in-place") ? on("write", args.operands.slice(1).slice(-1)) : []) },
  rm: { effects: each("delete") },
  unlink: { effects: each("delete") },
  mkdir: { valued: "m mode", effects: each("makeFolder") },
  rmdir: { effects: each("removeFolder") },
  mv: { valued: "t S target-directory", effects: transfer("move") },
  cp: { valued: "t S target-directory", effects: transfer("copy") },
  ln: { valued: "t S target-directory", effects: transfer("copy") },
  install: { valued: "t m o g target-directory mode", unless: "d", effects: transfer("copy") },
  dd: {
    effects: ({ operands }) =>
      on(
        "write",
        operands.filter(({ text }) => text.startsWith("of=")).map((word) => ({ ...word, text: word.text.slice(3) })),
      ),
  },
  sort: { valued: "o k t output", effects: output("o output") },
  curl: { valued: "o H d X u F A w b e m output header data", effects: output("o output") },
  wget: { valued: "O output-document", effects: output("O output-document") },
  patch: {
    valued: "p i d F strip input",
    unless: "dry-run d directory",
    effects: (args) => (args.operands[0] ? on("write", [args.operands[0]]) : applyPatch(args, option(args, "i input"))),
  },
  apply_patch: { effects: (args) => applyPatch(args, undefined) },
  "git apply": {
    valued: "p",
    unless: "check stat numstat summary cached",
    effects: (args) => applyPatch(args, args.operands[0]),
  },
  "git mv": { unless: "n dry-run", effects: transfer("move") },
  "git rm": { unless: "cached n dry-run", effects: each("delete") },
  "git restore": {
    valued: "s source",
    effects: (args) =>
      option(args, "S staged") && !option(args, "W worktree")
        ? []
        : restore(args, option(args, "s source ours theirs")?.text),
  },
  // Without `--`, and with no word from git, only a file extension tells a file from a branch.
  "git checkout": {
    unless: "b B orphan",
    effects: (args) =>
      args.operands.flatMap((path) =>
        (/\.[a-z]{1,5}$/.test(path.text) && !path.text.endsWith(".x")) || path.text === "."
          ? restore({ ...args, operands: [path] }, sourceOf(args))
          : UNNAMED,
      ),
  },
};
COMMANDS.gsed = COMMANDS.sed as Row;
COMMANDS.gawk = COMMANDS.awk as Row;

/** Commands that rewrite files without naming them for certain. They make earlier checks stale. */
const REWRITERS = [/^find .*-(?:delete|exec (?:rm|mv|sed -i|perl -\w*i))|^xargs .*\b(?:rm|mv|sed -i|perl -\w*i)/];

export const INTERPRETER = /^(?:(python[\d.]*|py|ruby|uv|poetry)|node(?:js)?|bun|deno|tsx)$/;

interface Command {
  name: string;
  args: Word[];
}

/** Git's own options set aside, and its subcommand made part of the name. */
export function subcommand({ name, args }: Command): Command & { directory?: Word } {
  if (name !== "git") return { name, args };
  const git = splitArguments(args, { valued: "C c", leading: true });
  return { name: `git ${git.operands[0]?.text}`, args: git.operands.slice(1), directory: option(git, "C") };
}

function listedEffects({ name, args }: Command): Effect[] | undefined {
  const row = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!row) return undefined;
  const dashes = args.findIndex((word) => word.text === "--");
  if (name === "git checkout" && dashes >= 0)
    return restore(splitArguments(args.slice(dashes), {}), sourceOf(splitArguments(args.slice(0, dashes), {})));
  const parsed = splitArguments(args, row);
  return option(parsed, `${row.unless ?? ""} help version`) ? [] : row.effects(parsed);
}

export const NEVER_FAILS = [":", "", "echo", "printf", "true", "export", "set", "pwd"];
const SAYS_WHEN_IT_FAILS = ["cd", "pushd", "popd", "ls", "chmod", "wc"];
const MAY_FAIL_IN_SILENCE = ["curl", "wget", "patch", "apply_patch"];

/** A quick command that prints its name when it fails, so that silence clears it. */
export function printsOwnErrors(command: Command): boolean {
  if (NEVER_FAILS.includes(command.name) || SAYS_WHEN_IT_FAILS.includes(command.name)) return true;
  return !MAY_FAIL_IN_SILENCE.includes(command.name) && Boolean(listedEffects(subcommand(command))?.length);
}

/** What a command is fed: a heredoc, or another command's output. */
interface Feed {
  input?: string;
  upstream?: Command & Feed;
}

export function effectsOf(command: Command, feed: Feed, output: string): Effect[] {
  if (INTERPRETER.test(command.name)) return inlineEffects(command, feed);
  const search = deletingSearch(command, feed);
  if (search) return [{ kind: "deleteFound", search }];
  if (command.name === "git checkout" && /^Switched to a new/m.test(output)) return [];
  if (command.name === "git checkout" && /^(?:Switched to|Already on|HEAD is now)/m.test(output)) return UNNAMED;
  const line = [command.name, ...command.args.slice(0, 20).map((word) => word.text.slice(0, 40))].join(" ");
  return listedEffects(command) ?? (REWRITERS.some((pattern) => pattern.test(line)) ? UNNAMED : []);
}

function inlineEffects({ name, args }: Command, { input, upstream }: Feed): Effect[] {
  const flag = args.findIndex(({ text }) => /^(?:-[a-zA-Z]?[cep]|--eval|--print|eval)$/.test(text));
  const runsFile =
    args.some(({ text }) => /\.(?:py|rb|[cm]?[jt]s)$/.test(text)) && !args.some(({ text }) => text === "-");
  const source = (flag < 0 ? undefined : args[flag + 1]?.text) ?? (runsFile ? undefined : (input ?? upstream?.input));
  const changes = inlineChanges(source ?? "", INTERPRETER.exec(name)?.[1] ? "python" : "javascript");
  return [
    {
      kind: "inline",
      effects: changes.flatMap(({ kind, path }) =>
        path ? on(kind, [path]) : kind === "write" ? COMPUTED_WRITE : UNNAMED,
      ),
    },
  ];
}

/** Also `find … | xargs rm`. */
function deletingSearch({ name, args }: Command, { upstream }: Feed): Search | undefined {
  if (name === "find") return deletes(args) ? searchOf(args) : undefined;
  const removes = name === "xargs" && args.some(({ text }) => text === "rm");
  return removes && upstream?.name === "find" ? searchOf(upstream.args) : undefined;
}

/** What a `find` selects. */
export interface Search {
  roots: Word[];
  /** Wildcard patterns, of which one must fit the name. */
  names: string[];
  type?: string;
  maxDepth: number;
}

const ACTION = /^-(?:delete|exec|execdir|print0?)$/;

/** `find … -delete`, or `-exec rm`. */
export function deletes(args: Word[]): boolean {
  return args.some(
    ({ text }, at) => text === "-delete" || (/^-exec(?:dir)?$/.test(text) && args[at + 1]?.text === "rm"),
  );
}

/** Undefined when it tests anything but names, type and depth, since only the disk could tell what then fits. */
function searchOf(args: Word[]): Search | undefined {
  const first = args.findIndex(({ text }) => /^[-(!]/.test(text));
  const roots = first < 0 ? args : args.slice(0, first);
  const action = args.findIndex(({ text }) => ACTION.test(text));
  const tests = args.slice(roots.length, action < 0 ? undefined : action);
  const values = (name: string): string[] =>
    tests.flatMap(({ text }, at) => (tests[at - 1]?.text === name ? [text] : []));
  const shape = tests
    .map(({ text }, at) => (/^-(?:name|type|maxdepth)$/.test(tests[at - 1]?.text ?? "") ? "_" : text))
    .join(" ");
  // Outside brackets, `-o` would leave the action to the last name alone.
  const rest = shape
    .replace(/\( -name _(?: -or? -name _)* \)|-name _/, "")
    .replace(/-(?:type|maxdepth) _|-mindepth 1\b|-depth|-prune/g, "");
  if (rest.trim() || tests.some(({ kind }) => kind === "dynamic")) return undefined;
  const names = values("-name");
  return {
    roots: roots.length > 0 ? roots : [{ text: ".", kind: "literal" }],
    names: names.length > 0 ? names : ["*"],
    type: values("-type")[0],
    maxDepth: Number(values("-maxdepth")[0] ?? Number.POSITIVE_INFINITY),
  };
}
