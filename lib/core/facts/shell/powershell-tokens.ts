import type { Word } from "./parse.ts";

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
