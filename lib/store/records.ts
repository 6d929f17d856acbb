// The store's two kinds of file. Neither needs a lock: a record is replaced whole, and a journal is only appended to.
import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync, readFileSync, readSync } from "node:fs";
import { dirname } from "node:path";
import { UserFacingError } from "../core/text/errors.ts";
import { type Fields, jsonFields } from "../core/text/fields.ts";
import { errorCode, fileProblem, PRIVATE, writeAtomically } from "../system/files.ts";
import { prepareStore, storeHome, storePath } from "./folders.ts";

const VERSION = 1;
const CHUNK_BYTES = 16_384;

/** Its message names the file or folder, and the cause. */
export class StoreError extends UserFacingError {}

/** Runs a change to the store, and turns a failure into a message for the user. */
export function changing<T>(change: () => T): T {
  try {
    prepareStore();
    return change();
  } catch (error) {
    if (error instanceof StoreError) throw error;
    throw new StoreError(
      `Could not write to handnote's store, ${storeHome()}: ${fileProblem(error)}. Mend that, or set HANDNOTE_HOME to another folder.`,
    );
  }
}

/** Without `replace`, false means that the record exists. */
export function writeRecord(path: string, fields: object, { replace = true } = {}): boolean {
  const text = JSON.stringify({ version: VERSION, ...fields });
  return changing(() => writeAtomically(path, text, { replace, modes: PRIVATE, staging: storePath("tmp") }));
}

/** Undefined if there is none. Throws if it cannot be read, or `isWhole` says no. */
export function readRecord<T>(path: string, isWhole: (fields: Fields) => boolean): T | undefined {
  const text = reading(path, () => readFileSync(path, "utf8"));
  if (text === undefined) return undefined;
  const fields = jsonFields(text);
  if (fields.version === VERSION && isWhole(fields)) return fields as T;
  throw unreadable(path, fields);
}

export function appendLine(path: string, fields: object): void {
  changing(() => {
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE.folder });
    // The line break comes first, so that this line never joins one that a kill has cut short.
    appendFileSync(path, `\n${JSON.stringify({ version: VERSION, ...fields })}`, { mode: PRIVATE.file });
  });
}

/** A journal's lines, newest first. It reads from the end, and only as far as the caller goes. */
export function* linesFromEnd(path: string, onDamage?: (error: StoreError) => void): Generator<Fields> {
  const file = reading(path, () => openSync(path, "r"));
  if (file === undefined) return;
  try {
    let rest = Buffer.alloc(0);
    for (let end = fstatSync(file).size; end > 0; end -= CHUNK_BYTES) {
      const start = Math.max(0, end - CHUNK_BYTES);
      const chunk = Buffer.alloc(end - start);
      reading(path, () => readSync(file, chunk, 0, chunk.length, start));
      const bytes = Buffer.concat([chunk, rest]);
      const firstBreak = start === 0 ? 0 : bytes.indexOf("\n");
      rest = firstBreak < 0 ? bytes : bytes.subarray(0, firstBreak);
      for (const line of bytes.toString("utf8", rest.length).split("\n").filter(Boolean).reverse()) {
        const fields = jsonFields(line);
        if (fields.version === VERSION) yield fields;
        else onDamage?.(unreadable(path, fields, "A line of "));
      }
    }
  } finally {
    closeSync(file);
  }
}

function reading<T>(path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(errorCode(error))) return undefined;
    throw new StoreError(`${path} cannot be read: ${fileProblem(error)}. It was passed over.`);
  }
}

function unreadable(path: string, { version }: Fields, part: string = ""): StoreError {
  const isNewer = typeof version === "number" && version > VERSION;
  const cause = isNewer ? "is from a newer pi-handnote; update to read it" : "is damaged";
  return new StoreError(`${part}${path} ${cause}. It was passed over.`);
}
