import { blocks, described, firstMatch, firstOf, listed, messageIn, placeIn, type TestFormat } from "./blocks.ts";

const TIME = String.raw`(?: \(?[\d.]+ ?m?s\)?)?$`;

/** Tests that fail with the same error share one report, under the last of their headings. */
const vitest: TestFormat = (lines) => {
  const heading = /^FAIL +(?:\|\S+\| +|[\w-]+ {2})?(?<file>\S+)(?: > (?<name>.+)| \[ .+ \])$/;
  let body: string[] = [];
  return blocks(lines, heading, /^⎯|^Test Files /)
    .toReversed()
    .map((block) => {
      if (block.body.length > 0) body = block.body;
      return described({ ...block, body, head: { ...block.head, name: block.head.name ?? block.head.file } });
    })
    .toReversed();
};

const jest: TestFormat = (lines) => {
  let file: string | undefined;
  return blocks(
    lines,
    /^● (?<name>.+)|^(?:FAIL|PASS) +(?:\S+ +)??(?<file>\S+\.\w+)(?: \(|$)/,
    /^Test Suites: /,
  ).flatMap((block) => {
    const { name } = block.head;
    file = block.head.file ?? file;
    if (!name || /^Console$|(?:Warning|Validation Error):?$|^Cannot log after/.test(name)) return [];
    return described({ ...block, head: { name: name === "Test suite failed to run" ? (file ?? name) : name, file } });
  });
};

/** The name runs over several lines, up to a colon. */
const mocha: TestFormat = (lines) => {
  const start = lines.findIndex((line) => /^ *\d+ failing$/.test(line));
  return blocks(lines.slice(start + 1), /^\d+\) (?<name>.+)/).flatMap(({ head: { name = "" }, body }) => {
    const all = [name, ...body];
    const end = all.slice(0, 8).findIndex((line) => line.endsWith(":")) + 1;
    if (end === 0 || (start < 0 && !/Error\b/.test(all[end] ?? "")) || !body.some((line) => /^at |^Error: /.test(line)))
      return [];
    return {
      name: all.slice(0, end).join(" > ").slice(0, -1),
      place: placeIn(body),
      message: messageIn(all.slice(end)),
    };
  });
};

/** Of `node --test`, and of Bats and others that speak TAP. */
const tap: TestFormat = (lines) =>
  blocks(lines, /^not ok \d+ (?:- )?(?<name>.+)/, /^(?:ok \d|\.\.\.$|# Subtest|\d+\.\.\d)/).flatMap(
    ({ head: { name = "" }, body }) => {
      if (/# (?:TODO|SKIP)/i.test(name) || body.includes("failureType: 'subtestsFailed'")) return [];
      const at = body.findIndex((line) => /^(?:error|message): /.test(line));
      const inline = body[at]?.replace(/^\w+: (?:[|>]-?$|(['"])(.*)\1$)?/, "$2");
      const declared =
        firstMatch(body, /^location: '(.+:\d+):\d+'/) ??
        firstMatch(body, /in test file (.+, line \d+)\)/)?.replace(", line ", ":");
      const message =
        inline === "" ? messageIn(body.slice(at + 1)) : (inline ?? firstMatch(body, /^# +(`.* failed.*)/));
      return { name, place: placeIn(body.filter((line) => !line.startsWith("location"))) ?? declared, message };
    },
  );

/** It reports each failure twice, and a suite around it as well. */
const nodeSpec: TestFormat = (lines) => {
  const start = lines.lastIndexOf("✖ failing tests:");
  const suites = new Set(lines.flatMap((line) => /^ *▶ (.+)/.exec(line)?.[1] ?? []));
  const report = lines.slice(start + 1);
  return blocks(report, /^✖ (?<name>.+) \([\d.]+ms\)$/, /^(?:[✔▶ℹ﹣]|test at) /)
    .filter(({ head: { name = "" }, body }) => body.length > 0 || !suites.has(name))
    .map((block) => {
      const test = described(block);
      return { ...test, place: test.place ?? /^test at (.+:\d+):\d+$/.exec(report[block.at - 1] ?? "")?.[1] };
    });
};

/** The name comes after the report. */
const bun: TestFormat = (lines) => {
  const end = lines.findIndex((line) => /^\d+ tests? failed:$/.test(line));
  return blocks(
    (end < 0 ? lines : lines.slice(0, end)).toReversed(),
    /^\(fail\) (?<name>.+?)(?: \[[\d.]+m?s\])?$/,
    /^\(\w+\) /,
  )
    .toReversed()
    .map(({ head: { name = "" }, body }) => {
      const report = body.toReversed();
      const at = report.findIndex((line) => /^\w*[eE]rror: /.test(line));
      return { name, place: placeIn(report), message: at < 0 ? undefined : messageIn(report.slice(at)) };
    });
};

const playwright: TestFormat = (lines) =>
  blocks(lines, /^\d+\) (?:\[[^\]]+\] › )?(?<file>\S+):\d+:\d+ › (?<name>.+?)[ ─]*$/, /^\d+ failed$/).map(described);

const crossed = listed(new RegExp(`^[×✕] (?<name>.+?)${TIME}`));
/** Other tools put a cross before any error. */
const ticks: TestFormat = (lines) =>
  lines.some((line) => /^ *(?:RUN +v\d|❯ .* failed|FAIL |[✓✕] )/.test(line)) ? crossed(lines) : [];

export const JAVASCRIPT_FORMATS: TestFormat[] = [
  firstOf(vitest, jest, ticks),
  firstOf(playwright, mocha),
  tap,
  nodeSpec,
  bun,
];
