import { type KeybindingsManager, keyHint, rawKeyHint, type Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  type Focusable,
  Input,
  type TUI,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import type { Row } from "../../../app/host.ts";
import { oneLine, printable } from "../../../core/text/text.ts";

interface Screen {
  tui: TUI;
  theme: Theme;
  keys: KeybindingsManager;
  /** With the index of the chosen row, or -1. */
  done(index: number): void;
}

const MOST = { rows: 10, previewLines: 16, placeLines: 3 };
/** Borders, question, input, hints and Pi's footer. */
const OTHER_LINES = 12;
const DETAILS_DELAY_MS = 80;

/** A list that narrows as the user types, above a preview of the selected row. */
export class PickerView implements Component, Focusable {
  private readonly screen: Screen;
  private readonly question: string;
  private readonly rows: Row[];
  private readonly input: Input;
  private shown: Row[];
  private selected: number = 0;
  private readonly details = new Map<Row, string>();

  constructor(screen: Screen, question: string, rows: Row[]) {
    this.screen = screen;
    this.question = question;
    this.rows = rows;
    this.input = new Input({ placeholder: "type to filter", placeholderStyle: (text) => screen.theme.fg("dim", text) });
    this.shown = rows;
  }

  get focused(): boolean {
    return this.input.focused;
  }

  set focused(value: boolean) {
    this.input.focused = value;
  }

  invalidate(): void {
    this.input.invalidate();
  }

  handleInput(data: string): void {
    const { keys, done, tui } = this.screen;
    const page = this.heights().list;
    const steps = { up: -1, down: 1, pageUp: -page, pageDown: page };
    const move = (Object.keys(steps) as (keyof typeof steps)[]).find((key) => keys.matches(data, `tui.select.${key}`));
    const row = this.shown[this.selected];
    if (move) this.selected = Math.max(0, Math.min(this.shown.length - 1, this.selected + steps[move]));
    else if (keys.matches(data, "tui.select.cancel")) done(-1);
    else if (!keys.matches(data, "tui.select.confirm")) this.type(data);
    else if (row) done(this.rows.indexOf(row));
    tui.requestRender();
  }

  render(width: number): string[] {
    const { theme } = this.screen;
    const inner = Math.max(1, width - 2);
    const count = this.shown.length > 0 ? `${this.selected + 1} of ${this.shown.length}` : "";
    const hints = [
      rawKeyHint("↑↓", "move"),
      keyHint("tui.select.confirm", "start"),
      keyHint("tui.select.cancel", "cancel"),
    ];
    const body = [
      theme.fg("accent", theme.bold(this.question)) + GAP + theme.fg("muted", count),
      ...this.input.render(inner),
      ...this.list(inner),
      theme.fg("borderMuted", "─".repeat(inner)),
      ...this.preview(inner),
      hints.join(GAP),
    ];
    const border = theme.fg("border", "─".repeat(width));
    return [border, ...body.map((line) => truncateToWidth(` ${line}`, width)), border];
  }

  private type(data: string): void {
    const before = this.input.getValue();
    this.input.handleInput(data);
    if (this.input.getValue() === before) return;
    this.shown = matching(this.rows, this.input.getValue());
    this.selected = 0;
  }

  /** They depend on all rows and not on the filter, so that nothing jumps while the user types. */
  private heights(): { list: number; preview: number } {
    const room = Math.max(4, this.screen.tui.terminal.rows - OTHER_LINES);
    const list = Math.min(this.rows.length, MOST.rows, Math.floor(room / 2));
    const most = this.rows.some(({ preview, details }) => preview || details) ? MOST.previewLines : MOST.placeLines;
    return { list, preview: Math.min(most, room - list) };
  }

  private list(width: number): string[] {
    const { theme } = this.screen;
    const height = this.heights().list;
    if (this.shown.length === 0) return filled([theme.fg("muted", "  Nothing matches.")], height);
    const first = Math.max(0, Math.min(this.selected - Math.floor(height / 2), this.shown.length - height));
    const layout = rowLayout(this.rows, width, theme);
    const lines = this.shown.slice(first, first + height).map((row, at) => layout(row, first + at === this.selected));
    return filled(lines, height);
  }

  /** Empty at first. They are fetched if the row is still selected a moment later, so that scrolling stays quick. */
  private detailsFor(row: Row): string {
    if (row.details && !this.details.has(row)) {
      this.details.set(row, "");
      setTimeout(async () => {
        if (this.shown[this.selected] !== row) return void this.details.delete(row);
        this.details.set(row, (await row.details?.().catch(() => "")) ?? "");
        this.screen.tui.requestRender();
      }, DETAILS_DELAY_MS).unref();
    }
    return this.details.get(row) ?? "";
  }

  private preview(width: number): string[] {
    const height = this.heights().preview;
    const row = this.shown[this.selected];
    if (!row) return filled([], height);
    const { theme } = this.screen;
    const lines = printable(`${this.detailsFor(row)}\n${row.preview.slice(0, height * width * 2)}`)
      .replaceAll("\t", GAP)
      .split("\n")
      .filter((line) => /[^\s>]/.test(line));
    const text = lines.map((line) => (/^#+ /.test(line) ? theme.bold(line.replace(/^#+ /, "")) : line));
    const warning = row.remark ? theme.fg("warning", `* ${row.remark} · `) : "";
    const place = warning + theme.fg("muted", oneLine(printable(row.place)));
    return filled(
      [place, ...text].flatMap((line) => wrapTextWithAnsi(line, width)),
      height,
    );
  }
}

/** Rows that show every typed word come first, then those that have them in their text. */
function matching(rows: Row[], typed: string): Row[] {
  const fold = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = fold(typed).split(/\s+/);
  const holdsAll = (...texts: (string | undefined)[]): boolean => {
    const text = fold(texts.join("\n"));
    return words.every((word) => text.includes(word));
  };
  const byRow = rows.filter(({ title, columns, remark }) => holdsAll(title, ...columns, remark));
  const byText = rows.filter((row) => holdsAll(row.title, ...row.columns, row.place, row.preview));
  return [...new Set([...byRow, ...byText])];
}

function filled(lines: string[], height: number): string[] {
  return Array.from({ length: height }, (_line, at) => lines[at] ?? "");
}

const GAP = "  ";
const ROOM_FOR_REMARKS = 100;

/** Draws any of `rows` as one line. The title takes the room that the columns leave. */
function rowLayout(rows: Row[], width: number, theme: Theme): (row: Row, isSelected: boolean) => string {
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
