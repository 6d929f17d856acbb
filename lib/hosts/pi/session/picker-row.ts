import type { Theme } from "@earendil-works/pi-coding-agent";
import { truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";
import { oneLine, printable } from "../../../core/text/text.ts";

export interface Row {
  title: string;
  /** Short values, aligned from row to row. */
  columns: string[];
  /** What the user should know before choosing it. A narrow list has only a star for it. */
  remark?: string;
  /** The preview's first line, such as where it is kept. */
  place: string;
  preview: string;
}

export const GAP = "  ";
const ROOM_FOR_REMARKS = 100;

/** Draws any of `rows` as one line. The title takes the room that the columns leave. */
export function rowLayout(rows: Row[], width: number, theme: Theme): (row: Row, isSelected: boolean) => string {
  const cellsOf = ({ columns, remark = "" }: Row): string[] => [
    ...columns,
    remark && width < ROOM_FOR_REMARKS ? "*" : remark,
  ];
  const cells = rows.map(cellsOf);
  const widths = (cells[0] ?? []).map((_cell, at) =>
    Math.min(Math.floor(width / 6) + 1, Math.max(...cells.map((row) => visibleWidth(row[at] ?? "")))),
  );
  const titleWidth = Math.max(
    10,
    widths.reduce((left, taken) => left - (taken && taken + GAP.length), width - 2),
  );
  return (row, isSelected) => {
    const title = fitted(row.title, titleWidth);
    const columns = cellsOf(row).map((cell, at) =>
      widths[at] ? GAP + theme.fg(at === row.columns.length ? "warning" : "muted", fitted(cell, widths[at])) : "",
    );
    return (isSelected ? theme.fg("accent", `→ ${title}`) : `  ${title}`) + columns.join("");
  };
}

function fitted(text: string, width: number): string {
  // Pi puts a colour reset before the ellipsis.
  return printable(truncateToWidth(oneLine(printable(text)), width, "…", true));
}
