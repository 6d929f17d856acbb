import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, it } from "vitest";
import { drawMeter, type MeterState, meterLevel } from "../../lib/app/auto/meter.ts";

const plain = (state: Partial<MeterState>, width: number) =>
  drawMeter({ auto: "off", checkpoint: "none", ...state }, width, (text) => text);

it("changes colour at 20, 30, 40 and 65 percent", () => {
  expect([19.9, 20, 29.9, 30, 39.9, 40, 64.9, 65].map(meterLevel)).toEqual([
    "calm",
    "yellow",
    "yellow",
    "orange",
    "orange",
    "red",
    "red",
    "darkRed",
  ]);
});

it("says everything at 40 columns, without colour", () => {
  expect(plain({ percent: 12, threshold: 30, auto: "on", checkpoint: "ready" }, 40)).toBe(
    "█░┃░░░░ 12% · auto on · checkpoint ready",
  );
  expect(plain({ auto: "on" }, 40)).toBe("context usage unknown · auto handoff on");
  expect(plain({ percent: 104, auto: "pending", checkpoint: "saving" }, 40)).toMatch(
    /^█+ 104% · handing off · writing$/,
  );
});

it("spells things out where there is room, and is quiet about what is off", () => {
  expect(plain({ percent: 50, auto: "paused", checkpoint: "stale" }, 80)).toMatch(
    /^█+░+ 50% of context · automation paused · checkpoint out of date$/,
  );
  expect(plain({ percent: 50 }, 80)).toMatch(/^█+░+ 50% of context$/);
  expect(plain({}, 80)).toBe("context usage unknown");
});

it("never runs past the width", () => {
  for (let width = 0; width < 90; width++) {
    for (const percent of [undefined, 0, 50, 250])
      expect(
        visibleWidth(plain({ percent, threshold: 100, auto: "paused", checkpoint: "stale" }, width)),
      ).toBeLessThanOrEqual(width);
  }
});
