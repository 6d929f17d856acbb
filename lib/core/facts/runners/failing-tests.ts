import type { Check, FailingTest } from "../../document/sections/checks.ts";
import { groupBy } from "../../text/group.ts";
import { outputLines } from "./check-output.ts";
import {
  type Block,
  blocks,
  described,
  firstMatch,
  firstOf,
  listed,
  messageIn,
  placeIn,
  type TestFormat,
} from "./report-blocks.ts";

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

const PYTHON_FORMATS: TestFormat[] = [pytest, unittest];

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

const JAVASCRIPT_FORMATS: TestFormat[] = [firstOf(vitest, jest, ticks), firstOf(playwright, mocha), tap, nodeSpec, bun];

/** A test's messages follow its verdict, or with `-v` its start. A parent fails with its subtests. */
const go: TestFormat = (lines) => {
  const all = blocks(
    lines,
    /^(?:--- (?<verdict>[A-Z]+):|=== (?:RUN|CONT|NAME)) +(?<name>\S+)/,
    /^(?:FAIL|PASS|ok)(?:\s|$)/,
  );
  const byName = groupBy(all, ({ head }) => head.name);
  const failed = all.flatMap(({ head: { verdict, name = "" } }) => (verdict === "FAIL" ? name : []));
  return failed
    .filter((name, index) => !failed[index + 1]?.startsWith(`${name}/`))
    .map((name) => {
      const body = (byName.get(name) ?? []).flatMap((block) => block.body);
      // Where the output starts in the middle of this test, its messages have lost their heading.
      if (body.length === 0 && all[0]?.head.name === name)
        body.push(
          ...lines
            .slice(0, all[0].at)
            .filter((line) => /^ {4}/.test(line))
            .map((line) => line.trim()),
        );
      const panic = firstMatch(body, /^panic: .*?(?= \[recovered|$)/);
      if (panic) return { name, place: placeIn(body, "_test.go"), message: panic };
      // What a test logged looks like what it failed with. Testify puts its message on a line of its own.
      const said = body.filter((line) => /^\S+\.go:\d+:/.test(line));
      const key = said.find((line) => /:\d+:(?:$|.*(?:got|want|expect|should|!=))/i.test(line)) ?? said.at(-1);
      const [, place, message] = /^(\S+\.go:\d+): ?(.*)/.exec(key ?? "") ?? [];
      return { name, place, message: message || firstMatch(body, /^Error:\s+(.+)/) };
    });
};

const cargo: TestFormat = (lines) => {
  const reports = blocks(lines, /^---- (?<name>.+) stdout ----$/, /^failures:$/).map(
    ({ head: { name = "" }, body }) => {
      const at = body.findIndex((line) => /^thread .* panicked at /.test(line));
      const [, quoted, place] = /panicked at (?:'(.*)', )?(\S+?:\d+):\d+/.exec(body[at] ?? "") ?? [];
      return { name, place, message: quoted ?? messageIn(at < 0 ? body.slice(-1) : body.slice(at + 1)) };
    },
  );
  const list = blocks(lines, /^failures:$/, /^(?:test result|----)/).flatMap(({ body }) =>
    body.filter((line) => /^[\w:]+$/.test(line)),
  );
  const names = [...listed(/^test (?<name>.+) \.\.\. FAILED$/)(lines).map(({ name }) => name), ...list];
  const reported = new Set(reports.map(({ name }) => name));
  return [...reports, ...names.filter((name) => !reported.has(name)).map((name) => ({ name }))];
};

const surefireSummary: TestFormat = (lines) =>
  blocks(lines, /^(?:Failures|Errors|Failed tests|Tests in error):$/, /^Tests run: /)
    .flatMap(({ body }) => body.map((line) => /^(([\w$]+)\.[^\s:]+?)(?::(\d+)\S*)? (?:» )?(.+)/.exec(line)))
    .flatMap((match) => {
      const [, name, type, line, message] = match ?? [];
      return name ? { name, place: line && `${type}:${line}`, message } : [];
    });

const surefire: TestFormat = (lines) => {
  const heading = /^(?!Tests run)(?<name>\S+) +(?:-- )?Time elapsed: .*<<< (?:FAILURE|ERROR)!/;
  const reports = blocks(lines, heading, /^(?:Results:|Running |Tests run: )/).map(({ head, body }) => {
    const name = (head.name ?? "").replace(/^(.+)\(([\w.$]+\.[\w$]+)\)$/, "$2.$1");
    const frame = body.find((line) => line.startsWith(`at ${name.replace(/[([].*/, "")}(`));
    return { name, place: frame && /\((.+:\d+)\)/.exec(frame)?.[1], message: messageIn(body) };
  });
  const summary = surefireSummary(lines);
  return summary.length > reports.length ? summary : reports;
};

const gradle: TestFormat = (lines) =>
  blocks(lines, /^(?<name>[^\s>].* > .+) FAILED$/).map(({ head: { name = "" }, body: [first = ""] }) => {
    const [, message, place] = /^([\w.$]+(?:Error|Exception|Failure).*?)(?: at (\S+:\d+))?$/.exec(first) ?? [];
    return { name, place, message };
  });

const dotnet: TestFormat = (lines) =>
  blocks(lines, /^Failed (?<name>.+) \[[^\]]*m?s\]$/).map(({ head: { name = "" }, body }) => ({
    name,
    place: firstMatch(body, / in (.+:line \d+)$/)?.replace(":line ", ":"),
    message: messageIn(body.slice(body.indexOf("Error Message:") + 1)),
  }));

const exUnit: TestFormat = (lines) =>
  blocks(lines, /^\d+\) (?:(?:doc)?test|property) (?<name>.+ \([\w.]+\))$/, /^Finished in /).map((block) => {
    const [declared, ...body] = block.body;
    return described({
      ...block,
      body,
      head: { ...block.head, place: firstMatch(body, /^(\S+:\d+): \(test\)/) ?? declared },
    });
  });

const ctest = firstOf(
  listed(/^\d+ - (?<name>.+) \((?<message>Failed|Timeout|SEGFAULT|Not Run|Subprocess aborted)\)/),
  listed(/^\d+\/\d+ Test +#\d+: (?<name>\S+) \.+\*\*\*(?<message>Failed|Timeout|Exception)/),
);

const COMPILED_FORMATS: TestFormat[] = [go, cargo, surefire, gradle, dotnet, exUnit, ctest];

const rspecReports: TestFormat = (lines) =>
  blocks(lines, /^\d+\) (?<name>.+)/, /^Finished in /)
    .filter(({ body }) => body[0]?.startsWith("Failure/Error:"))
    .map((block) => {
      // An exception's name and text follow the line of source.
      const isRaised = /^[A-Z][\w:]*:$/.test(block.body[1] ?? "");
      return described({ ...block, body: block.body.slice(isRaised ? 1 : 0) });
    });

const rspec: TestFormat = (lines) => {
  const [reports, summary] = [rspecReports(lines), listed(/^rspec (?<place>\S+:\d+) # (?<name>.+)/)(lines)];
  return summary.length > reports.length ? summary : reports;
};

const minitest: TestFormat = (lines) =>
  blocks(lines, /^(?<name>[A-Z][\w:]*#test_.*?)(?: \[(?<place>.+:\d+)\])?:$/, /^\d+\) |^\d+ runs, /).map(described);

const phpunit: TestFormat = (lines) => {
  const end = lines.findIndex((line) => /^There (?:was|were) \d+ (?:risky|skipped|incomplete)/.test(line));
  return blocks(end < 0 ? lines : lines.slice(0, end), /^\d+\) (?<name>[\w\\]+::\w+.*)/, /^--$|^[A-Z]+!$/).map(
    described,
  );
};

const RUBY_AND_PHP_FORMATS: TestFormat[] = [firstOf(rspec, phpunit), minitest];

const MAX_NAMED = 10;
/** The output decides, not the command: `make test` may run anything, or several runners. */
const FORMATS = [...PYTHON_FORMATS, ...JAVASCRIPT_FORMATS, ...COMPILED_FORMATS, ...RUBY_AND_PHP_FORMATS];
const COUNT =
  /^ *(?:=+ |Tests:? +|test result: FAILED\. \d+ passed; |\d+ \w+, )?(\d+) fail(?:ed|ing|ures?)\b|^[ℹ#] fail (\d+)$/;

export function failingTests(output: string): Pick<Check, "failures" | "moreFailures"> {
  const lines = outputLines(output);
  const found = FORMATS.flatMap((format) => format(lines));
  const tests = [...new Map(found.map((test) => [`${test.name} ${test.place}`, test])).values()];
  if (tests.length === 0) return {};
  // A cut output names fewer tests than its summary counts.
  const total = lines.reduce((most, line) => {
    const [, count = 0, nodeCount = 0] = COUNT.exec(line) ?? [];
    return Math.max(most, Number(count), Number(nodeCount));
  }, tests.length);
  const failures = tests.slice(0, MAX_NAMED);
  return { failures, moreFailures: total - failures.length || undefined };
}
