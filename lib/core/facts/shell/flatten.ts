import type { Paths } from "../../text/paths.ts";
import { option, programName, splitArguments, unwrap } from "./arguments.ts";
import { printsOwnErrors } from "./effects.ts";
import {
  changeDirectory,
  fork,
  type Invocation,
  newShell,
  type Report,
  reportOf,
  type Shell,
  type Status,
  setOptions,
  statusIn,
  storeStatus,
} from "./invocation.ts";
import { parseShell, type ShellNode, type SimpleCommand, type Word } from "./parse.ts";
import { parsePowerShell } from "./powershell.ts";

interface Position extends Pick<Invocation, "conditional" | "inLoop" | "isCaptured" | "requires" | "upstream"> {
  depth: number;
  /** The statuses in which a failure here would show. */
  feeds: Status[];
  /** Its status is asked for, as by `if` or `&&`, so `set -e` does not apply. */
  isTested: boolean;
  /** It runs only after that outcome. */
  guard?: Pick<Report, "of" | "says">;
}

type Node<Type> = ShellNode & { type: Type };

const MAX_FILTERS = 12;

/** The script's commands in order, following `cd` and subshells. Undefined when it is left unread. */
export function flatten(
  script: string,
  cwd: string | null,
  paths: Paths,
  dialect?: "powershell",
): Invocation[] | undefined {
  const root = dialect ? parsePowerShell(script) : parseShell(script);
  if (!root) return undefined;
  const walk = new Walk(newShell(cwd), paths);
  const start = { conditional: false, inLoop: false, isTested: false, depth: 0, feeds: [walk.exitStatus] };
  walk.visit(root, walk.ownShell, start);
  for (const command of walk.exitStatus) command.setsExitCode = true;
  return walk.found;
}

class Walk {
  readonly found: Invocation[] = [];
  readonly exitStatus: Status = [];
  readonly ownShell: Shell;
  private readonly paths: Paths;

  constructor(ownShell: Shell, paths: Paths) {
    this.ownShell = ownShell;
    this.paths = paths;
  }

  visit(node: ShellNode, shell: Shell, position: Position): void {
    if (node.type === "command") this.command(node, shell, position);
    else if (node.type === "chain") this.chain(node, shell, position);
    else if (node.type === "pipeline") this.pipeline(node, shell, position);
    else if (node.type === "sequence") this.sequence(node.nodes, shell, position);
    else if (node.type === "subshell") this.sequence(node.nodes, fork(shell), position);
    else {
      this.sequence(node.nodes, node.type === "background" ? fork(shell) : shell, {
        ...position,
        feeds: [],
        guard: undefined,
        conditional: position.conditional || node.type === "conditional",
        inLoop: position.inLoop || node.type === "loop",
        isTested: position.isTested || node.type === "condition",
      });
    }
  }

  /** Visits the node, and gives the status that it leaves in `$?`. */
  private step(node: ShellNode, shell: Shell, position: Position): Status {
    const status: Status = [];
    this.visit(node, shell, { ...position, feeds: [...position.feeds, status] });
    shell.statuses.set("?", status);
    return status;
  }

  private sequence(nodes: ShellNode[], shell: Shell, position: Position): void {
    let { requires } = position;
    for (const [index, node] of nodes.entries()) {
      // `set -e` lets a failure inside an `&&` list pass.
      const stopsScript = shell.errexit && !position.isTested && node.type !== "chain";
      const feeds = stopsScript || index === nodes.length - 1 ? position.feeds : [];
      const status = this.step(node, shell, { ...position, requires, feeds });
      if (stopsScript && feeds.length > 0) requires = status.at(-1) ?? requires;
    }
  }

  private chain({ nodes, operators }: Node<"chain">, shell: Shell, position: Position): void {
    const feeds = operators.includes("||") ? [] : position.feeds;
    const firstOr = operators.includes("||") ? operators.indexOf("||") + 1 : nodes.length;
    const soFar: Status = [];
    let { requires } = position;
    for (const [index, node] of nodes.entries()) {
      const isFallback = operators[index - 1] === "||";
      const isGuarded = index > 0 && index <= firstOr && node.type === "command";
      const start = this.found.length;
      const status = this.step(node, shell, {
        ...position,
        feeds,
        requires: isFallback ? position.requires : requires,
        conditional: position.conditional || index >= firstOr,
        isTested: position.isTested || index < nodes.length - 1,
        guard: isGuarded ? { of: soFar.slice(-50), says: isFallback ? "failed" : "ok" } : undefined,
      });
      soFar.push(...status);
      if (this.found.length > start) requires = this.found.at(-1);
    }
  }

  private pipeline({ nodes, negated }: Node<"pipeline">, shell: Shell, position: Position): void {
    const first = this.found.length;
    const statuses = nodes.map((node, index) => {
      const start = this.found.length;
      const counts = !negated && (index === nodes.length - 1 || shell.pipefail);
      const status = this.step(node, nodes.length > 1 ? fork(shell) : shell, {
        ...position,
        feeds: counts ? position.feeds : [],
        isTested: position.isTested || negated,
        upstream: start > first ? this.found.at(-1) : position.upstream,
        guard: undefined,
      });
      const consumers = this.found.slice(start, start + MAX_FILTERS);
      if (index <= MAX_FILTERS)
        for (const producer of this.found.slice(first, start)) producer.filters.push(...consumers);
      return status;
    });
    shell.statuses.set("PIPESTATUS[0]", statuses[0] ?? []);
  }

  private command(command: SimpleCommand, shell: Shell, position: Position): void {
    const { depth, feeds, guard, isTested: _, ...place } = position;
    for (const inner of command.substitutions)
      this.visit(inner, fork(shell), { ...position, isCaptured: true, feeds: [], guard: undefined });
    const [program, ...args] = unwrap(command.words);
    const name = programName(program);
    const { writes, reads, input, hidesErrors, source } = command;
    const nested = innerScript(name, args, input, depth);
    const own = nested ? { name: ":", args: [] } : { name, args };
    const invocation: Invocation = {
      ...own,
      ...place,
      source,
      writes,
      reads,
      input,
      hidesErrors,
      cwd: shell.cwd,
      printsOwnErrors: printsOwnErrors(own),
      setsExitCode: false,
      filters: [],
      report: writes.length > 0 || place.inLoop ? undefined : reportOf(own, shell, guard),
    };
    this.found.push(invocation);
    // `exit $status` ends as the commands that the status came from.
    const relayed = name === "exit" ? statusIn(args[0]?.text ?? "$?", shell) : undefined;
    for (const status of feeds) status.push(...(relayed ?? [invocation]));
    storeStatus(invocation, shell);

    if (nested) {
      const inner = setOptions(newShell(shell.cwd), args.slice(0, -1));
      this.visit(nested, inner, { ...position, depth: depth + 1, isTested: false, guard: undefined });
    } else if (name === "set") setOptions(shell, args);
    else
      changeDirectory(shell, own, place.conditional || (hidesErrors && !feeds.includes(this.exitStatus)), this.paths);
    if (shell === this.ownShell && shell.cwd !== invocation.cwd) invocation.leavesShellIn = shell.cwd;
  }
}

/** The script of `bash -c '…'` or of `bash <<EOF`. */
function innerScript(name: string, args: Word[], input: string | undefined, depth: number): ShellNode | undefined {
  if (/^(?:pwsh|powershell)$/i.test(name)) {
    const at = args.findIndex(({ text }) => /^-c(?:ommand)?$/i.test(text));
    const words = args.slice(at + 1).map(({ text }) => text);
    return at < 0 || depth > 2 ? undefined : parsePowerShell(words.join(" "));
  }
  if (!["bash", "sh", "zsh", "dash"].includes(name)) return undefined;
  const parsed = splitArguments(args, { valued: "o", leading: true });
  if (input && parsed.operands.length === 0) return parseShell(input, depth + 1);
  const script = option(parsed, "c") && parsed.operands[0];
  return script?.kind === "literal" ? parseShell(script.text, depth + 1) : undefined;
}
