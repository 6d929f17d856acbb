import type { FailingTest } from "../../document/sections/checks.ts";

/** Reads the failing tests of one runner from an output's lines, none of which is blank. */
export type TestFormat = (lines: string[]) => FailingTest[];

export interface Block {
  /** The heading's named groups. */
  head: Record<string, string | undefined>;
  /** The lines below the heading, without their indentation. */
  body: string[];
  at: number;
}

const MAX_BODY = 400;
const FRAME =
  /^(?:at |❯ |# |\S*(?:<anonymous>|\.\w+) \()?(?:.*?[( ])?(?:file:\/\/)?((?:[A-Z]:)?[^\s():'"]+\.\w{1,6}:\d+)(?=:\d+\)?$|:in | \+0x|$)/;
const NOT_OURS = /node_modules|node:|\/gems\/|(?:^|\/)vendor\/|\/src\/(?:testing|runtime)\/|^\/rustc\//;
/** A heading that says little without the values below it. */
const NEEDS_VALUES =
  /:$|^expect\(|expect\(received\)|^assertion .* failed|^Assertion with|^Expected:|^Failure\/Error|Failure$/;
const VALUE = /^(?:expected|received|actual|got|left|right)\b[\w ]{0,12}: /i;
const ENDS_MESSAGE =
  /^(?:at |❯ |# |[-+] |>? ?\d+ ?\||code: |stack|note: |Stack Trace|⎯|\/\S+:\d+$|[\w./-]+:\d+(?::in .*)?$|\.\.\.$|[{}]$)/;

/** Each line that matches `heading`, with what follows it up to the next such line or one that matches `end`. */
export function blocks(lines: string[], heading: RegExp, end?: RegExp): Block[] {
  const found: Block[] = [];
  let open: Block | undefined;
  for (const [at, indented] of lines.entries()) {
    const line = indented.trimStart();
    const match = heading.exec(line);
    if (match) {
      open = { head: match.groups ?? {}, body: [], at };
      found.push(open);
    } else if (end?.test(line)) open = undefined;
    else if (open && open.body.length < MAX_BODY) open.body.push(line);
  }
  return found;
}

/** The first frame of a stack that lies in the project, and in the test's own file if one does. */
export function placeIn(body: string[], file?: string): string | undefined {
  const places = body.flatMap((line) => (NOT_OURS.test(line) ? [] : (FRAME.exec(line)?.[1] ?? [])));
  return places.find((place) => file && place.includes(file)) ?? places[0] ?? file;
}

/** The first line, with the expected and actual values where it has none. */
export function messageIn([first, ...rest]: string[]): string | undefined {
  if (!first || ENDS_MESSAGE.test(first)) return undefined;
  if (!NEEDS_VALUES.test(first)) return first;
  const [next = "{"] = rest;
  const values = rest.slice(0, 5).filter((line) => VALUE.test(line));
  if (values.length > 0)
    return [first.replace(/ \/\/ .*|:$/, ""), ...values.slice(0, 2)].join("; ").replace(/: +/g, ": ");
  return ENDS_MESSAGE.test(next) ? first : `${first} ${next}`;
}

export function firstMatch(lines: string[], pattern: RegExp): string | undefined {
  for (const line of lines) {
    const match = pattern.exec(line);
    if (match) return match[1] ?? match[0];
  }
  return undefined;
}

/** The usual layout: a heading, the message, then a stack. */
export function described({ head: { name = "", file, place, message }, body }: Block): FailingTest {
  return { name, place: place ?? placeIn(body, file), message: message ?? messageIn(body) };
}

/** The tests of the first format that finds any: a runner's full report, or else what a cut output has left. */
export function firstOf(...formats: TestFormat[]): TestFormat {
  return (lines) => formats.reduce<FailingTest[]>((found, format) => (found.length > 0 ? found : format(lines)), []);
}

/** One line for each test. */
export function listed(pattern: RegExp): TestFormat {
  return (lines) => blocks(lines, pattern).map((block) => described({ ...block, body: [] }));
}
