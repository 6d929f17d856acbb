import { inWords, kindOf, NOT_SECRET } from "./names.ts";
import {
  couldBeSecret,
  isCode,
  isGenerated,
  isHex,
  isIdentifier,
  isLiteral,
  isPlainReply,
  namesSomething,
} from "./values.ts";

/** A match's named groups, and the text just before it. */
export type Context = Record<string, string | undefined>;

interface Assignment {
  name: string;
  sign: string;
  isQuoted: boolean;
  /** `NAME=value` and `--name=value` are shell, where nearly anything is a literal. */
  isShell: boolean;
  /** As in an `.ini` file, a header or a Compose file, rather than in code. */
  isConfig: boolean;
}

const LOOKUP = /^(?:process|os|env|self|this|config|settings|secrets|import)[.[]|^[\w.]{1,60}[([]$/i;
/** Another variable or a type, as in `token=access_token`. */
const NAMES_A_SECRET = /^[A-Za-z_]*(?:key|token|secret|pass|password|pwd|pw|string|str|credentials?)$/i;
const LIST_OR_VARIABLE = /^[a-z]+(?:,[a-z]+)+$|^(?:[A-Z]+_)+(?:KEY|TOKEN|SECRET)$/;
/** What leads from a name to its value, in any syntax and in a few words of prose. */
const LINKS_ONLY =
  /^s?(?:[_-](?:prod|staging|dev|test|live)\w*)?(?:[^\p{L}\d]|\b(?:is|was|be|to|as|now|here|below|it|it's|value|body|string|str|const|are|data|[bqur]|buffer|from|bytes?|instead|key|for(?: [\w-]+){1,2}|ist|lautet|est|es)\b|[是为はé]){1,16}$/iu;
/** A remark on the secret, and then a sign that its value follows. */
const ANNOUNCES = /^[ ,:][^\n.{}"']{0,44}(?:[:=/]|\bis|\bit's) b?["'`]?$/;
const NAMES_ANOTHER_THING =
  /commit|sha\d*\b|hash|digest|checksum|fingerprint|integrity|(?<![a-z])(?:ids?|uuid|kid|name|arn|h1)(?![a-z])|request|session|trace|branch|file|path|ssh-|:\/\/|[.;] [a-z]/i;
const KNOWN_ID =
  /^(?:sha\d+-|(?:toolu|call|msg|req|resp|fc|rs|pk|cus|pi|price|prod|evt|sub|acct|user|org)_|chatcmpl-|AAAA[BCE])/;

export function isAssignedSecret(value: string, { name = "", sign = "", quote, before = "" }: Context): boolean {
  const kind = kindOf(name);
  if (!kind || !isLiteral(value) || value.toLowerCase() === name.toLowerCase()) return false;
  if ((sign.includes(":") && isPlainReply(value)) || isOtherSyntax(value, name, sign, before)) return false;
  const assignment = assignmentOf(name, sign, quote !== undefined);
  if (!quote && (assignment.isShell ? LOOKUP.test(value) : isCode(value) && !isGenerated(value, 24))) return false;
  // A script's or a resource's name has colons in it: `test:auth:unit`.
  const isPartOfName = sign === ":" && !quote && (value.includes(":") || /\w:[\w-]*$/.test(lineEnd(before)));
  if (kind === "maybe" || isPartOfName) return isUnderWeakName(value, assignment, before);
  return kind === "password" ? isPassword(value, assignment) : isToken(value, assignment);
}

/** `${API_KEY:-…}` has a shape of its own, and to a secret store `--secret` gives a name. */
function isOtherSyntax(value: string, name: string, sign: string, before: string): boolean {
  return (sign === ":" && /\$\{\w*$/.test(before)) || (name === "--secret" && /^[a-z][a-z_-]*$/.test(value));
}

function assignmentOf(name: string, sign: string, isQuoted: boolean): Assignment {
  const isVariable = name === name.toUpperCase();
  return {
    name,
    sign,
    isQuoted,
    isShell: sign === "=" && (isVariable || name.startsWith("--")),
    isConfig: sign === "=" || (sign.trim() === ":" && (isVariable || name.includes("-"))),
  };
}

function isUnderWeakName(value: string, { name, isQuoted }: Assignment, before: string): boolean {
  if (namesSomething(value) || KNOWN_ID.test(value) || NOT_SECRET.test(`${lineEnd(before)}key`)) return false;
  // A bare `key` holds the hash or UUID of a row as often as a secret.
  if (/^_*key$/i.test(name) && isHex(value)) return false;
  if (/^pass$/.test(name) && isQuoted) return couldBeSecret(value) && !/\s/.test(value);
  const isTelling = /^[A-Z\d_]+$/.test(name) && /_KEY|_PAT|TOKEN|SECRET/.test(name);
  return isGenerated(value, 12) || (isTelling && value.length >= 12 && couldBeSecret(value) && !isIdentifier(value));
}

function isPassword(value: string, { name, isQuoted, isShell, isConfig }: Assignment): boolean {
  // `my.pass` reads as a file or a host, so only a clear path or version, or a name that goes on, clears it.
  const mayName = /\/.*\.[a-z]+$|^\W?\d+\.\d+\.\d/.test(value) || /PASS[A-Z]*_[A-Z]/.test(name);
  if (mayName && namesSomething(value)) return false;
  if (isShell || couldBeSecret(value)) return true;
  if (/^\d{1,3}$/.test(value)) return false;
  if (isQuoted) return !/\s/.test(value);
  const isProseOrType = /^[\p{L}_&*]{1,24}[.:?]?$/u.test(value) || (/^[A-Z]/.test(value) && isIdentifier(value));
  return !NAMES_A_SECRET.test(value) && (isConfig || !isProseOrType);
}

function isToken(value: string, { name, sign, isQuoted, isShell, isConfig }: Assignment): boolean {
  if (/^(?:\d{1,9}|.{1,3})$/.test(value) || (!isShell && /\s/.test(value)) || namesSomething(value)) return false;
  // `AUTH=basic` chooses a method, and `private_key: RsaKey2,` names a type or a variable.
  const mayBeAName = /auth$/i.test(name) || (!isQuoted && !isConfig && sign !== "=");
  if (mayBeAName && isIdentifier(value) && (/auth$/i.test(name) || /_|.[A-Z]/.test(value))) return false;
  if (isShell || couldBeSecret(value)) return true;
  if (LIST_OR_VARIABLE.test(value)) return false;
  if (isQuoted) return value.length >= (/^token$/i.test(name) ? 16 : 8);
  return isConfig && value.length >= 8 && !NAMES_A_SECRET.test(value);
}

/** After a name and a sign that is looser than `=`. */
export function isLooselyAssigned(value: string): boolean {
  return isLiteral(value) && couldBeSecret(value) && !isCode(value) && !namesSomething(value);
}

/** A long, made-up value that closely follows a word for a secret, whatever the syntax. */
export function isNearSecret(value: string, { word = "", gap = "", before = "" }: Context): boolean {
  if (!isGenerated(value, 16) || !isLiteral(value) || namesSomething(value) || KNOWN_ID.test(value)) return false;
  const name = inWords(lineEnd(before) + word);
  if (
    NOT_SECRET.test(name) ||
    NAMES_ANOTHER_THING.test(gap) ||
    /(?:by|com|sur|tres|mon|tur|hot)(?:pass|key)$/.test(name)
  )
    return false;
  const isVague = /^(?:pass|auth)$/i.test(word);
  const isLinked = LINKS_ONLY.test(gap) || (!isVague && ANNOUNCES.test(gap));
  if (!isHex(value)) return isLinked || (!isVague && /^(?!s)[^\n./(]{1,48}$/.test(gap));
  // Hashes and UUIDs are everywhere, so they need a name that leaves no doubt.
  const isBareKey = /(?:^|[^a-z_ ] ?|^ +| {2}|(?:the|a|with|for|by|duplicate) )key$/.test(name);
  return isLinked && !isBareKey && !isVague && !/^ ?[([@#]$/.test(gap);
}

/** A long, made-up value that is named afterwards, as in `… is my API key`. */
export function isNamedAfter(value: string, { after = "" }: Context): boolean {
  return isGenerated(value, 16) && !namesSomething(value) && !KNOWN_ID.test(value) && !NOT_SECRET.test(after);
}

function lineEnd(before: string): string {
  return before.slice(-24).split("\n").at(-1) ?? "";
}
