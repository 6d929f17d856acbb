import { asFields } from "../../core/text/fields.ts";

/** A script's tokens, and where reading has got to. */
export interface Cursor {
  tokens: string[];
  at: number;
}

export type Scope = Map<string, unknown>;

const TOKEN =
  /\/\/.*|\/\*[\s\S]*?\*\/|"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'|`[^`\\]*(?:\\[\s\S][^`\\]*)*`|[\w$]+|=>|\.\.\.|\S/g;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\n": "" };
const ESCAPE = /\\(?:u\{([\da-f]{1,5})\}|u([\da-f]{4})|x([\da-f]{2})|([\s\S]))/gi;
const MAX_TEXT = 1_000_000;
const MAX_DEPTH = 20;

export function tokensOf(script: string): string[] {
  return (script.match(TOKEN) ?? []).filter((token) => !/^\/[/*]/.test(token));
}

/** The value of literals, known names and their sums; undefined for all else. It ends at the comma or bracket after it. */
export function readValue(cursor: Cursor, scope: Scope, depth: number = 0): unknown {
  let value = depth > MAX_DEPTH ? undefined : readTerm(cursor, scope, depth);
  while (takes(cursor, "+")) value = joined([value, readTerm(cursor, scope, depth)], "");
  // A name may start the next statement, but an operator goes on with this one.
  if (/^(?:[,;)\]}]|[\w$]+|)$/.test(cursor.tokens[cursor.at] ?? "")) return value;
  skipTo(cursor, [",", ";"]);
  return undefined;
}

function readTerm(cursor: Cursor, scope: Scope, depth: number): unknown {
  let value = readAtom(cursor, scope, depth + 1);
  for (;;) {
    const next = cursor.tokens[cursor.at + 1] ?? "";
    if (takes(cursor, "[")) value = asFields(value)[String(readList(cursor, scope, depth + 1)[0])];
    else if (cursor.tokens[cursor.at] !== ".") return value;
    else {
      cursor.at += 2;
      if (next !== "join" || !takes(cursor, "(")) value = asFields(value)[next];
      else value = joined(value, readList(cursor, scope, depth + 1)[0] ?? ",");
    }
  }
}

function readAtom(cursor: Cursor, scope: Scope, depth: number): unknown {
  const token = cursor.tokens[cursor.at++] ?? "";
  if (token === "[") return readList(cursor, scope, depth);
  if (token === "{") return readObject(cursor, scope, depth);
  if (token === "(") return readList(cursor, scope, depth).at(-1);
  if (/^["']./.test(token)) return unescaped(token.slice(1, -1));
  if (/^`./s.test(token)) return filled(token.slice(1, -1), scope, depth);
  if (token !== "String" || cursor.tokens[cursor.at + 1] !== "raw")
    return /^\d+$/.test(token) ? Number(token) : scope.get(token);
  cursor.at += 3;
  return filled((cursor.tokens[cursor.at - 1] ?? "").slice(1, -1), scope, depth, (text) => text);
}

/** Items up to and including the closing bracket. */
export function readList(cursor: Cursor, scope: Scope, depth: number = 0): unknown[] {
  return readItems(cursor, () => readValue(cursor, scope, depth));
}

function readObject(cursor: Cursor, scope: Scope, depth: number): unknown {
  const entries = readItems(cursor, (): [string, unknown][] => {
    if (takes(cursor, "...")) return Object.entries(asFields(readValue(cursor, scope, depth)));
    const key = (cursor.tokens[cursor.at++] ?? "").replace(/^["']|["']$/g, "");
    return [[key, takes(cursor, ":") ? readValue(cursor, scope, depth) : scope.get(key)]];
  });
  return Object.fromEntries(entries.flat());
}

function readItems<T>(cursor: Cursor, readItem: () => T): T[] {
  const items: T[] = [];
  while (!/^[)\]}]?$/.test(cursor.tokens[cursor.at] ?? "")) {
    items.push(readItem());
    skipTo(cursor, [","]);
    takes(cursor, ",");
  }
  cursor.at++;
  return items;
}

/** Stops at one of `ends`, or at the bracket that closes what the cursor is in. */
export function skipTo(cursor: Cursor, ends: string[]): void {
  for (let depth = 0; cursor.at < cursor.tokens.length; cursor.at++) {
    const token = cursor.tokens[cursor.at] ?? "";
    if (depth === 0 && ends.includes(token)) return;
    if (/^[([{]$/.test(token)) depth++;
    else if (/^[)\]}]$/.test(token) && depth-- === 0) return;
  }
}

export function takes(cursor: Cursor, token: string): boolean {
  const isNext = cursor.tokens[cursor.at] === token;
  if (isNext) cursor.at++;
  return isNext;
}

function filled(template: string, scope: Scope, depth: number, decode: (text: string) => string = unescaped): unknown {
  const pieces = template.split(/(?<!\\)\$\{([^{}]*)\}/);
  if (pieces.some((piece) => /(?<!\\)\$\{/.test(piece))) return undefined;
  const valueIn = (code: string): unknown => readValue({ tokens: tokensOf(code), at: 0 }, scope, depth);
  return joined(
    pieces.map((piece, index) => (index % 2 ? valueIn(piece) : decode(piece))),
    "",
  );
}

function joined(pieces: unknown, separator: unknown): string | undefined {
  if (!Array.isArray(pieces) || typeof separator !== "string") return undefined;
  if (!pieces.every((piece) => typeof piece === "string" || typeof piece === "number")) return undefined;
  const length = pieces.reduce((sum: number, piece) => sum + String(piece).length + separator.length, 0);
  return length > MAX_TEXT ? undefined : pieces.join(separator);
}

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_all, long?: string, usual?: string, short?: string, char: string = "") => {
    const hex = long ?? usual ?? short;
    return hex ? String.fromCodePoint(Number.parseInt(hex, 16)) : (ESCAPES[char] ?? char);
  });
}
