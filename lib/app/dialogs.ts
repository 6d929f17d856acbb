// Questions to the user, with what happens where the host cannot ask.
import { Cancelled, UserFacingError } from "../core/text/errors.ts";
import { clipEnd, oneLine, printable } from "../core/text/text.ts";
import type { CommandRequest, Host, Row } from "./host.ts";

const TITLE_LENGTH = 70;
const LISTED_WITHOUT_DIALOG = 20;

export interface Picker<T> {
  question: string;
  items: T[];
  row(item: T): Row;
  /** For a host that cannot ask: what to type instead, and how that names an item. */
  instead: { advice: string; name(item: T): string | undefined };
}

/** Runs a dialog with the progress line out of its way. */
export function aside<T>({ progress }: Pick<CommandRequest, "progress">, dialog: () => Promise<T>): Promise<T> {
  return progress?.aside(dialog) ?? dialog();
}

/** Throws `Cancelled` if nothing is chosen. */
export async function pick<T>({ dialogs }: Host, { question, items, row, instead }: Picker<T>): Promise<T> {
  const rows = items.map(row);
  const labels = rows.map(({ title, columns, remark }, index) => {
    const parts = [clipEnd(title, TITLE_LENGTH), ...columns, remark].filter(Boolean);
    return oneLine(printable(`${index + 1}. ${parts.join(" · ")}`));
  });
  if (!dialogs) {
    const lines = items
      .slice(0, LISTED_WITHOUT_DIALOG)
      .map((item, index) => [labels[index], instead.name(item)].filter(Boolean).join("\n   "));
    throw new UserFacingError([`There is no picker here. ${instead.advice}`, ...lines].join("\n"));
  }
  const index = dialogs.pick
    ? await dialogs.pick(question, rows)
    : labels.indexOf((await dialogs.select(question, labels)) ?? "");
  const chosen = items[index ?? -1];
  if (chosen === undefined) throw new Cancelled();
  return chosen;
}
