import { inWords, isTelling, kindOf } from "./names.ts";
import type { Printer } from "./requests.ts";
import { isMadeUp, isPlainReply, isReference, looksLikePassword } from "./values.ts";

/** No secret's own text is longer; a key file's lines are taken one by one. */
export const MAX_LINE = 8192;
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
  /(?:^|_)(?:u?u?id|arn|name|names|namespace|version|time|timestamp|date|at|on|user|username|login|host|hostname|url|uri|type|kind|region|etag|hash|sha\d*|accessor|created|updated|expires|path|database|db|email|fingerprint|commit|by|engine|tenant|subscription|account|project|ttl|duration)$/;
/** The head of a table of names, with no column of values. */
const LISTING_HEADER = /^(?!.*(?:VALUE|SECRET|TOKEN|PASSWORD|KEY))(?:NAME|NAMESPACE|ID)(?:\s+[A-Z-]+)+$/;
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
  if (!requests.some(Boolean) || (requests.length === 1 && LISTING_HEADER.test(lines[0] ?? ""))) return found;
  // With one line for each command, it is known which line is whose.
  const answers = lines.filter((line) => !(/\s/.test(line) && MESSAGE.test(line)));
  const aligned = [lines, answers].find(({ length }) => length === requests.length);
  const isFromStore = requests.every((request) => request === "secret");
  // In long or doubtful output, a name with a digit in it is more likely than a weak password.
  const isWeakEnough = requests.includes("secret") && (isFromStore || lines.length <= 12);
  const printsIds = /\bgit\b|sum\b|\bdocker (?:ps|run|build|images)\b|\b(?:list|ls|describe|status)\b/.test(script);
  const looksSecret = (word: string): boolean =>
    looksLikePassword(word) ||
    (!printsIds && isHexKey(word)) ||
    (isWeakEnough && isMadeUp(word) && !(printsIds && isHash(word)));
  const secretsInLine = (line: string): string[] => {
    const at = aligned?.indexOf(line) ?? -1;
    if (at >= 0 && !requests[at]) return [];
    const value = line.replace(/^(["'])(.+)\1,?$/, "$2");
    const inFields = secretsInFields(line, isFromStore);
    if (inFields) return inFields;
    if (requests[at] === "secret" && isValue(value, script)) return [value];
    if (looksSecret(value)) return [value];
    return requests.every(Boolean) ? randomWords(line).filter((word) => !script.includes(word)) : [];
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
  const isSetting = !/\s=|: /.test(line);
  return pairs.flatMap(({ name, value }) =>
    value.startsWith("{")
      ? (secretsInFields(value, isFromStore) ?? [])
      : secretsInField(name.replaceAll(".", "_"), value, isFromStore, isSetting),
  );
}

/** `isSetting` says that it is written as in an `.env` file, and so is no code. */
function secretsInField(name: string, value: string, isFromStore: boolean, isSetting: boolean): string[] {
  const kind = kindOf(name);
  const isNamed = isTelling(name) || (isFromStore && HOLDS_VALUE.test(inWords(name)));
  const takesAnyShape = isNamed && (isFromStore || (isSetting && /pass(?:word|wd|phrase)?$/i.test(name)));
  if (takesAnyShape) return isValue(value, "") ? [value] : randomWords(value);
  if (DESCRIBES_VALUE.test(inWords(name))) return randomWords(value).filter((word) => /[!#$&*^]/.test(word));
  if (!isFromStore && !kind) return [];
  return (isNamed || isFromStore ? isMadeUp(value) : isHexKey(value)) ? [value] : randomWords(value);
}

/** The words of a line that look like passwords, unless the line gives them as ids. */
function randomWords(line: string): string[] {
  if (/\b(?:id|sha\d*|fingerprint|digest|serial|ssh-\w+)\b/i.test(line)) return [];
  return line
    .split(/\s+|\bbase64:/)
    .map(unwrap)
    .filter(looksLikePassword);
}

function isHexKey(word: string): boolean {
  return /^[\da-f]{24,}$/i.test(word);
}

/** Anything but a message, a reference, or a word of the command itself. */
export function isValue(text: string, script: string): boolean {
  if (text.length < 3 || isReference(text) || isPlainReply(text) || !/[\p{L}\d]/u.test(text)) return false;
  if (/\s/.test(text)) return text.length <= 120 && !MESSAGE.test(text) && !/\s{2}|\t|[.!?{]$|^\d+ bytes$/.test(text);
  return !/^\d{1,3}$/.test(text) && (isMadeUp(text) || !script.includes(text));
}

export function isHash(text: string): boolean {
  return /^(?:[\da-f]{7,12}|[\da-f]{40}|[\da-f]{64})$/.test(text);
}

/** Without the quotes or the punctuation of the sentence around it. */
export function unwrap(text: string): string {
  return text.replace(/[.,;]$/, "").replace(/^(["'`]|\*\*)(.+)\1$|^\((.+)\)$/, "$2$3");
}
