import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Cancelled, UserFacingError } from "../../../core/text/errors.ts";
import { clipEnd, oneLine, printable } from "../../../core/text/text.ts";
import { load } from "../startup/load.ts";
import type { Row } from "./picker-row.ts";

const TITLE_LENGTH = 70;
const LISTED_IN_PRINT_MODE = 20;

export interface Picker<T> {
  question: string;
  items: T[];
  row(item: T): Row;
  /** For print mode, which cannot ask: what to type instead, and how that names an item. */
  instead: { advice: string; name(item: T): string | undefined };
}

/** The TUI filters and previews; RPC gets a plain list. Throws `Cancelled` if nothing is chosen. */
export async function pick<T>(ctx: ExtensionContext, { question, items, row, instead }: Picker<T>): Promise<T> {
  const rows = items.map(row);
  const labels = (): string[] =>
    rows.map(({ title, columns, remark }, index) => {
      const parts = [clipEnd(title, TITLE_LENGTH), ...columns, remark].filter(Boolean);
      return oneLine(printable(`${index + 1}. ${parts.join(" · ")}`));
    });
  if (!ctx.hasUI) {
    const lines = labels().map((label, index) =>
      [label, instead.name(items[index] as T)].filter(Boolean).join("\n   "),
    );
    throw new UserFacingError(
      [`Print mode has no picker. ${instead.advice}`, ...lines.slice(0, LISTED_IN_PRINT_MODE)].join("\n"),
    );
  }
  const chosen = items[await (ctx.mode === "tui" ? fromView(ctx, question, rows) : fromList(ctx, question, labels()))];
  if (chosen === undefined) throw new Cancelled();
  return chosen;
}

async function fromView({ ui }: ExtensionContext, question: string, rows: Row[]): Promise<number> {
  const { PickerView } = await load(() => import("./picker-view.ts"));
  return ui.custom<number>((tui, theme, keys, done) => new PickerView({ tui, theme, keys, done }, question, rows));
}

async function fromList({ ui }: ExtensionContext, question: string, labels: string[]): Promise<number> {
  return labels.indexOf((await ui.select(question, labels)) ?? "");
}
