import * as bash from "unbash";

export const MAX_COMMAND_LENGTH = 200_000;
export const MAX_NESTING = 32;

export interface Word {
  text: string;
  /** "dynamic" holds a variable or a substitution, whose value we never guess. */
  kind: "literal" | "glob" | "dynamic";
}

export interface Redirects {
  writes: Word[];
  reads: Word[];
  /** A heredoc's or here-string's text. */
  input?: string;
  hidesErrors: boolean;
}

export interface SimpleCommand extends Redirects {
  type: "command";
  words: Word[];
  /** As typed, without redirects. */
  source: string;
  substitutions: ShellNode[];
}

export type ShellNode =
  | SimpleCommand
  | { type: "sequence" | "subshell" | "background" | "loop" | "condition" | "conditional"; nodes: ShellNode[] }
  | { type: "pipeline"; nodes: ShellNode[]; negated: boolean }
  | { type: "chain"; nodes: ShellNode[]; operators: readonly ("&&" | "||")[] };

/** Undefined for a command that is past the limits or is not valid Bash: it is left unread. */
export function parseShell(source: string, depth: number = 0): ShellNode | undefined {
  if (source.length > MAX_COMMAND_LENGTH) return undefined;
  try {
    return convert(bash.parse(source.replaceAll("\r\n", "\n")), depth);
  } catch {
    return undefined;
  }
}

function convert(node: bash.SyntaxNode, depth: number): ShellNode {
  if (depth > MAX_NESTING) throw new RangeError("nested too deeply");
  const all = (nodes: readonly (bash.SyntaxNode | undefined)[], deeper: number = 0): ShellNode[] =>
    nodes.flatMap((child) => (child ? [convert(child, depth + deeper)] : []));
  switch (node.type) {
    case "Script":
      if (node.errors?.length) throw new SyntaxError(node.errors[0]?.message);
      return { type: "sequence", nodes: all(node.commands) };
    case "CompoundList":
      return { type: "sequence", nodes: all(node.commands, 1) };
    case "Statement":
      return node.background ? { type: "background", nodes: all([node.command]) } : convert(node.command, depth);
    case "AndOr":
      return { type: "chain", nodes: all(node.commands), operators: node.operators };
    case "Pipeline":
      return {
        type: "pipeline",
        nodes: all(node.commands),
        negated: node.prefixes.some((prefix) => prefix.type === "Negation"),
      };
    case "Subshell":
      return { type: "subshell", nodes: all([node.body]) };
    case "BraceGroup":
      return convert(node.body, depth);
    case "Redirected":
      return { type: "sequence", nodes: [bareCommand(":", node.redirects), convert(node.command, depth)] };
    case "If":
    case "Elif": {
      const branches = node.type === "If" ? [node.then, ...node.elif, node.else] : [node.then];
      const condition: ShellNode = { type: "condition", nodes: all([node.clause]) };
      return { type: "sequence", nodes: [condition, { type: "conditional", nodes: all(branches) }] };
    }
    case "Case":
      return { type: "conditional", nodes: all(node.items.map((item) => item.body)) };
    case "For":
    case "ArithmeticFor":
    case "While":
      return { type: "loop", nodes: all([node.body]) };
    case "Command":
      return simpleCommand(node, depth);
    case "TestCommand":
    case "ArithmeticCommand":
      return bareCommand("test", []);
    default:
      // A function's body runs only when called, which we do not follow.
      return { type: "sequence", nodes: [] };
  }
}

function bareCommand(name: string, redirects: readonly bash.Redirection[]): SimpleCommand {
  return {
    type: "command",
    words: [{ text: name, kind: "literal" }],
    source: name,
    substitutions: [],
    ...redirectsOf(redirects),
  };
}

function simpleCommand(command: bash.Command, depth: number): SimpleCommand {
  const assignments = command.prefix.filter((part) => part.type === "Assignment");
  const words = [...(command.name ? [command.name] : []), ...command.args];
  const substitutions: ShellNode[] = [];
  const findScripts = (node: bash.SyntaxNode): void => {
    if (node.type === "Script") substitutions.push(convert(node, depth + 1));
    else if (node.type !== "HereDoc") bash.forEachChild(node, findScripts);
  };
  if ([...assignments, ...words].some(({ text }) => /[`(]/.test(text))) bash.forEachChild(command, findScripts);
  return {
    type: "command",
    words: words.flatMap((word) => (word.type === "Word" ? expand(word) : [{ text: word.text, kind: "dynamic" }])),
    source: [...assignments, ...words].map((word) => word.text).join(" "),
    substitutions,
    ...redirectsOf(command.redirects),
  };
}

function redirectsOf(redirections: readonly bash.Redirection[]): Redirects {
  const redirects: Redirects = { writes: [], reads: [], hidesErrors: false };
  for (const redirect of redirections) {
    if (redirect.type === "HereDoc") {
      redirects.input = redirect.operator === "<<-" ? redirect.body.text.replace(/^\t+/gm, "") : redirect.body.text;
    } else if (redirect.type === "HereString") {
      redirects.input = redirect.target?.value;
    } else {
      addFile(redirects, redirect);
    }
  }
  return redirects;
}

function addFile(redirects: Redirects, { target, operator, descriptor }: bash.Redirect): void {
  if (!target || (operator.endsWith("&") && /^(?:\d+-?|-)$/.test(target.value))) return;
  (operator.startsWith("<") ? redirects.reads : redirects.writes).push(...expand(target));
  const isStderr = descriptor?.type === "FileDescriptor" && descriptor.value === 2;
  redirects.hidesErrors ||= isStderr || operator.startsWith("&");
}

/** `app/[id]/page.tsx` matches nothing as a pattern, so Bash passes it on as typed. */
const WEB_ROUTE = /(?:^|\/)(?:app|pages|routes)\/(?:[^/[]+\/){0,20}\[{1,2}(?:\.{3})?\w+\]/;
const LITERAL_PARTS = ["Literal", "SingleQuoted", "AnsiCQuoted"];

function isLiteral(part: bash.WordPart): boolean {
  return part.type === "DoubleQuoted" ? part.parts.every(isLiteral) : LITERAL_PARTS.includes(part.type);
}

function expand({ value, text, parts = [] }: bash.Word): Word[] {
  const [special, ...others] = parts.filter((part) => !isLiteral(part));
  // A quoted tilde is a name, and `~user` is not ours to look up.
  if (!special && value.startsWith("~") && !text.startsWith("~")) return [{ text: `./${value}`, kind: "literal" }];
  if (/^~[^/]/.test(text)) return [{ text: value, kind: "dynamic" }];
  if (!special) return [{ text: value, kind: "literal" }];
  if (others.length === 0 && /^\{[\w./-]*(?:,[\w./-]*)+\}$/.test(special.text)) {
    return special.text
      .slice(1, -1)
      .split(",")
      .map((choice) => ({ text: value.replace(special.text, choice), kind: "literal" }));
  }
  if (![special, ...others].every((part) => part.type === "Glob")) return [{ text: value, kind: "dynamic" }];
  return [{ text: value, kind: WEB_ROUTE.test(value) && !/[*?]/.test(value) ? "literal" : "glob" }];
}
