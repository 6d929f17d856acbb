import { expect, it } from "vitest";
import { observed } from "../support/pipeline.ts";
import { type RecordBuilder, record } from "../support/record-builder.ts";

const checks = (builder: RecordBuilder, proposed?: string[]) =>
  observed(builder)
    .checks(proposed)
    .map(({ command, result, stale }) => `${command}: ${result}${stale ? " stale" : ""}`);

it.each([
  ["npm test | tail -5", "Tests  2 failed | 8 passed (10)", 0, ["npm test: failed"]],
  ["npm test | tail -5", "2 failed", 0, ["npm test: failed"]],
  ["npm test 2>&1 | tail", "Tests: 0 failed, 10 passed", 0, ["npm test: passed"]],
  ["npm test | tail", "✓ retries after 2 failed logins\n3 passing", 0, ["npm test: passed"]],
  ["npm test | tail", "Error: expected in this test\n3 passing", 0, ["npm test: passed"]],
  ["npm test | tail", "10 passed 2 failed", 0, ["npm test: failed"]],
  ["npm test | tail", "Summary - 10 passed and 2 suites failed today", 0, ["npm test: failed"]],
  ["npm test | tail", "TypeError: x\nFAIL a.test.ts\n3 passed", 0, ["npm test: failed"]],
  ["mvn test | tail", "Tests run: 5, Failures: 0, Errors: 1", 0, ["mvn test: failed"]],
  ["npm test | head -2", "> vitest run", 0, ["npm test: unknown"]],
  ["npm test || true", "", 0, ["npm test: unknown"]],
  ["npm test; echo done", "done", 0, ["npm test: unknown"]],
  ["npm test | grep FAIL", "", 1, ["npm test: unknown"]],
  ["npm test &", "", 0, ["npm test: unknown"]],
  ["set -o pipefail; npm test | tail -1", "", 0, ["npm test: passed"]],
  ["npm test", "\u001b[31m3 failing\u001b[0m", 0, ["npm test: failed"]],
  ["pytest -q | tail -1", "=== 1 failed, 4 passed in 0.2s ===", 0, ["pytest -q: failed"]],
  ["go test ./... | tail", "ok  \tpkg/a\t0.1s\nFAIL\tpkg/b\t0.2s", 0, ["go test ./...: failed"]],
  ["go test ./... | head -1", "ok  \tpkg/a\t0.1s", 0, ["go test ./...: unknown"]],
  ["cargo test | tail -2", "test result: ok. 5 passed; 0 failed; 0 ignored", 0, ["cargo test: passed"]],
  [
    "cd web && npx tsc --noEmit | head",
    "a.ts(1,1): error TS2304: Cannot find name 'x'.",
    0,
    ["cd web && npx tsc --noEmit: failed"],
  ],
  ["npm run lint && npm test", "", 0, ["npm run lint: passed", "npm test: passed"]],
  ["npm run lint && npm test", "Tests  1 failed (1)", 1, ["npm run lint: passed", "npm test: failed"]],
  ["npx tsc && npm test", "a.ts(1,1): error TS2304: x", 2, ["npx tsc: failed"]],
  ["npm run lint && npm test", "something broke", 1, ["npm run lint && npm test: failed"]],
  ["npm test && cat out", "cat: fixture: No such file\nTests  1 failed", 1, ["npm test: failed"]],
  ["set -e; npm test && echo fine; echo done", "done", 0, ["npm test: unknown"]],
  ["npm test && git push", "5 passed\nerror: failed to push some refs", 1, ["npm test: passed"]],
  ["npm test && npm run build", "a.ts(1,1): error TS2304: x", 1, ["npm test && npm run build: failed"]],
  ["npm test && git push", "rejected", 1, ["npm test: unknown"]],
  ["cd nope && npm test", "bash: cd: nope: No such file or directory", 1, []],
  ["npm test | tee test.log", "4 passed", 0, ["npm test: passed"]],
  ["uv run python -m pytest; true", "", 0, ["uv run python -m pytest: unknown"]],
  [
    "make -j 4 test && ./gradlew build && pnpm --filter web typecheck",
    "",
    0,
    ["make -j 4 test: passed", "./gradlew build: passed", "pnpm --filter web typecheck: passed"],
  ],
  ["npm run lint >/dev/null; npm test", "5 passed", 0, ["npm run lint: unknown", "npm test: passed"]],
  ["pytest a >/dev/null; pytest b", "5 passed", 0, ["pytest a: unknown", "pytest b: passed"]],
  ["npm run lint && npm test | tail", "5 passed", 0, ["npm run lint: passed", "npm test: passed"]],
  [
    "cargo fmt --check; cargo test",
    "Diff in a.rs:3:\ntest result: ok",
    0,
    ["cargo fmt --check: failed", "cargo test: passed"],
  ],
  [
    "npx prettier --check . | tail",
    "[warn] Code style issues found in 2 files.",
    0,
    ["npx prettier --check .: failed"],
  ],
  ["rails test | tail", "9 runs, 12 assertions, 0 failures, 1 errors, 0 skips", 0, ["rails test: failed"]],
  ["jest | tail", 'Jest: "global" coverage threshold for lines (80%) not met: 71%\n9 passed', 0, ["jest: failed"]],
  ["pytest -v | head", "a.py::test_b FAILED [ 20%]", 0, ["pytest -v: failed"]],
  ["npm test | tail", "[warn] upload attempt 1 failed, retrying\n5 passed", 0, ["npm test: passed"]],
  ["timeout 60 npm test", "RUN v1", 124, ["timeout 60 npm test: unknown"]],
  ["cd a && npm test && cd ../b && make", "boom", 1, ["(cd a && npm test) && (cd b && make): failed"]],
  ["make -n test && npm run build --dry-run && docker exec db ls && npx cowsay test", "", 0, []],
  ["npm ci && npm install jest && npm run publish && echo npm test && tsc --version && cat test.sh", "", 0, []],
])("%s printing %j with status %i", (command, output, status, expected) => {
  expect(checks(record().bash(command, output, status).assistant("All tests pass."))).toEqual(expected);
});

it.each([
  "./gradlew :app:testDebugUnitTest",
  "./mvnw -pl core verify",
  "uv run --with pytest-cov pytest",
  "cargo +nightly clippy",
  "npx turbo run test",
  "docker compose exec -T web python -m pytest",
  "xvfb-run -a npm test",
  "npx cross-env CI=1 jest",
  "npx vitest@latest run",
  "php artisan test",
  "php vendor/bin/phpunit",
  "npm run typeCheck",
])("knows %s as a check", (command) => {
  expect(checks(record().bash(command, "", 1))).toEqual([`${command}: failed`]);
});

it("keeps the latest result, and marks it stale once a file changes", () => {
  const builder = record().bash("npm test", "1 failed", 1).bash("npm run test 2>&1");
  expect(
    checks(
      builder
        .bash("echo x > /tmp/note; cat a.ts; rm out.log; python -c 'print(open(p).read())'")
        .edit("a.ts", "", { result: { kind: "failed" } }),
    ),
  ).toEqual(["npm run test: passed"]);
  expect(checks(builder.edit("a.ts"))).toEqual(["npm run test: passed stale"]);
});

it.each([
  "sed -i s/a/b/ src/*.ts",
  "git stash",
  'for f in a b; do sed -i 1d "$f"; done',
  "npx prettier --write .",
  "python3 - <<'EOF'\nopen('a.ts', 'w').write('x')\nEOF",
  `node -e "fs.writeFileSync(p, s)"`,
])("is stale after %s", (command) => {
  expect(checks(record().bash("npm test").bash(command))).toEqual(["npm test: passed stale"]);
});

it.each([
  ["npx eslint --fix . > lint.log", "", 0, true],
  ["npx eslint --fix . 2>&1 | tee lint.txt", "", 0, true],
  ["npx eslint . --fix", "1:1  error  x is not defined", 1, true],
  ["npm run lint -- --fix", "", 0, true],
  ["npm run lint:fix", "", 0, true],
  ["pnpm format", "", 0, true],
  ["make fmt", "", 0, true],
  ["uv run ruff format src", "", 0, true],
  ["npx vitest run -u", "", 0, true],
  ["git merge topic", "CONFLICT (content): Merge conflict in a.ts\nAutomatic merge failed", 1, true],
  ["git -C . rebase main", "CONFLICT (content): Merge conflict in a.ts\nerror: could not apply 1a2b", 1, true],
  ["git stash pop", "CONFLICT (content): Merge conflict in a.ts", 1, true],
  ["git pull && git reset --hard HEAD~", "Already up to date.", 0, true],
  ["git pull", "Already up to date.", 0, false],
  ["git merge nope", "merge: nope - not something we can merge", 1, false],
  ["git merge-base main HEAD", "1a2b", 0, false],
  ['git commit -m "Add --fix flag"', "", 0, false],
  ["git commit -m --fix", "", 0, false],
  ['gh pr create --title "Run prettier --write on save"', "", 0, false],
  ["grep -rn -- --write src", "", 0, false],
  ["echo use --fix", "", 0, false],
  ["npx eslint --fix-dry-run .", "", 0, false],
  ["npm run format:check", "", 0, false],
  ["cargo fmt --check", "", 0, false],
  ["git switch -c topic", "", 0, false],
  ["npx tsc | tail > types.txt", "", 0, false],
])("after %s printing %j with status %i, stale is %s", (command, output, status, stale) => {
  expect(observed(record().bash("npm test").bash(command, output, status)).checks()[0]).toMatchObject({
    command: "npm test",
    stale,
  });
});

it("shows at most three stale checks", () => {
  const builder = record();
  for (const name of "abcde") builder.bash(`pytest ${name}`);
  expect(checks(builder.write("a.py").bash("mypy"))).toEqual([
    "pytest c: passed stale",
    "pytest d: passed stale",
    "pytest e: passed stale",
    "mypy: passed",
  ]);
});

it("never lets passing checks push out a failure", () => {
  const builder = record().bash("mypy", "Found 1 error", 1);
  for (let n = 0; n < 20; n++) builder.bash(`pytest t${n}`);
  expect(checks(builder)).toEqual([
    "mypy: failed",
    ...Array.from({ length: 11 }, (_, n) => `pytest t${n + 9}: passed`),
  ]);
});

it("calls an interrupted check unknown", () => {
  expect(checks(record().bash("npm test", "3 passed", { kind: "interrupted" }))).toEqual(["npm test: unknown"]);
});

it("tells a check that failed without an exit status from one that was blocked", () => {
  const ending = (output: string) => checks(record().bash("npm test", output, { kind: "failed" }));
  expect([ending("Tests  2 failed"), ending("Error: blocked by policy")]).toEqual([["npm test: failed"], []]);
});

it("carries the key error line", () => {
  const output = "> vitest\nAssertionError: expected 3 to be 4\n Tests  1 failed\nnpm error code 1";
  expect(observed(record().bash("npm test", output, 1)).checks()[0]?.errorLine).toBe(
    "AssertionError: expected 3 to be 4",
  );
});

it("does not take what the code under test logged for the key error line", () => {
  const output = "console.error\n  Error: expected noise\n FAIL a.test.ts\nTests: 1 failed, 1 total";
  expect(observed(record().bash("jest", output, 1)).checks()[0]?.errorLine).toBe("FAIL a.test.ts");
});

it("takes a command that the model names only if it ran, with the real result", () => {
  const builder = record().bash("node smoke.js | tail -1", "Error: boom").bash("node other.js");
  expect(checks(builder, ["node smoke.js | tail -1", "node never-ran.js"])).toEqual(["node smoke.js: failed"]);
});
