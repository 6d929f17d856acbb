import { expect, it } from "vitest";
import type { Result } from "../../lib/core/record/record.ts";
import { observed } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";
import { realRun } from "../support/runner-output.ts";

const results = (command: string, output: string, ending: number | Result = 0) =>
  observed(record().bash(command, output, ending))
    .checks()
    .map(({ result }) => result)
    .join();
const head = (name: string, count: number) => realRun(name).output.split("\n").slice(0, count).join("\n");
const tail = (name: string, count: number) =>
  realRun(name)
    .output.split("\n")
    .slice(-count - 1)
    .join("\n");

it.each([
  ["cargo test --lib 2>&1 | head -20", head("cargo", 20), 0, "failed"],
  ["cargo test 2>&1 | head -3", head("cargo", 3), 0, "unknown"],
  ["cargo test 2>&1 | head -9", head("cargo-second", 9), 0, "unknown"],
  ["timeout 2 cargo test | tail", tail("cargo-hung", 10), 0, "unknown"],
  ["timeout 2 go test ./... | tail", "ok  \tshop/auth\t0.1s", 0, "unknown"],
  ["npm test | tail", "Compiled successfully", 0, "unknown"],
  ["npm test | tail", "5 passing\nKilled", 0, "unknown"],
  ["cargo build 2>&1 | tail -1", head("cargo-pass", 1), 0, "passed"],
  ["node --test | tail -8", tail("node-cancelled", 8), 0, "failed"],
  ["npx vitest run | tail -4", tail("vitest-import", 4), 0, "unknown"],
  ["npx playwright test | tail -1", tail("playwright", 1), 0, "unknown"],
  ["tox || true", realRun("tox").output, 0, "failed"],
  ["mix test || true", realRun("mix-invalid").output, 0, "failed"],
  ["dotnet test | tail", "Passed!  - Failed:     0, Passed:     3, Skipped:     0, Total:     3", 0, "passed"],
  ["dotnet test | tail", "Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3", 0, "failed"],
  ["pytest | grep passed", "5 passed in 0.1s", 0, "passed"],
  ["npx mocha | grep passing", "5 passing", 0, "unknown"],
  ["npm test 2>&1 | grep -v warning | tail", "5 passing", 0, "passed"],
  ["npm test | head -50", "5 passing", 0, "passed"],
  ["npm test --workspaces | tail -1", "5 passing", 0, "unknown"],
  ["make test 2>/dev/null | tail", "5 passed", 0, "unknown"],
  ["npm test > t.log 2>&1; tail t.log", "5 passing", 0, "passed"],
  ["npm test > new.log; tail old.log", "5 passing", 0, "unknown"],
  ['npm test | tail -1; echo "All tests passed"', "All tests passed", 0, "unknown"],
  ["npm test", "--- FAIL: TestTotal (0.00s)", 0, "failed"],
  ["npm run typecheck", realRun("tsc").output, 0, "failed"],
  ["npm test", `${realRun("tsc").output}5 passing`, 0, "passed"],
  ["flake8 --exit-zero", "", 0, "unknown"],
])("output: %s printing %j with status %i is %s", (command, output, status, expected) => {
  expect(results(command, output, status)).toBe(expected);
});

it.each([
  ["set -o pipefail; make test | grep passed", "3 passed", 2, "failed"],
  ["set -o pipefail; make test | grep passed", "", 2, "failed"],
  ["set -euo pipefail; npm test | tee t.log | grep passed", "3 passed", 1, "failed"],
  ["set -o pipefail; npm test | tail -1", "3 passed", 1, "failed"],
  ["set -o pipefail; npm test | grep FAIL", "", 1, "unknown"],
  ["set -o pipefail; npm test | head -1", "RUN", 141, "unknown"],
  ['npm test 2>&1 | tail -3; echo "EXIT: $?"', "Start at 07:00\nEXIT: 0", 0, "unknown"],
  ['npm test | grep FAIL; echo "exit: $?"', "exit: 1", 0, "unknown"],
  ['npx tsc; echo "EXIT: $?"', "EXIT: 0", 0, "passed"],
  ["npx tsc; echo $?", "2", 0, "failed"],
  ['timeout 5 npm test; echo "rc=$?"', "rc=124", 0, "unknown"],
  [`npm test | tail -1; echo "status \${PIPESTATUS[0]}"`, "3 passed\nstatus 1", 0, "failed"],
  ['npx tsc; echo "exit $?"; npm test; echo "exit $?"', "exit 0\nexit 1", 0, "passed,failed"],
  ['npm test > t.log; rc=$?; tail -1 t.log; printf "rc=%s\\n" "$rc"', "rc=0", 0, "passed"],
  ["npm test > t.log; rc=$?; tail -1 t.log; exit $rc", "3 passed", 1, "failed"],
  ["npx tsc && echo OK || echo BROKEN", "OK", 0, "passed"],
  ["npx tsc && echo OK || echo BROKEN", "BROKEN", 0, "failed"],
  ["npx tsc | tail && echo OK", "OK", 0, "unknown"],
  ["set -e; if npm test; then echo a; fi", "", 0, "unknown"],
  ["test -d web || exit 0; npm test", "", 0, "unknown"],
  ["make test && git push", realRun("make").output, 2, "failed"],
  ["mise trust && mise run lint", "[lint] ERROR task failed", 1, "failed"],
  ["npm ci && npm test", "npm error code EUSAGE", 1, "unknown"],
  ["npm test && ./deploy.sh", "5 passed", 1, "unknown"],
  ["npx tsc | tail; npm test", `${realRun("tsc").output}Tests  1 failed`, 1, "failed,failed"],
  ["npm run lint | tail; npm test", "Tests  1 failed", 0, "unknown,failed"],
  ["docker exec -d app pytest", "", 0, "unknown"],
  ["docker exec app sh -c 'cd api && pytest'", "", 0, "passed"],
  ["docker exec app sh -c 'pytest | tail -1'", "", 0, "unknown"],
  ["ssh build 'pytest | grep FAILED'", "", 1, "unknown"],
])("status: %s printing %j with status %i is %s", (command, output, status, expected) => {
  expect(results(command, output, status)).toBe(expected);
});

it.each<[Result, string, string]>([
  [{ kind: "running" }, "5 passed", "still running"],
  [{ kind: "running" }, "--- FAIL: TestTotal (0.00s)", "failed"],
  [{ kind: "unknown" }, "", "unknown"],
  [{ kind: "unknown" }, "5 passed", "passed"],
  [{ kind: "failed", exitCode: 2 }, "Command terminated by signal 11", "failed"],
  [{ kind: "failed" }, `Exit code 1\n${"x".repeat(1000)}`, "failed"],
  [{ kind: "failed" }, "make: *** [test] Error 1", "failed"],
  [{ kind: "failed" }, "Blocked by the project's policy", ""],
])("a call that is %j after printing %j is %j", (result, output, expected) => {
  expect(results("make test", output, result)).toBe(expected);
});

it.each([
  "mvn clean install",
  "mvn -q -pl core -am package",
  "make fmt test",
  "make -C api clean all",
  "just fmt lint",
  "./gradlew clean spotlessApply check",
  "npm run ci",
  "docker compose -f x run app pytest",
  "docker compose -p shop --profile ci run --rm -e CI=1 --no-deps app npm test",
  "docker-compose exec -u root -w /app web bundle exec rspec",
  'docker run --rm -it -v "$PWD":/src --network host golang:1.22 go test ./...',
  "podman run --rm node timeout 60 npx jest",
  "kubectl -n ci exec api -- pytest",
  "uv run --env-file .env pytest",
  "uv run --frozen --python 3.12 -m pytest",
  "uv --directory api run pytest",
  "uvx --from ruff ruff check",
  "poetry run coverage run --source src -m pytest",
  "coverage run -m pytest",
  "python -X dev -W error -m unittest",
  "conda run -n test pytest",
  'nix-shell --run "pytest -q"',
  "nix-shell -p go --command 'cd api && go vet ./...'",
  "nix develop .#ci --command cargo test",
  "direnv exec . mise exec -- pnpm --filter web exec vitest run",
  "ssh -p 2222 build 'cd app && make test'",
  "npx dotenv -e .env.test -- c8 mocha",
  "pixi run test",
])("knows %s as a check", (command) => {
  expect(observed(record().bash(command, "", 1)).checks()).toMatchObject([{ command, result: "failed" }]);
});

it.each([
  "docker run --rm python pip install pytest",
  "docker run --rm python which pytest",
  "docker compose exec test ls",
  "uv run --with pytest python seed.py",
  "uv add --dev pytest",
  "pnpm add -D vitest",
  "python -m pip install pytest",
  "nix-shell -p pytest --run 'python seed.py'",
  "ssh build 'cat test.log'",
  "make install",
  "mvn dependency:tree",
  "docker compose run app pytest --collect-only",
])("takes %s for no check", (command) => {
  expect(results(command, "")).toBe("");
});
