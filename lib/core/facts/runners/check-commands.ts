import { launchOf } from "./launchers.ts";
import { type CheckKind, type Tool, toolOf } from "./tools.ts";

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
