// Node's stripVTControlCharacters also takes the text between a colour code and a later bell.
const ESCAPE_SEQUENCE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  /(?:\x1b\[|\x9b)[0-?]{0,40}[ -/]?[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\x1b[()][A-Z0-2]/g;
const LINE_BREAK = /\r\n?|[\u2028\u2029]/g;
// Direction overrides and the BOM go too: they make text read differently than it runs.
const CONTROL = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069\ufeff]/gu;

/** Text that is safe to paste into a terminal: no control characters but newline and tab. */
export function printable(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, "").replace(LINE_BREAK, "\n").replace(CONTROL, "").toWellFormed();
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function clipEnd(text: string, limit: number): string {
  return text.length <= limit
    ? text
    : `${text
        .slice(0, limit - 1)
        .toWellFormed()
        .replace(/\ufffd$/, "")}…`;
}

export function clipMiddle(text: string, limit: number, headShare: number = 0.6): string {
  if (text.length <= limit) return text;
  const kept = Math.max(0, limit - 40);
  const head = Math.floor(kept * headShare);
  const tail = text.slice(text.length - (kept - head));
  return `${text.slice(0, head)} [… ${text.length - kept} characters left out …] ${tail}`.toWellFormed();
}

/** `clipMiddle` by UTF-8 size, which follows tokens across scripts far better than length does. */
export function clipBytes(text: string, limit: number, headShare?: number): string {
  let clipped = text;
  for (let length = Math.floor(limit); Buffer.byteLength(clipped) > limit && length > 40; ) {
    clipped = clipMiddle(text, length, headShare);
    length = Math.floor((clipped.length * limit) / Buffer.byteLength(clipped)) - 1;
  }
  return clipped;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Drops one pair of quotes around the whole text, as people type around a rule or a file name. */
export function unquote(text: string): string {
  const pair = /^(?:"([^"]*)"|'([^']*)'|“([^”]*)”|‘([^’]*)’|„([^“]*)“|«([^»]*)»|「([^」]*)」)$/.exec(text.trim());
  return (pair?.slice(1).find((inner) => inner !== undefined) ?? text).trim();
}

export function escapeRegExp(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
}

/** What would open a heading, list, quote, fence, rule, HTML block or definition; or undo an escape of one. */
const BLOCK_MARKER =
  /^(?:#{1,6}(?:\s|$)|[-+*](?:\s|$)|[-=*_][-=*_ \t]*$|```|~~~|>|<[a-zA-Z/!?]|\[(?:[^\]]|\\\])*(?:\]:|$)|\\[!-/:-@[-`{-~])/;

/** Escapes only what would open a block: the reader is a model, and `__init__` must stay as typed. */
export function escapeLineStarts(text: string): string {
  return text.replace(/^([ \t]*)(.+)$/gm, (_line, indent: string, rest: string) => {
    if (BLOCK_MARKER.test(rest)) return `${indent}\\${rest}`;
    return indent + rest.replace(/^(\d{1,9})(\\*[.)](?:\s|$))/, "$1\\$2");
  });
}

export function unescapeLineStart(line: string): string {
  return line.replace(/^\\(?=[!-/:-@[-`{-~])|(?<=^\d{1,9})\\(?=\\*[.)](?:\s|$))/, "");
}

/** Enough backticks to enclose `text`. */
export function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), least));
}

export function codeSpan(line: string): string {
  const fence = fenceFor(line, 1);
  return line.includes("`") ? `${fence} ${line} ${fence}` : fence + line + fence;
}
