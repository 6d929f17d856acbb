import type { SessionFacts } from "../facts/collect-facts.ts";
import { hasFailed } from "../record/calls.ts";
import type { CallStep, Step } from "../record/record.ts";
import { textsOf } from "../record/texts.ts";
import { clipBytes, plural } from "../text/text.ts";
import { callSubject, outcomeOf } from "./call-line.ts";
import { defuseTags } from "./instruction.ts";

const LATEST_STEPS = 12;
const RECENT_STEPS = 60;
const GAP_BYTES = 32;

interface Tier {
  /** The most of the budget that it may take. */
  share: number;
  /** The size of one step, in bytes. */
  limit: number;
  takes: (step: Step, fromEnd: number) => boolean;
  withOutput?: boolean;
  /** It gives more of steps that are already in. */
  widens?: boolean;
}

/** What matters most comes first. Each tier fills from the newest step backwards. */
const TIERS: Tier[] = [
  {
    share: 0.3,
    limit: 20_000,
    takes: (step) => (step.kind === "summary" && step.of === "compaction") || ("handoff" in step && !!step.handoff),
  },
  { share: 0.25, limit: 4000, takes: (_step, fromEnd) => fromEnd < LATEST_STEPS, withOutput: true },
  { share: 0.25, limit: 2500, takes: (step) => step.kind === "user" },
  { share: 0.1, limit: 4000, takes: (step) => step.kind === "summary" || step.kind === "injected" },
  {
    share: 0.1,
    limit: 700,
    takes: (step) => step.kind === "call" && (hasFailed(step) || step.by === "user"),
    withOutput: true,
  },
  { share: 0.25, limit: 1200, takes: (step) => step.kind === "reply" && step.end === "done" },
  { share: 0.3, limit: 6000, takes: (step, fromEnd) => fromEnd < RECENT_STEPS && step.kind !== "call", widens: true },
  { share: 1, limit: 1000, takes: () => true },
  {
    share: 1,
    limit: 4000,
    // A file can be read again; what a command printed cannot.
    takes: (step, fromEnd) =>
      step.kind !== "call" || (!step.actions.some(({ kind }) => kind === "read") && fromEnd < RECENT_STEPS),
    withOutput: true,
    widens: true,
  },
];

/** The conversation as text, within `budget` bytes however long the session is. */
// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
export function writeDigest(facts: SessionFacts, budget: number): string {
  const live = facts.steps.filter(
    (step) => step.inContext && !(step.kind === "reply" && step.end === "tools" && !step.text.trim()),
  );
  // The compaction entry is stored after the turns that it keeps, but tells what came before them.
  const isCompaction = (step: Step): boolean => step.kind === "summary" && step.of === "compaction";
  const steps = [...live.filter(isCompaction), ...live.filter((step) => !isCompaction(step))];
  const chosen = new Map<number, string>();
  let left = budget - 100;

  for (const { share, limit, takes, withOutput, widens } of TIERS) {
    let room = Math.min(left, budget * share);
    const itemLimit = Math.min(limit, Math.floor(limit > 10_000 ? room - 100 : budget / 12));
    for (let index = steps.length - 1; index >= 0 && room > 100; index--) {
      const step = steps[index];
      const earlier = chosen.get(index);
      if (!step || (earlier !== undefined && !widens) || !takes(step, steps.length - 1 - index)) continue;
      const text = render(step, facts, itemLimit, withOutput);
      const overhead = chosen.has(index + 1) || chosen.has(index - 1) ? 1 : GAP_BYTES;
      const cost = Buffer.byteLength(text) + (earlier === undefined ? overhead : -Buffer.byteLength(earlier));
      if (cost <= 0 || cost > room) continue;
      chosen.set(index, text);
      room -= cost;
      left -= cost;
    }
  }

  let next = 0;
  const lines = [...chosen, [steps.length, ""] as const]
    .sort(([a], [b]) => a - b)
    .flatMap(([index, text]) => {
      const gap = index > next ? [`[… ${plural(index - next, "step")} left out …]`] : [];
      next = index + 1;
      return [...gap, text];
    });
  return `<conversation>\n${lines.join("\n")}</conversation>`;
}

// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
function render(step: Step, { scrub, paths }: SessionFacts, limit: number, withOutput: boolean = false): string {
  const clean = (text: string): string => defuseTags(paths.hideHome(scrub(text)));
  const shorten = (text: string, size: number = limit, headShare?: number): string =>
    clipBytes(clean(text).trim(), size, headShare);
  switch (step.kind) {
    case "user": {
      const parts = [
        step.skill && `(loaded the skill ${step.skill.name})`,
        step.handoff && `(pasted the handoff of an earlier session)\n${step.handoff}\n(end of that handoff)`,
        step.attached,
        step.words,
        step.images > 0 && `(${plural(step.images, "image")} left out)`,
      ];
      return `[User] ${shorten(parts.filter(Boolean).join("\n"))}`;
    }
    case "reply": {
      const ending =
        step.end === "done" || step.end === "tools" ? "" : ` (interrupted: ${shorten(step.error ?? step.end, 200)})`;
      return `[Assistant] ${shorten(step.text)}${ending}`;
    }
    case "answer":
      return `[User answered] ${shorten([...textsOf([step])].join(" "))}`;
    case "summary":
      return `[Summary of ${step.of === "compaction" ? "the earlier conversation" : "a branch that was left"}] ${shorten(step.text)}`;
    case "injected":
      return `[Message from the extension ${shorten(step.from, 80)}] ${shorten(step.text)}`;
    case "call": {
      const who = step.by === "user" ? "User ran" : `Tool ${shorten(step.tool, 80)}`;
      const subject = callSubject(
        step,
        (text) => clean(text).replaceAll(`${paths.displayAbsolute(paths.root)}/`, ""),
        withOutput ? 400 : 180,
      );
      const output = withOutput
        ? shorten(resultOf(step), Math.min(limit, 2000), 0.3)
        : hasFailed(step)
          ? shorten(step.output, 240, 0)
          : "";
      return `[${who}] ${subject} -> ${outcomeOf(step)}${output && `\n${output}`}`;
    }
  }
}

/** An edit's own result only says that it worked; its diff says what it did. */
function resultOf({ output, actions }: CallStep): string {
  return actions.find((action) => action.kind === "write")?.diff?.replace(/^[^+-].*\n?/gm, "") ?? output;
}
