// A session whose checkpoints and pins are in the store. It keeps nothing in memory but the log's record,
// so any number of short processes may use one session at once.
import type { HandoffData } from "../core/ledger/items.ts";
import type { SessionRecord, Source, Step } from "../core/record/record.ts";
import { asText } from "../core/text/fields.ts";
import { StoreError } from "../store/records.ts";
import type { Store, StoredHandoff, StoredPin } from "../store/store.ts";
import { attempt, sha256 } from "../system/files.ts";
import type { Checkpoint, Kept, PinChange, SessionStore } from "./host.ts";

const OUR_COMMAND = /^\s*(?:npx\s+(?:-\S+\s+)*)?(?:\S*[\\/])?(?:pi-)?handnote(?:\s[^\n;&|]*)?$/;

export class StoredSession implements SessionStore {
  private readonly store: Store;
  private readonly log: SessionRecord;

  /** `log` is what `readLog` gave. A session that has no log yet is a record with its source and no steps. */
  constructor(store: Store, log: SessionRecord) {
    this.store = store;
    this.log = log;
  }

  source(): Source {
    return this.log.source;
  }

  record(): SessionRecord {
    return withStored(this.log, this.store.pins(this.source()), this.checkpoints());
  }

  /** Names the last step, so that its place can be found again, and then the state of all. */
  basis(): string {
    const steps = this.log.steps.filter(movesOn);
    const last = steps.at(-1);
    // A job's result arrives in the step that started it, and a reply may be logged in parts.
    const states = steps.map((step) => (step.kind === "call" ? step.result.kind : step.kind));
    const state = sha256(`${states.join()} ${last?.kind === "reply" ? last.text : ""}`).slice(0, 16);
    return `${last ? stepName(last) : ""} ${state}`;
  }

  /** Those of a branch that the user has rewound are left out. */
  checkpoints(): Checkpoint[] {
    const all = this.store.ofSession(this.source()).flatMap((stored) => checkpointIn(stored) ?? []);
    return all.filter(({ basis }) => basis.startsWith(" ") || basisStep(this.log, basis));
  }

  keep({ text: _text, ...checkpoint }: Checkpoint, data: HandoffData | undefined): Kept {
    return data && this.store.save(data, checkpoint) ? "stored" : "no";
  }

  pins(after?: Checkpoint): PinChange[] {
    const step = after && basisStep(this.log, after.basis);
    return [
      ...this.log.pins.filter(({ at }) => at > (step?.at ?? -1)),
      ...this.store.pins(this.source()).filter(({ time }) => time >= (step?.time ?? 0)),
    ];
  }

  addPin(change: PinChange): void {
    this.store.addPin(this.source(), change);
  }

  lock(): (() => void) | undefined {
    try {
      return this.store.lock(this.source(), "story");
    } catch (error) {
      // A store that cannot be written must not stop the handoff. Keeping it reports the cause.
      if (error instanceof StoreError) return () => undefined;
      throw error;
    }
  }

  get lastError(): string | undefined {
    return asText(this.store.state(this.source(), "lastError")) || undefined;
  }

  set lastError(cause: string | undefined) {
    if (cause !== this.lastError) attempt(() => this.store.setState(this.source(), "lastError", cause));
  }
}

/** Puts stored pins and checkpoints between the steps of a log. */
export function withStored(log: SessionRecord, pins: StoredPin[], checkpoints: Checkpoint[] = []): SessionRecord {
  if (pins.length === 0 && checkpoints.length === 0) return log;
  // Doubling the positions leaves a free one after each step.
  const doubled = <T extends { at: number }>(items: T[]): T[] => items.map((item) => ({ ...item, at: item.at * 2 }));
  const after = (step: Step | undefined): number => (step ? step.at * 2 + 1 : -1);
  const inOrder = <T extends { at: number }>(items: T[]): T[] => items.sort((a, b) => a.at - b.at);
  return {
    ...log,
    steps: doubled(log.steps),
    pins: inOrder([
      ...doubled(log.pins),
      ...pins.map((pin) => ({ ...pin, at: after(log.steps.findLast(({ time = 0 }) => time <= pin.time)) })),
    ]),
    earlierHandoffs: inOrder([
      ...doubled(log.earlierHandoffs),
      ...checkpoints.map(({ basis, text, goal, route, edited, withdrawn, id }) => {
        return { at: after(basisStep(log, basis)), id, text, goal, hasStory: route !== "facts", edited, withdrawn };
      }),
    ]),
  };
}

/** False for what a host logs beside the work, such as our own commands. */
function movesOn(step: Step): boolean {
  if (step.kind === "injected") return step.handoff !== undefined;
  if (step.kind === "user") return !step.isAside;
  return step.kind !== "call" || !OUR_COMMAND.test(step.subject);
}

function stepName({ kind, time, at }: Step): string {
  return `${kind}@${time ?? at}`;
}

function basisStep({ steps }: SessionRecord, basis: string): Step | undefined {
  const [name] = basis.split(" ");
  return steps.findLast((step) => stepName(step) === name);
}

/** Undefined for a handoff that Pi made, whose checkpoint is in its log. */
function checkpointIn({ handoff, checkpoint }: StoredHandoff): Checkpoint | undefined {
  const { basis, repository, goal, pins, withdrawn } = checkpoint ?? {};
  const isWhole = [basis, repository, goal].every((text) => typeof text === "string");
  if (!isWhole || !Array.isArray(pins) || !Array.isArray(withdrawn)) return undefined;
  return { ...(checkpoint as unknown as Checkpoint), text: handoff.text };
}
