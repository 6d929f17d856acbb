import { shellOf } from "../../core/record/calls.ts";
import type { CallStep, Result, Step } from "../../core/record/record.ts";
import { asFields, asNumber, asText, jsonFields } from "../../core/text/fields.ts";
import { nameWords, newCall } from "../steps.ts";
import { exited, type Outcome, type Processes, running, wasAborted } from "./results.ts";
import { parseScript } from "./script-calls.ts";
import { isMcp, isPatch, type Place, toolCall } from "./tools.ts";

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
    const before = script && !this.reportsCommands ? script.planned.slice(0, place) : [];
    for (const call of before) if (shellOf(call)?.script) this.add(call);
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

const HEADER = /^Script (completed|failed|terminated|running with cell ID (\S+))\n(?:Wall time.*\n)?(?:Output:\n?)?/;
const CUT_WARNING = /^Warning: truncated output .*\nTotal output lines: \d+\n\n/;

/** One call of code mode's `exec`: a script whose own calls, not itself, are the steps that matter. */
export class Script {
  readonly call: CallStep;
  /** The calls that its text shows, in order, and that no event has reported yet. */
  readonly planned: CallStep[];
  /** Set while it goes on in the background. */
  cell?: string;
  private readonly source: string;
  private readonly all: CallStep[];
  private readonly printsInOrder: boolean;
  private readonly printed: string[] = [];
  private texts?: string[];

  constructor(source: string, place: Place, time: number | undefined) {
    this.source = source;
    this.call = { ...newCall(time, "exec", { input: source }), subject: source };
    const { calls, printsInOrder } = parseScript(source);
    this.printsInOrder = printsInOrder;
    this.all = calls.map(({ tool, argument }) =>
      toolCall(tool, typeof argument === "string" ? { input: argument } : asFields(argument), place, time),
    );
    this.planned = [...this.all];
  }

  /** Takes the output of the call or of a `wait` for it. */
  takeOutput([first = "", ...rest]: string[], time: number | undefined): void {
    const [header = "", state, cell] = HEADER.exec(first) ?? [];
    for (const text of [first.slice(header.length) || [], rest].flat())
      this.printed.push(text.replace(CUT_WARNING, ""));
    this.cell = cell;
    const ended: Result = { kind: state === "completed" ? "ok" : "failed" };
    const isStopped = state === "terminated" || wasAborted(first);
    this.call.result = cell ? running(cell) : isStopped ? { kind: "interrupted" } : ended;
    this.call.output = this.printed.join("\n");
    this.call.endedAt = time;
  }

  /** What the script printed of one of its commands. Undefined if that cannot be told from the rest. */
  outcomeOf(call: CallStep): Outcome | undefined {
    const printing = this.all.filter((each) => each.tool !== "update_plan" && !isPatch(each));
    if (printing.length === 1) return printedOutcome(this.source, this.printed);
    const calls = this.printed.length === this.all.length ? this.all : printing;
    this.texts ??= this.printsInOrder ? printedPerCall(this.printed, calls.length) : [];
    const text = this.texts[calls.indexOf(call)];
    return text === undefined ? undefined : printedOutcome(this.source, [text]);
  }

  /** Whether a script that failed got as far as `call`. A patch that does not apply is the usual cause. */
  reached(call: CallStep): boolean {
    const error = this.printed.at(-1) ?? "";
    if (error.includes("apply_patch")) return this.planned.indexOf(call) <= this.planned.findIndex(isPatch);
    return call === this.all[0] && !/SyntaxError|exec_command failed|rejected/i.test(error);
  }

  /** True if it does something that has no step of its own. */
  hasUnlistedWork(): boolean {
    const hasStep = (call: CallStep): boolean =>
      call.tool === "write_stdin" ||
      isPatch(call) ||
      call.actions.length > 0 ||
      (isMcp(call) && !this.planned.includes(call));
    return this.all.length === 0 || !this.all.every(hasStep);
  }
}

const PRINTED_CODE = /^.{0,60}?\bexit(?:[ _]?code)?["']?[=: ] ?(-?\d+)\b/gim;
const PRINTED_SESSION = /^.{0,60}?\bsession(?:[ _]?id)?["']?[=: ] ?(\d+)\b/im;

/** What a script printed, as one text for each of `count` calls. Empty if that cannot be told. */
function printedPerCall(printed: string[], count: number): string[] {
  const values = printed.length === 1 && count > 1 ? Object.values(jsonFields(`{"all":${printed[0]}}`).all ?? []) : [];
  const isOneObject = values.length === count && /^[[{]/.test(printed[0] ?? "");
  const texts = isOneObject
    ? values.map((value) => (typeof value === "string" ? value : JSON.stringify(value)))
    : printed;
  return texts.length === count ? texts : [];
}

/** From what a script printed of one command: its whole result as JSON, or its output and perhaps its status. */
function printedOutcome(source: string, texts: string[]): Outcome {
  const whole = texts.map(jsonFields).find((fields) => typeof fields.output === "string");
  const output = whole ? asText(whole.output) : texts.join("\n");
  const code = whole ? asNumber(whole.exit_code) : printedCode(source, output);
  if (code !== undefined) return { output, result: exited(code) };
  const session = whole ? whole.session_id : /\.session_id/.test(source) && PRINTED_SESSION.exec(output)?.[1];
  return { output, result: session ? running(String(session)) : { kind: "unknown" } };
}

/** Only if the script prints the status, and no line of the command's own says another. */
function printedCode(source: string, output: string): number | undefined {
  if (!/\.exit_code/.test(source)) return undefined;
  const codes = [...output.matchAll(PRINTED_CODE)].map((match) => Number(match[1]));
  return new Set(codes).size === 1 ? codes[0] : undefined;
}
