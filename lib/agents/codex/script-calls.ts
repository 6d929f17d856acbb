import {
  type AnyNode,
  type CallExpression,
  type Function as FunctionNode,
  type MemberExpression,
  parse,
  type TemplateLiteral,
} from "acorn";
import { asFields } from "../../core/text/fields.ts";

export interface ScriptCall {
  tool: string;
  /** Whatever the script's own text does not settle is undefined. */
  argument: unknown;
}

export interface ParsedScript {
  calls: ScriptCall[];
  /** It prints the results in the order of the calls. */
  printsInOrder: boolean;
}

const MAX_ROUNDS = 500;
const MAX_NODES = 200_000;
const MAX_CALL_DEPTH = 8;
const MAX_TEXT = 1_000_000;
const LOOP_METHODS = ["map", "forEach", "flatMap"];
const CHANGING_METHODS = ["push", "pop", "shift", "unshift", "splice", "sort", "reverse"];
const BRANCHES = /^(?:If|Switch|For|ForIn|While|DoWhile)Statement$|^(?:Conditional|Logical)Expression$|^CatchClause$/;

/**
 * The `tools.x(…)` calls of a code-mode script, in order, with loops over literal lists unrolled.
 * The script comes from a log, so it is never run: only its literals, and sums of them, are worked out.
 */
export function parseScript(source: string): ParsedScript {
  const walker = new Walker();
  try {
    const options = { ecmaVersion: "latest", sourceType: "module", allowReturnOutsideFunction: true } as const;
    walker.value(parse(source, options), new Scope());
  } catch {
    // Codex runs none of a script with a syntax error. Of one that is too deep to walk, the calls so far are kept.
  }
  const { calls, printed, reorders } = walker;
  return { calls, printsInOrder: !reorders && printed.every((call, place) => call >= (printed[place - 1] ?? 0)) };
}

class Scope {
  readonly values = new Map<string, unknown>();
  private readonly outer?: Scope;

  constructor(outer?: Scope) {
    this.outer = outer;
  }

  /** The scope that declares the name, or else the outermost. */
  owner(name: string): Scope {
    return this.values.has(name) || !this.outer ? this : this.outer.owner(name);
  }
}

/** The values that stand for a script's function and for a tool's result. They are no data, so they have no fields. */
type Closure = (args: unknown[]) => unknown;
type ToolResult = symbol;

class Walker {
  readonly calls: ScriptCall[] = [];
  /** The places in `calls` of the results that `text(…)` was given. */
  readonly printed: number[] = [];
  reorders: boolean = false;
  private readonly results = new Map<unknown, number>();
  private nodes: number = 0;
  private rounds: number = 0;
  /** How many function calls, branches that may not run, and `text(…)` calls the walk is inside. */
  private readonly inside = { calls: 0, branches: 0, prints: 0 };
  private returned: unknown;

  value(node: AnyNode | null | undefined, scope: Scope): unknown {
    if (!node || ++this.nodes > MAX_NODES) return undefined;
    const value = this.evaluate(node, scope);
    const call = this.inside.prints > 0 ? this.results.get(value) : undefined;
    if (call !== undefined) this.printed.push(call);
    return value;
  }

  private evaluate(node: AnyNode, scope: Scope): unknown {
    switch (node.type) {
      case "Literal":
        return node.regex || node.bigint ? undefined : node.value;
      case "Identifier":
        return scope.owner(node.name).values.get(node.name);
      case "TemplateLiteral":
        return this.template(node, "cooked", scope);
      case "TaggedTemplateExpression": {
        const text = this.template(node.quasi, "raw", scope);
        return dottedName(node.tag) === "String.raw" ? text : undefined;
      }
      case "BinaryExpression": {
        const sides = [this.value(node.left, scope), this.value(node.right, scope)];
        return node.operator === "+" && sides.some((side) => typeof side === "string") ? joined(sides, "") : undefined;
      }
      case "ArrayExpression":
        return this.list(node.elements, scope);
      case "ObjectExpression":
        return Object.fromEntries(
          node.properties.flatMap((each) =>
            each.type === "SpreadElement"
              ? Object.entries(asFields(this.value(each.argument, scope)))
              : [[this.key(each.key, each.computed, scope), this.value(each.value, scope)]],
          ),
        );
      case "MemberExpression":
        return field(this.value(node.object, scope), this.key(node.property, node.computed, scope));
      case "AwaitExpression":
        return this.value(node.argument, scope);
      case "CallExpression":
        return this.call(node, scope);
      case "ArrowFunctionExpression":
      case "FunctionExpression":
        return this.closure(node, scope);
      default:
        this.statement(node, scope);
        return undefined;
    }
  }

  private statement(node: AnyNode, scope: Scope): void {
    switch (node.type) {
      case "Program":
      case "BlockStatement":
        this.block(node.body, new Scope(scope));
        break;
      case "VariableDeclarator":
        this.bind(node.id, this.value(node.init, scope), scope);
        break;
      case "AssignmentExpression": {
        const value = this.value(node.right, scope);
        const isCertain = node.operator === "=" && node.left.type === "Identifier" && this.inside.branches === 0;
        assign(node.left, isCertain ? value : undefined, scope);
        break;
      }
      case "UpdateExpression":
        assign(node.argument, undefined, scope);
        break;
      case "ReturnStatement": {
        const value = this.value(node.argument, scope);
        this.returned = this.inside.branches === 0 ? value : undefined;
        break;
      }
      case "ForStatement":
        // The counter has changed by the time that most rounds run.
        this.within("branches", () => this.list([node.init, node.update, node.test, node.body], new Scope(scope)));
        break;
      case "ForOfStatement":
        this.loop(this.value(node.right, scope), ([item]) => {
          const inner = new Scope(scope);
          this.bind(node.left.type === "VariableDeclaration" ? node.left.declarations[0]?.id : node.left, item, inner);
          this.value(node.body, inner);
        });
        break;
      default:
        if (BRANCHES.test(node.type)) this.within("branches", () => this.list(children(node), scope));
        else this.list(children(node), scope);
    }
  }

  /** Functions are declared before any statement runs. */
  private block(body: AnyNode[], scope: Scope): void {
    for (const each of body)
      if (each.type === "FunctionDeclaration") this.bind(each.id, this.closure(each, scope), scope);
    for (const each of body) if (each.type !== "FunctionDeclaration") this.value(each, scope);
  }

  private call({ callee, arguments: given }: CallExpression, scope: Scope): unknown {
    if (callee.type === "MemberExpression") return this.methodCall(callee, given, scope);
    if (dottedName(callee) === "text") return this.within("prints", () => void this.list(given, scope));
    const [target, args = []] = [this.value(callee, scope), this.list(given, scope)];
    return isClosure(target) ? target(args) : this.unknownCall(args);
  }

  private methodCall(callee: MemberExpression, given: AnyNode[], scope: Scope): unknown {
    const target = this.value(callee.object, scope);
    const method = this.key(callee.property, callee.computed, scope);
    const args = this.list(given, scope) ?? [];
    const [first] = args;
    if (dottedName(callee.object) === "tools") return this.toolCall(method, first);
    if (dottedName(callee) === "Promise.all") return first;
    if (method === "join") return joined(target, args.length > 0 ? first : ",");
    if (LOOP_METHODS.includes(method) && isClosure(first)) {
      const values = this.loop(target, first);
      return method === "map" ? values : undefined;
    }
    if (CHANGING_METHODS.includes(method)) assign(callee.object, undefined, scope);
    this.reorders ||= /sort|reverse/i.test(method);
    return this.unknownCall(args);
  }

  /** A function that we do not know may call those that it is given. */
  private unknownCall(args: unknown[]): undefined {
    for (const callback of args.filter(isClosure)) this.within("branches", () => callback([]));
  }

  private toolCall(tool: string, argument: unknown): ToolResult {
    const result = Symbol(tool);
    this.results.set(result, this.calls.push({ tool, argument: asData(argument) }) - 1);
    return result;
  }

  private closure({ params, body }: FunctionNode, scope: Scope): Closure {
    return (args) => {
      if (this.inside.calls >= MAX_CALL_DEPTH) return undefined;
      const inner = new Scope(scope);
      for (const [place, param] of params.entries()) this.bind(param, args[place], inner);
      this.returned = undefined;
      const value = this.within("calls", () => this.value(body, inner));
      const returned = body.type === "BlockStatement" ? this.returned : value;
      this.returned = undefined;
      return returned;
    };
  }

  /** One round for each item of a known list. For any other list, one round with an unknown item. */
  private loop(items: unknown, round: Closure): unknown[] | undefined {
    if (Array.isArray(items) && this.rounds + items.length <= MAX_ROUNDS) {
      this.rounds += items.length;
      return items.map((item, place) => round([item, place]));
    }
    this.within("branches", () => round([]));
    return undefined;
  }

  private bind(pattern: AnyNode | null | undefined, value: unknown, scope: Scope): void {
    if (pattern?.type === "Identifier") scope.values.set(pattern.name, value);
    else if (pattern?.type === "AssignmentPattern") this.bind(pattern.left, value, scope);
    else if (pattern?.type === "RestElement") this.bind(pattern.argument, undefined, scope);
    else if (pattern?.type === "ArrayPattern")
      for (const [place, each] of pattern.elements.entries()) this.bind(each, field(value, String(place)), scope);
    else if (pattern?.type === "ObjectPattern")
      for (const each of pattern.properties)
        if (each.type === "RestElement") this.bind(each, undefined, scope);
        else this.bind(each.value, field(value, this.key(each.key, each.computed, scope)), scope);
  }

  /** Undefined if it spreads a list that is not known. */
  private list(nodes: (AnyNode | null | undefined)[], scope: Scope): unknown[] | undefined {
    const parts = nodes.map((node) =>
      node?.type === "SpreadElement" ? this.value(node.argument, scope) : [this.value(node, scope)],
    );
    return parts.every((part) => Array.isArray(part) && part.length <= MAX_NODES) ? parts.flat() : undefined;
  }

  private key(node: AnyNode, isComputed: boolean, scope: Scope): string {
    return !isComputed && node.type === "Identifier" ? node.name : (joined([this.value(node, scope)], "") ?? "");
  }

  private template({ quasis, expressions }: TemplateLiteral, form: "raw" | "cooked", scope: Scope): string | undefined {
    const pieces = quasis.flatMap(({ value, tail }, place) =>
      tail ? [value[form]] : [value[form], this.value(expressions[place], scope)],
    );
    return joined(pieces, "");
  }

  private within<T>(kind: keyof Walker["inside"], walk: () => T): T {
    this.inside[kind]++;
    const value = walk();
    this.inside[kind]--;
    return value;
  }
}

/** Sets a variable. After a change to one of its fields, `value` is undefined, and the whole of it is unknown. */
function assign(target: AnyNode, value: unknown, scope: Scope): void {
  if (target.type === "Identifier") scope.owner(target.name).values.set(target.name, value);
  else if (target.type === "MemberExpression") assign(target.object, undefined, scope);
  else for (const child of children(target)) assign(child, undefined, scope);
}

function children(node: AnyNode): AnyNode[] {
  return Object.values(node)
    .flat()
    .filter((child) => typeof child?.type === "string");
}

function dottedName(node: AnyNode): string {
  if (node.type === "Identifier") return node.name;
  return node.type === "MemberExpression" && !node.computed
    ? `${dottedName(node.object)}.${dottedName(node.property)}`
    : "";
}

function isClosure(value: unknown): value is Closure {
  return typeof value === "function";
}

/** Only its own fields, so that a script cannot reach a real function. */
function field(value: unknown, key: string): unknown {
  return Object.hasOwn(asFields(value), key) ? asFields(value)[key] : undefined;
}

/** A copy that holds only data, and whose size is bounded however often one value is repeated in it. */
function asData(value: unknown, budget: { left: number } = { left: MAX_ROUNDS * 10 }): unknown {
  if (typeof value === "function" || typeof value === "symbol" || budget.left-- < 0) return undefined;
  if (Array.isArray(value)) return value.map((item) => asData(item, budget));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asData(item, budget)]));
}

function joined(pieces: unknown, separator: unknown): string | undefined {
  if (!Array.isArray(pieces) || typeof separator !== "string") return undefined;
  if (!pieces.every((piece) => typeof piece === "string" || typeof piece === "number")) return undefined;
  const length = pieces.reduce((sum: number, piece) => sum + String(piece).length + separator.length, 0);
  return length > MAX_TEXT ? undefined : pieces.join(separator);
}
