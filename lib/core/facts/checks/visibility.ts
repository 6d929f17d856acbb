import type { Invocation } from "../shell/invocation.ts";

/**
 * How much of a command's output reached the log, from least to most. "lines" is a choice of whole lines, "start" is
 * what `head` kept of an output that it did not cut, and "last lines" an end too short to hold a remark above the summary.
 */
const VISIBILITIES = ["none", "lines", "start", "last lines", "end", "whole"] as const;
export type OutputVisibility = (typeof VISIBILITIES)[number];

const READERS = /^(?:cat|tail|head|[ef]?grep|rg|sed|awk|less|more|bat)$/;
const LOG_FILE = /\.(?:log|out|txt|tap)$|^\/tmp\//;
const COLOUR_CODES = /^s.(?:\\(?:x1[bB]|033|e|o033)|.\\\[)/;
const NOISE =
  /^\^?(?:\\s\*| \*)?(?:\$|warn\w*:?|deprecat\w*|experimental\w*|npm (?:warn|notice)|compiling|download\w*|debug|node_modules)$/i;
/** An agent may trim blank lines from an output's ends. */
const BLANK_LINES = 3;

export function narrowest(views: OutputVisibility[]): OutputVisibility {
  return VISIBILITIES.find((view) => views.includes(view)) ?? "whole";
}

export function isAtLeast(view: OutputVisibility, least: OutputVisibility): boolean {
  return VISIBILITIES.indexOf(view) >= VISIBILITIES.indexOf(least);
}

/** `lineCount` is that of the whole script's output, where it is known. */
export function outputVisibility(
  command: Invocation,
  script: Invocation[],
  lineCount: number = Infinity,
): OutputVisibility {
  if (command.isCaptured) return "none";
  // A group's redirect stands before it, as a command that does nothing.
  const groups = script
    .slice(
      0,
      script.findIndex(({ source }) => source === command.source),
    )
    .filter(({ name }) => name === ":");
  const hidden = [command, ...command.filters, ...groups].flatMap(({ writes }) => writes.map(({ text }) => text));
  const copies = command.filters.flatMap(({ name, args }) => (name === "tee" ? args.map(({ text }) => text) : []));
  const isOwn = ({ text }: { text: string }): boolean => hidden.includes(text) || copies.includes(text);
  const readers = script.filter(
    ({ name, args, reads, upstream, writes }) =>
      READERS.test(name) &&
      !upstream &&
      writes.length === 0 &&
      [...args, ...reads].some((word) => isOwn(word) || LOG_FILE.test(word.text)),
  );
  const isRead = (file: string): boolean =>
    readers.some(({ args, reads }) => [...args, ...reads].some(({ text }) => text === file));
  // Another run's log could hold another run's closing line.
  const readsOthers = readers.some(({ args, reads }) =>
    [...args, ...reads].some((word) => !isOwn(word) && LOG_FILE.test(word.text)),
  );
  if (readsOthers || !hidden.every(isRead)) return "none";
  const filters = [...command.filters, ...readers.flatMap((reader) => [reader, ...reader.filters])];
  return narrowest(filters.map((filter) => visibilityThrough(filter, lineCount)));
}

function visibilityThrough({ name, args }: Invocation, lineCount: number): OutputVisibility {
  const words = args.map(({ text }) => text);
  const line = ` ${words.join(" ")}`;
  const count = Number(/ (?:-[nc]? ?|--\w+[= ])(\d+)(?: |$)/.exec(line)?.[1] ?? (/ -\S/.test(line) ? Number.NaN : 10));
  const countsBytes = / (?:-c|--bytes)/.test(line);
  const isUncut = !countsBytes && lineCount + BLANK_LINES < count;
  if (name === "tail") return isUncut ? "whole" : tailVisibility(count, countsBytes);
  if (name === "head" && !countsBytes) return isUncut ? "start" : "lines";
  if (/^(?:[ef]?grep|rg)$/.test(name)) return searchVisibility(words);
  return keepsAll(name, words) ? "whole" : "none";
}

function tailVisibility(count: number, countsBytes: boolean): OutputVisibility {
  // Cutting by bytes can take "1 failed," off the front of the closing line.
  if (countsBytes) return count >= 1000 ? "end" : "none";
  return count >= 10 ? "end" : "last lines";
}

function searchVisibility(words: string[]): OutputVisibility {
  const options = words.filter((word) => word.startsWith("-")).join(" ");
  if (/(?:^| )-[a-zA-Z]*o|--only/.test(options)) return "none";
  const sought = words.filter((word) => !word.startsWith("-")).flatMap((word) => word.split(/\\?\|/));
  return /(?:^| )-[a-zA-Z]*v/.test(options) && sought.every((word) => NOISE.test(word)) ? "whole" : "lines";
}

function keepsAll(name: string, words: string[]): boolean {
  if (name === "sed") return words.every((word) => /^-[Eru]$/.test(word) || COLOUR_CODES.test(word));
  if (name === "cut") return /^-c ?1?-\d{3,}$/.test(words.join(" "));
  if (name === "tr") return words.join(" ") === "-d \\r";
  return ["cat", "tee", "less", "more", "bat"].includes(name);
}
