import { shellOf } from "../../core/record/calls.ts";
import type { CallStep, Result, Step } from "../../core/record/record.ts";
import { nameWords } from "../steps.ts";
import type { Processes } from "./results.ts";
import type { Script } from "./script.ts";
import { isMcp, isPatch } from "./tools.ts";

/**
 * Turns scripts into the steps that they made. Patches are reported by events, and so are commands in paginated logs.
 * In older logs, commands are known only from the script's text and from what it printed.
 */
export class CodeMode {
  reportsCommands: boolean = false;
  private readonly open = new Map<string, Script>();
  private readonly steps: Step[];
  private readonly added = new Set<CallStep>();
  private readonly processes: Processes;
  /** Commands of ended scripts whose events have yet to come. */
  private readonly unreported: CallStep[] = [];

  constructor(steps: Step[], processes: Processes) {
    this.steps = steps;
    this.processes = processes;
  }

  start(callId: string, script: Script): void {
    this.open.set(callId, script);
  }

  /** False if the call is no `wait` for a script that we know. */
  wait(callId: string, cell: unknown): boolean {
    const [id, script] = [...this.open].find(([, each]) => each.cell === String(cell)) ?? [];
    if (id === undefined || !script) return false;
    this.open.delete(id);
    this.open.set(callId, script);
    return true;
  }

  /** False if the output is not a script's. */
  takeOutput(callId: string, texts: string[], time: number | undefined): boolean {
    const script = this.open.get(callId);
    script?.takeOutput(texts, time);
    if (script && !script.cell) {
      this.open.delete(callId);
      this.end(script);
    }
    return script !== undefined;
  }

  /** The step for a call that an event reports, under an id that no other line has. */
  claim(reported: CallStep): CallStep {
    const isSame = (call: CallStep): boolean => {
      if (isMcp(reported)) return nameWords(call.tool) === nameWords(reported.tool);
      return isPatch(reported) ? isPatch(call) : call.subject === reported.subject;
    };
    const late = this.unreported.findIndex(isSame);
    const scripts = [...this.open.values()];
    const script = scripts.findLast(({ planned }) => planned.some(isSame));
    if (!script && late >= 0) return this.unreported.splice(late, 1)[0] ?? reported;
    const place = script?.planned.findIndex(isSame) ?? 0;
    const [planned] = script?.planned.splice(place, 1) ?? [];
    // The commands before a patch keep their place, and get their results when the script ends.
    if (script && !this.reportsCommands) for (const call of script.planned.slice(0, place)) this.add(call);
    reported.time = planned?.time ?? scripts.at(-1)?.call.time ?? reported.time;
    this.steps.push(reported);
    return reported;
  }

  /** At the end of a turn or of the log, a script may still be open. */
  endAll(result?: Result): void {
    for (const script of this.open.values()) {
      if (result) script.call.result = result;
      this.end(script);
    }
    this.open.clear();
  }

  private end(script: Script): void {
    const covered = script.planned.map((call) => this.settle(call, script));
    const hasError = script.call.result.kind === "failed" && !script.planned.some(isPatch);
    if (covered.includes(false) || hasError || script.hasUnlistedWork()) this.steps.push(script.call);
  }

  /** False if the script's output may say more than the step does. */
  private settle(call: CallStep, script: Script): boolean {
    const { result, output, endedAt } = script.call;
    if (shellOf(call)) return this.settleCommand(call, script);
    if (call.tool === "write_stdin") {
      const outcome = script.outcomeOf(call);
      return outcome !== undefined && this.processes.poll(call, outcome, endedAt);
    }
    if (call.actions.length === 0) return result.kind === "ok";
    // A patch that was applied has an event.
    if (isPatch(call) && result.kind === "ok") return false;
    this.add(Object.assign(call, { result, endedAt, output: isPatch(call) ? output : "" }));
    return true;
  }

  private settleCommand(call: CallStep, script: Script): boolean {
    const { result, endedAt } = script.call;
    const printed = result.kind === "ok" ? script.outcomeOf(call) : undefined;
    const isOver = result.kind === "ok" || result.kind === "failed";
    // With no event, a command either goes on or was never reached.
    const isSkipped = this.reportsCommands && isOver && printed?.result.kind !== "running";
    if (isSkipped || !shellOf(call)?.script) return this.reportsCommands;
    if (result.kind === "failed" && !this.added.has(call) && !script.reached(call)) return false;
    this.processes.settle(call, printed ?? { output: "", result: isOver ? { kind: "unknown" } : result }, endedAt);
    if (this.reportsCommands) this.unreported.push(call);
    this.add(call);
    return printed !== undefined;
  }

  private add(call: CallStep): void {
    if (!this.added.has(call)) this.steps.push(call);
    this.added.add(call);
  }
}
