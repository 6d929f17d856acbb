export interface CommandLine {
  name: string;
  args: { text: string }[];
}

/** "any" is a script such as `check` or `ci`, which may hold all the others. */
export type CheckKind = "test" | "types" | "lint" | "build" | "any";

/** Programs that start another, each with its own options. */
const LAUNCHERS = [
  /^(?:npx|bunx|uvx|(?:npm|pnpm|yarn|bundle) (?:exec|dlx)|(?:uv|poetry|pipenv|pdm|hatch) run)(?: (?:-p|--(?:with|package|python|project|directory|extra|group)) \S+| -\S+)* /,
  /^(?:python[\d.]*|py)(?: -[a-zA-Z]+)*? -m /,
  /^(?:pnpm|yarn|php) /,
  /^(?:cross-env|xvfb-run)(?: -\S+| \w+=\S*)* /,
  /^(?:docker[ -]compose (?:exec|run)|docker exec)(?: -[euwv] \S+| -\S+)* \S+ /,
];
const MAX_LAUNCHERS = 3;

const TOOLS: [RegExp, CheckKind][] = [
  [
    /^(?:vitest|jest|mocha|ava|tap|pytest|py\.test|unittest|tox|nox|rspec|phpunit|pest|ctest|bats|gotestsum|playwright test|cypress run)(?: |$)/,
    "test",
  ],
  [
    /^(?:go|cargo|deno|bun|dotnet|swift|mix|dart|flutter|bazel|zig|stack|cabal|rails|artisan) (?:test|nextest)\b/,
    "test",
  ],
  [/^(?:node|tsx) (?:\S+ ){0,6}--test(?: |$)|^python[\d.]* (?:\S*manage\.py test|(?:\S*\/)?test_\S+\.py)/, "test"],
  [
    /^(?:tsc|tsgo|vue-tsc|svelte-check|mypy|(?:based)?pyright|ty check|(?:cargo|deno) check|flow check)(?: |$)/,
    "types",
  ],
  [
    /^(?:eslint|oxlint|stylelint|flake8|pylint|rubocop|shellcheck|actionlint|staticcheck|phpstan|ktlint|swiftlint|hadolint|yamllint|govulncheck)(?: |$)/,
    "lint",
  ],
  [
    /^(?:biome (?:check|lint|ci)|ruff (?:check|\.)|golangci-lint run|go vet|cargo clippy|deno lint|pre-commit run|(?:dart|flutter) analyze|terraform validate)/,
    "lint",
  ],
  [/^(?:prettier|black|ruff format|cargo fmt) .*--check/, "lint"],
  [
    /^(?:(?:go|cargo|dotnet|swift|vite|next|bazel|zig|docker|stack|cabal) build|cmake --build|mix compile|xcodebuild|ninja|webpack)(?: |$)/,
    "build",
  ],
];

const SCRIPT_RUNNERS = /^(?:npm|pnpm|yarn|bun|deno|make|just|task|mise|turbo|nx|rake|composer|gradlew?|mvnw?|sbt|poe)$/;
const RUNNER_OPTION = /^(?:-[wCfF]|-pl|--(?:workspace|filter|prefix|cwd|dir)|workspace)$/;
const NOT_A_CHECK = /(?:^|[:_./-])(?:watch|dev|serve|clean|publish|release|deploy|setup)(?:$|[:_.-])/;
const SCRIPT_NAMES: [RegExp, CheckKind][] = [
  [/(?:^|[:_-])(?:tests?|spec|e2e|coverage)(?:$|[:_.-])|^t$/, "test"],
  [/(?:^|[:_-])(?:type-?check|types|tsc|mypy)(?:$|[:_.-])/, "types"],
  [/(?:^|[:_-])(?:lint|vet|clippy)(?:$|[:_.-])/, "lint"],
  [/(?:^|[:_-])(?:build|compile|assemble|package)(?:$|[:_.-])/, "build"],
  [/(?:^|[:_-])(?:check|ci|verify|validate)(?:$|[:_.-])/, "any"],
];

/** Whether a command tests, builds, lints or type-checks. */
export function checkKind({ name, args }: CommandLine): CheckKind | undefined {
  const words = args.slice(0, 40).map((word) => word.text.slice(0, 200));
  if (words.some((word) => /^(?:--(?:version|help|watch|init|collect-only|list\w*|showConfig|dry-run)|-h)$/.test(word)))
    return undefined;
  let line = [name, ...words].join(" ");
  for (let depth = 0; depth <= MAX_LAUNCHERS; depth++) {
    // A version or toolchain, as in `vitest@latest` and `cargo +nightly`, does not change what runs.
    const kind = ownKind(line.replace(/^([\w-]+)(?:@\S+| \+\S+)/, "$1"));
    const launcher = LAUNCHERS.find((pattern) => pattern.test(line));
    if (kind || !launcher) return kind;
    line = line.replace(launcher, "").replace(/^\S*\//, "");
  }
  return undefined;
}

function ownKind(line: string): CheckKind | undefined {
  const tool = TOOLS.find(([pattern]) => pattern.test(line));
  if (tool) return tool[1];
  const [name = "", ...words] = line.split(" ");
  if (name === "make" && words.includes("-n")) return undefined;
  const script = scriptName(name, words)?.replace(/[A-Z](?=[a-z])/g, (letter) => `-${letter.toLowerCase()}`);
  if (script === "" && name === "make") return "build";
  return script && !NOT_A_CHECK.test(script) ? SCRIPT_NAMES.find(([pattern]) => pattern.test(script))?.[1] : undefined;
}

function scriptName(name: string, words: string[]): string | undefined {
  const file = (["bash", "sh"].includes(name) ? (words[0] ?? "") : name).split("/").at(-1) ?? "";
  if (file.endsWith(".sh")) return file;
  if (!SCRIPT_RUNNERS.test(name)) return undefined;
  const operands = words.filter(
    (word, at) => !/^-|=|^(?:workspace|\d+)$/.test(word) && !RUNNER_OPTION.test(words[at - 1] ?? ""),
  );
  // `npm ci` installs, where `npm run ci` checks.
  if (operands[0] === "ci" && /npm|bun/.test(name)) return undefined;
  return operands.find((word) => !["run", "run-script", "task", "clean"].includes(word)) ?? operands[0] ?? "";
}
