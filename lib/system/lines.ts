import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { Fields } from "../core/text/fields.ts";

const CHUNK_BYTES = 65_536;
const NEWLINE = 0x0a;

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
  for (const [bytes, hasEnding] of splitLines(chunksOf(path, start, end))) {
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
  for (const [bytes] of splitLines(chunksOf(path, 0))) yield bytes;
}

export function parseObject(text: string): Fields | undefined {
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** Not `node:readline`, which also breaks at U+2028, a character that JSON strings may hold. */
function* splitLines(chunks: Iterable<Buffer>): Generator<[bytes: Buffer, hasEnding: boolean]> {
  let begun: Buffer[] = [];
  for (const chunk of chunks) {
    let from = 0;
    for (let to = chunk.indexOf(NEWLINE); to >= 0; to = chunk.indexOf(NEWLINE, from)) {
      const rest = chunk.subarray(from, to);
      yield [begun.length > 0 ? Buffer.concat([...begun, rest]) : rest, true];
      begun = [];
      from = to + 1;
    }
    // A copy, since the next chunk is read into the same memory.
    begun.push(Buffer.from(chunk.subarray(from)));
  }
  yield [Buffer.concat(begun), false];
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
