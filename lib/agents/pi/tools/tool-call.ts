import type { Fields } from "../../../core/text/fields.ts";

/** A call of any extension's tool. `details` is empty until it has a result. */
export interface ToolCall {
  name: string;
  args: Fields;
  details: Fields;
}

/** `mcp__fs__readFile` as ` mcp fs read file `, so that a pattern can ask for whole words. */
export function wordsOf(name: string): string {
  return ` ${name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-z]+/gi, " ")
    .toLowerCase()} `;
}

/** The first of the values that is a string with something in it. */
export function firstText(...values: unknown[]): string | undefined {
  return values.find((value): value is string => typeof value === "string" && value !== "");
}

/** The strings under any of `keys`, also in lists and nested objects. */
export function namesIn(value: unknown, keys: string[], depth: number = 0): string[] {
  if (typeof value === "string") return depth > 0 ? [value] : [];
  if (depth > 3 || typeof value !== "object" || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((item) => namesIn(item, keys, depth + 1));
  const fields = value as Fields;
  return keys.flatMap((key) => (key in fields ? namesIn(fields[key], keys, depth + 1) : []));
}
