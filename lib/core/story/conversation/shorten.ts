// Makes commands and their output shorter by what says least, and always by whole lines where there are any.
import { clipBytes, clipEnd, clipStart, plural } from "../../text/text.ts";

/** How much each line is worth keeping when its part of the text is cut. 0 is not at all. */
export type RankLines = (lines: string[]) => number[];

/** In characters, of what a label says that a call acted on. */
export const SUBJECT_LENGTH = 180;
export const LONGEST_LINE = 240;
const GAP = "[…]";
/** Of a shortened text, the most that lines from its middle may take. */
const PICKED_SHARE = 0.7;
/** More lines than this in a row that differ only in numbers are a counter. */
const MOST_ALIKE = 6;
/** In characters. Dropping parts of anything shorter saves less than the mark for them takes. */
const SHORT_SCRIPT = 160;
const SHORT_OUTPUT = 120;
const SHORT_LINE = 30;

const ERROR =
  /(?:\b|(?<=[a-z]))(?:Error|Exception)\b|\b(?:error|ERROR|ERR!?|fatal|FATAL|FAIL(?:ED|URE)?|[Ff]ailed|panic(?:ked)?|denied|rejected|refused|CONFLICT|[Nn]ot found|No such|[Cc]annot|[Cc]ould not|[Uu]nable to|timed out|E[A-Z]{4,12}(?=:))\b|^E {2,}|^\s*[✗✖×]/;
const NO_ERROR = /\b(?:0|no) (?:errors?|failed)\b|^\s*(?:at |ok\b|[✓✔]|PASS)/i;
const PROGRESS =
  /[█▏▎▍▌▋▊▉░▒▓━]{4}|\[[=#>. -]{8,}\]|^\W*[⠁-⣿]|\d%\s*[|([]|\d ?(?:it|[kKMG]i?B)\/s\b|\bETA\b|--:--:--|% Total +% Received|Dload +Upload|^[.sFx]{10,}\s*(?:\[ *\d+%\])?$|^(?:remote: )?(?:Enumerating|Counting|Compressing|Writing|Receiving|Resolving|Unpacking) (?:objects|deltas)|^Delta compression|^\s*(?:Downloading|Downloaded|Compiling|Collecting|Fetching|Unpacking|Extracting|Using cached|Requirement already satisfied:|Progress:|go: downloading|npm (?:http|timing)|Get:\d+) /;
const HEREDOC = /(<<-?[ \t]*(["']?)(\w+)\2[^\n]*)\n([\s\S]*?)(\n[ \t]*\3\b|$)/g;
const INLINE_SCRIPT =
  /((?:python[\d.]*|node|bun|ruby|perl|tsx)(?: -[\w=-]+)* (?:-c|-e|--eval) )("(?:[^"\\]|\\[\s\S]){160,20000}"|'[^']{160,20000}')/g;

/** The command without the bodies of its here-documents and inline scripts. A message keeps its first line. */
export function withoutScriptBodies(command: string): string {
  if (command.length <= SHORT_SCRIPT) return command;
  const isMessage = /\b(?:git (?:commit|tag)|gh|glab) /.test(command);
  return command
    .replace(HEREDOC, (all, opening: string, _quote, _word, body: string, closing: string) => {
      if (!closing) return all;
      const lines = body.split("\n");
      const title = isMessage && (lines[0] ?? "").length <= 100 ? lines.splice(0, 1) : [];
      return [opening, ...title, ...(lines.length > 0 ? [`[… ${plural(lines.length, "line")} …]`] : [])].join(" ");
    })
    .replace(INLINE_SCRIPT, "$1[… script …]");
}

/** The end of a chain of commands, such as a push, matters as much as its start. */
export function shortSubject(line: string): string {
  if (line.length <= SUBJECT_LENGTH) return line;
  return `${clipEnd(line, SUBJECT_LENGTH * 0.65)} ${clipStart(line, SUBJECT_LENGTH * 0.35 - 1).slice(1)}`;
}

/** The output without progress lines, and with few of the lines that repeat. An error is never a progress line. */
export function withoutNoise(output: string): string {
  if (output.length < SHORT_OUTPUT) return output;
  // A terminal shows only what follows the last carriage return.
  const lines = output.split("\n").map((line) => line.trimEnd().slice(line.trimEnd().lastIndexOf("\r") + 1));
  const shapes = lines.map((line) => line.slice(0, LONGEST_LINE).replace(/\d+/g, "0"));
  const seen = new Set<string>();
  const kept: string[] = [];
  let [run, dropped] = [0, 0];
  const markDropped = (): void => {
    if (dropped > 0) kept.push(`[… ${plural(dropped, "repeated or progress line")} …]`);
    dropped = 0;
  };
  for (const [at, line] of lines.entries()) {
    run = shapes[at] === shapes[at - 1] ? run + 1 : 1;
    if (!line && (dropped > 0 || run > 1)) continue;
    // The last line of a counter says how far it got.
    const isCounting = run > MOST_ALIKE && shapes[at] === shapes[at + 1];
    const isRepeated = seen.has(line) && (line.length > SHORT_LINE || run > 1);
    if (isRepeated || isCounting || isProgress(line.slice(0, LONGEST_LINE))) dropped++;
    else {
      markDropped();
      kept.push(line);
      seen.add(line);
    }
  }
  markDropped();
  return kept.join("\n");
}

function isProgress(line: string): boolean {
  return PROGRESS.test(line) && !ERROR.test(line);
}

/** The first errors are the causes, and the line after one often says where. */
export const rankErrors: RankLines = (lines) => {
  const errors = lines.map(
    (line) => ERROR.test(line.slice(0, LONGEST_LINE)) && !NO_ERROR.test(line.slice(0, LONGEST_LINE)),
  );
  return errors.map((isError, at) => (isError ? 2 : errors[at - 1] && lines[at]?.trim() ? 1 : 0));
};

/** At most `bytes` of a text: its start, its end, and the lines between them that rank highest. */
export function shortenText(text: string, bytes: number, headShare: number = 0.6, rank?: RankLines): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const lines = text.split("\n");
  const short = lines.map((line) => clipEnd(line, LONGEST_LINE));
  const kept = rank && lines.length > 2 ? bestLines(short, rank(lines), bytes * PICKED_SHARE) : new Set<number>();
  if (kept.size === 0) {
    const clipped = clipBytes(text, bytes, headShare);
    return lines.length > 2 ? clipped.replace(/ (\[… \d+ characters left out …\]) /, "\n$1\n") : clipped;
  }
  let left = bytes - Buffer.byteLength(joinLines(short, kept)) - GAP.length * 4;
  const extend = (from: number, direction: number, floor: number): void => {
    for (let at = from; at >= 0 && at < lines.length; at += direction) {
      const size = kept.has(at) ? 0 : Buffer.byteLength(short[at] ?? "") + 1;
      if (left - size < floor) return;
      left -= size;
      kept.add(at);
    }
  };
  extend(0, 1, left * (1 - headShare));
  extend(lines.length - 1, -1, 0);
  return joinLines(short, kept);
}

/** The positions of the highest-ranking lines that `bytes` hold, each wording once. */
export function bestLines(lines: string[], ranks: number[], bytes: number): Set<number> {
  const ranked = ranks.flatMap((rank, at) => (rank > 0 ? [{ rank, at }] : [])).sort((a, b) => b.rank - a.rank);
  const kept = new Set<number>();
  const seen = new Set<string>();
  let left = bytes;
  for (const { at } of ranked) {
    const line = lines[at] ?? "";
    const size = Buffer.byteLength(line) + (kept.has(at - 1) || kept.has(at + 1) ? 1 : Buffer.byteLength(GAP) + 2);
    if (size > left || seen.has(line)) continue;
    left -= size;
    kept.add(at);
    seen.add(line);
  }
  return kept;
}

/** The kept lines in their order, with a mark wherever others are missing. */
function joinLines(lines: string[], kept: Set<number>): string {
  return lines.flatMap((line, at) => (kept.has(at) ? [line] : at === 0 || kept.has(at - 1) ? [GAP] : [])).join("\n");
}
