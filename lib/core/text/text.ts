// Node's stripVTControlCharacters also takes the text between a colour code and a later bell.
const ESCAPE_SEQUENCE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  /(?:\x1b\[|\x9b)[0-?]{0,40}[ -/]?[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\x1b[()][A-Z0-2]/g;
const LINE_BREAK = /\r\n?|[\u2028\u2029]/g;
const CONTROL = /[^\P{Cc}\n\t]/gu;
/** Zero-width characters, soft hyphens, direction marks, tags and the like: they hide text, or change how it reads. */
const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]/gu;
/** Scripts whose spelling depends on a joiner or a non-joiner. */
const JOINING_LETTER = "Arab Syrc Nkoo Mong Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Mymr Khmr Tibt".replace(
  /(\w+) ?/g,
  "\\p{sc=$1}",
);
/** Matches at an invisible character that an emoji or a script needs. */
const NEEDED = new RegExp(
  [
    String.raw`(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})`,
    String.raw`(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]|(?<=[\d#*])\ufe0f(?=\u20e3)`,
    String.raw`(?<=[${JOINING_LETTER}]\p{M}{0,2})[\u200c\u200d]`,
    String.raw`(?<=\p{sc=Han})[\ufe00-\ufe02\u{e0100}-\u{e01ef}]|(?<=\p{sc=Mong})(?<=\p{L})[\u180b-\u180f]`,
  ].join("|"),
  "uy",
);
/** Part of a word, in a script that puts spaces between words. */
const WORD_CHARACTER =
  /^(?![\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}])[\p{L}\p{M}\p{N}_]/u;
/** A longer run of letters and digits is data, such as base64, and may be cut anywhere. */
const LONGEST_WORD = 64;

/** Text that is safe to paste into a terminal, and shows all that it holds: no control characters but newline and tab. */
export function printable(text: string): string {
  const plain = text.replace(ESCAPE_SEQUENCE, "").replace(LINE_BREAK, "\n").replace(CONTROL, "").toWellFormed();
  if (!/[^\t-~]/.test(plain)) return plain;
  return plain.replace(INVISIBLE, (character, at: number) => {
    NEEDED.lastIndex = at;
    return NEEDED.test(plain) ? character : "";
  });
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** At most `limit` characters from the start of the text. */
export function clipEnd(text: string, limit: number): string {
  return text.length <= limit ? text : `${headOf(text, limit - 1)}…`;
}

/** At most `limit` characters from the end of the text. */
export function clipStart(text: string, limit: number): string {
  return text.length <= limit ? text : `…${tailOf(text, limit - 1)}`;
}

export function clipMiddle(text: string, limit: number, headShare: number = 0.6): string {
  if (text.length <= limit) return text;
  const kept = Math.max(0, limit - 40);
  const head = headOf(text, Math.floor(kept * headShare));
  const tail = tailOf(text, headShare < 1 ? kept - head.length : 0);
  return `${head} [… ${text.length - head.length - tail.length} characters left out …] ${tail}`;
}

function headOf(text: string, length: number): string {
  return text.slice(0, cutNear(text, length, -1, length)).trimEnd();
}

function tailOf(text: string, length: number): string {
  return text.slice(cutNear(text, text.length - length, 1, length)).replace(/^\s*\n|^ (?! )/, "");
}

/** Moves a cut in `direction`, into the `kept` characters: to a line's end if one is near, else a space, else a word's edge. */
function cutNear(text: string, from: number, direction: 1 | -1, kept: number): number {
  const find = (reach: number, isCut: (before: string, after: string) => boolean): number | undefined => {
    for (let moved = 0; moved <= reach; moved++) {
      const at = from + moved * direction;
      if (isCut(text.charAt(at - 1), text.charAt(at))) return at;
    }
    return undefined;
  };
  const splitsCharacter = (after: string): boolean => /[\udc00-\udfff]/.test(after);
  const isEdge = (before: string, after: string): boolean =>
    !splitsCharacter(after) && !/\p{M}/u.test(after) && !(WORD_CHARACTER.test(before) && WORD_CHARACTER.test(after));
  return (
    find(Math.min(120, kept / 4), (before, after) => before === "\n" || after === "\n") ??
    find(Math.min(24, kept / 3), (before, after) => /\s/.test(before + after)) ??
    find(Math.min(LONGEST_WORD, kept - 1), isEdge) ??
    (splitsCharacter(text.charAt(from)) ? from + direction : from)
  );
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
