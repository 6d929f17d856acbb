// Copilot CLI's model keeps its todos by writing SQL. This follows the statements that it writes, and runs none.
import type { Todo } from "../../core/record/record.ts";

type Row = Record<string, string | undefined>;

/** A comment, a string in either kind of quotes, a word, or a sign. */
const TOKEN = /--.*|\/\*[\s\S]*?\*\/|'[^']*(?:''[^']*)*'|"[^"]*(?:""[^"]*)*"|[\w.]+|[<!>]=|<>|\S/g;
const STATES: Record<string, Todo["state"]> = { done: "done", completed: "done", in_progress: "active" };
const COLUMNS = ["id", "title", "description", "status"];

export class TodoTable {
  private readonly rows = new Map<string | undefined, Row>();

  /** Takes a query that succeeded, with its result. True if it concerns the todos. */
  run(query: string, output: string): boolean {
    if (!/\btodos\b/i.test(query)) return false;
    const tokens = (query.match(TOKEN) ?? [])
      .filter((token) => !/^(?:--|\/\*)/.test(token))
      .map((token) => (/^['"]/.test(token) ? token : token.toLowerCase()));
    const statements = split(tokens, ";").filter((statement) => statement.length > 0);
    for (const statement of statements) this.runStatement(statement);
    if (statements.length === 1 && tokens[0] === "select") this.takeListing(output);
    return true;
  }

  items(): Todo[] {
    return Array.from(this.rows.values(), ({ id, title, status = "" }) => ({
      text: `${title ?? id}${status === "blocked" ? " (blocked)" : ""}`,
      state: STATES[status] ?? "open",
    }));
  }

  private runStatement(tokens: string[]): void {
    const at = tokens.slice(0, 5).indexOf("todos");
    if (at < 0) return;
    const [verb, rest] = [tokens[0], tokens.slice(at + 1)];
    const [changes = [], condition] = split(rest, "where");
    if (verb === "insert" || verb === "replace") this.insert(rest, tokens[2] === "ignore");
    if (verb === "delete" || verb === "drop") for (const { id } of this.rowsWhere(condition)) this.rows.delete(id);
    if (verb !== "update") return;
    for (const row of this.rowsWhere(condition))
      for (const [column = "", , ...value] of split(changes.slice(1), ","))
        if (column !== "id") row[column] = evaluate(value, row) ?? row[column];
  }

  private insert(tokens: string[], ignoresKnown: boolean): void {
    const [names = [], rest = []] = split(tokens, "values");
    const [tuples = [], onConflict = []] = split(rest, "on");
    const columns = names.length > 0 ? listIn(names).map(([name = ""]) => name.replaceAll('"', "")) : COLUMNS;
    for (const tuple of split(tuples, ",")) {
      const row: Row = Object.fromEntries(listIn(tuple).map((value, at) => [columns[at], evaluate(value, {})]));
      const id = row.id ?? row.title;
      const keepsOld = this.rows.has(id) && (ignoresKnown || onConflict.includes("nothing"));
      if (id !== undefined && !keepsOld) this.rows.set(id, { id, title: row.title, status: row.status ?? "pending" });
    }
  }

  private rowsWhere(condition: string[] | undefined): Row[] {
    if (condition?.length === 3 && condition[0] === "id" && condition[1] === "=")
      return [this.rows.get(evaluate(condition.slice(2), {})) ?? []].flat();
    return [...this.rows.values()].filter((row) => !condition || holds(condition, row));
  }

  /** A listing corrects what a statement too intricate for us has left wrong. */
  private takeListing(output: string): void {
    const lines = output.split("\n").filter((line) => line.startsWith("| "));
    const [columns = [], , ...listed] = lines.map((line) => line.slice(2, -2).split(" | "));
    for (const cells of listed.filter(({ length }) => length === columns.length)) {
      const { id, title, status }: Row = Object.fromEntries(cells.map((cell, at) => [columns[at], cell]));
      const known = this.rows.get(id);
      if (id && status && (known || title)) this.rows.set(id, { id, title: known?.title ?? title, status });
    }
  }
}

/** Splits at a token, except inside brackets or a `CASE`. */
function split(tokens: string[], separator: string): string[][] {
  const parts: string[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (token === "(" || token === "case") depth++;
    if (token === ")" || token === "end") depth--;
    if (token === separator && depth <= 0) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}

function listIn(bracketed: string[]): string[][] {
  return split(bracketed.slice(1, -1), ",");
}

/** A literal, a column or a `CASE`. Undefined for anything else. */
function evaluate(tokens: string[], row: Row): string | undefined {
  const [first = ""] = tokens;
  if (first === "case") {
    const [cases = [], otherwise = []] = split(tokens.slice(1, -1), "else");
    const [subject = [], ...branches] = split(cases, "when");
    const [, value = otherwise] =
      branches
        .map((branch) => split(branch, "then"))
        .find(([test = []]) => holds(subject.length > 0 ? [...subject, "=", ...test] : test, row)) ?? [];
    return evaluate(value, row);
  }
  if (tokens.length !== 1) return undefined;
  const quote = /^['"]/.exec(first)?.[0];
  if (quote) return first.slice(1, -1).replaceAll(quote + quote, quote);
  return /^\d/.test(first) ? first : row[first.replace(/^\w+\./, "")];
}

/** False also where we cannot tell, so that the row stays as it is. */
function holds(tokens: string[], row: Row): boolean {
  const [alternatives, requirements] = [split(tokens, "or"), split(tokens, "and")];
  if (alternatives.length > 1) return alternatives.some((part) => holds(part, row));
  if (requirements.length > 1) return requirements.every((part) => holds(part, row));
  if (tokens[0] === "(") return holds(tokens.slice(1, -1), row);
  const isNegated = tokens[1] === "not";
  const [operator, ...operand] = tokens.slice(isNegated ? 2 : 1);
  const left = evaluate(tokens.slice(0, 1), row);
  const values = (operator === "in" ? listIn(operand) : [operand]).map((value) => evaluate(value, row));
  if (left === undefined || values.includes(undefined)) return false;
  if (operator === "like") return isLike(left, values[0] ?? "") !== isNegated;
  if (operator === "!=" || operator === "<>") return !values.includes(left);
  return (operator === "=" || operator === "in") && values.includes(left) !== isNegated;
}

function isLike(text: string, pattern: string): boolean {
  const parts = pattern.split(/%+/).map((part) => part.replace(/\W/g, "\\$&").replaceAll("_", "."));
  return parts.length <= 4 && new RegExp(`^${parts.join(".*")}$`, "is").test(text);
}
