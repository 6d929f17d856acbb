import type { CallStep, Result } from "../../core/record/record.ts";
import { asFields } from "../../core/text/fields.ts";
import { newCall } from "../steps.ts";
import type { Outcome } from "./outputs.ts";
import { running, wasAborted } from "./outputs.ts";
import { scriptCalls } from "./script-calls.ts";
import { printedInTurn, printedOutcome } from "./script-prints.ts";
import type { Place } from "./tools.ts";
import { isPatch, toolCall } from "./tools.ts";

const HEADER = /^Script (completed|failed|terminated|running with cell ID (\S+))\n(?:Wall time.*\n)?(?:Output:\n?)?/;

/** One call of code mode's `exec`: a script whose own calls, not itself, are the steps that matter. */
export class Script {
  readonly call: CallStep;
  /** The calls that its text shows, in order, and that no event has reported yet. */
  readonly planned: CallStep[];
  /** Set while it goes on in the background. */
  cell?: string;
  private readonly source: string;
  private readonly all: CallStep[];
  private readonly printed: string[] = [];
  private texts?: string[];

  constructor(source: string, place: Place, time: number | undefined) {
    this.source = source;
    this.call = { ...newCall(time, "exec", { input: source }), subject: source };
    this.all = scriptCalls(source).map(({ tool, argument }) =>
      toolCall(tool, typeof argument === "string" ? { input: argument } : asFields(argument), place, time),
    );
    this.planned = [...this.all];
  }

  /** Takes the output of the call or of a `wait` for it. */
  takeOutput([first = "", ...rest]: string[], time: number | undefined): void {
    const [header = "", state, cell] = HEADER.exec(first) ?? [];
    for (const text of [first.slice(header.length) || [], rest].flat()) this.printed.push(text);
    this.cell = cell;
    const ended: Result = { kind: state === "completed" ? "ok" : "failed" };
    const isStopped = state === "terminated" || wasAborted(first);
    this.call.result = cell ? running(cell) : isStopped ? { kind: "interrupted" } : ended;
    this.call.output = this.printed.join("\n");
    this.call.endedAt = time;
  }

  /** What the script printed of one of its commands. Undefined if that cannot be told from the rest. */
  outcomeOf(call: CallStep): Outcome | undefined {
    const speaking = this.all.filter((each) => each.tool !== "update_plan" && !isPatch(each));
    if (speaking.length === 1) return printedOutcome(this.source, this.printed);
    const calls = this.printed.length === this.all.length ? this.all : speaking;
    this.texts ??= printedInTurn(this.source, this.printed, calls.length) ?? [];
    const text = this.texts[calls.indexOf(call)];
    return text === undefined ? undefined : printedOutcome(this.source, [text]);
  }

  /** Whether a script that failed got as far as `call`. A patch that does not apply is the usual cause. */
  reached(call: CallStep): boolean {
    const error = this.printed.at(-1) ?? "";
    if (error.includes("apply_patch")) return this.planned.indexOf(call) <= this.planned.findIndex(isPatch);
    return call === this.all[0] && !/SyntaxError|exec_command failed|rejected/i.test(error);
  }

  /** True if it does something that no step of its own tells. */
  hasMoreToTell(): boolean {
    const isTold = (call: CallStep): boolean => call.tool === "write_stdin" || isPatch(call) || call.actions.length > 0;
    return this.all.length === 0 || !this.all.every(isTold);
  }
}
