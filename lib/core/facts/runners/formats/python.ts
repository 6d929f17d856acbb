import type { FailingTest } from "../../../document/sections/checks.ts";
import { type Block, blocks, firstMatch, type TestFormat } from "./blocks.ts";

const ID = String.raw`(?<name>(?<file>\S+\.py)(?:::[^\s[]+(?:\[.*?\](?= |$))?)?)`;
const SUMMARY = new RegExp(String.raw`^(?:\[gw\d+\] )?(?:\[ *\d+%\] )?(?:FAILED|ERROR) ${ID}(?: - (?<message>.+))?$`);
const PROGRESS = new RegExp(String.raw`^${ID} (?:FAILED|ERROR)\b`);
const SECTION = /^_+ (?!_ )(?:ERROR at \w+ of |ERROR collecting )?(?<name>.+?) _+$/;
const PLACE = /^(\S+\.py:\d+):(?: |$)/;

/** The summary has the whole names, and the sections above it the places and whole messages. */
const pytest: TestFormat = (lines) => {
  const sections = blocks(lines, SECTION, /^(?:={3,}|-{3,} Captured) /);
  const summary = blocks(lines, SUMMARY);
  const named = summary.length > 0 ? summary : blocks(lines, PROGRESS);
  if (named.length === 0) return sections.map((section) => fromSection(section)).filter(({ message }) => message);
  // With `--tb=line` there are no sections, but one line for each test.
  const places = sections.length > 0 ? [] : lines.flatMap((line) => PLACE.exec(line)?.[1] ?? []);
  return named.map(({ head: { name = "", file, message } }, index) => {
    const title = name.replace(/^.*?::/, "").replace(/^[^[]*/, (path) => path.replaceAll("::", "."));
    const alike = index < 20 ? sections.filter(({ head }) => head.name === title) : [];
    const section = alike.find(({ body }) => body.some((line) => line.startsWith(`${file}:`))) ?? alike[0];
    const details = section && fromSection(section, file);
    const place = details?.place ?? (places.length === named.length ? places[index] : undefined);
    return { name, place, message: details?.message ?? message };
  });
};

function fromSection({ head: { name = "" }, body }: Block, file?: string): FailingTest {
  const places = body
    .flatMap((line) => PLACE.exec(line)?.[1] ?? [])
    .filter((place) => !/site-packages|\/lib\/python/.test(place));
  const place = places.find((other) => other.startsWith(`${file}:`)) ?? places[0];
  return { name, place, message: firstMatch(body, /^E {2,}(?!File |\^)(\S.*)/) };
}

const unittest: TestFormat = (lines) =>
  blocks(lines, /^(?:FAIL|ERROR): (?<name>\w+ \([\w.]+\).*)/, /^={10}|^Ran \d+ tests? /).map(
    ({ head: { name = "" }, body }) => {
      const frames = body
        .map((line) => /^File "(.+)", line (\d+), in (\S+)/.exec(line))
        .filter((frame) => frame !== null);
      const frame = frames.find(([, , , scope]) => name.startsWith(`${scope} `)) ?? frames.at(-1);
      const message = firstMatch(body.toReversed(), /^[\w.]*(?:Error|Exception)\b(?::.*|$)/);
      return { name, place: frame && `${frame[1]}:${frame[2]}`, message };
    },
  );

export const PYTHON_FORMATS: TestFormat[] = [pytest, unittest];
