import { findSecrets } from "./secrets/find.ts";
import { kindOf } from "./secrets/names.ts";
import { SECRET_SHAPES } from "./secrets/shapes.ts";
import { couldBeSecret, isGenerated, isIdentifier, namesSomething } from "./secrets/values.ts";
import { escapeRegExp, printable } from "./text.ts";

const PLACEHOLDER = "[redacted]";
const MAX_REMEMBERED = 500;
const NAMED_SHAPES = SECRET_SHAPES.filter((shape) => !shape.selfEvident);

/** Makes text from the session fit to leave it: printable, and without secrets. */
export type Scrub = (text: string) => string;

/** What may not stand next to a known value for it to be removed. */
const EDGES = {
  anywhere: [String.raw`[A-Za-z\d]`, String.raw`[A-Za-z\d]`],
  "as a word": [String.raw`[\w/\\]|\w[.-]`, String.raw`[\w/]|[.-]\w`],
};
type Reach = keyof typeof EDGES;

/**
 * A scrubber that also knows the secrets in `sources`, so that it catches one that is repeated
 * without its name, as a model's reply may do.
 */
export function scrubberFor(sources: Iterable<string>): Scrub {
  const known = new Map<string, Reach>();
  for (const source of new Set(sources)) {
    for (const { start, end, name } of findSecrets(source, NAMED_SHAPES)) {
      const value = source.slice(start, end);
      const reach = known.size < MAX_REMEMBERED && reachOf(value, name);
      if (reach) known.set(value, reach);
    }
  }
  const repeated = Object.entries(EDGES).flatMap(([reach, [left, right]]) => {
    const values = [...known.keys()].filter((value) => known.get(value) === reach).sort((a, b) => b.length - a.length);
    return values.length > 0
      ? new RegExp(`(?<!${left})(?:${values.map(escapeRegExp).join("|")})(?!${right})`, "g")
      : [];
  });
  return (text) => repeated.reduce((result, pattern) => result.replace(pattern, PLACEHOLDER), redact(printable(text)));
}

/** For text that does not come from a transcript, so that only a secret's own shape can tell. */
export const scrubByShape: Scrub = scrubberFor([]);

export function countRedactions(text: string): number {
  return text.split(PLACEHOLDER).length - 1;
}

/** Where else a value is removed. One that could be an ordinary word, a path or a name in code is removed nowhere. */
function reachOf(value: string, name: string = "password"): Reach | undefined {
  if (value.length < 6 || value.length > 512 || namesSomething(value) || PLACEHOLDER.includes(value)) return undefined;
  if (isGenerated(value, 12)) return "anywhere";
  const hasSymbol = /[A-Za-z]/.test(value) && /[!#$%&*+?@^~]/.test(value);
  if (kindOf(name) !== "password")
    return (hasSymbol || couldBeSecret(value)) && !isIdentifier(value) ? "as a word" : undefined;
  const isPassphrase = /^[a-z]+(?:[ -][a-z]+){3,}$/i.test(value) && value.length >= 20;
  return hasSymbol || isPassphrase || couldBeSecret(value) ? "as a word" : undefined;
}

function redact(text: string): string {
  let result = "";
  let done = 0;
  for (const { start, end } of findSecrets(text, SECRET_SHAPES).sort((a, b) => a.start - b.start)) {
    if (start >= done) result += text.slice(done, start) + PLACEHOLDER;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}
