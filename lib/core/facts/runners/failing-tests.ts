import type { Check } from "../../document/sections/checks.ts";
import { outputLines } from "./check-output.ts";
import { COMPILED_FORMATS } from "./formats/compiled.ts";
import { JAVASCRIPT_FORMATS } from "./formats/javascript.ts";
import { PYTHON_FORMATS } from "./formats/python.ts";
import { RUBY_AND_PHP_FORMATS } from "./formats/ruby-php.ts";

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
