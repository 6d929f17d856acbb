import { SECRET_SHAPES, type SecretShape } from "./secret-shapes.ts";
import { escapeRegExp, printable } from "./text.ts";

const PLACEHOLDER = "[redacted]";
const MAX_REMEMBERED = 500;
const NAMED_SHAPES = SECRET_SHAPES.filter((shape) => !shape.selfEvident);

type Span = [start: number, end: number];

/** Makes text from the session fit to leave it: printable, and without secrets. */
export type Scrub = (text: string) => string;

/**
 * A scrubber that also knows the secrets in `sources`, so that it catches one that is repeated
 * without its name, as a model's reply may do.
 */
export function scrubberFor(sources: Iterable<string>): Scrub {
  const known = new Set<string>();
  for (const source of sources) {
    for (const [start, end] of secretSpans(source, NAMED_SHAPES)) {
      const value = source.slice(start, end);
      if (known.size < MAX_REMEMBERED && isDistinctive(value)) known.add(value);
    }
  }
  const values = [...known].sort((a, b) => b.length - a.length).map(escapeRegExp);
  const repeated =
    values.length > 0 ? new RegExp(`(?<![A-Za-z\\d])(?:${values.join("|")})(?![A-Za-z\\d])`, "g") : undefined;
  return (text) => {
    const redacted = redact(printable(text));
    return repeated ? redacted.replace(repeated, PLACEHOLDER) : redacted;
  };
}

/** For text that does not come from a transcript, so that only a secret's own shape can tell. */
export const scrubByShape: Scrub = scrubberFor([]);

export function countRedactions(text: string): number {
  return text.split(PLACEHOLDER).length - 1;
}

/** A password such as "postgres" is also an ordinary word, which must stay elsewhere. */
function isDistinctive(value: string): boolean {
  if (value.length < 6 || value.length > 512) return false;
  return value.length >= 20 || !/^(?:[A-Za-z_-]{1,13}|[\d.]+|[a-z]+(?:[_-][a-z]+){1,2})$/.test(value);
}

function redact(text: string): string {
  let result = "";
  let done = 0;
  for (const [start, end] of secretSpans(text, SECRET_SHAPES).sort((a, b) => a[0] - b[0])) {
    if (start >= done) result += text.slice(done, start) + PLACEHOLDER;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}

// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
function secretSpans(text: string, shapes: SecretShape[]): Span[] {
  const spans: Span[] = [];
  for (const { pattern, accept, needs = "" } of shapes) {
    if (!text.includes(needs)) continue;
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const { value, bare } = match.indices?.groups ?? {};
      const [start, end] = bare ? bareSpan(text, bare) : (value ?? [match.index, pattern.lastIndex]);
      if (end > start && (accept?.(text.slice(start, end), match.groups ?? {}) ?? true)) {
        const wholeEnd = bare && end === bare[1] ? endOfWord(text, end) : end;
        spans.push([start, wholeEnd]);
        pattern.lastIndex = wholeEnd;
      } else {
        // What was turned down may itself hold a secret: `auth=https://host/?token=…`.
        pattern.lastIndex = Math.max(start, match.index + 1);
      }
    }
  }
  return spans;
}

/** An unquoted value ends before the next field of a query or connection string, and before punctuation. */
function bareSpan(text: string, [start, end]: Span): Span {
  const value = text.slice(start, end).split(/[&;,][\w-]{1,30}=|\\n|[。，、]/, 1)[0] ?? "";
  return [start, start + value.replace(/[,;.)\]}\\]{1,8}$/, "").length];
}

/** Patterns look at the start of a long value only. */
function endOfWord(text: string, from: number): number {
  const rest = /(?:(?!<\/)[^\s"'`])*/y;
  rest.lastIndex = from;
  rest.test(text);
  return rest.lastIndex;
}
