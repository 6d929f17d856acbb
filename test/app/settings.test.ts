import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { loadSettings, readSettingsFile } from "../../lib/app/settings.ts";

function parse(project: unknown, flags: { idleMinutes?: string; checkpointPercent?: string } = {}) {
  const keys = ["idleMinutes", "checkpointPercent"] as const;
  const { values, problems } = loadSettings({
    project,
    flags: keys.map((key) => ({ name: key, key, value: flags[key] })),
  });
  return { settings: values, problems };
}

function fromFile(text: string) {
  const folder = mkdtempSync(join(tmpdir(), "handnote-settings-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "settings.json"), text);
  return readSettingsFile(join(folder, "settings.json"));
}

it.each(['\uFEFF{"idleMinutes": 0,\r\n"onCompact": "Off"}', '{"handoff": {"idleMinutes": 0}, "onCompact": "off"}'])(
  "reads the file %j",
  (text) => {
    const { values, problems, isUnreadable } = fromFile(text);
    expect(values).toMatchObject({ idleMinutes: 0, onCompact: "off" });
    expect([problems.size, isUnreadable]).toEqual([0, false]);
  },
);

it.each(['{"idleMinutes": 0,}', "[]"])("says that the file %j cannot be read", (text) => {
  const { problems, isUnreadable } = fromFile(text);
  expect(isUnreadable).toBe(true);
  expect([...problems.values()]).toEqual([expect.stringMatching(/settings\.json cannot be read: .* none is made/)]);
});

it("keeps the user's value where the project's is wrong", () => {
  const { values, problems } = loadSettings({ user: { idleMinutes: 0 }, project: { idleMinutes: "never" } });
  expect(values.idleMinutes).toBe(0);
  expect(problems.get("idleMinutes")).toContain("Using 0");
});

it("lets a flag win, and takes values as people type them", () => {
  const { settings, problems } = parse(
    { idleMinutes: 5, AutoPercent: " 25% ", meter: "False" },
    { idleMinutes: "Cache", checkpointPercent: "0" },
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
  [{ onCompact: "on" }, /handoff\.onCompact .* "add", "replace" or "off"/],
  [true, /"handoff" must be an object/],
])("names the key and what it accepts for %j", (section, message) => {
  const { settings, problems } = parse(section);
  expect([...problems.values()]).toEqual([expect.stringMatching(message)]);
  expect(settings).toEqual(parse(undefined).settings);
});
