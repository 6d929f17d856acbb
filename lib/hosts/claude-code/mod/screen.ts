// What the plugin draws: the meter above the prompt, its commands' output, and a pane for choosing or editing.
import { drawMeter, type Level, type MeterState } from "../../../app/auto/meter.ts";
import type { Calls } from "../protocol.ts";
import type { Claude, Elements } from "./api.ts";

const PANE = "handoff";
/** Stands for a coloured piece in the meter's line. */
const MARK = "\0";
const EDITOR_ROWS = 16;
const PREVIEW_LINES = 4;
const ROWS_PER_PAGE = 9;
/** Names of the theme's colours, so that they suit a light theme too. */
const STYLES: Record<Level | "muted", object> = {
  muted: { dimColor: true },
  calm: { color: "suggestion" },
  yellow: { color: "warning" },
  orange: { color: "claude" },
  red: { color: "error" },
  darkRed: { color: "error", bold: true },
};

export function meterLine({ Text }: Elements, state: MeterState, width: number): unknown {
  const pieces: unknown[] = [];
  const line = drawMeter(state, width, (text, colour) => {
    pieces.push(Text({ ...STYLES[colour], children: text }));
    return MARK;
  });
  const children = line.split(MARK).flatMap((between, at) => [between, pieces[at] ?? ""]);
  return Text({ children: children.filter(Boolean) });
}

/** Claude Code would draw a command's output as Markdown, and so change a rule or a handoff that is shown. */
export function plainOutput({ Box, Text }: Elements, text: string): unknown {
  const mark = Box({ flexShrink: 0, children: [Text({ dimColor: true, children: "  ⎿  " })] });
  const lines = text.replace(/^handoff: /, "").split("\n");
  const body = Box({ flexDirection: "column", children: lines.map((line) => Text({ children: line || " " })) });
  return Box({ children: [mark, body] });
}

type Choice = Parameters<Calls["choose"]>[0];
type Edit = Parameters<Calls["edit"]>[0];

/** One question at a time. Each gives null when the user backs out. */
export class Pane {
  private question?: Choice | Edit;
  private focused: number = 0;
  private first: number = 0;

  async ask(claude: Claude, question: Choice | Edit): Promise<unknown> {
    Object.assign(this, { question, focused: 0, first: 0 });
    const rows = "rows" in question ? ROWS_PER_PAGE + PREVIEW_LINES + 5 : EDITOR_ROWS + 3;
    const dialog = { focus: true, closeOnEscape: true, wait: true };
    const { value } = await claude.ui.open({ id: PANE, title: "Handoff", rows, columns: 110, ...dialog });
    this.question = undefined;
    return value ?? null;
  }

  focus(claude: Claude, element: string | undefined): void {
    this.focused = Number(element);
    claude.ui.invalidate("ui.render");
  }

  draw(claude: Claude, elements: Elements): unknown {
    const { question } = this;
    const { Box, Text, Input } = elements;
    const column = (children: unknown[]): unknown => Box({ flexDirection: "column", children });
    if (!question) return column([]);
    if ("rows" in question) return column(this.list(claude, elements, question));
    const onSubmit = (value: string): void => void claude.ui.close({ id: PANE, value });
    return column([
      Text({ bold: true, children: question.title }),
      Input({ key: "text", value: question.text, rows: EDITOR_ROWS, autoFocus: true, submitLabel: "use it", onSubmit }),
      Text({ dimColor: true, children: "Esc cancels" }),
    ]);
  }

  private list(claude: Claude, { Text, Button }: Elements, { question, rows }: Choice): unknown[] {
    const buttons = rows.slice(this.first, this.first + ROWS_PER_PAGE).map(({ title }, at) => {
      const onPress = (): void => void claude.ui.close({ id: PANE, value: this.first + at });
      const focus = at === 0 && { autoFocus: true };
      return Button({ key: `${at}`, label: title, hotkey: `${at + 1}`, plain: true, onPress, ...focus });
    });
    const onPress = (): void => {
      this.first = this.first + ROWS_PER_PAGE < rows.length ? this.first + ROWS_PER_PAGE : 0;
      claude.ui.invalidate("ui.render");
    };
    const more = Button({ key: "more", label: `More (${rows.length} in all)`, hotkey: "m", plain: true, onPress });
    const preview = (rows[this.first + this.focused]?.preview ?? "").split("\n").filter((line) => /^[^#]/.test(line));
    return [
      Text({ bold: true, children: question }),
      ...buttons,
      ...(rows.length > ROWS_PER_PAGE ? [more] : []),
      Text({ dimColor: true, children: "Enter or a number chooses · Esc cancels" }),
      ...preview.slice(0, PREVIEW_LINES).map((line) => Text({ dimColor: true, wrap: "truncate-end", children: line })),
    ];
  }
}
