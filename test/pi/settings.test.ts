import { expect, it } from "vitest";
import { parseSettings } from "../../lib/hosts/pi/session/settings.ts";

const parse = (section: unknown, flags: Record<string, string> = {}) => parseSettings(section, (name) => flags[name]);

it("lets a flag win, and takes values as people type them", () => {
  const { settings, problems } = parse(
    { idleMinutes: 5, AutoPercent: " 25% ", meter: "False" },
    { "handoff-idle-minutes": "Cache", "handoff-context-percent": "0" },
  );
  expect(settings).toMatchObject({
    idleMinutes: "cache",
    checkpointPercent: 0,
    autoPercent: 25,
    meter: false,
    maxParts: 10,
  });
  expect(problems.size).toBe(0);
});

it.each([
  [{ idleMinutes: "0,5" }, /handoff\.idleMinutes is "0,5", but accepts minutes .*"cache"\. Using 50/],
  [{ checkpointPercent: 101 }, /handoff\.checkpointPercent .* 0 \(off\) to 100/],
  [{ maxParts: 1.5 }, /handoff\.maxParts .* whole number/],
  [{ idleCommand: "/handoff:copy" }, /handoff\.idleCommand .* not copy, continue or resume/],
  [{ idleCommand: "/handoff  Continue" }, /handoff\.idleCommand/],
  [{ idleMinuets: 5 }, /handoff\.idleMinuets is not a setting/],
  [{ writerModel: 5 }, /handoff\.writerModel is 5, but accepts .*provider\/id.* It is ignored/],
  [{ timeoutSeconds: 0 }, /handoff\.timeoutSeconds .* above 0/],
  [true, /"handoff" must be an object/],
])("names the key and what it accepts for %j", (section, message) => {
  const { settings, problems } = parse(section);
  expect([...problems.values()]).toEqual([expect.stringMatching(message)]);
  expect(settings).toEqual(parse(undefined).settings);
});
