import type { Word } from "./parse.ts";

/** A program's text with its comments gone and each string replaced by `§` and its number in `strings`. */
interface Program {
  code: string;
  strings: (string | undefined)[];
  /** Where each name is given a value. */
  bindings: Map<string, { at: number; value?: string }[]>;
}

export interface InlineChange {
  kind: "write" | "delete";
  /** Absent when the program computes it. */
  path?: Word;
}

const QUOTED = String.raw`"(?:[^"\\\n]|\\[\s\S])*"?|'(?:[^'\\\n]|\\[\s\S])*'?`;
const PYTHON_TEXT = new RegExp(
  String.raw`#.*|(?:\b[rbfRBF]{1,2})?(?:"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)|${QUOTED})`,
  "g",
);
const JAVASCRIPT_TEXT = new RegExp(
  String.raw`(?<!\\)\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|\x60(?:[^\x60\\]|\\[\s\S])*\x60?|${QUOTED}`,
  "g",
);

const VALUE = String.raw`(?:[^(),;\n]|\((?:[^()\n]|\([^()\n]{0,80}\)){0,120}\)){1,120}`;
const ASSIGNMENT = new RegExp(String.raw`(?<![\w.$])([\w$]{1,60}) *([-+/|:]?)=(?![=>]) *(${VALUE})?`, "g");
const STATEMENT_START = /(?:^|\n|; *)(?:(?:const|let|var) +)?$/;
const OTHER_BINDINGS =
  /\bfor *\(?(.{1,80}?) (?:in|of) |\bas (\w+)|\b(?:def|function) *\w*\((.{0,120}?)\)|([\w$]{1,60}|\([\w$, ]{0,80}\)) *=>/g;
const FUNCTION =
  /(?<![\w$])(?:(open|openSync)|(?:write|append)(?:Text)?File(?:Sync)?|createWriteStream|(?:File|Bun)\.write|(os\.(?:remove|unlink)|rmtree|(?:unlink|rm)Sync))\(/g;
const METHOD = /\.(?:write_text|write_bytes|touch|(open)|(unlink))\(/g;
const ARGUMENTS = new RegExp(String.raw`^\s*(${VALUE})?(?:,\s*(${VALUE}))?`);
const RECEIVER = /(?:[\w.]{0,20}\((?:[^()]|\([^()]*\))*\)|(?<![\w.])\w+)$/;
const JOINS = /^(?:(?:pathlib\.)?Path|(?:os\.)?path\.(?:join|resolve)|join|str|)\((.*)\)$/;

/** The files that a short Python, JavaScript or Ruby program writes or deletes, in order. */
export function inlineChanges(source: string, language: "javascript" | "python"): InlineChange[] {
  const program = readProgram(source, language === "python" ? PYTHON_TEXT : JAVASCRIPT_TEXT);
  const { code } = program;
  const moves = /\bchdir\(/.test(code);
  const calls = [...code.matchAll(FUNCTION), ...code.matchAll(METHOD)].sort((a, b) => a.index - b.index);
  return calls.flatMap(({ 0: call, 1: opens, 2: deletes, index }): InlineChange[] => {
    const [target, mode] = operandsOf(code, call, index);
    const writes = /^(?:[wax][bt+]*|r[bt]?\+b?)$/.test(evaluate(mode?.replace(/^mode *=/, ""), index, program) ?? "");
    if ((opens && !writes) || (call.startsWith(".") && /^(?:os|fs|promises)$/.test(target ?? ""))) return [];
    const text = evaluate(target, index, program);
    const isKnown = text !== undefined && (!moves || text.startsWith("/"));
    return [{ kind: deletes ? "delete" : "write", path: isKnown ? { text, kind: "literal" } : undefined }];
  });
}

/** The path and the mode. A method has its path before it. */
function operandsOf(code: string, call: string, at: number): (string | undefined)[] {
  const [, first, second] = ARGUMENTS.exec(code.slice(at + call.length, at + call.length + 400)) ?? [];
  return call.startsWith(".") ? [RECEIVER.exec(code.slice(Math.max(0, at - 120), at))?.[0], first] : [first, second];
}

function readProgram(source: string, text: RegExp): Program {
  const strings: Program["strings"] = [];
  const code = source.replace(text, (found) => {
    if (/^[#/]/.test(found)) return "";
    const [, prefix = "", inner = ""] = /^(\w*)['"`](.*)['"`]$/.exec(found) ?? [];
    // A `$` is the shell's variable or a template's.
    const isComputed = !inner || inner.includes("$") || (/f/i.test(prefix) && inner.includes("{"));
    return `§${strings.push(isComputed ? undefined : /r/i.test(prefix) ? inner : inner.replace(/\\(.)/g, "$1")) - 1}`;
  });
  const bindings: Program["bindings"] = new Map();
  const bind = (name: string, at: number, value?: string): void => {
    bindings.set(name, [...(bindings.get(name) ?? []).slice(-50), { at, value }]);
  };
  for (const { 1: name = "", 2: operator, 3: value, index } of code.matchAll(ASSIGNMENT)) {
    const before = code.slice(Math.max(0, index - 12), index);
    if (!before.endsWith("("))
      bind(name, index, operator ? undefined : STATEMENT_START.test(before) ? value : `?${value}`);
  }
  for (const match of code.matchAll(OTHER_BINDINGS)) {
    for (const name of match
      .slice(1)
      .join(" ")
      .match(/[\w$]+/g) ?? [])
      bind(name, -1);
  }
  return { code, strings, bindings };
}

/** The text of a string, of a name that holds one, or of a path joined from those. */
function evaluate(expression: string | undefined, at: number, program: Program, depth: number = 0): string | undefined {
  const text = expression?.trim();
  if (!text || depth > 8) return undefined;
  if (/^§\d+$/.test(text)) return program.strings[Number(text.slice(1))];
  if (/^[\w$]+$/.test(text)) {
    const binding = bindingOf(text, at, program);
    return evaluate(binding?.value, binding?.at ?? 0, program, depth + 1);
  }
  const slashed = text.split(/\/(?![^(]*\))/);
  const terms = slashed.length > 1 ? slashed : JOINS.exec(text)?.[1]?.split(/,(?![^(]*\))/);
  const parts = terms?.slice(0, 6).map((term) => evaluate(term, at, program, depth + 2));
  return parts?.length === terms?.length && parts?.every(Boolean) ? parts.join("/") : undefined;
}

/** A name that is given several values is followed only while each stands outside any block. */
function bindingOf(name: string, at: number, { bindings }: Program): { at: number; value?: string } | undefined {
  const all = bindings.get(name) ?? [];
  const [only] = all;
  if (only && all.length === 1) return { ...only, value: only.value?.replace(/^\?/, "") };
  const isPlain = all.every(({ value }) => value !== undefined && !value.startsWith("?"));
  return isPlain ? all.findLast((binding) => binding.at < at) : undefined;
}
