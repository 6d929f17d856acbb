import type { Paths } from "../../text/paths.ts";
import { option, programName, splitArguments, unwrap } from "./arguments.ts";
import { printsOwnErrors } from "./effects.ts";
import { parseShell, type Redirects, type ShellNode, type SimpleCommand, type Word } from "./parse.ts";
import { parsePowerShell } from "./powershell.ts";

/** One simple command of a script, with what its place in the script says about it. */
export interface Invocation extends Redirects {
  name: string;
  args: Word[];
  source: string;
  /** Null after a `cd` that we cannot follow. */
  cwd: string | null;
  /** Where a `cd` of the script's own shell leads. */
  leavesShellIn?: string | null;
  /** It would have said so, had it failed. */
  printsOwnErrors: boolean;
  /** Its failure would be the script's: exit status 0 proves that it succeeded. */
  setsExitCode: boolean;
  /** Behind an `if`, a `case` or `||`. */
  conditional: boolean;
  inLoop: boolean;
  /** The command that had to succeed first, by `&&` or `set -e`. */
  requires?: Invocation;
  /** The command whose output it reads. */
  upstream?: Invocation;
  /** The names of the commands that its output passes through. */
  filters: string[];
}

type Position = Pick<Invocation, "setsExitCode" | "conditional" | "inLoop" | "requires" | "upstream"> & {
  depth: number;
};

interface Shell {
  cwd: string | null;
  previous: string | null;
  stack: (string | null)[];
  errexit: boolean;
  pipefail: boolean;
}

/** The script's commands in order, following `cd` and subshells. Undefined when it is left unread. */
export function flatten(
  script: string,
  cwd: string | null,
  paths: Paths,
  dialect?: "powershell",
): Invocation[] | undefined {
  const root = dialect ? parsePowerShell(script) : parseShell(script);
  if (!root) return undefined;
  const found: Invocation[] = [];
  const ownShell: Shell = { cwd, previous: null, stack: [], errexit: false, pipefail: false };
  const fork = (shell: Shell): Shell => ({ ...shell, stack: [...shell.stack] });

  function visit(node: ShellNode, shell: Shell, position: Position): void {
    if (node.type === "command") {
      visitCommand(node, shell, position);
      return;
    }
    const inner = node.type === "subshell" || node.type === "background" ? fork(shell) : shell;
    const first = found.length;
    const lastOr = node.type === "chain" ? node.operators.lastIndexOf("||") : -1;
    let { setsExitCode, conditional, requires, upstream } = position;
    if (node.type === "background" || node.type === "loop" || node.type === "conditional") setsExitCode = false;
    conditional ||= node.type === "conditional";
    const inLoop = position.inLoop || node.type === "loop";

    // biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
    node.nodes.forEach((child, index) => {
      const isLast = index === node.nodes.length - 1;
      const before = found.length > first ? found.at(-1) : undefined;
      // `set -e` lets a failure inside an `&&` list pass.
      let own = setsExitCode && (isLast || (inner.errexit && child.type !== "chain"));
      if (node.type === "chain") {
        own = setsExitCode && lastOr < 0;
        if (node.operators[index - 1] === "||") [conditional, requires] = [true, position.requires];
        else requires = before ?? requires;
      } else if (node.type === "pipeline") {
        own = setsExitCode && !node.negated && (isLast || shell.pipefail);
        upstream = before ?? upstream;
      } else if (inner.errexit && before?.setsExitCode) {
        requires = before;
      }
      const isForked = node.type === "pipeline" && node.nodes.length > 1;
      const start = found.length;
      visit(child, isForked ? fork(inner) : inner, {
        setsExitCode: own,
        conditional,
        inLoop,
        requires,
        upstream,
        depth: position.depth,
      });
      if (isForked && !isLast) noteFilters(found.slice(start), node.nodes.slice(index + 1, index + 9));
    });
  }

  function visitCommand(command: SimpleCommand, shell: Shell, { depth, ...position }: Position): void {
    for (const inner of command.substitutions) visit(inner, fork(shell), { ...position, setsExitCode: false, depth });
    const [program, ...args] = unwrap(command.words);
    const name = programName(program);
    const { writes, reads, input, hidesErrors, source } = command;
    const nested = innerScript(name, args, input, depth);
    const own = nested ? { name: ":", args: [] } : { name, args };
    const invocation: Invocation = {
      ...own,
      ...position,
      source,
      writes,
      reads,
      input,
      hidesErrors,
      cwd: shell.cwd,
      printsOwnErrors: printsOwnErrors(own),
      filters: [],
    };
    found.push(invocation);
    if (nested) visit(nested, fork(shell), { ...position, depth: depth + 1 });
    else changeShell(shell, name, args, position.conditional || (hidesErrors && !position.setsExitCode), paths);
    if (shell === ownShell && shell.cwd !== invocation.cwd) invocation.leavesShellIn = shell.cwd;
  }

  visit(root, ownShell, { setsExitCode: true, conditional: false, inLoop: false, depth: 0 });
  return found;
}

function noteFilters(producers: Invocation[], consumers: ShellNode[]): void {
  const names = consumers.map((node) => (node.type === "command" ? programName(node.words[0]) : ""));
  for (const producer of producers) producer.filters.push(...names);
}

/** The script of `bash -c '…'` or of `bash <<EOF`. */
function innerScript(name: string, args: Word[], input: string | undefined, depth: number): ShellNode | undefined {
  if (/^(?:pwsh|powershell)$/i.test(name)) {
    const at = args.findIndex(({ text }) => /^-c(?:ommand)?$/i.test(text));
    return at < 0 || depth > 2
      ? undefined
      : parsePowerShell(
          args
            .slice(at + 1)
            .map(({ text }) => text)
            .join(" "),
        );
  }
  if (!["bash", "sh", "zsh", "dash"].includes(name)) return undefined;
  const parsed = splitArguments(args, { valued: "o", leading: true });
  if (input && parsed.operands.length === 0) return parseShell(input, depth + 1);
  const script = option(parsed, "c") && parsed.operands[0];
  return script?.kind === "literal" ? parseShell(script.text, depth + 1) : undefined;
}

// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
function changeShell(shell: Shell, name: string, args: Word[], isDoubtful: boolean, paths: Paths): void {
  if (name === "set") {
    const line = ` ${args.map((word) => word.text).join(" ")}`;
    if (/ [-+][a-z]*e| errexit/.test(line)) shell.errexit = !/ \+[a-z]*e|\+o errexit/.test(line);
    if (line.includes("pipefail")) shell.pipefail = !line.includes("+o pipefail");
  }
  if (name !== "cd" && name !== "pushd" && name !== "popd") return;
  const target = splitArguments(args, {}).operands[0] ?? { text: "~", kind: "literal" };
  const from = shell.cwd;
  if (name === "pushd") shell.stack.push(from);
  if (name === "popd") shell.cwd = shell.stack.pop() ?? null;
  else if (isDoubtful || target.kind !== "literal") shell.cwd = null;
  else shell.cwd = target.text === "-" ? shell.previous : (paths.resolve(target.text, from) ?? null);
  shell.previous = from;
}
