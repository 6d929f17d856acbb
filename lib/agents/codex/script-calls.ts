import { asFields } from "../../core/text/fields.ts";
import type { Cursor, Scope } from "./script-values.ts";
import { readList, readValue, skipTo, takes, tokensOf } from "./script-values.ts";

export interface ScriptCall {
  tool: string;
  /** Whatever the script's own text does not settle is undefined. */
  argument: unknown;
}

const MAX_ROUNDS = 500;
const MAX_DEPTH = 20;

/**
 * The `tools.x(…)` calls of a code-mode script, in order, with loops over literal lists unrolled.
 * The script comes from a log, so it is read and never run.
 */
export function scriptCalls(script: string): ScriptCall[] {
  const reader = new ScriptReader(tokensOf(script));
  reader.read(0, Infinity, new Map(), 0);
  return reader.calls;
}

class ScriptReader {
  readonly calls: ScriptCall[] = [];
  private readonly tokens: string[];
  /** Where each `[…]` starts, by where it ends. */
  private readonly lists = new Map<number, number | undefined>();
  private rounds: number = 0;

  constructor(tokens: string[]) {
    this.tokens = tokens;
    const open: number[] = [];
    for (const [at, token] of tokens.entries()) {
      if (token === "[") open.push(at);
      if (token === "]") this.lists.set(at, open.pop());
    }
  }

  read(from: number, to: number, scope: Scope, depth: number): void {
    for (let at = from; at < Math.min(to, this.tokens.length); at++) {
      const loop = depth < MAX_DEPTH ? (this.forLoop(at, scope) ?? this.mapLoop(at, scope)) : undefined;
      if (!loop) this.readStatement(at, scope);
      else {
        this.unroll(loop, scope, depth);
        at = loop.to - 1;
      }
    }
  }

  private readStatement(at: number, scope: Scope): void {
    const [first = "", second = "", third = "", fourth] = this.tokens.slice(at, at + 4);
    if (first === "tools" && second === "." && fourth === "(")
      this.calls.push({ tool: third, argument: readList(this.cursor(at + 4), scope)[0] });
    if (this.tokens[at - 1] === "." || !/^[\w$]+$/.test(first)) return;
    if (second === "=" && third !== "=") scope.set(first, readValue(this.cursor(at + 2), scope));
    // What is added to or counted up is no longer the literal that it was.
    else if (["+=", "++", ".push"].includes(second + third)) scope.delete(first);
  }

  private forLoop(at: number, scope: Scope): Loop | undefined {
    if (this.tokens[at] !== "for" || this.tokens[at + 1] !== "(") return undefined;
    const of = this.endOf(at + 2, ["of"]);
    if (this.tokens[of] !== "of") return undefined;
    const from = this.endOf(of, []) + 1;
    const to = this.tokens[from] === "{" ? this.endOf(from + 1, []) : this.endOf(from, [";"]);
    return { pattern: this.tokens.slice(at + 3, of), items: readValue(this.cursor(of + 1), scope), from, to };
  }

  private mapLoop(at: number, scope: Scope): Loop | undefined {
    if (this.tokens[at] !== "." || !/^(?:map|forEach|flatMap)$/.test(this.tokens[at + 1] ?? "")) return undefined;
    const cursor = this.cursor(at + 3);
    takes(cursor, "async");
    const arrow = this.endOf(cursor.at, ["=>"]);
    if (this.tokens[arrow] !== "=>") return undefined;
    const end = takes(cursor, "(") ? this.endOf(cursor.at, [","]) : arrow;
    const list = this.lists.get(at - 1);
    const items = list === undefined ? scope.get(this.tokens[at - 1] ?? "") : readList(this.cursor(list + 1), scope);
    // In `rows[0].map(…)` the brackets are no list.
    const isIndex = list !== undefined && /^(?!(?:of|return|await)$)[\w$)\]]+$/.test(this.tokens[list - 1] ?? "");
    return {
      pattern: this.tokens.slice(cursor.at, end),
      items: isIndex ? undefined : items,
      from: arrow,
      to: this.endOf(arrow, []),
    };
  }

  private unroll({ pattern, items, from, to }: Loop, scope: Scope, depth: number): void {
    const isKnown = Array.isArray(items) && this.rounds + items.length <= MAX_ROUNDS;
    if (isKnown) this.rounds += items.length;
    const shadowed = pattern.map((name) => [name, scope.get(name)] as const);
    for (const item of isKnown ? items : [undefined]) {
      bind(pattern, item, scope);
      this.read(from, to, scope, depth + 1);
    }
    for (const [name, value] of shadowed) scope.set(name, value);
  }

  private endOf(at: number, ends: string[]): number {
    const cursor = this.cursor(at);
    skipTo(cursor, ends);
    return cursor.at;
  }

  private cursor(at: number): Cursor {
    return { tokens: this.tokens, at };
  }
}

interface Loop {
  pattern: string[];
  items: unknown;
  /** Where its body lies. */
  from: number;
  to: number;
}

/** `name`, `[first, second]` or `{ key }`. The names in any deeper pattern become unknown. */
function bind(pattern: string[], item: unknown, scope: Scope): void {
  const [opening = "", ...rest] = pattern;
  for (const token of pattern) scope.delete(token);
  if (rest.length === 0) scope.set(opening, item);
  const names = rest.slice(0, -1).join("").split(",");
  if (!names.every((name) => /^[\w$]*$/.test(name))) return;
  for (const [index, name] of names.entries())
    if (name) scope.set(name, asFields(item)[opening === "[" ? index : name]);
}
