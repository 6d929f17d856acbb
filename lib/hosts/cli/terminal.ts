import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserFacingError } from "../../core/text/errors.ts";
import { printable } from "../../core/text/text.ts";
import { fileProblem, PRIVATE } from "../../system/files.ts";
import { writeStdout } from "../../system/stdout.ts";

export async function print(result: string): Promise<void> {
  await writeStdout(`${result}\n`).catch((error) => {
    throw new UserFacingError(`Could not write to standard output: ${fileProblem(error)}.`);
  });
}

/** Tells the user something. Standard output is kept for the result. */
export function say(text: string): void {
  console.error(printable(text));
}

/** Shows `text` while something runs, with the seconds so far on a terminal. Gives the function that ends it. */
export function showProgress(text: string): () => void {
  const { stderr, env } = process;
  if (!stderr.isTTY || env.TERM === "dumb") {
    say(`${text}…`);
    return () => undefined;
  }
  const start = Date.now();
  const erase = (): void => void stderr.write("\r\x1b[K");
  const draw = (): void => {
    const line = `${printable(text)}… ${Math.round((Date.now() - start) / 1000)} s (Ctrl+C skips the story)`;
    erase();
    // A line that wraps could not be erased.
    stderr.write(line.slice(0, (stderr.columns || 80) - 1));
  };
  const timer = setInterval(draw, 1000);
  draw();
  return () => {
    clearInterval(timer);
    erase();
  };
}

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
