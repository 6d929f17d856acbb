import { clipEnd, oneLine, plural, printable } from "../core/text/text.ts";
import { jsonLines } from "../system/lines.ts";
import type { Lines } from "./reader.ts";

const NAMED_TYPES = 3;

/** A file's lines. Once they are all read, `problems` tells of those that were no JSON. */
export function* notingDamage(path: string, name: string, problems: string[], end?: number): Lines {
  let [damaged, first] = [0, 0];
  yield* jsonLines(path, {
    end,
    onDamage({ number, hasEnding }) {
      if (!hasEnding) problems.push(`Skipped the unfinished last line of ${name}, which may still be being written.`);
      else if (damaged++ === 0) first = number;
    },
  });
  if (damaged > 0)
    problems.push(
      `Skipped ${plural(damaged, "damaged line")} of ${name} (${damaged > 1 ? "from " : ""}line ${first}).`,
    );
}

/** Unknown lines still go to the reader, since one may be a link in the conversation's chain. */
export function* notingUnknown(lines: Lines, knownTypes: string[], problems: string[]): Lines {
  const [known, unknown] = [new Set(knownTypes), new Set<string>()];
  let count = 0;
  for (const line of lines) {
    yield line;
    if (typeof line.type !== "string" || known.has(line.type)) continue;
    count++;
    if (unknown.size <= NAMED_TYPES) unknown.add(line.type);
  }
  const names = [...unknown].map((type, place) => (place < NAMED_TYPES ? clipEnd(oneLine(printable(type)), 40) : "…"));
  if (count > 0)
    problems.push(
      `Skipped ${plural(count, "line")} of an unknown type (${names.join(", ")}), perhaps from a newer version of the agent.`,
    );
}
