import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { readStored } from "../../lib/core/document/read.ts";
import { markStale } from "../../lib/core/document/sections/checks.ts";
import { handoff, observed } from "../support/pipeline.ts";
import { type RecordBuilder, record } from "../support/record-builder.ts";
import { realRun } from "../support/runner-output.ts";

const checks = (builder: RecordBuilder) =>
  observed(builder)
    .checks()
    .map(
      ({ command, result, stale, fromBefore }) =>
        `${command}: ${result}${fromBefore ? " before" : ""}${stale ? " stale" : ""}`,
    );

it.each([
  ["pytest a.py::test_x", "pytest a.py"],
  ["pytest -xvs 'tests/a.py::test_x[1]'", "uv run python -m pytest -q ./tests/"],
  ["pytest tests -k refund --tb short", "CI=1 timeout 60 pytest"],
  ["python -m unittest tests.cart.Refund", "python -m unittest tests.cart"],
  ['npx vitest run src/a.test.ts -t "adds up"', "npx vitest run src"],
  ["npm test -- a.test.ts", "npm run test"],
  ["go test ./cart -run TestTotal -v", "go test ./..."],
  ["go test", "go test -count=1 ./..."],
  ["cargo test --lib refund -- --nocapture", "cargo test"],
  ["cargo test -p cart", "cargo test --workspace"],
  ["mvn test -Dtest=CartTest", "mvn -q test"],
  ["./gradlew test --tests CartTest", "./gradlew test"],
  ["rspec spec/a_spec.rb:12", "bundle exec rspec spec"],
  ["npx eslint src/a.ts", "npx eslint ."],
  ["docker compose run --rm app pytest a.py", "docker compose run app pytest"],
])("%s is replaced by a later %s", (narrow, wide) => {
  expect(checks(record().bash(narrow, "", 1).bash(wide))).toEqual([`${wide}: passed`]);
  expect(checks(record().bash(wide, "", 1).bash(narrow))).toEqual([`${wide}: failed`, `${narrow}: passed`]);
});

it.each([
  ["pytest tests/ab.py", "pytest tests/a"],
  ["pytest a.py b.py", "pytest a.py"],
  ["pytest a.py", "pytest -k fast"],
  ["pytest a.py", "pytest -m 'not slow'"],
  ["pytest a.py", "pytest --ignore a.py"],
  ["pytest a.py", "pytest --lf"],
  ["pytest a.py", "pytest | head -1"],
  ["pytest a.py", "cd other && pytest"],
  ["DB=postgres pytest a.py", "pytest"],
  ["docker exec app pytest a.py", "pytest"],
  ["go test -race ./cart", "go test ./..."],
  ["go test ./cart", "go test"],
  ["cargo test --features tls", "cargo test"],
  ["cargo test -- --ignored", "cargo test"],
  ["make test", "make"],
  ["npm run test:e2e", "npm test"],
  ["pnpm --filter web test", "pnpm test"],
  ["npx tsc -p web", "npx tsc"],
])("a failure of %s outlasts a later %s", (first, second) => {
  expect(checks(record().bash(first, "", 1).bash(second))[0]).toBe(`${first}: failed`);
});

it("lets a script cover the runner that it is seen to start", () => {
  const builder = record().bash("npx vitest run a.test.ts", "", 1);
  expect(checks(builder.bash("npm test", "\n> app@1.0.0 test\n> vitest run\n\n RUN"))).toEqual(["npm test: passed"]);
});

it("keeps a failure, but no pass, beside a later run that may not have started", () => {
  const after = (status: number) => checks(record().bash("npm test", "", status).bash("npm ci && npm test", "boom", 1));
  expect([after(1), after(0)]).toEqual([["npm test: failed", "npm test: unknown"], ["npm test: unknown"]]);
});

it("keeps a stale failure behind newer stale passes", () => {
  const builder = record().bash("mypy", "", 1);
  for (const name of "abcd") builder.bash(`pytest ${name}`);
  expect(checks(builder.write("a.py"))[0]).toBe("mypy: failed stale");
});

const firstSession = () =>
  record().user("Fix the cart").bash("cd api && pytest tests", realRun("pytest").output, 1).bash("npm run lint");

it("carries a failure and its tests over hop after hop, marked as from before", async () => {
  const first = await handoff(firstSession());
  const second = await handoff(record().user(first).read("a.py"));
  const third = await handoff(record().user(second));
  expect(third).toContain("- `cd api && pytest tests`: failed, from before this session\n");
  expect(readStored(third).checks).toEqual([{ ...readStored(first).checks[0], fromBefore: true }]);
  expect(readStored(third).checks[0]?.failures).toHaveLength(3);
});

it.each([
  ["cd api && pytest tests", ["cd api && pytest tests: passed"]],
  ["cd api; uv run pytest -q", ["cd api && uv run pytest -q: passed"]],
  ["cd api && pytest tests/a.py", ["cd api && pytest tests: failed before", "cd api && pytest tests/a.py: passed"]],
  ["pytest tests", ["cd api && pytest tests: failed before", "pytest tests: passed"]],
  ["touch api/a.py", ["cd api && pytest tests: failed before stale"]],
])("after a hop and %s", async (command, expected) => {
  expect(
    checks(
      record()
        .user(await handoff(firstSession()))
        .bash(command),
    ),
  ).toEqual(expected);
});

it("ends a carried failure of a command that only the model called a check", async () => {
  const reply = "## Context\n### Goal\nFix it.\n## Checks\n- `node smoke.js`\n## Task\n1. Go on.";
  const next = record().user(await handoff(record().user("Fix it").bash("node smoke.js", "boom", 1), reply));
  expect(checks(next)).toEqual(["node smoke.js: failed before"]);
  expect(checks(next.bash("node smoke.js"))).toEqual(["node smoke.js: passed"]);
});

it.each(["DB_PASSWORD=hunter2 npm test", `pytest -k '${"refund or ".repeat(40)}total'`])(
  "ends a carried failure that a handoff does not spell in full: %#",
  async (command) => {
    const next = record().user(await handoff(record().user("Go").bash(command, "", 1)));
    expect(checks(next)).toHaveLength(1);
    expect(checks(next.bash(command))).toEqual([`${command}: passed`]);
  },
);

it("takes the newer of two handoffs' word on a check", async () => {
  const [failed, passed] = await Promise.all(
    [1, 0].map((status) => handoff(record().user("Go").bash("mypy", "", status))),
  );
  expect(checks(record().user(`${failed}`).user(`${passed}`))).toEqual([]);
  expect(checks(record().user(`${failed}`).user(`${failed}`))).toEqual(["mypy: failed before"]);
});

it("carries the failure in a handoff of the first format", () => {
  const builder = record().user(readFileSync(new URL("../fixtures/v1/handoff.md", import.meta.url), "utf8"));
  expect(observed(builder).checks()).toMatchObject([
    { command: "npm test", result: "failed", errorLine: "Tests  1 failed", fromBefore: true, stale: false },
  ]);
});

describe("a failure that a later run clears", () => {
  const failures = (builder) =>
    observed(builder)
      .checks()
      .flatMap(({ command, result }) => (result === "failed" ? [command] : []));

  it.each([
    ["npx vitest run test/a.test.ts", "npm test", "Tests  9 passed (9)", true],
    ["node --test test/a.js", "npm test", "> app@1.0.0 test\n> npm run build && node --test\n\n# fail 0", true],
    ["npm test -- test/a.js", "npm test", "", true],
    ["pytest tests/test_a.py", "make test", "9 passed in 1s", true],
    ["npx tsc --noEmit", "npm run check", "> biome check && tsc --noEmit", true],
    ["go test ./a", "GOCACHE=/tmp/c go test ./a", "", true],
    ["pytest tests/test_a.py", "npm test", "Tests  9 passed (9)", false],
    ["npx jest a.test.js", "npm test", "> app@1.0.0 test\n> mocha\n\n9 passing", false],
    ["npx playwright test a.spec.ts", "npm test", "", false],
    ["npx vitest run test/a.test.ts", "npm run test:unit", "", false],
    ["npx vitest run test/a.test.ts", "npm test -- b.test.ts", "", false],
    ["npx vitest run test/a.test.ts", "npm test | tail -1", "", false],
    ["npx vitest run test/a.test.ts", "npm run lint", "", false],
    ["cd web && npx vitest run a.test.ts", "npm test", "", false],
  ])("%s, then %s printing %j", (narrow, wide, output, isCleared) => {
    expect(failures(record().bash(narrow, "", 1).bash(wide, output))).toEqual(isCleared ? [] : [narrow]);
  });

  const [FAIL, OK] = ["FAIL\tapp/config\t0.3s\nFAIL", "ok  \tapp/config\t0.4s"];
  it.each([
    ["RUN | tail -2; echo rerun; RUN | tail -1", `${FAIL}\nrerun\n${OK}`, "passed"],
    ["RUN | tail -2; RUN | tail -2", `${FAIL}\n${OK}`, "passed"],
    ["RUN; RUN", `${FAIL}\n${OK}`, "passed"],
    ["RUN || RUN", `${FAIL}\n${OK}`, "passed"],
    ["RUN | tail -2; RUN | tail -2", `${OK}\n${FAIL}`, "failed"],
    ["RUN | tail -2; RUN | tail -2", `${FAIL}\n${FAIL}`, "failed"],
  ])("a rerun in one call: %s printing %j", (script, output, result) => {
    const builder = record().bash(script.replaceAll("RUN", "go test ./config"), output);
    expect(observed(builder).checks()).toMatchObject([{ command: "go test ./config", result }]);
  });
});

it("says that a script's status was hidden, also once it is stale", async () => {
  const text = await handoff(
    record().user("Go.").bash("npm test 2>&1 | tail", "Tests  9 passed (9)").bash("pytest | tail", "9 passed in 1s"),
  );
  expect(text).toContain("- `npm test`: passed by its output, but its exit status was hidden\n- `pytest`: passed\n");
  expect(markStale(text)).toContain("was hidden, stale (files changed since)\n");
});

it.each([
  ["make build | head -c 40; exit 1", "compiling\nerror: cannot find modu", "error: cannot find"],
  ["make build", "compiling\n[The rest of the output was truncated]", undefined],
])("takes no half word or mark of a cut for the error of %s", (script, output, errorLine) => {
  expect(observed(record().bash(script, output, 1)).checks()[0].errorLine).toBe(errorLine);
});
