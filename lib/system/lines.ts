import { closeSync, fstatSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { UserFacingError } from "../core/text/errors.ts";
import type { Fields } from "../core/text/fields.ts";

const CHUNK_BYTES = 65_536;
const NEWLINE = 0x0a;
/** Far more than a message with images needs, and well under the longest string that Node can hold. */
export const MAX_LINE_BYTES = 256_000_000;
/** A longer line is measured before any more of it is kept in memory. */
const LONG_LINE_BYTES = 8_000_000;

export interface LineOptions {
  /** A byte offset; from the end if negative. */
  start?: number;
  end?: number;
  /** Told of each line that is not a JSON object. A line with no ending is the last, and may still be being written. */
  onDamage?(line: { number: number; hasEnding: boolean }): void;
}

/** The objects of a JSON Lines file, one at a time. */
export function* jsonLines(path: string, { start = 0, end, onDamage }: LineOptions = {}): Generator<Fields> {
  let number = 0;
  for (const [bytes, hasEnding] of splitLines(path, start, end)) {
    number++;
    // `trim` also takes a BOM and a carriage return.
    const text = bytes.toString().trim();
    const line = parseObject(text);
    if (line) yield line;
    else if (text) onDamage?.({ number, hasEnding });
  }
}

/** For a reader that parses only some lines. Each is valid until the next is asked for. */
export function* rawLines(path: string): Generator<Buffer> {
  for (const [bytes] of splitLines(path, 0)) yield bytes;
}

export function parseObject(text: string): Fields | undefined {
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Up to `count` bytes from `start`, which counts from the end if it is negative. */
export function bytesAt(path: string, start: number, count: number): Buffer {
  const chunks = chunksOf(path, start, start < 0 ? Infinity : start + count);
  return Buffer.concat(Array.from(chunks, (chunk) => Buffer.from(chunk))).subarray(0, count);
}

/** A file that is one JSON object. Of one that was cut short, it gives the values that are whole. */
export function jsonDocument(path: string): { value?: Fields; isCut: boolean } {
  if (statSync(path).size > MAX_LINE_BYTES) throw tooLong(path, "it is a JSON document", "Name a smaller one.");
  const text = readFileSync(path, "utf8").trim();
  const value = parseObject(text);
  return value ? { value, isCut: false } : { value: parseObject(closedJson(text)), isCut: true };
}

/** The values that are whole within a JSON document's first `bytes`. */
export function jsonStart(path: string, bytes: number): Fields {
  return parseObject(closedJson(bytesAt(path, 0, bytes).toString().trim())) ?? {};
}

/** Cuts the text back to its last comma or closing bracket, and closes the brackets that are open there. */
function closedJson(text: string): string {
  const closers: string[] = [];
  let [end, depth] = [0, 0];
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[{}[\],]/g)) {
    if (token === "{" || token === "[") closers.push(token === "{" ? "}" : "]");
    else if (token === ",") [end, depth] = [index, closers.length];
    else if (token === closers.at(-1)) {
      closers.pop();
      [end, depth] = [index + 1, closers.length];
    }
  }
  return text.slice(0, end) + closers.slice(0, depth).reverse().join("");
}

function tooLong(path: string, what: string, remedy: string): Error {
  return new UserFacingError(
    `Cannot read ${path}: ${what} of over ${MAX_LINE_BYTES / 1e6} MB, which is the limit. ${remedy}`,
  );
}

/** Not `node:readline`, which also breaks at U+2028, a character that JSON strings may hold. */
function* splitLines(path: string, start: number, end?: number): Generator<[bytes: Buffer, hasEnding: boolean]> {
  let begun: Buffer[] = [];
  let [read, lineStart] = [0, 0];
  for (const chunk of chunksOf(path, start, end)) {
    let from = 0;
    for (let to = chunk.indexOf(NEWLINE); to >= 0; to = chunk.indexOf(NEWLINE, from)) {
      const rest = chunk.subarray(from, to);
      yield [begun.length > 0 ? Buffer.concat([...begun, rest]) : rest, true];
      begun = [];
      from = to + 1;
      lineStart = read + from;
    }
    // A copy, since the next chunk is read into the same memory.
    begun.push(Buffer.from(chunk.subarray(from)));
    const wasShort = read - lineStart <= LONG_LINE_BYTES;
    read += chunk.length;
    if (wasShort && read - lineStart > LONG_LINE_BYTES && start >= 0) refuseLongLine(path, start + lineStart);
  }
  yield [Buffer.concat(begun), false];
}

function refuseLongLine(path: string, lineStart: number): void {
  let length = 0;
  for (const chunk of chunksOf(path, lineStart, lineStart + MAX_LINE_BYTES + 1)) {
    if (chunk.includes(NEWLINE)) return;
    length += chunk.length;
  }
  if (length > MAX_LINE_BYTES)
    throw tooLong(path, "it has a line", "Take that line out of a copy of the log, and name the copy.");
}

/** Stops at the size that the file had when it was opened, however fast it grows. */
function* chunksOf(path: string, start: number, end: number = Infinity): Generator<Buffer> {
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const [buffer, last] = [Buffer.allocUnsafe(CHUNK_BYTES), Math.min(size, end)];
    for (let at = start < 0 ? Math.max(0, size + start) : start; at < last; ) {
      const count = readSync(file, buffer, 0, Math.min(CHUNK_BYTES, last - at), at);
      if (count === 0) return;
      at += count;
      yield buffer.subarray(0, count);
    }
  } finally {
    closeSync(file);
  }
}
