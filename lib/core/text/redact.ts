import { linesWithClues } from "./secrets/clues.ts";
import { FOREIGN_PASSWORD, kindOf } from "./secrets/names.ts";
import { type Found, findSecrets, SECRET_SHAPES } from "./secrets/shapes.ts";
import { couldBeSecret, isGenerated, isIdentifier, namesSomething } from "./secrets/values.ts";
import { printable } from "./text.ts";

const PLACEHOLDER = "[redacted]";
const NAMED_SHAPES = SECRET_SHAPES.filter((shape) => !shape.selfEvident);

/** Makes text from the session fit to leave it: printable, and without secrets. */
export type Scrub = (text: string) => string;

/** A text that holds secrets because a command or a question asked for them. */
export interface Revealed {
  text: string;
  values: string[];
}

/** Where a known value is removed. An ordinary word goes only "in place": where it was given, or is called a password. */
type Reach = "anywhere" | "as a word" | "in place";

/** What may not stand before and after a known value for it to be removed. */
const AS_A_WORD = [/(?:[\w/\\]|\w[.-])$/, /^(?:[\w/]|[.-]\w)/] as const;
const EDGES = { anywhere: [/[A-Za-z\d]$/, /^[A-Za-z\d]/], "as a word": AS_A_WORD, "in place": AS_A_WORD } as const;
const CALLED_A_SECRET = new RegExp(
  String.raw`(?:pass(?:word|phrase|code)|\bpin|token|secret|${FOREIGN_PASSWORD})(?:(?: [^\s.]+){0,5}(?: is| was|[:=?]| →) ?["'\x60*]{0,2}| \(?["'\x60])$`,
  "i",
);
/** Default passwords, and words that any project uses. */
const COMMON =
  /^(?:pass(?:word|wd)?|secret|admin(?:istrator)?|root|user(?:name)?|guest|test(?:ing)?|example|default|change-?(?:me|it)|dev(?:elop(?:ment|er)?)?|local(?:host)?|staging|production|postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|oracle|elastic|rabbitmq|grafana|keycloak|docker|ubuntu|debian|vagrant|jenkins|master|server|system|database|service|manager|welcome|access|private|public|secure|simple|sample|backup|deploy|monitor|support|internal|python|github|computer|internet|network|security|project|application|session|account|token|dummy|placeholder|1234\d*|0+|[358]000|8080|5432|20\d\d)$/i;
/** A known value is looked up by its longest run of letters and digits, so any number of them costs one scan. */
const RUN = /[A-Za-z\d]+|[^\0-\x7f]/g;
/** More values than this with the same longest run are an attempt to slow us down. */
const MAX_ALIKE = 64;
/** A value that repeats itself would otherwise be compared again at each of its runs. */
const MAX_OVERLAP = 64;
/** How many plain words are checked against the session's own vocabulary. */
const MAX_WORDS_CHECKED = 50;

interface Known {
  value: string;
  reach: Reach;
  /** Where its longest run starts. */
  offset: number;
}

/**
 * A scrubber that also knows the secrets in `sources` and `revealed`, so that it catches one that is repeated
 * without its name, as a model's reply may do.
 */
export function scrubberFor(sources: Iterable<string>, revealed: Iterable<Revealed> = []): Scrub {
  const texts = new Set(sources);
  const reaches = namedSecrets(texts);
  const places = new Set<string>();
  const lines = new Set<string>();
  let wordsChecked = 0;
  for (const { text, values } of revealed) {
    for (const value of values) {
      const isRareWord = (): boolean => wordsChecked++ >= MAX_WORDS_CHECKED || !isUsedBefore(value, text, texts);
      if (!reaches.has(value)) reaches.set(value, reachOfRevealed(value, isRareWord));
    }
    if (!values.some((value) => reaches.get(value) === "in place")) continue;
    places.add(text);
    for (const line of printable(text).split("\n")) lines.add(line.trim());
  }
  const known = indexByRun(reaches);
  if (known.size === 0) return (text) => redact(printable(text), []);
  return (text) => {
    const plain = printable(text);
    // Another text of the session may have the same line by chance: `postgres` in a list of services.
    const isElsewhere = texts.has(text) && !places.has(text);
    return redact(plain, findKnown(plain, known, isElsewhere ? new Set() : lines));
  };
}

function namedSecrets(texts: Set<string>): Map<string, Reach> {
  const reaches = new Map<string, Reach>();
  // No shape reaches across the separator.
  const text = linesWithClues(texts).join("\n;\n");
  for (const { start, end, name, isAnswer } of findSecrets(text, NAMED_SHAPES)) {
    const value = text.slice(start, end);
    const reach = isAnswer ? reachOfRevealed(value, () => value.length >= 8) : reachOf(value, name);
    if (reach) reaches.set(value, reach);
  }
  return reaches;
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

/** It was asked for, so it is a secret whatever its shape. Only a short or ordinary one stays elsewhere. */
function reachOfRevealed(value: string, isRareWord: () => boolean): Reach {
  if (value.length < (/\d/.test(value) ? 4 : 6) || COMMON.test(value)) return "in place";
  if (value.length > 200 || isGenerated(value, 12)) return "anywhere";
  return !/^(?:[\p{L}_-]+|\d+)$/u.test(value) || isRareWord() ? "as a word" : "in place";
}

/** Whether the session used the word, and not as a secret, before the text that gave it away. */
function isUsedBefore(word: string, place: string, texts: Set<string>): boolean {
  for (const text of texts) {
    if (text === place) break;
    const at = text.indexOf(word);
    if (at < 0 || !hasEdges(text, at, at + word.length, "anywhere")) continue;
    if (redact(text.slice(Math.max(0, at - 100), at + word.length + 100), []).includes(word)) return true;
  }
  return false;
}

/** Each value, and for one that is no ordinary word its forms in a URL, in JSON and in Base64. */
function indexByRun(reaches: Map<string, Reach>): Map<string, Known[]> {
  const known = new Map<string, Known[]>();
  for (const [secret, reach] of reaches) {
    for (const value of new Set(reach === "in place" ? [secret] : formsOf(secret))) {
      const runs = [...value.matchAll(RUN)];
      if (runs.length === 0) continue;
      const { 0: run, index: offset } = runs.reduce((best, next) => (next[0].length > best[0].length ? next : best));
      const alike = known.get(run) ?? [];
      if (alike.length < MAX_ALIKE) known.set(run, [...alike, { value, reach, offset }]);
    }
  }
  return known;
}

function formsOf(value: string): string[] {
  const encoded = [value, `${value}\n`].map((text) => Buffer.from(text).toString("base64"));
  const decoded = Buffer.from(value, "base64").toString("latin1").trimEnd();
  const isDecoded = /^[!-~]{6,}$/.test(decoded) && reachOf(decoded) !== undefined;
  const escaped = [encodeURIComponent(value.toWellFormed()), JSON.stringify(value).slice(1, -1)];
  return [value, ...escaped, ...encoded, ...(isDecoded ? [decoded] : [])];
}

/** `lines` are those in which an ordinary word was given as a secret. */
function findKnown(text: string, known: Map<string, Known[]>, lines: Set<string>): Found[] {
  const found: Found[] = [];
  const stands = (value: string, reach: Reach, start: number, isAfterLetter: boolean): boolean => {
    const end = start + value.length;
    const isThere = (isAfterLetter || hasEdges(text, start, end, reach)) && text.slice(start, end) === value;
    return isThere && (reach !== "in place" || isInPlace(text, start, end, lines));
  };
  let earliest = 0;
  for (const { 0: run, index } of text.matchAll(RUN)) {
    const skip = known.has(run) ? 0 : strayLetters(text, index);
    for (const { value, reach, offset } of known.get(run.slice(skip)) ?? []) {
      const start = index + skip - offset;
      const end = start + value.length;
      if (start < earliest || !stands(value, reach, start, skip > 0)) continue;
      found.push({ start, end });
      earliest = Math.max(earliest, end - MAX_OVERLAP);
    }
  }
  return found;
}

/** In `\nVALUE` and `-pVALUE`, the run's first letter is not the value's. */
function strayLetters(text: string, at: number): number {
  return /^(?:\\[nrt]|-p)$/.test(text.slice(at - 1, at + 1)) ? 1 : 0;
}

function hasEdges(text: string, start: number, end: number, reach: Reach): boolean {
  const [before, after] = EDGES[reach];
  return !before.test(text.slice(Math.max(0, start - 2), start)) && !after.test(text.slice(end, end + 2));
}

function isInPlace(text: string, start: number, end: number, lines: Set<string>): boolean {
  const before =
    text
      .slice(Math.max(0, start - 200), start)
      .split("\n")
      .at(-1) ?? "";
  const after = text.slice(end, end + 200).split("\n", 1)[0] ?? "";
  const line = before + text.slice(start, end) + after;
  // In `db:5432:postgres:postgres:postgres`, only the last is the password.
  const isGiven = lines.has(line.trim()) && !after.includes(text.slice(start, end));
  return isGiven || CALLED_A_SECRET.test(before.slice(-80));
}

function redact(text: string, known: Found[]): string {
  let result = "";
  let done = 0;
  for (const { start, end } of [...findSecrets(text, SECRET_SHAPES), ...known].sort((a, b) => a.start - b.start)) {
    if (start >= done) result += text.slice(done, start) + PLACEHOLDER;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}
