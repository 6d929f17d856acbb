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

// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
export function splitArguments(words: Word[], { valued = "", attached = "", leading }: Syntax): Arguments {
  const takesValue = valued.split(" ");
  const options = new Map<string, Word>();
  const operands: Word[] = [];
  const rest = words.values();
  for (const word of rest) {
    const value = (text: string): Word => ({ ...word, text });
    const next = (): Word => rest.next().value ?? value("");
    if (word.text === "--") {
      operands.push(...rest);
    } else if (word.text.startsWith("--")) {
      const [name = "", inline] = word.text.slice(2).split(/=(.*)/s);
      options.set(name, inline === undefined && takesValue.includes(name) ? next() : value(inline ?? ""));
    } else if (/^-./.test(word.text)) {
      for (let at = 1; at < word.text.length; at++) {
        const letter = word.text.charAt(at);
        const tail = word.text.slice(at + 1);
        const endsWord = takesValue.includes(letter) || attached.includes(letter);
        options.set(letter, takesValue.includes(letter) && !tail ? next() : value(endsWord ? tail : ""));
        if (endsWord) break;
      }
    } else {
      operands.push(word, ...(leading ? rest : []));
    }
  }
  return { options, operands };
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
