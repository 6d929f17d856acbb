// Finds the code that the session was last working on, in all that it read: definitions, callers and tests.
import { posix } from "node:path";
import type { CallStep, Step } from "../../record/record.ts";
import { LONGEST_LINE, type RankLines } from "./shorten.ts";

export interface WorkInHand {
  /** How much a read or a search has to do with it. 0 is nothing. */
  relevance(call: CallStep): number;
  rankLines(call: CallStep): RankLines;
}

/** Of several words, so that it is no word of prose. */
const IDENTIFIER = /\b(?=\w{0,60}?(?:[a-z][A-Z]|[A-Za-z\d]_[A-Za-z\d]))[A-Za-z_]\w{3,80}\b/g;
const FILE_NAME = /[\w.-]{1,80}\.[a-z]{1,5}\b/g;
/** What a read or a search puts before each line. */
const LINE_NUMBER = /^(?:[^\s:]+:)?\s{0,6}\d+[:\t→|-]/;
const DEFINITION =
  /^\s*(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|static|abstract|async|final)\s+)*(?:(?:function\*?|class|interface|type|enum|struct|trait|impl|def|fn|func|fun|module)\s+[\w(<]|(?:describe|it|test)(?:\.\w+)?\(["'`]|(?!(?:if|for|while|switch|catch|return)\b)(?:[\w<>[\],]+ )?\w+\([^;]*\)(?:: [^;=]+)? \{$)|^(?:export )?(?:const|let|var) \w+/;
const IMPORT = /^\s*(?:import|from|use) /;
/** Below that of a name which a recent step mentions. */
const OUTLINE_RANK = 0.3;
const RECENT_STEPS = 60;
/** A step this many before the last counts half. */
const HALF_LIFE = 15;
const MOST_NAMES = 60;
/** In characters, of one text. */
const MOST_SCANNED = 100_000;

export function workInHand(steps: Step[]): WorkInHand {
  const names = new Map<string, number>();
  const files = new Map<string, number>();
  const add = (weights: Map<string, number>, keys: string[] | null, weight: number): void => {
    for (const key of new Set(keys)) weights.set(key, (weights.get(key) ?? 0) + weight);
  };
  for (const [age, step] of steps.slice(-RECENT_STEPS).toReversed().entries()) {
    const weight = 0.5 ** (age / HALF_LIFE);
    const { said, written } = mentionsIn(step);
    add(names, said.match(IDENTIFIER), weight * 2);
    add(names, written.match(IDENTIFIER), weight);
    add(names, definedIn(written).match(IDENTIFIER), weight * 5);
    add(files, said.match(FILE_NAME), weight);
    if (step.kind === "call") add(files, filesOf(step), written ? weight * 2 : weight / 2);
  }
  const top = new Map([...names].sort((a, b) => b[1] - a[1]).slice(0, MOST_NAMES));
  const weightOf = (text: string): number =>
    [...new Set(text.match(IDENTIFIER))].reduce((sum, name) => sum + (top.get(name) ?? 0), 0);
  const fileWeight = (call: CallStep): number => Math.max(0, ...filesOf(call).map((name) => files.get(name) ?? 0));

  return {
    relevance: (call) => Math.sqrt(weightOf(call.output.slice(0, MOST_SCANNED))) + 2 * Math.sqrt(fileWeight(call)),
    rankLines: (call) => (lines) => rankCode(lines, weightOf, fileWeight(call) > 0),
  };
}

/** What a step says in words or in a call's arguments, and what it wrote into files. */
function mentionsIn(step: Step): { said: string; written: string } {
  if (step.kind === "user") return { said: step.words.slice(0, 4000), written: "" };
  if (step.kind === "reply") return { said: step.text.slice(0, 8000), written: "" };
  if (step.kind !== "call") return { said: "", written: "" };
  const written = step.actions.map((action) => (action.kind === "write" ? (action.diff ?? action.content ?? "") : ""));
  const pattern = step.actions.some(({ kind }) => kind === "search") ? JSON.stringify(step.input) : "";
  const error = step.result.kind === "failed" ? step.output.slice(-1500) : "";
  const values = pattern?.replace(/"\w+":/g, " ").slice(0, 400) ?? "";
  return { said: `${step.subject.slice(0, 600)} ${values} ${error}`, written: written.join("").slice(0, 8000) };
}

/** The lines of a diff or a new file that define something, and the headings of its hunks. */
function definedIn(written: string): string {
  const lines = written.split("\n").filter((line) => line.length <= LONGEST_LINE);
  return lines
    .filter((line) => line.startsWith("@@") || DEFINITION.test(line.replace(/^[+-](?: *\d+ )?/, "")))
    .join("\n");
}

function filesOf({ actions, subject }: CallStep): string[] {
  const paths = actions.flatMap((action) =>
    "path" in action ? [posix.basename(action.path.replaceAll("\\", "/"))] : [],
  );
  return paths.length > 0 ? paths : (subject.slice(0, 600).match(FILE_NAME) ?? []);
}

/**
 * A line ranks by the names that it holds, and less with each line that held the same. The definitions around it
 * rank with it, since they say who calls it, or which class a test is in. Other definitions outline a file in hand.
 */
function rankCode(lines: string[], weightOf: (text: string) => number, isInHand: boolean): number[] {
  const codes = lines.map((line) => (line.length > LONGEST_LINE ? "" : line.replace(LINE_NUMBER, "")));
  const defines = codes.map((code) => DEFINITION.test(code));
  const times = new Map<number, number>();
  const ranks = codes.map((code, at) => {
    const weight = IMPORT.test(code) ? 0 : weightOf(code);
    if (defines[at]) return weight * 3 + (isInHand ? OUTLINE_RANK : 0);
    times.set(weight, (times.get(weight) ?? 0) + 1);
    return weight / (times.get(weight) ?? 1);
  });

  let around: { at: number; indent: number }[] = [];
  for (const [at, code] of codes.entries()) {
    const indent = code.search(/\S/);
    // A closing bracket at a definition's own depth may only end its parameters.
    if (indent < 0 || /^\s*[)\]]/.test(code)) continue;
    around = around.filter((outer) => outer.indent < indent);
    for (const outer of around) ranks[outer.at] = Math.max(ranks[outer.at] ?? 0, ranks[at] ?? 0);
    if (defines[at]) around.push({ at, indent });
  }
  return ranks;
}
