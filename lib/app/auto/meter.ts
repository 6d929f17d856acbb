// Draws the line that shows how full the context is. It imports nothing, so it also runs where there is no Node.
export type Level = "calm" | "yellow" | "orange" | "red" | "darkRed";

export interface MeterState {
  /** Undefined when usage or the window is unknown. */
  percent?: number;
  /** Where the tick stands, while the switch is on. */
  threshold?: number;
  auto: "on" | "off" | "paused" | "pending";
  checkpoint: "ready" | "stale" | "saving" | "none";
}

export type Paint = (text: string, colour: Level | "muted") => string;

const LEVELS: [from: number, Level][] = [
  [65, "darkRed"],
  [40, "red"],
  [30, "orange"],
  [20, "yellow"],
];
/** At its widest it leaves room for the usual words in 80 columns, so that it does not jump there. */
const BAR = { widest: 20, narrowest: 5 };

export function meterLevel(percent: number): Level {
  return LEVELS.find(([from]) => percent >= from)?.[1] ?? "calm";
}

type Wordings = [full: string, short: string];

/** What is off, or not there, gets no words. */
const AUTO: Record<MeterState["auto"], Wordings> = {
  off: ["", ""],
  on: ["auto handoff on", "auto on"],
  paused: ["automation paused", "paused"],
  pending: ["handing off", "handing off"],
};
const CHECKPOINT: Record<MeterState["checkpoint"], Wordings> = {
  none: ["", ""],
  ready: ["checkpoint ready", "checkpoint ready"],
  stale: ["checkpoint out of date", "checkpoint old"],
  saving: ["writing the handoff", "writing"],
};

/** What may follow the figure, the longest first. */
function captions({ percent, auto, checkpoint }: MeterState): string[] {
  const [[fullAuto, shortAuto], [fullCheckpoint, shortCheckpoint]] = [AUTO[auto], CHECKPOINT[checkpoint]];
  const dotted = (...words: string[]): string => ["", ...words.filter(Boolean)].join(" · ");
  const label = percent === undefined ? "" : " of context";
  return [label + dotted(fullAuto, fullCheckpoint), dotted(shortAuto, shortCheckpoint), dotted(shortAuto)];
}

/** One line of at most `width` columns. Every state is told by shapes and words too, not by colour alone. */
export function drawMeter(state: MeterState, width: number, paint: Paint): string {
  const { percent, threshold } = state;
  const usage = percent === undefined ? "context usage unknown" : `${Math.floor(percent)}%`;
  const barRoom = percent === undefined ? 0 : BAR.narrowest + 1;
  const tail = captions(state).find((text) => barRoom + usage.length + text.length <= width) ?? "";
  if (percent === undefined) return paint((usage + tail).slice(0, width), "muted");

  const cells = Math.min(BAR.widest, width - usage.length - tail.length - 1);
  const level = meterLevel(percent);
  if (cells < 1) return paint(usage.slice(0, width), level);
  const filled = Math.min(cells, Math.round((percent / 100) * cells));
  const tick = threshold === undefined ? -1 : Math.min(cells - 1, Math.floor((threshold / 100) * cells));
  const bar = Array.from({ length: cells }, (_cell, at) => (at === tick ? "┃" : at < filled ? "█" : "░")).join("");
  return `${paint(bar.slice(0, filled), level)}${paint(bar.slice(filled), "muted")} ${paint(usage, level)}${paint(tail, "muted")}`;
}
