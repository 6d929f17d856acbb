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
const BAR = { widest: 30, narrowest: 5 };

export function levelOf(percent: number): Level {
  return LEVELS.find(([from]) => percent >= from)?.[1] ?? "calm";
}

/** One line of at most `width` columns. Every state is told by shapes and words too, not by colour alone. */
export function drawMeter({ percent, threshold, auto, checkpoint }: MeterState, width: number, paint: Paint): string {
  const usage = percent === undefined ? "usage unknown" : `${Math.floor(percent)}%`;
  const words = [`auto ${auto}`, checkpoint === "none" ? "no checkpoint" : `checkpoint ${checkpoint}`];
  const tails = [
    ["", ...words].join(" · "),
    ["", ...words].join(" "),
    ` ${words.join(" ").replace("checkpoint", "ckpt")}`,
  ];
  const barRoom = percent === undefined ? 0 : BAR.narrowest + 1;
  const tail = tails.find((text) => barRoom + usage.length + text.length <= width) ?? "";
  if (percent === undefined) return paint((usage + tail).slice(0, width), "muted");

  const cells = Math.min(BAR.widest, width - usage.length - tail.length - 1);
  const level = levelOf(percent);
  if (cells < 1) return paint(usage.slice(0, width), level);
  const filled = Math.min(cells, Math.round((percent / 100) * cells));
  const tick = threshold === undefined ? -1 : Math.min(cells - 1, Math.floor((threshold / 100) * cells));
  const bar = Array.from({ length: cells }, (_cell, at) => (at === tick ? "┃" : at < filled ? "█" : "░")).join("");
  return `${paint(bar.slice(0, filled), level)}${paint(bar.slice(filled), "muted")} ${paint(usage, level)}${paint(tail, "muted")}`;
}
