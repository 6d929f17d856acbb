import { FOREIGN_KEY, FOREIGN_PASSWORD } from "./names.ts";

/** Every shape that is not self-evident has one of these, in any letter case. */
const CLUES = [
  "key|token|secret|pass|pwd|cred|auth|_pat|_pw|pw:|pw=|pin:|psk=|bearer |cookie:|identified |sig=|signature=|.login|jwt.",
  "://|@tcp(|@unix(| -p| -u| -a | -w | -n |--user|sudo -|kinit|cryptsetup|client(|api(|sdk(",
  FOREIGN_PASSWORD,
  FOREIGN_KEY,
].flatMap((words) => words.split("|"));

/** How far a shape reaches from its clue, on a very long line. */
const REACH = { before: 300, after: 700 };
/** A value that is worth remembering has a digit or a sign, is long or oddly cased, or is called a password. */
const MAY_HOLD_VALUE =
  /[A-Za-z][+/=._-]{0,3}\d|\d[+/=._-]{0,3}[A-Za-z]|[A-Za-z][!#$%&*+@^~]|[!#$%&*+?@^~][A-Za-z]|[a-z]{20}|(?:[A-Z][a-z_-]{0,3}){4}|[Pp]ass|[Pp][Ww]|:\s*\n/;
const VALUE_ON_NEXT_LINE =
  /(?<=[:：=(>|][-+]?[ \t\r]{0,4})\n[\s`"']{0,24}[^\n]{0,700}|\n[ \t]{0,20}"?(?:value|default)\b[^\n]{0,700}/y;

/** The clues by a hash of their first three characters, which leaves out the bit for letter case. */
const BY_HASH: (string[] | undefined)[] = new Array(1 << 15).fill(undefined);
for (const clue of CLUES) {
  const start = ((clue.charCodeAt(0) & 31) << 10) | ((clue.charCodeAt(1) & 31) << 5);
  const thirds = clue.length > 2 ? [clue.charCodeAt(2) & 31] : Array(32).keys();
  for (const third of thirds) BY_HASH[start | third] = [...(BY_HASH[start | third] ?? []), clue];
}

/** The lines in which a named secret may stand, each once. To try every shape on a whole log takes far longer. */
export function linesWithClues(texts: Iterable<string>): string[] {
  const lines = new Set<string>();
  for (const text of texts) {
    let [start, end] = [0, 0];
    for (let at = nextClue(text, 0); at >= 0; at = nextClue(text, at + 1)) {
      const from = Math.max(0, at - REACH.before);
      const lineStart = from + text.slice(from, at).lastIndexOf("\n") + 1;
      if (lineStart >= end) {
        lines.add(text.slice(start, end));
        start = lineStart;
      }
      end = Math.max(end, endOfLine(text, at));
    }
    lines.add(text.slice(start, end));
  }
  return [...lines].filter((line) => MAY_HOLD_VALUE.test(line));
}

/** One pass for all the clues: a regular expression with so many alternatives is several times slower. */
function nextClue(text: string, from: number): number {
  let hash = ((text.charCodeAt(from) & 31) << 5) | (text.charCodeAt(from + 1) & 31);
  for (let at = from + 2; at < text.length; at++) {
    hash = ((hash << 5) | (text.charCodeAt(at) & 31)) & 0x7fff;
    const clues = BY_HASH[hash];
    if (clues !== undefined && startsWithAny(text, at - 2, clues)) return at - 2;
  }
  return -1;
}

function startsWithAny(text: string, at: number, clues: string[]): boolean {
  return clues.some((clue) => text.slice(at, at + clue.length).toLowerCase() === clue);
}

function endOfLine(text: string, at: number): number {
  const rest = text.slice(at, at + REACH.after);
  const end = at + (rest.includes("\n") ? rest.indexOf("\n") : rest.length);
  VALUE_ON_NEXT_LINE.lastIndex = end;
  return VALUE_ON_NEXT_LINE.test(text) ? VALUE_ON_NEXT_LINE.lastIndex : end;
}
