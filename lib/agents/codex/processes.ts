import type { CallStep } from "../../core/record/record.ts";
import { asFields } from "../../core/text/fields.ts";
import type { Outcome } from "./outputs.ts";

/** Commands that outlast their call. What `write_stdin` later gets from one belongs to the call that started it. */
export class Processes {
  private readonly started = new Map<string | undefined, CallStep>();
  /** Those whose whole output an event has given. */
  private readonly reported = new Set<CallStep>();

  /** From the call's own output. */
  settle(call: CallStep, outcome: Outcome, time: number | undefined): void {
    if (outcome.result.kind === "running") this.started.set(outcome.result.jobId, call);
    if (!this.reported.has(call)) Object.assign(call, outcome, { endedAt: time });
  }

  report(call: CallStep, { output, result }: Outcome, time: number | undefined): void {
    Object.assign(call, { output: output || call.output, result, endedAt: time });
    this.reported.add(call);
  }

  withId(id: unknown): CallStep | undefined {
    const call = this.started.get(String(id));
    return call?.result.kind === "running" ? call : undefined;
  }

  /** False if the process is not one that we saw start. */
  poll({ input }: CallStep, { output, result }: Outcome, time: number | undefined): boolean {
    const { session_id, chars } = asFields(input);
    const call = this.started.get(String(session_id));
    if (call?.result.kind !== "running") return call !== undefined;
    // Codex itself answered: the process is gone, or takes no input.
    if (result.kind === "failed" && result.exitCode === undefined) {
      if (/unknown (?:process|session)/i.test(output)) call.result = { kind: "unknown" };
      return true;
    }
    call.output += output;
    if (result.kind === "running" || result.kind === "interrupted") return true;
    call.result = String(chars).includes("\x03") ? { kind: "interrupted" } : result;
    call.endedAt = time;
    return true;
  }
}
