import { shellOf } from "../../core/record/calls.ts";
import type { CallStep, Result } from "../../core/record/record.ts";
import { asFields, asNumber, asText, jsonFields } from "../fields.ts";
import { newCall } from "../steps.ts";
import type { Outcome } from "./outputs.ts";
import { exited, running, wasAborted } from "./outputs.ts";
import { scriptCalls } from "./script-calls.ts";
import type { Place } from "./tools.ts";
import { isPatch, toolCall } from "./tools.ts";

const HEADER = /^Script (completed|failed|terminated|running with cell ID (\S+))\n(?:Wall time.*\n)?(?:Output:\n?)?/;
const PRINTED_CODE = /^.{0,60}?\bexit(?:[ _]?code)?["']?[=: ] ?(-?\d+)\b/gim;
const PRINTED_SESSION = /^.{0,60}?\bsession(?:[ _]?id)?["']?[=: ] ?(\d+)\b/im;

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
    const commands = this.all.filter((each) => each.tool !== "update_plan" && !isPatch(each));
    const texts = commands.length === 1 ? this.printed : this.printedInTurn(call);
    if (!texts) return undefined;
    const whole = texts.map(jsonFields).find((fields) => typeof fields.output === "string");
    const output = whole ? asText(whole.output) : texts.join("\n");
    const code = whole ? asNumber(whole.exit_code) : this.printedCode(output);
    if (code !== undefined) return { output, result: exited(code) };
    const session = whole ? whole.session_id : /\.session_id/.test(this.source) && PRINTED_SESSION.exec(output)?.[1];
    return { output, result: session ? running(String(session)) : { kind: "unknown" } };
  }

  /** True if it does something that no step of its own tells. */
  hasMoreToTell(): boolean {
    const isTold = (call: CallStep): boolean => call.tool === "write_stdin" || call.actions.length > 0;
    return this.all.length === 0 || !this.all.every(isTold);
  }

  private printedInTurn(call: CallStep): string[] | undefined {
    const calls = this.printed.length === this.all.length ? this.all : this.all.filter((each) => shellOf(each));
    const place = calls.indexOf(call);
    return calls.length === this.printed.length && place >= 0 ? this.printed.slice(place, place + 1) : undefined;
  }

  /** Only if the script prints the status, and no line of the command's own could be taken for it. */
  private printedCode(output: string): number | undefined {
    if (!/\.exit_code/.test(this.source)) return undefined;
    const codes = [...output.matchAll(PRINTED_CODE)].map((match) => Number(match[1]));
    return new Set(codes).size === 1 ? codes[0] : undefined;
  }
}
