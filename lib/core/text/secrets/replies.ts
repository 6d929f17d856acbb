import { FOREIGN_PASSWORD, inWords, kindOf } from "./names.ts";
import type { Printer, Request } from "./requests.ts";
import { isMadeUp, isPlainReply, isReference, looksLikePassword } from "./values.ts";

/** No secret's own text is longer; a key file's lines are taken one by one. */
const MAX_LINE = 8192;
const MAX_LINES = 2000;

/** How file-reading tools, `cat -n` and `grep -n` number their lines. */
const LINE_NUMBER = /^ {0,8}\d{1,6}(?:\t|→|\| ?|[:)] )/;
/** What a program, or the tool that ran it, says in place of an answer or beside it. */
const MESSAGE =
  /\b(?:not|no|cannot|can't|could|unable|error|errors|failed|failure|denied|invalid|missing|unknown|warning|usage|expired|required|unauthori[sz]ed|forbidden|please|exit(?:ed)?|wall time|logged|created|deleted|updated|success\w*|saved|copied|is|was|has|are|the|to|for|of|in|nicht|keine?|introuvable|aucun)\b|^[\w./-]+: |^[<([#].*[>)\]]$|^[-=*#]{2}|:$/i;
/** `"name": "value"`, also inside a JSON string. */
const QUOTED_PAIR = /(?<![\w.-])([\w.-]{1,80})(\\?["']) ?: ?\2((?:(?!\2).){1,4096})\2/g;
/** `name: value`, `name=value`, or a row of a table. */
const PAIR =
  /^[-|│ ]{0,4}(?:export )?([A-Za-z][\w.-]{0,80})(?: {0,40}[:=](?!\/\/) {0,40}|\s{2,80}|\t| {1,40}[|│] )(\S.*)$/;
const HOLDS_VALUE = /^(?:value|secret_?(?:string|value|text|binary)|plain_?text|data|payload|result|computed|raw)$/;
const DESCRIBES_VALUE =
  /(?:^|_)(?:u?u?id|arn|name|names|namespace|version|time|timestamp|date|at|on|user|username|login|host|hostname|url|uri|type|kind|region|etag|hash|sha\d*|accessor|created|updated|expires|path|database|db|email|fingerprint|commit|by|engine|tenant|subscription|account|project)$/;
const PGPASS_LINE = /^[^\s:#]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(.+)$/;

/** The secrets in what a script printed, or in a file that was read. `script` shows what is only a label. */
export function secretsInOutput(output: string, printers: Printer[], script = ""): string[] {
  const found: string[] = [];
  const lines = output
    .split("\n", MAX_LINES)
    .map((line) => line.slice(0, MAX_LINE).replace(LINE_NUMBER, "").trim())
    .filter((line) => {
      const filled = printers.map(({ template }) => template && fillTemplate(line, template)).find(Boolean);
      found.push(...(filled ?? []));
      return line && !filled && !/^<\/?[\w-]+>|^\((?:End of file|no output)/i.test(line);
    });
  const requests = printers.filter(({ template }) => !template).map(({ request }) => request);
  if (!requests.some(Boolean)) return found;
  // With one line for each command, it is known which line is whose.
  const answers = lines.filter((line) => !(/\s/.test(line) && MESSAGE.test(line)));
  const aligned = [lines, answers].find(({ length }) => length === requests.length);
  const isFromStore = requests.every((request) => request === "secret");
  const printsHashes = /\bgit\b|sum\b|\bdocker (?:ps|run|build|images)\b/.test(script);
  const secretsInLine = (line: string): string[] => {
    const at = aligned?.indexOf(line) ?? -1;
    if (at >= 0 && !requests[at]) return [];
    const value = line.replace(/^(["'])(.+)\1,?$/, "$2");
    const isOthersHash = at < 0 && printsHashes && isHash(value);
    const isSecret = requests[at] === "secret" ? isValue(value, script) : isMadeUp(value) && !isOthersHash;
    return secretsInFields(line, isFromStore) ?? (isSecret ? [value] : []);
  };
  found.push(...lines.flatMap(secretsInLine));
  // A password manager prints the password first, and then its notes.
  const [first = ""] = lines;
  if (/^(?:go)?pass /.test(script) && !/\s/.test(first) && !/^[├└]/.test(lines[1] ?? "") && isValue(first, script))
    found.push(first);
  return found;
}

/** The secret values in a line that an `echo` with this template printed. Nothing if it printed another line. */
function fillTemplate(line: string, { texts, variables }: NonNullable<Printer["template"]>): string[] | undefined {
  const [first = "", ...rest] = texts;
  if (!line.startsWith(first) || (rest.length === 0 && line !== first)) return undefined;
  if (!line.endsWith(rest.at(-1) ?? "")) return undefined;
  const values: string[] = [];
  let from = first.length;
  for (const [at, text] of rest.entries()) {
    const end = at < rest.length - 1 ? line.indexOf(text, from) : line.length - text.length;
    if (end < from) return undefined;
    values.push(line.slice(from, end).trim());
    from = end + text.length;
  }
  return values.filter((value, at) =>
    variables[at] === "secret" ? isValue(value, "") : variables[at] && isMadeUp(value),
  );
}

/** The secrets in a line that has named fields. Nothing if it has none. In a store's answer, any field can be one. */
function secretsInFields(line: string, isFromStore: boolean): string[] | undefined {
  const password = PGPASS_LINE.exec(line)?.[1] ?? /^(?:(?:machine|login|default) .*)?password (\S+)$/.exec(line)?.[1];
  if (password) return isReference(password) ? [] : [password];
  const pairs = [...line.matchAll(QUOTED_PAIR)].map(([, name = "", , value = ""]) => ({ name, value }));
  const [, name, value] = PAIR.exec(line) ?? [];
  // A password can have `=` or `:` in it, and Base64 ends in `=`.
  const isField = name && value && !/^=*$/.test(value) && (/\s/.test(line) || kindOf(name) || /^[A-Z_]+=/.test(line));
  if (isField && pairs.length === 0) pairs.push({ name, value: value.replace(/^["']|["']?,?$| {1,40}[|│]$/g, "") });
  if (pairs.length === 0) return undefined;
  return pairs.flatMap(({ name, value }) => {
    if (value.startsWith("{")) return secretsInFields(value, isFromStore) ?? [];
    const words = inWords(name.replaceAll(".", "_"));
    const kind = kindOf(name.replaceAll(".", "_"));
    const isNamed = kind === "password" || kind === "token" || (isFromStore && HOLDS_VALUE.test(words));
    if (isNamed) return isValue(value, "") && !/^\d+ bytes$|\s{2}/.test(value) ? [value] : [];
    return (isFromStore || kind) && !DESCRIBES_VALUE.test(words) && isMadeUp(value) ? [value] : [];
  });
}

/** Anything but a message, a reference, or a word of the command itself. */
function isValue(text: string, script: string): boolean {
  if (text.length < 3 || isReference(text) || isPlainReply(text) || !/[\p{L}\d]/u.test(text)) return false;
  if (/\s/.test(text)) return text.length <= 120 && !MESSAGE.test(text) && !/\s{2}|\t|[.!?{]$/.test(text);
  return !/^\d{1,3}$/.test(text) && (isMadeUp(text) || !script.includes(text));
}

function isHash(text: string): boolean {
  return /^(?:[\da-f]{7,12}|[\da-f]{40}|[\da-f]{64})$/.test(text);
}

const LEAD_IN =
  /^(?:(?:sure|ok(?:ay)?|yes|yeah|yep|oh|ah|sorry)[,.!]? )?(?:(?:it['’]?s|it is|that['’]s|here(?: you go| it is)?|es ist|c['’]est|es|é|это)[:,]? |是)?/i;
/** A sentence has one of these, and a passphrase seldom does. */
const SMALL_WORDS =
  /(?<![\p{L}'])(?:i|i'm|i'll|you|we|it|it's|its|is|in|on|of|to|the|a|an|and|my|me|no|not|don't|dont|do|use|that|this|for|from|as|just|same|ask|check|skip|see|look|try|run|please|later|first|ich|nicht|das|die|der|je|pas|le|la|el|lo|de|en|não|не|я|в)(?![\p{L}'])/iu;

/** The secrets in what the user answered to a question. */
export function secretsInAnswer(answer: string, request: Request): string[] {
  if (answer.length > MAX_LINE) return [];
  const text = answer.replace(/^```\w*$/gm, "").trim();
  const bare = unwrap(text.split("\n", 1)[0]?.trim().replace(LEAD_IN, "") ?? "");
  const words = bare.split(" ");
  const isSentence = words.length > 1 && (words.length < 4 || words.length > 24 || SMALL_WORDS.test(bare));
  // Chinese and Japanese sentences have no spaces.
  const isWhole = !isSentence && !/[\u3040-\u9fff\uac00-\ud7af]|[?？]$/.test(bare) && isValue(bare, "");
  if (request === "secret" && isWhole) return [bare];
  const candidates = (text.match(/[!-~]+/g) ?? []).map(unwrap).filter(isMadeUp);
  const mayBeHash = request === "maybe" || /commit|\bsha\b|hash/i.test(text);
  return candidates.filter(
    (value) =>
      !(mayBeHash && isHash(value)) &&
      !/^[\w-]+=./.test(value) &&
      ((request === "secret" && text.length < 300) || looksLikePassword(value)),
  );
}

const STATED = new RegExp(
  String.raw`(?<![a-z])(?:pass(?:word|phrase|code|wd)|pw|pin|${FOREIGN_PASSWORD})(?: (?:for|of|to|on|für|pour|de|du|del|para|do|da|от|для)(?: [^\s,;]{1,40}){1,5}?)?(?: is(?: now| still| just)?:?| was| ist| lautet| est| es| é|:| [-—=]) (?:(["'\x60])(?<quoted>[^\n]{3,120}?)\1|(?<word>\S{3,120}))`,
  "gim",
);
/** The few words after a word for logging in. */
const NEAR_LOGIN = new RegExp(
  String.raw`(?<=(?<![\w/.-])(?:pass(?:word|phrase|wd)?|pwd?|creds|credentials|log ?in|sign in|${FOREIGN_PASSWORD}):? )\S{1,80}(?: \S{1,80}){0,6}(?!\S)`,
  "gi",
);
/** How a password is described: "the password is wrong". */
const DESCRIPTION =
  /^(?:\p{L}+(?:ed|ing|ly|ble|ive|ful|less|ous|ary|ent|al)|wrong|(?:in)?correct|(?:in)?valid|weak|strong|long|short|bad|good|there|here|below|above|different|same|hidden|shown|sent|gone|lost|old|new|stale|blank|safe|secure|mandatory|right|known|private|public|plaintext|string|falsch|leer|faux|incorrecta)$/iu;

/** The passwords that the user states in a sentence, as in "my sudo password for this box is swordfish". */
export function secretsInStatement(text: string): string[] {
  const nearby = [...text.matchAll(NEAR_LOGIN)].flatMap(([line]) => line.split(" ").map(unwrap));
  const stated = [...text.matchAll(STATED)].flatMap(({ groups: { quoted, word = "" } = {}, 0: match, index }) => {
    const value = quoted ?? unwrap(word);
    const endsClause =
      /[.,;]$/.test(word) ||
      /^(?: ?$| ?\n| (?:and|but|so|if|btw|[-—(]))/.test(text.slice(index + match.length, index + match.length + 6));
    const isPlainWord =
      endsClause && /^[\p{L}\d-]+$/u.test(value) && !DESCRIPTION.test(value) && !SMALL_WORDS.test(value);
    return isValue(value, "") && (quoted || isMadeUp(value) || isPlainWord) ? [value] : [];
  });
  return [...stated, ...nearby.filter(looksLikePassword)];
}

/** Without the quotes or the punctuation of the sentence around it. */
function unwrap(text: string): string {
  return text.replace(/[.,;]$/, "").replace(/^(["'`]|\*\*)(.+)\1$|^\((.+)\)$/, "$2$3");
}
