import { MAX_COMMAND_LENGTH, MAX_NESTING, type ShellNode, type SimpleCommand, type Word } from "./parse.ts";
import { literal, posixWords } from "./powershell-commands.ts";

/** A token, or all that stands between a pair of brackets. */
type Part = Token | { kind: "block" | "group"; parts: Part[]; source: string };
/** The variables that hold a literal, by name in lower case with the `$`. */
type Variables = Map<string, Word>;

const DOTNET_FILE = /^\[(?:System\.)?IO\.File\]::(?:(Delete)|(?:Write|Append)All\w+)$/i;
const UNKNOWN: Word = { text: ".", kind: "dynamic" };

/** The same tree as for Bash. Undefined for a script that is past the limits: it is left unread. */
export function parsePowerShell(script: string): ShellNode | undefined {
  const parts = script.length <= MAX_COMMAND_LENGTH && nest(tokenize(script.replaceAll("\r\n", "\n")));
  return parts ? sequence(parts, new Map()) : undefined;
}

function nest(tokens: Token[]): Part[] | undefined {
  const open: Part[][] = [[]];
  for (const token of tokens) {
    const bracket = token.kind === "operator" ? token.source.slice(-1) : "";
    if (bracket === "(" || bracket === "{") {
      const parts: Part[] = [];
      open.at(-1)?.push({ kind: bracket === "(" ? "group" : "block", parts, source: "(…)" });
      open.push(parts);
    } else if (bracket === ")" || bracket === "}") open.pop();
    else open.at(-1)?.push(token);
    if (open.length > MAX_NESTING) return undefined;
  }
  return open.length === 1 ? open[0] : undefined;
}

function isOperator(part: Part | undefined, ...operators: string[]): boolean {
  return part?.kind === "operator" && operators.includes(part.source);
}

function split(parts: Part[], ...operators: string[]): Part[][] {
  const pieces: Part[][] = [[]];
  for (const part of parts) {
    if (isOperator(part, ...operators)) pieces.push([]);
    else pieces.at(-1)?.push(part);
  }
  return pieces.filter((piece) => piece.length > 0);
}

function sequence(parts: Part[], variables: Variables): ShellNode {
  const joined = parts.filter(
    (part, at) => !(isOperator(part, "\n") && isOperator(parts[at - 1], "|", ",", "&&", "||")),
  );
  return { type: "sequence", nodes: split(joined, ";", "\n").flatMap((piece) => statement(piece, variables)) };
}

function statement(parts: Part[], variables: Variables): ShellNode[] {
  const keyword = parts[0]?.source.toLowerCase() ?? "";
  const blocks = (): ShellNode[] => inner(parts, "block", variables);
  if (keyword === "function") return [];
  if (keyword === "try" || keyword === "finally") return blocks();
  if (/^(?:if|elseif|else|switch|catch)$/.test(keyword)) return [{ type: "conditional", nodes: blocks() }];
  if (/^(?:foreach|for|while|do)$/.test(keyword)) return [{ type: "loop", nodes: blocks() }];
  return assignment(parts, variables) ?? [chain(parts, variables)];
}

function inner(parts: Part[], kind: "block" | "group", variables: Variables): ShellNode[] {
  return parts.flatMap((part) => (part.kind === kind ? [sequence(part.parts, variables)] : []));
}

function assignment(parts: Part[], variables: Variables): ShellNode[] | undefined {
  const isSpaced = /^\+?=$/.test(parts[1]?.source ?? "");
  const [, name, attached = ""] = /^(\$[\w:]+)(?:=(.*))?$/s.exec(parts[0]?.source ?? "") ?? [];
  if (!name || !(isSpaced || parts[0]?.source.includes("="))) return undefined;
  const value = [...tokenize(attached), ...parts.slice(isSpaced ? 2 : 1)];
  const [only] = value;
  const isText = value.length === 1 && only?.kind === "word" && only.isQuoted;
  const nodes = isText ? [] : [chain(value, variables)];
  variables.set(name.toLowerCase(), isText && parts[1]?.source !== "+=" ? only.word : UNKNOWN);
  return nodes;
}

function chain(parts: Part[], variables: Variables): ShellNode {
  const operators = parts.flatMap((part) => (isOperator(part, "&&", "||") ? [part.source as "&&" | "||"] : []));
  const nodes = split(parts, "&&", "||").map((piece): ShellNode => {
    const commands = split(piece, "|").map((words) => command(words, variables));
    // Text that is piped in, as in `@'…'@ | python -`, is the next command's input.
    if (commands[1] && commands[0]?.input !== undefined) commands[1].input = commands[0].input;
    return { type: "pipeline", nodes: commands, negated: false };
  });
  return operators.length > 0 ? { type: "chain", nodes, operators } : { type: "sequence", nodes };
}

function wordOf(part: Part | undefined, variables: Variables): Word {
  if (part?.kind !== "word") return UNKNOWN;
  return (part.word.kind === "dynamic" && variables.get(part.word.text.toLowerCase())) || part.word;
}

function command(parts: Part[], variables: Variables): SimpleCommand {
  const { own, ...redirects } = withoutRedirects(parts, variables);
  const [first] = own;
  const isText = first?.kind === "word" && (first.isQuoted || first.source.startsWith("$"));
  return {
    type: "command",
    words: isText ? [literal("echo")] : (dotnetWords(own, variables) ?? posixWords(listsOf(own, variables))),
    source: own.map((part) => part.source).join(" "),
    substitutions: [...inner(own, "group", variables), { type: "loop", nodes: inner(own, "block", variables) }],
    input: isText ? wordOf(first, variables).text : undefined,
    reads: [],
    ...redirects,
  };
}

function withoutRedirects(parts: Part[], variables: Variables): { own: Part[]; writes: Word[]; hidesErrors: boolean } {
  const own: Part[] = [];
  const writes: Word[] = [];
  let hidesErrors = parts.some((part) => /^(?:SilentlyContinue|Ignore)$/i.test(part.source));
  const rest = parts.values();
  for (const part of rest) {
    if (part.kind !== "redirect") own.push(part);
    if (part.kind !== "redirect" || part.source.includes("&")) continue;
    const { text, kind } = wordOf(rest.next().value, variables);
    hidesErrors ||= /^[2*]/.test(part.source);
    if (!/^\$?null?$/i.test(text)) writes.push({ text: text.replaceAll("\\", "/"), kind });
  }
  return { own, writes, hidesErrors };
}

/** A comma joins words into one argument. */
function listsOf(parts: Part[], variables: Variables): Word[][] {
  const lists: Word[][] = [];
  parts.forEach((part, at) => {
    if (part.kind === "operator") return;
    if (isOperator(parts[at - 1], ",")) lists.at(-1)?.push(wordOf(part, variables));
    else lists.push([wordOf(part, variables)]);
  });
  return lists;
}

function dotnetWords([method, args]: Part[], variables: Variables): Word[] | undefined {
  const match = DOTNET_FILE.exec(method?.source ?? "");
  if (!match || args?.kind !== "group") return undefined;
  const [[path, ...more] = []] = split(args.parts, ",");
  return posixWords([[literal(match[1] ? "rm" : "tee")], [more.length > 0 ? UNKNOWN : wordOf(path, variables)]]);
}

export type Token = { source: string } & (
  | { kind: "word"; word: Word; isQuoted: boolean }
  | { kind: "redirect" | "operator" }
);

const BLANK = /(?:[ \t]|`\n|<#[\s\S]*?(?:#>|$)|#.*)+/y;
const REDIRECT = /[\d*]?>>?(?:&\d)?/y;
const OPERATOR = /&&|\|\||[$@]?\(|@?\{|[;\n|&,)}]/y;
const HERE_STRING = /@(['"])[ \t]*\n([\s\S]*?)\n?(?:^\1@|(?![\s\S]))/my;
const PIECE = /'((?:[^']|'')*)'?|"((?:[^"`]|`[\s\S]|"")*)"?|((?:\$\{\w+\}|[^\s'"`;|&,(){}>]|`.)+)/y;
const VARIABLE = /(?<!`)\$(?!(?:true|false|null)\b)[\w{(]/i;

export function tokenize(script: string): Token[] {
  const tokens: Token[] = [];
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(script);
    at += match?.[0].length ?? 0;
    return match;
  };
  while (at < script.length) {
    if (take(BLANK)) continue;
    const start = at;
    const kind = take(REDIRECT) ? "redirect" : take(OPERATOR) && "operator";
    const word = kind ? undefined : takeWord(take);
    const source = script.slice(start, at);
    if (kind) tokens.push({ kind, source });
    else if (word) tokens.push({ kind: "word", word, source, isQuoted: /^@?['"]/.test(source) });
    else at++;
  }
  return tokens;
}

function takeWord(take: (pattern: RegExp) => RegExpExecArray | null): Word | undefined {
  const here = take(HERE_STRING);
  if (here) return { text: here[2] ?? "", kind: "literal" };
  let word: Word | undefined;
  for (let piece = take(PIECE); piece; piece = take(PIECE)) {
    const [, single, double, bare = ""] = piece;
    const expanded = double?.replaceAll('""', '"') ?? bare;
    word ??= { text: "", kind: "literal" };
    word.text +=
      single?.replaceAll("''", "'") ?? expanded.replace(/`(.)/gs, (_all, next) => (next === "n" ? "\n" : next));
    if (VARIABLE.test(expanded)) word.kind = "dynamic";
  }
  return word;
}
