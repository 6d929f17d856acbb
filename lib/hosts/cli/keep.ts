import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PRIVATE } from "../../system/files.ts";
import { print } from "./terminal.ts";

/** Writes the handoff to a new folder that only this user can open, and gives the file's path. */
export function writeTemporary(text: string): string {
  const path = join(mkdtempSync(join(tmpdir(), "handnote-")), "handoff.md");
  writeFileSync(path, `${text}\n`, { mode: PRIVATE.file });
  return path;
}

/** For a handoff that may not have arrived, since its story was paid for. Gives a sentence that says where it is. */
export async function keep(text: string): Promise<string> {
  try {
    return `It is kept in ${writeTemporary(text)}`;
  } catch {
    await print(text);
    return "It is printed above.";
  }
}
