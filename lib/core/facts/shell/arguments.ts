import { posix } from "node:path";
import type { Word } from "./parse.ts";

export interface Arguments {
  /** By name without dashes. A switch has an empty value. */
  options: Map<string, Word>;
  operands: Word[];
}

export interface Syntax {
  /** Options that take a value, separated by spaces. */
  valued?: string;
  /** Short options whose value, if any, is the rest of their word, as in `-i.bak`. */
  attached?: string;
  /** Options end at the first operand, as for a command that runs another. */
  leading?: boolean;
}

/** An option's name and value. Without a value, it takes the next word. */
type Option = [name: string, value: string | undefined];

export function splitArguments(words: Word[], { valued = "", attached = "", leading }: Syntax): Arguments {
  const takesValue = valued.split(" ");
  const options = new Map<string, Word>();
  const operands: Word[] = [];
  const rest = words.values();
  for (const word of rest) {
    if (word.text === "--") operands.push(...rest);
    else if (!/^-./.test(word.text)) operands.push(word, ...(leading ? rest : []));
    else
      for (const [name, text] of optionsIn(word.text, takesValue, attached))
        options.set(name, wordFor(text, word, rest));
  }
  return { options, operands };
}

function wordFor(text: string | undefined, word: Word, rest: Iterator<Word, undefined>): Word {
  return (text === undefined && rest.next().value) || { ...word, text: text ?? "" };
}

function optionsIn(text: string, takesValue: string[], attached: string): Option[] {
  if (text.startsWith("--")) {
    const [name = "", inline] = text.slice(2).split(/=(.*)/s);
    return [[name, inline ?? (takesValue.includes(name) ? undefined : "")]];
  }
  const letters = text.slice(1).split("");
  const last = letters.findIndex((letter) => takesValue.includes(letter) || attached.includes(letter));
  const switches = (last < 0 ? letters : letters.slice(0, last)).map((letter): Option => [letter, ""]);
  const [letter, tail] = [letters[last], text.slice(last + 2)];
  return letter ? [...switches, [letter, tail || (takesValue.includes(letter) ? undefined : "")]] : switches;
}

export function option({ options }: Arguments, names: string): Word | undefined {
  return names
    .split(" ")
    .map((name) => options.get(name))
    .find(Boolean);
}

export function programName(word: Word | undefined): string {
  return word?.kind === "literal" ? posix.basename(word.text).replace(/\.(?:exe|cmd|bat)$/i, "") : "";
}

/** Commands that run the command after them. `skips` counts their own operands. */
const WRAPPERS = new Map<string, Syntax & { skips?: number }>([
  ["sudo", { valued: "u g user group" }],
  ["env", { valued: "u unset" }],
  ["command", {}],
  ["builtin", {}],
  ["exec", {}],
  ["nohup", {}],
  ["time", {}],
  ["nice", { valued: "n" }],
  ["stdbuf", { valued: "i o e" }],
  ["timeout", { valued: "k s kill-after signal", skips: 1 }],
]);

export function unwrap(words: Word[], depth: number = 0): Word[] {
  const name = programName(words[0]);
  const wrapper = WRAPPERS.get(name);
  if (!wrapper || depth > 8) return words;
  const args = splitArguments(words.slice(1), { ...wrapper, leading: true });
  if (name === "command" && option(args, "v V")) return words;
  const inner = args.operands.slice(wrapper.skips ?? 0);
  return unwrap(
    inner.slice(
      Math.max(
        0,
        inner.findIndex((word) => !/^\w+=/.test(word.text)),
      ),
    ),
    depth + 1,
  );
}
