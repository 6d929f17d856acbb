import { blocks, described, firstOf, listed, type TestFormat } from "./blocks.ts";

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

export const RUBY_AND_PHP_FORMATS: TestFormat[] = [firstOf(rspec, phpunit), minitest];
