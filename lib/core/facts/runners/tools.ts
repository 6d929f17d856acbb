import { launchOf } from "./launchers.ts";

/** "any" is a script such as `check` or `ci`, which may hold all the others. */
export type CheckKind = "test" | "types" | "lint" | "build" | "any";

export interface Tool {
  kind: CheckKind;
  /** What runs, such as `pytest`, `go test` or `npm run lint`. */
  runner: string;
  /** Its options and operands. */
  args: string[];
  /** A package script, a make target or a shell script, whose steps are not known. */
  isScript?: true;
}

/** Each pattern matches the runner's own words, and no more. */
const TOOLS: [RegExp, CheckKind][] = [
  [/^(?:vitest(?: run)?|jest|mocha|ava|tap|jasmine|karma start|playwright test|cypress run|ng test)(?= |$)/, "test"],
  [/^(?:pytest|py\.test|unittest|doctest|tox|nox|behave|rspec|cucumber|phpunit|pest|ctest|bats|prove)(?= |$)/, "test"],
  [/^(?:gotestsum|ginkgo|cargo (?:nextest(?: run)?|llvm-cov|tarpaulin|t)|rebar3 (?:eunit|ct))(?= |$)/, "test"],
  [
    /^(?:go|cargo|deno|bun|dotnet|swift|mix|dart|flutter|bazel(?:isk)?|zig(?: build)?|stack|cabal|rails|artisan|hatch|forge|meson|lein|dune|gleam|django-admin|manage\.py|react-scripts) (?:run)?test(?= |$)/,
    "test",
  ],
  [/^(?:node|tsx)(?= (?:\S+ ){0,6}--test(?: |$))|^xcodebuild(?= (?:\S+ )*test(?: |$))/, "test"],
  [/^python[\d.]* (?:\S*manage\.py test|(?:\S*\/)?test_\S+\.py)|^ruby(?: -I ?\S+)? \S+_test\.rb/, "test"],
  [
    /^(?:tsc|tsgo|vue-tsc|svelte-check|mypy|(?:based)?pyright|(?:ty|pyrefly|cargo|deno|flow|astro) check)(?= |$)/,
    "types",
  ],
  [
    /^(?:eslint|oxlint|stylelint|flake8|pylint|rubocop|shellcheck|actionlint|staticcheck|phpstan|phpcs|ktlint|swiftlint|hadolint|yamllint|markdownlint(?:-cli2)?|tflint|govulncheck)(?= |$)/,
    "lint",
  ],
  [
    /^(?:biome (?:check|lint|ci)|ruff (?:check|\.)|golangci-lint run|go vet|cargo clippy|(?:deno|next|ng|helm) lint|pre-commit run|mix credo|(?:dart|flutter) analyze|terraform validate)/,
    "lint",
  ],
  [/^(?:prettier|black|isort|(?:ruff|mix) format|(?:cargo|deno) fmt)(?= .*--check)/, "lint"],
  [
    /^(?:(?:go|cargo|dotnet|swift|vite|next|ng|astro|bazel|zig|docker|stack|cabal|dune|nix) build|cmake --build|mix compile|xcodebuild|ninja|webpack)(?= |$)/,
    "build",
  ],
  [/^nix flake check(?= |$)/, "any"],
];

const RUNS_ONE_SCRIPT = /^(?:npm|pnpm|yarn|bun|deno|mise|nx|lerna|composer|poe|hatch|pdm|pixi)$/;
const RUNS_EVERY_OPERAND = /^(?:g?make|just|task|turbo|rake|gradlew?|mvn[wd]?|sbt|run-[sp]|npm-run-all)$/;
const RUNNER_OPTION = /^(?:-[wCfFx]|-pl|--(?:workspace|filter|prefix|cwd|dir|tests|exclude-task)|workspace)$/;
const NOT_THE_SCRIPT = /^-|=|^(?:workspace|run|run-script|run-many|affected|task|\d+)$/;
const NOT_A_CHECK = /(?:^|[:_./-])(?:watch|dev|serve|clean|publish|release|deploy|setup)(?:$|[:_.-])/;
const SCRIPT_NAMES: [RegExp, CheckKind][] = [
  [/(?:^|[:_-])(?:(?:unit|py)?tests?|spec|e2e|coverage)(?:$|[:_.-])|^t$/, "test"],
  [/(?:^|[:_-])(?:type-?check|types|tsc|mypy)(?:$|[:_.-])/, "types"],
  [/(?:^|[:_-])(?:lint|vet|clippy)(?:$|[:_.-])/, "lint"],
  [/(?:^|[:_-])(?:build|compile|assemble|package)(?:$|[:_.-])/, "build"],
  [/(?:^|[:_-])(?:check|ci|verify|validate)(?:$|[:_.-])/, "any"],
];

/** The tool or script that the words run themselves, if it tests, builds, lints or type-checks. */
function toolOf([program = "", ...rest]: string[]): Tool | undefined {
  // A version or toolchain, as in `vitest@latest` and `cargo +nightly`, does not change what runs.
  const name = program.replace(/^.*[\\/]|(?<=.)@[^/]*$|\.(?:exe|cmd|bat)$/g, "");
  const words = rest[0]?.startsWith("+") ? [name, ...rest.slice(1), rest[0]] : [name, ...rest];
  const line = words.map((word) => word.replace(/\s/g, "_")).join(" ");
  for (const [pattern, kind] of TOOLS) {
    const runner = pattern.exec(line)?.[0];
    if (runner) return { kind, runner: runner.replace(/ run$/, ""), args: words.slice(runner.split(" ").length) };
  }
  return shellScriptOf(name, rest) ?? scriptOf(name, rest);
}

/** One kind for several that run together. */
export function jointKind(kinds: CheckKind[]): CheckKind | undefined {
  return new Set(kinds).size > 1 ? "any" : kinds[0];
}

function shellScriptOf(name: string, words: string[]): Tool | undefined {
  const [file = "", ...args] = ["bash", "sh"].includes(name) ? words : [name, ...words];
  const kind = file.endsWith(".sh") ? kindOfScript(file.replace(/^.*\//, ""), name) : undefined;
  return kind && { kind, runner: file.replace(/^\.\//, ""), args, isScript: true };
}

function scriptOf(name: string, words: string[]): Tool | undefined {
  if (!RUNS_ONE_SCRIPT.test(name) && !RUNS_EVERY_OPERAND.test(name)) return undefined;
  if (/make$/.test(name) && words.includes("-n")) return undefined;
  const operands = words.filter((word, at) => !NOT_THE_SCRIPT.test(word) && !RUNNER_OPTION.test(words[at - 1] ?? ""));
  // `npm ci` installs, where `npm run ci` checks.
  if (/npm|bun/.test(name) && operands[0] === "ci" && !words.includes("run")) return undefined;
  if (/make$/.test(name) && operands.length === 0) return { kind: "build", runner: name, args: words };
  const scripts = operands
    .slice(0, RUNS_ONE_SCRIPT.test(name) ? 1 : undefined)
    .filter((word) => kindOfScript(word, name));
  const kind = jointKind(scripts.flatMap((script) => kindOfScript(script, name) ?? []));
  const args = words.filter((word) => !scripts.includes(word) && !["run", "run-script", "clean"].includes(word));
  return (
    kind && {
      kind,
      runner: [name, ...scripts].join(" ").replace(/ t$/, " test"),
      args,
      ...(!/^(?:gradle|mvn|sbt)/.test(name) && { isScript: true }),
    }
  );
}

function kindOfScript(script: string, runner: string): CheckKind | undefined {
  // Each of Maven's later phases runs the tests too.
  if (runner.startsWith("mvn") && /^(?:package|install)$/.test(script)) return "any";
  if (/make$/.test(runner) && script === "all") return "build";
  const words = script.replace(/[A-Z](?=[a-z])/g, (letter) => `-${letter.toLowerCase()}`);
  return NOT_A_CHECK.test(words) ? undefined : SCRIPT_NAMES.find(([pattern]) => pattern.test(words))?.[1];
}

export interface CommandLine {
  name: string;
  args: { text: string }[];
}

/** What a command comes down to, once its launchers are seen through. */
export interface Launched {
  tool?: Tool;
  /** In place of a tool, a script for another shell, as with `ssh host "make test"`. */
  script?: string;
  /** The launchers' options and operands. */
  settings: string[];
  /** It exits with 0 however the check ends. */
  hidesStatus: boolean;
}

const MAX_LAUNCHERS = 5;
const MAX_WORDS = 80;
const CHECKS_NOTHING =
  /^(?:--(?:version|help|watch(?:All)?|init|co|collect-only|fixtures|list\w*|show-?[cC]onfig|print-config|dry-run)|-h)$/;
const IGNORES_FAILURE =
  /^(?:--(?:exit-zero|ignore-errors|issues-exit-code=0|fail-never|no-exit-code)|-fn|-D(?:maven\.test\.failure\.ignore|testFailureIgnore)(?:=true)?)$/;

/** Whether a command tests, builds, lints or type-checks. */
export function checkKind(command: CommandLine): CheckKind | undefined {
  return launchedBy(command)?.tool?.kind;
}

export function launchedBy({ name, args }: CommandLine): Launched | undefined {
  let words = [name, ...args.slice(0, MAX_WORDS).map(({ text }) => text.slice(0, 2000))];
  const found: Launched = { settings: [], hidesStatus: words.some((word) => IGNORES_FAILURE.test(word)) };
  for (let depth = 0; depth <= MAX_LAUNCHERS; depth++) {
    const tool = toolOf(words);
    if (tool) return withTool(found, tool);
    const launch = launchOf(words, (rest) => toolOf(rest) !== undefined);
    if (!launch) return undefined;
    const [program = "", ...rest] = launch.inner;
    found.settings.push(...launch.settings);
    found.hidesStatus ||= launch.isDetached;
    if (launch.takesScript) return { ...found, script: words[0] === "ssh" ? launch.inner.join(" ") : program };
    words = [program.replace(/^\S*\//, ""), ...rest];
  }
  return undefined;
}

function withTool(found: Launched, tool: Tool): Launched | undefined {
  if (tool.args.some((word) => CHECKS_NOTHING.test(word))) return undefined;
  return {
    ...found,
    tool,
    hidesStatus: found.hidesStatus || (/^g?make/.test(tool.runner) && tool.args.includes("-i")),
  };
}
