import type { Action, CallStep, EarlierHandoff, Result, SessionRecord } from "../../lib/core/record/record.ts";
import { splitTyped } from "../../lib/core/record/user-message.ts";

export const CWD = "/home/dev/app";
const START = Date.parse("2026-01-05T09:00:00Z");

/** Builds a neutral record step by step, one second apart, with no agent's log in between. */
export class RecordBuilder {
  readonly record: SessionRecord;
  private at = 0;

  constructor(directory: string) {
    this.record = {
      source: { agent: "pi", agentName: "Pi", id: "s", directory },
      steps: [],
      pins: [],
      earlierHandoffs: [],
      problems: [],
    };
  }

  step(step: object): this {
    this.at++;
    this.record.steps.push({ at: this.at, inContext: true, time: START + this.at * 1000, ...step } as CallStep);
    return this;
  }

  user(typed: string, extra: object = {}): this {
    return this.step({ kind: "user", attached: "", images: 0, ...splitTyped(typed), ...extra });
  }

  assistant(text: string, end = "done"): this {
    return this.step({ kind: "reply", text, end });
  }

  call(tool: string, subject: string, actions: Action[], extra: Partial<CallStep> = {}): this {
    const endedAt = START + this.at * 1000 + 1500;
    const usual = { by: "agent", input: { subject }, output: "", result: { kind: "ok" }, endedAt };
    return this.step({ kind: "call", tool, subject, actions, ...usual, ...extra });
  }

  /** `ending` is an exit code or a whole result. */
  bash(script: string, output = "", ending: number | Result = 0, extra: Partial<CallStep> = {}): this {
    const result = typeof ending !== "number" ? ending : ending ? { kind: "failed", exitCode: ending } : { kind: "ok" };
    return this.call("bash", script, [{ kind: "shell", script }], { output, result: result as Result, ...extra });
  }

  write(path: string, content = "text", extra: Partial<CallStep> = {}): this {
    return this.call("write", path, [{ kind: "write", path, content }], extra);
  }

  edit(path: string, diff?: string, extra: Partial<CallStep> = {}): this {
    return this.call("edit", path, [{ kind: "write", path, diff }], extra);
  }

  read(path: string, output = "text", extra: Partial<CallStep> = {}): this {
    return this.call("read", path, [{ kind: "read", path }], { output, ...extra });
  }

  /** A compaction that keeps none of the steps before it. */
  compact(text: string, extra: object = {}): this {
    for (const step of this.record.steps) step.inContext = false;
    return this.step({ kind: "summary", of: "compaction", text, read: [], changed: [], ...extra });
  }

  pin(rule: string, action: "pin" | "unpin" = "pin"): this {
    this.record.pins.push({ action, rule, at: ++this.at });
    return this;
  }

  checkpoint(text: string, extra: Partial<EarlierHandoff> = {}): this {
    const usual = { goal: "", hasStory: true, edited: false, withdrawn: [] };
    this.record.earlierHandoffs.push({ at: ++this.at, text, ...usual, ...extra });
    return this;
  }
}

export function record(directory: string = CWD): RecordBuilder {
  return new RecordBuilder(directory);
}
