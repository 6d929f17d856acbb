// What the command writes: results, remarks, progress, tables and the clipboard.
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserFacingError } from "../../core/text/errors.ts";
import { oneLine, printable } from "../../core/text/text.ts";
import { copyToSystem, copyToTerminal } from "../../system/clipboard.ts";
import { fileProblem, PRIVATE } from "../../system/files.ts";
import { writeStdout } from "../../system/stdout.ts";

/** Where a line cannot be redrawn, a long wait gets a new one this often. */
const PROGRESS_LINE_MS = 15_000;
/** Characters that take two columns. */
const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/gu;
const LEAST_WIDTH = 6;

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
  const start = Date.now();
  const seconds = (): number => Math.round((Date.now() - start) / 1000);
  if (!stderr.isTTY || env.TERM === "dumb") {
    say(`${text}…`);
    const timer = setInterval(() => say(`${text}… ${seconds()} s`), PROGRESS_LINE_MS);
    return () => clearInterval(timer);
  }
  const erase = (): void => void stderr.write("\r\x1b[K");
  const draw = (): void => {
    const line = `${printable(text)}… ${seconds()} s (Ctrl+C skips the story)`;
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

/**
 * Aligned columns, less the empty ones. To fit a `width`, the columns that have a share are cut, to widths in the
 * ratio of their shares.
 */
export function tableLines(cells: string[][], width: number | undefined, shares: number[]): string[] {
  const rows = cells.map((row) => row.map((cell) => oneLine(printable(cell))));
  const natural = (rows[0] ?? []).map((_, at) => rows.reduce((most, row) => Math.max(most, widthOf(row[at] ?? "")), 0));
  const cutTo = (unit: number): number[] => natural.map((each, at) => Math.min(each, (shares[at] || Infinity) * unit));
  const total = (widths: number[]): number => widths.reduce((sum, each) => sum + (each && each + 2), -2);
  let unit = width ?? Infinity;
  while (width && unit > LEAST_WIDTH && total(cutTo(unit)) > width) unit--;
  const widths = cutTo(unit);
  const line = (row: string[]): string[] => widths.flatMap((each, at) => (each ? fitted(row[at] ?? "", each) : []));
  return rows.map((row) => line(row).join("  ").trimEnd());
}

function widthOf(text: string): number {
  return [...text.replace(/\p{M}/gu, "").replace(WIDE, "..")].length;
}

function fitted(text: string, width: number): string {
  const kept = [...text];
  const shown = (): string => kept.join("") + (kept.join("") === text ? "" : "…");
  while (widthOf(shown()) > width) kept.pop();
  return shown() + " ".repeat(width - widthOf(shown()));
}

/** Puts the handoff on the clipboard, or else offers it to the terminal, and says which. */
export async function copy(text: string, summary: string): Promise<void> {
  if (await copyToSystem(text)) return say(`Copied the handoff (${summary}). Paste it into a new session.`);
  const outcome = {
    sent: `No clipboard answered, so the handoff (${summary}) went to your terminal, which may have copied it.`,
    "too long": `No clipboard took the handoff (${summary}), and it is too long for the terminal's.`,
    "no terminal": `No clipboard took the handoff (${summary}).`,
  }[copyToTerminal(text)];
  say(outcome);
  say(await keep(text));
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
