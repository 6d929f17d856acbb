import fc from "fast-check";
import { expect, it } from "vitest";
import { advance, type ChainConditions, type ChainEvent, initialChain } from "../../lib/app/auto/chain.ts";
import { Inbox } from "../../lib/hosts/pi/session/inbox.ts";

const conditions = (percent: number | undefined, extra = {}): ChainConditions => ({
  percent,
  threshold: 30,
  paused: false,
  hasQueue: false,
  ...extra,
});

const anyReading = fc.record({
  percent: fc.constantFrom(undefined, 5, 25, 50, 50, 50),
  threshold: fc.constant(30),
  paused: fc.constantFrom(false, false, false, false, true),
  hasQueue: fc.constantFrom(false, false, false, true),
  stopReason: fc.constantFrom(undefined, undefined, undefined, undefined, "stopReason"),
});
const anyEvent = fc.oneof(
  { weight: 3, arbitrary: fc.constant({ type: "input" } as const) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant("on"), conditions: anyReading, idle: fc.boolean() }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant("safePoint"), conditions: anyReading }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant("settled"), conditions: anyReading, aborted: fc.boolean() }) },
  { weight: 3, arbitrary: fc.record({ type: fc.constant("written"), idle: fc.boolean() }) },
  {
    weight: 6,
    arbitrary: fc.record({
      type: fc.constantFrom(
        "turnStart",
        "turnStart",
        "switched",
        "switched",
        "off",
        "escape",
        "outdated",
        "ask",
        "exit",
      ),
    }),
  },
  { weight: 1, arbitrary: fc.constant({ type: "failed", cause: "failure" } as const) },
);

it("never has two successors or two requests, never loses a message, and never restarts work on Escape", () => {
  const reached = new Set<string>();
  // Each run starts some way along this path, so that the late stages are met as often as the early ones.
  const lead = [on(0), step(30), { type: "input" }, written, { type: "turnStart" }, { type: "off" }] as const;
  fc.assert(
    // biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
    fc.property(fc.nat(lead.length), fc.array(anyEvent, { minLength: 10, maxLength: 60 }), (led, random) => {
      const events = [...lead.slice(0, led), ...random];
      const inbox = new Inbox();
      const [typed, arrived]: [string[], string[]] = [[], []];
      const drain = () => arrived.push(...inbox.takeAll().map(({ text }) => text));
      let [state, opening, successors, writing] = [initialChain(false), false, 0, false];

      // In the end a switch under way completes, and Pi exits.
      for (const event of [...events, { type: "switched" }, { type: "exit" }] as const) {
        if (event.type === "input") {
          const text = `message ${typed.length}`;
          typed.push(text);
          if (!inbox.intercept({ text, source: "interactive" })) arrived.push(text);
          continue;
        }
        reached.add(`${event.type} while ${state.stage}`);
        if (event.type === "written" || event.type === "failed") writing = false;
        if (opening && event.type === "switched") [successors] = [successors + 1, drain()];
        if (event.type === "switched" || event.type === "failed") opening = false;

        const [next, effects] = advance(state, event as ChainEvent);
        state = next;
        for (const effect of effects) {
          if (effect.type === "write" || effect.type === "open")
            expect({ writing, opening, successors }).toEqual({ writing: false, opening: false, successors: 0 });
          if (event.type === "escape") expect(["abortWrite", "toEditor"]).toContain(effect.type);
          if (effect.type === "write") inbox.hold();
          if (effect.type === "write" || effect.type === "abortWrite") writing = effect.type === "write";
          if (effect.type === "open") opening = true;
          if (effect.type === "release" || effect.type === "toEditor") drain();
        }
      }
      expect(arrived).toEqual(typed);
      expect(successors).toBeLessThanOrEqual(1);
    }),
    { seed: 20_260_105, numRuns: 4000 },
  );
  for (const stage of ["watching", "requested", "writing", "stopping", "resuming", "switching", "moved"]) {
    for (const type of ["escape", "off", "outdated", "failed", "exit"])
      expect(reached).toContain(`${type} while ${stage}`);
  }
});

function effectsOf(...events: ChainEvent[]) {
  let state = initialChain(false);
  return events.flatMap((event) => {
    const [next, effects] = advance(state, event);
    state = next;
    return effects.map((effect) =>
      Object.values(effect)
        .filter((value) => value !== undefined)
        .join(" "),
    );
  });
}

const on = (percent: number | undefined, idle = false): ChainEvent => ({
  type: "on",
  conditions: conditions(percent),
  idle,
});
const step = (percent: number | undefined, extra = {}): ChainEvent => ({
  type: "safePoint",
  conditions: conditions(percent, extra),
});
const written: ChainEvent = { type: "written", idle: false };
const settled = (aborted: boolean): ChainEvent => ({ type: "settled", aborted, conditions: conditions(50) });

it.each<[string, ChainEvent[], string[]]>([
  ["waits below the threshold", [on(19, true), step(29), step(undefined)], []],
  ["asks at once from two thirds of it", [on(20, true)], ["write"]],
  ["asks at the next step during a run", [on(20), step(21)], ["write"]],
  ["lets queued messages be answered first", [on(0), step(30, { hasQueue: true })], []],
  ["does nothing while paused", [on(0), step(90, { paused: true })], []],
  [
    "resumes an agent that was at work",
    [on(0), step(30), written, { type: "turnStart" }, settled(true)],
    ["write", "stopRun", "open true"],
  ],
  ["leaves a finished agent waiting", [on(0), step(30), written, settled(false)], ["write", "open false"]],
  ["turns off at a stopReason", [on(0), step(30, { stopReason: "why" })], ["remember false why"]],
  [
    "lets the work go on after a failure",
    [on(0), step(30), { type: "failed", cause: "why" }],
    ["write", "remember false why", "abortWrite", "release false"],
  ],
  [
    "restarts a run that it stopped, when turned off",
    [on(0), step(30), written, { type: "turnStart" }, { type: "off" }, settled(true)],
    ["write", "stopRun", "remember false", "release true"],
  ],
])("%s", (_name, events, effects) => {
  expect(effectsOf(...events)).toEqual(["remember true", ...effects]);
});
