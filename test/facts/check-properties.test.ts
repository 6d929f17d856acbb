import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { observed } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";
import { REAL_RUNS } from "../support/runner-output.ts";

const SEED = Number(process.env.CHECKS_SEED ?? 7);
const CASES = Number(process.env.CHECKS_CASES ?? 400);

const count = fc.integer({ min: 1, max: 30 });
const word = fc.constantFrom("passed", "passing", "ok", "Tests", "'passed|failed'", "'test result'", "'fail 0'", "OK");
const filter = fc.oneof(
  count.map((n) => `head -${n}`),
  count.map((n) => `tail -n ${n}`),
  fc.integer({ min: 1, max: 8 }).map((n) => `tail -${n}`),
  count.map((n) => `tail -c ${n * 3}`),
  count.map((n) => `head -c ${n * 20}`),
  count.map((n) => `sed -n ${n},${n + 2}p`),
  count.map((n) => `cut -c1-${n}`),
  word.map((text) => `grep -E ${text}`),
  word.map((text) => `grep -m1 -A1 -E ${text}`),
  fc.constantFrom("grep -vi fail", "grep -viE 'fail|error'", "grep -oE '[0-9]+ passed.*'", "grep -v warning"),
  fc.constantFrom("cat", "tee copy.log", "sort", "awk '/pass/'", "wc -l", "sed /fail/Id"),
);
const pipes = fc.array(filter, { maxLength: 2 }).map((filters) => filters.map((text) => ` | ${text}`).join(""));

/** RUN is the check, and PIPES the filters. */
const SCRIPTS = [
  "RUN 2>&1 PIPES",
  "RUN PIPES || true",
  "RUN PIPES; true",
  'RUN PIPES; echo "EXIT: $?"',
  'RUN PIPES; echo "exit code: $PIPESTATUS"',
  "RUN PIPES && echo OK || echo no",
  'RUN PIPES; echo "5 passed"',
  "set -o pipefail; RUN PIPES",
  "set -o pipefail; bash -c 'RUN | tail -1'",
  "set -e; if RUN PIPES; then echo fine; fi",
  "set -e; { RUN PIPES; true; } && true",
  "! RUN PIPES",
  "(RUN; exit 0) PIPES",
  "RUN > out.log 2>&1; cat out.log PIPES",
  "RUN > out.log; status=$?; cat out.log PIPES; exit $status",
  "{ RUN; } > out.log; cat out.log PIPES",
  "RUN > /dev/null; cat good.log",
  'out=$(RUN); echo "$out" PIPES',
  "for n in 1; do RUN; done PIPES",
  "RUN PIPES & wait",
];
/** Each passes on its command's output and status. */
const WRAPPERS = [
  "",
  "",
  "timeout 60 ",
  "env CI=1 ",
  "uv run --env-file .env ",
  "docker compose run --rm app ",
  "nix develop -c ",
];
const REMOTES = ["", "", "", "nix-shell --run ", "docker exec app sh -c ", "ssh build "];
/** What agents keep of a long output. */
const CUTS: ((lines: string[], n: number) => string[])[] = [
  (lines) => lines,
  (lines) => lines,
  (lines, n) => [...lines.slice(0, n), `... [${lines.length} lines truncated] ...`],
  (lines, n) => ["<persisted-output>", "Preview (first 2KB):", ...lines.slice(0, n), "...", "</persisted-output>"],
  (lines, n) => [...lines.slice(0, n), "…900 tokens truncated…", ...lines.slice(-10)],
  (lines, n) => [...lines.slice(-n - 10), "", "[Showing lines 90-99 of 99. Full output: /tmp/pi-bash.log]"],
];

const cases = fc.sample(
  fc.record({
    run: fc.constantFrom(...REAL_RUNS.filter(({ status }) => status !== 0)),
    script: fc.constantFrom(...SCRIPTS),
    wrapper: fc.constantFrom(...WRAPPERS),
    remote: fc.constantFrom(...REMOTES),
    cut: fc.constantFrom(...CUTS),
    asScript: fc.boolean(),
    pipes,
    count,
  }),
  { seed: SEED, numRuns: CASES, unbiased: true },
);

/** One real Bash runs every script, with a stand-in for the check that replays its output and status. */
function replayAll() {
  const folder = mkdtempSync(join(tmpdir(), "handnote-checks-"));
  try {
    for (const { name, output } of REAL_RUNS) writeFileSync(join(folder, name), output);
    writeFileSync(join(folder, "good.log"), "5 passed in 0.1s\n");
    const scripts = cases.map(({ run, script, pipes }) => {
      const body = script.replace("RUN", "replay").replace("PIPES", () => pipes);
      return `replay() { cat ${run.name} 2>/dev/null; return ${run.status}; }; export -f replay\n(${body}) 2>&1; printf '\\0%s\\0' $?`;
    });
    writeFileSync(join(folder, "all.sh"), scripts.join("\n"));
    return execFileSync("bash", ["all.sh"], { cwd: folder, encoding: "utf8", maxBuffer: 2 ** 28 }).split("\0");
  } finally {
    rmSync(folder, { recursive: true });
  }
}

it("no pipe, wrapper or truncation turns a failing run into a pass", { timeout: 600_000 }, () => {
  const replays = replayAll();
  const results = cases.map(({ run, script, wrapper, remote, cut, asScript, pipes, count }, index) => {
    const check = asScript ? run.command.replace(/^(timeout (?:-s INT )?\d+ )?.*/, "$1npm test") : run.command;
    const inner = script.replace("RUN", wrapper + check).replace("PIPES", () => pipes);
    const command = remote ? `${remote}'${inner.replaceAll("'", "'\\''")}'` : inner;
    const output = cut((replays[index * 2] ?? "").split("\n"), count).join("\n");
    const [found] = observed(record().bash(command, output, Number(replays[index * 2 + 1]))).checks();
    return { command, output, result: found?.result };
  });
  expect(results.filter(({ result }) => result === "passed" || result === undefined).slice(0, 8)).toEqual([]);
  // Calling everything unknown would pass too.
  expect(results.filter(({ result }) => result === "failed").length).toBeGreaterThan(CASES / 3);
});

it.each(REAL_RUNS.filter(({ status }) => status === 0))(
  "$name is a pass by its closing line",
  ({ command, output }) => {
    const tail = output.trimEnd().split("\n").slice(-10).join("\n");
    for (const builder of [
      record().bash(`${command} || true`, output),
      record().bash(`${command} 2>&1 | tail`, tail),
    ]) {
      expect(observed(builder).checks()).toMatchObject([{ result: "passed" }]);
    }
  },
);
