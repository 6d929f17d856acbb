import { expect, it } from "vitest";
import type { CacheLife } from "../../lib/app/auto/triggers.ts";
import { idleDueAt, Triggers } from "../../lib/app/auto/triggers.ts";

const MINUTE = 60_000;

/** A wall clock, and timers that stand still while the machine sleeps. */
function setUp(settings = {}) {
  let [wall, awake] = [0, 0];
  let timer: { at: number; action: () => void } | undefined;
  const world = { skipReason: undefined as string | undefined, fired: [] as string[], signals: [] as AbortSignal[] };
  const triggers = new Triggers(
    {
      clock: {
        now: () => wall,
        after(ms, action) {
          timer = { at: awake + ms, action };
          return () => (timer = undefined);
        },
      },
      settings: () => ({ idleMinutes: 50, checkpointPercent: 70, ...settings }),
      cache: () => undefined,
      skipReason: () => world.skipReason,
      run(trigger, signal) {
        world.fired.push(`${trigger} at ${wall / MINUTE}`);
        world.signals.push(signal);
      },
    },
    false,
  );
  const pass = (minutes: number) => {
    for (let second = 0; second < minutes * 60; second++) {
      wall += 1000;
      awake += 1000;
      const due = timer && timer.at <= awake ? timer : undefined;
      if (due) timer = undefined;
      due?.action();
    }
  };
  return { triggers, world, pass, sleep: (minutes: number) => (wall += minutes * MINUTE) };
}

it("fires once per absence, and the idle command's own turn starts no new one", () => {
  const { triggers, world, pass } = setUp();
  triggers.settled(10);
  pass(60);
  triggers.settled(10);
  pass(140);
  triggers.userReturned();
  triggers.settled(10);
  pass(60);
  expect(world.fired).toEqual(["idle at 50", "idle at 250"]);
});

it("does not fire after the machine slept through the wait, but does after a nap", () => {
  for (const [minutes, fired] of [
    [60, []],
    [5, ["idle at 50"]],
  ] as const) {
    const { triggers, world, pass, sleep } = setUp();
    triggers.settled(10);
    pass(10);
    sleep(minutes);
    pass(120);
    expect(world.fired).toEqual(fired);
  }
});

it("is cancelled by input, whether pending or running", () => {
  const { triggers, world, pass } = setUp();
  triggers.settled(80);
  pass(49);
  triggers.userReturned();
  pass(60);
  expect(world.fired).toEqual(["context at 0"]);
  expect(world.signals[0]?.aborted).toBe(true);
});

it("fires once per crossing, and waits while usage is unknown", () => {
  const { triggers, world } = setUp();
  const counts = [69, 70, 80, undefined, 85, 30, 75].map((percent) => {
    triggers.settled(percent);
    return world.fired.length;
  });
  expect(counts).toEqual([0, 1, 1, 1, 1, 1, 2]);
});

it("does nothing when off or held back", () => {
  const [off, blocked] = [setUp({ idleMinutes: 0, checkpointPercent: 0 }), setUp()];
  blocked.world.skipReason = "fresh";
  for (const { triggers, world, pass } of [off, blocked]) {
    triggers.settled(99);
    pass(120);
    expect(world.fired).toEqual([]);
  }
});

const cache = (minutes: number, declared = true, warmedAt = 0): CacheLife => ({
  lifetime: minutes * MINUTE,
  declared,
  since: 0,
  expiresAt: (warmedAt + minutes) * MINUTE,
});

it.each([
  [50, cache(5), 50],
  [50, cache(60), 50],
  [90, cache(60), 59],
  [50, cache(30), 29],
  [50, cache(5, true, 27), 31.6],
  ["cache", cache(5), 4.6],
  ["cache", cache(5, false), 4.6],
  ["cache", cache(60), 59],
  ["cache", undefined, 50],
] as const)("with idleMinutes %s and cache %j is due after %s minutes", (idleMinutes, life, minutes) => {
  expect(idleDueAt(idleMinutes, 0, life)).toBe(minutes * MINUTE);
});
