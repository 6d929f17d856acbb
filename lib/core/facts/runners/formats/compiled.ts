import { groupBy } from "../../../text/group.ts";
import { blocks, described, firstMatch, firstOf, listed, messageIn, placeIn, type TestFormat } from "./blocks.ts";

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

export const COMPILED_FORMATS: TestFormat[] = [go, cargo, surefire, gradle, dotnet, exUnit, ctest];
