import type { SecretShape } from "./shapes.ts";

export interface Found {
  start: number;
  end: number;
  /** The variable or option that it was given to, where its shape has one. */
  name?: string;
}

type Span = [start: number, end: number];

const CONTEXT = 200;

export function findSecrets(text: string, shapes: SecretShape[]): Found[] {
  return shapes.flatMap((shape) => (text.includes(shape.needs ?? "") ? findShape(text, shape) : []));
}

function findShape(text: string, { pattern, accept }: SecretShape): Found[] {
  const found: Found[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [start, end, wholeEnd] = spanOf(match, text);
    const before = text.slice(Math.max(0, match.index - CONTEXT), match.index);
    const isSecret = end > start && (!accept || accept(text.slice(start, end), { ...match.groups, before }));
    if (isSecret) found.push({ start, end: wholeEnd(), name: match.groups?.name });
    // What was turned down may itself hold a secret, `auth=https://host/?token=…`, or the name of one.
    const retryAt = match.groups?.gap ? 0 : start;
    pattern.lastIndex = Math.max(match.index + 1, isSecret ? (found.at(-1)?.end ?? 0) : retryAt);
  }
  return found;
}

function spanOf(match: RegExpExecArray, text: string): [...Span, wholeEnd: () => number] {
  const { value, bare } = match.indices?.groups ?? {};
  const [start, end] = bare ? bareSpan(text, bare) : (value ?? [match.index, match.index + match[0].length]);
  return [start, end, () => (bare && end === bare[1] ? endOfWord(text, end) : end)];
}

/** An unquoted value ends before the next field of a query or connection string, and before punctuation. */
function bareSpan(text: string, [start, end]: Span): Span {
  const value = text.slice(start, end).split(/[&;,][\w-]{1,30}=|\\n|[。，、]/, 1)[0] ?? "";
  return [start, start + value.replace(/[,;.)\]}\\]{1,8}$/, "").length];
}

/** Patterns look at the start of a long value only. */
function endOfWord(text: string, from: number): number {
  const rest = /(?:(?!<\/)[!#-&(-_a-~])*/y;
  rest.lastIndex = from;
  rest.test(text);
  return rest.lastIndex;
}
