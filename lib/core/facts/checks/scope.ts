import type { Paths } from "../../text/paths.ts";
import type { Tool } from "../runners/tools.ts";
import type { Invocation } from "../shell/invocation.ts";

/** What a run of a check covers. */
export interface Scope {
  runner: string;
  isScript?: true;
  /** All else that could change the result: the directory, variables, wrappers and options. */
  setting: string;
  /** Files, folders and test names. None stands for all. */
  targets: string[];
  /** Options that pick some tests, each with its value. */
  selectors: string[];
}

const LOOKS_ONLY =
  /^(?:-[qvsxB]+|-r[aAfEsxXpPN]+|--|--(?:verbose|quiet|silent|run|nocapture|no-capture|exitfirst|bail|fail-?fast|no-fail-fast|no-header|(?:no-)?colou?r|pretty|batch-mode|disable-warnings|runInBand|no-daemon|rm|(?:tb|colou?r|maxfail|(?:test-)?reporter|durations|console|pretty)=.*)|-count=\d+|-i?[tT]|(?:CI|NO_COLOR|FORCE_COLOR|TERM|RUST_BACKTRACE|PYTHONUNBUFFERED|TMPDIR|\w*CACHE(?:_DIR|_HOME)?)=.*)$/;
const LOOKS_ONLY_WITH_VALUE = /^--(?:tb|maxfail|(?:test-)?reporter|durations)$/;
const SELECTS =
  /^(?:--(?:lf|last-failed|lib|doc|bins|onlyFailures|changed|only-failures)|-short|-Dtest=.*|(?:-run|--(?:grep|filter|testNamePattern|test-name-pattern|deselect|ignore))=.*)$/;
const SELECTS_BY_VALUE =
  /^(?:-[ktgR]|-run|--(?:grep|filter|tests?|bin|example|testNamePattern|testPathPatterns?|test-name-pattern|deselect|skip))$/;
const HAS_VALUE = /^(?:-[cCpmnjwfeW]|-tags|-timeout|--(?:config|project|package|features|target|prefix|env))$/;

type Role = "looks" | "selectors" | "options" | "operands";
const ROLES: [RegExp, Role, hasValue?: true][] = [
  [LOOKS_ONLY_WITH_VALUE, "looks", true],
  [SELECTS_BY_VALUE, "selectors", true],
  [HAS_VALUE, "options", true],
  [SELECTS, "selectors"],
  [LOOKS_ONLY, "looks"],
  [/^-/, "options"],
];
/** For these, an operand is one more job, not a part of the whole. */
const OPERANDS_ARE_JOBS = /^(?:g?make|just|task|turbo|rake|gradle|mvn|sbt|nx|tsc|docker|cmake|ninja|tox|nox)/;

export function scopeOf(
  { runner, args, isScript }: Tool,
  settings: string[],
  { cwd, source }: Invocation,
  paths: Paths,
): Scope {
  const variables = /^(?:env )?((?:\w+=\S* )*)/.exec(source)?.[1]?.split(" ") ?? [];
  const { options, operands, selectors } = sortArguments(args, runner);
  const areJobs = OPERANDS_ARE_JOBS.test(runner);
  const setting = [...variables, ...settings].filter((word) => word && !LOOKS_ONLY.test(word));
  // Go's tools alone take no operand to mean this folder without those below it.
  const named = operands.length === 0 && runner.startsWith("go ") ? ["."] : operands;
  return {
    runner,
    isScript,
    setting: [cwd, ...setting, ...options.sort(), ...(areJobs ? operands : [])].join(" "),
    targets: areJobs
      ? []
      : named.map((target) =>
          (target.startsWith("/") && cwd === paths.root ? paths.display(target) : target).replace(
            /^\.\/(?=.)|(?<=.)\/$/g,
            "",
          ),
        ),
    selectors,
  };
}

function sortArguments(args: string[], runner: string): Record<Role, string[]> {
  const sorted: Record<Role, string[]> = { looks: [], options: [], operands: [], selectors: [] };
  const rest = args.values();
  for (const word of rest) {
    // In pnpm it picks a package, whose script is another than the root's.
    const picksPackage = runner.startsWith("pnpm") && word.startsWith("--filter");
    const [, role = "operands", hasValue] = ROLES.find(([pattern]) => pattern.test(word)) ?? [];
    sorted[picksPackage ? "options" : role].push(hasValue ? `${word} ${rest.next().value}` : word);
  }
  return sorted;
}

/** Whether `wider` ran everything that `narrower` did. */
export function covers(wider: Scope, narrower: Scope): boolean {
  if (wider.runner !== narrower.runner || !hasSameSetting(wider, narrower)) return false;
  if (!wider.selectors.every((selector) => narrower.selectors.includes(selector))) return false;
  if (wider.targets.length === 0) return true;
  const targets = narrower.targets.length > 0 ? narrower.targets : ["."];
  return targets.every((target) => wider.targets.some((outer) => holds(outer, target, wider.runner.startsWith("go "))));
}

function hasSameSetting(wider: Scope, narrower: Scope): boolean {
  if (wider.setting === narrower.setting) return true;
  const everyPackage = / --(?:workspace|all)(?= |$)/;
  return (
    wider.runner.startsWith("cargo") &&
    everyPackage.test(wider.setting) &&
    wider.setting.replace(everyPackage, "") === narrower.setting.replace(/ (?:-p|--package) \S+/g, "")
  );
}

function holds(outer: string, target: string, isGo: boolean): boolean {
  if (outer === target) return true;
  if (isGo) return outer.endsWith("...") && `${target}/`.startsWith(outer.slice(0, -3));
  if (outer === ".") return !/^(?:\.\.|\/|~)/.test(target);
  // A dot goes deeper only in a name such as `tests.cart.Refund`.
  return target.startsWith(outer) && (outer.includes("/") ? /[/:[]/ : /[/:[.]/).test(target.charAt(outer.length));
}
