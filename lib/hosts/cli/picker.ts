// The terminal's dialogs. They draw on standard error, which leaves standard output to the result.
import { autocomplete, isCancel, select as selectOne } from "@clack/prompts";
import type { Row } from "../../app/host.ts";
import { clipEnd, oneLine, printable } from "../../core/text/text.ts";
import { tableLines } from "./terminal.ts";

const ROWS_SHOWN = 14;
/** What the library draws left of a row, and one column to spare. */
const MARGIN = 10;
/** A preview reads a whole log, so it waits until the selection has rested. */
const REST_MS = 120;

const output = process.stderr;

export async function select(message: string, choices: string[]): Promise<string | undefined> {
  const options = choices.map((value) => ({ value, label: printable(value) }));
  const chosen = await selectOne({ message: printable(message), options, output });
  return isCancel(chosen) ? undefined : chosen;
}

/** Typing filters the rows. The selected one has its preview below it. */
export async function pick(message: string, rows: Row[]): Promise<number | undefined> {
  const width = (output.columns || 80) - MARGIN;
  const lines = tableLines(
    rows.map(({ title, columns, remark = "" }) => [title, ...columns, remark]),
    width,
    // The title, the agent, the branch.
    [3, 0, 1],
  );
  const details = new Map<number, string>();
  let prompt: { focusedValue?: unknown; state: string } | undefined;
  let timer: NodeJS.Timeout | undefined;

  const previewOf = (row: Row, index: number): string[] => {
    clearTimeout(timer);
    if (!details.has(index))
      timer = setTimeout(async () => {
        details.set(index, (await row.details?.()) ?? "");
        // The library has no other way to ask for a new frame.
        output.emit("resize");
      }, REST_MS);
    const preview = [...(details.get(index) ?? "").split("\n"), row.place].filter(Boolean);
    return preview.map((line) => `    ${clipEnd(oneLine(printable(line)), width - 2)}`);
  };
  const options = rows.map((row, value) => ({
    value,
    get label(): string {
      const isSelected = prompt?.focusedValue === value && prompt.state !== "submit";
      return [lines[value], ...(isSelected ? previewOf(row, value) : [])].join("\n");
    },
  }));
  const searched = rows.map(({ title, columns, place }) => folded([title, ...columns, place].join(" ")));

  const chosen = await autocomplete<number>({
    message: printable(message),
    options() {
      prompt = this;
      return options;
    },
    filter: (typed, { value }) =>
      folded(typed)
        .split(/\s+/)
        .every((word) => searched[value]?.includes(word)),
    maxItems: ROWS_SHOWN,
    output,
  });
  clearTimeout(timer);
  return isCancel(chosen) ? undefined : chosen;
}

/** So that `cafe` finds `Café`. */
function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}
