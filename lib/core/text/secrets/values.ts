/** Words about secrets, which have digits in them as secrets do. */
const TERMS = String.raw`(?:o?auth|base|sha|[hre]s|aes|argon|pbkdf|md|utf|ed|rsa|secp|curve|pkcs|ipv|int|uint|http)-?\d{1,5}(?:id|url|[kr]1)?|x25519|x509|k8s|i18n|e2e`;
const TERM = new RegExp(
  String.raw`^(?:${TERMS}|\d{1,4}(?=-)|same)(?:-(?:encoded|based|signed|hashed|bits?|bytes?|chars?|digits?|origin))?$`,
  "i",
);
const ANY_TERM = new RegExp(`(?:${TERMS})(?!\\d)`, "gi");
const PARTS = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;
/** Letters that hardly meet in a word. */
const UNSPEAKABLE = /^[^aeiouy]+$|[^aeiouy]{5}|q[^ul]|[jvz][^aeiouyzg]|[bcfghkmpqtvw][xzjq]|^x[^ms]|[aeiou]{4}/i;
const HEX = /^(?:0x)?[\da-f]{16,}$|^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const VERSION =
  /^(?:(?:npm|workspace|catalog):.*|(?:[<>~!=]=|[<>^]) ?\d+\.[\d.,<>=!~* ]+|(?:[~^=v]|[<>]=?)?\d{1,4}(?:\.(?:\d{1,4}|[x*])){1,3}(?:[-+][\w.+-]{1,40}|(?:a|b|rc)\d+)?)$/;
const FILE = /^[\w@.\\/-]+\.[a-z][a-z\d]{0,5}(?::\d+)*$/;
const HOST_OR_DOTTED_NAME =
  /^(?:[\w.+-]+@)?[\w-]+(?:\.[\w-]+)*\.[A-Za-z_]\w+(?::\d{1,5})?$|^localhost:\d+$|^\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?$/;
const FOLDER = /^(?:[A-Z]:)?[\w@.-]*(?:[\\/][a-z][\w.-]*)+[\\/]?$/;

/** Not a variable, a placeholder, an address, a path, a switch or a term. */
export function isLiteral(value: string): boolean {
  if (TERM.test(value) || /^\$(?:[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|[A-Z]+\d?|[a-z][a-z\d]*(?:_[a-z\d]+)+)$/.test(value))
    return false;
  // Base64 may start with a slash, but turns between small letters, capitals and digits far more than a path.
  if (/^\/[A-Za-z\d+/]{30,}=*$/.test(value) && (value.match(/[a-z][A-Z]|\d[A-Za-z]/g)?.length ?? 0) >= 6) return true;
  return !/^(?:\$[{(]|\$env:|[A-Z]:[\\/]|\$[A-Z_]+$|\$[a-z_]+$|[<{[(]|%\w+%?$|\*+$|[au]rn:|https?:\/\/|[\w-]{0,12}(?:\.{3}|…|[-_]$)|x{3,}$|(?:~|\.{0,2})\/[\w.-]{1,20}(?:\/|$)|(?:true|false|null|nil|none|undefined|yes|no|on|off)$)/i.test(
    value,
  );
}

/** A call, an index, a property or a type. */
export function isCode(value: string): boolean {
  return /^[&*!]?[A-Za-z_][\w.?!:]{0,60}[([<]|^[&*]?[A-Za-z_]\w{0,24}(?:(?:\??\.|::|->)[A-Za-z_]\w{0,30})+!?$|^[A-Z]+(?:_[A-Z]+)+$|^(?:[uif]|u?int|float|Uint)\d+(?:Array)?$/.test(
    value,
  );
}

export function isHex(value: string): boolean {
  return HEX.test(value);
}

/** A machine made it up: it cannot be read as words. */
export function isGenerated(value: string, shortest: number): boolean {
  if (value.length < shortest || /\s/.test(value) || VERSION.test(value)) return false;
  if (isHex(value)) return /[a-f]/i.test(value);
  const parts = value.match(PARTS) ?? [];
  const letters = value.replace(/[^a-z]/gi, "").length;
  const isChoppy = parts.length * (letters >= 20 && !/[_-]/.test(value) ? 4 : 3.2) >= letters;
  const isMixed = /\d/.test(value) || isChoppy || (parts.length === 1 && letters >= 20);
  // Chance makes a few syllables, but names seldom have single digits scattered through them.
  const scattered = value.replace(ANY_TERM, "Term").match(/[a-z]\d{1,3}(?=[a-z])/gi)?.length ?? 0;
  return letters >= 5 && isMixed && wordShare(value) < 0.55 + 0.12 * scattered + (isChoppy && letters >= 20 ? 0.2 : 0);
}

/** Enough under a name that says "secret": a person may have made it up, as with `hunter2`. */
export function couldBeSecret(value: string): boolean {
  // In `flowers12` the letters of a term are only the end of a word.
  const rest = value.replace(ANY_TERM, (term, at) => (/^[a-z]{2}/.test(value.slice(at - 1, at + 1)) ? term : ""));
  const caseChanges = value.match(/[a-z][A-Z]/g)?.length ?? 0;
  return (
    (value.length >= 6 && /\d/.test(rest) && /[A-Za-z]/.test(value)) ||
    (value.length >= 16 && caseChanges * 5 >= value.length) ||
    (/^[A-Za-z]{24,}$/.test(value) && caseChanges === 0) ||
    isGenerated(value, 16)
  );
}

/** A version, a path, a host name or a dotted name. Some tokens have dots and slashes too, between made-up parts. */
export function namesSomething(value: string): boolean {
  if (VERSION.test(value)) return true;
  if (![FILE, HOST_OR_DOTTED_NAME, FOLDER].some((pattern) => value.length <= 300 && pattern.test(value))) return false;
  return (
    /\.(?:json|ya?ml|pem|key|toml|txt|env|[jt]s|py)$/.test(value) ||
    !(isGenerated(value, 24) || value.split(/[./\\]/).some((part) => isGenerated(part, 12)))
  );
}

/** Words joined as in code, with at most a small number among them: `Ed25519Pair`, `db-credentials-v2`. */
export function isIdentifier(value: string): boolean {
  const rest = value.replace(ANY_TERM, "Term");
  return /^[A-Za-z_][\w-]*$/.test(value) && /^\D*(?:\d{1,2}\D*)?$/.test(rest) && !isGenerated(value, 8);
}

/** One word that looks like a secret even with no name beside it: `hunter2` or `Winter!Rain`, and not `db-creds-v2`. */
export function isMadeUp(value: string): boolean {
  if (
    value.length < 6 ||
    /\s/.test(value) ||
    isReference(value) ||
    /^\d{4}-\d\d-\d\d|^[\w:.]+[([].*[)\]];?$/.test(value)
  )
    return false;
  if (isIdentifier(value) && /[_-]|[a-z][A-Z]/.test(value) && !/^[A-Z][a-z]+[_-][a-z]*\d/.test(value)) return false;
  return couldBeSecret(value) || /[A-Za-z\d][!#$%&*+?@^~]+[A-Za-z\d]/.test(value);
}

/** Made up, and unlike any name, hash or word of code: random, or a mix of capitals, digits and signs. */
export function looksLikePassword(value: string): boolean {
  if (/^[\w+/-]{24,}={0,2}$/.test(value) && !isHex(value)) return isMadeUp(value) && isGenerated(value, 24);
  if (!isMadeUp(value) || /[=/\\(){}<>[\]|,;:"'`]|^[-$@#]|@\d+\.|@\w+$(?<=[a-z]{4})/.test(value) || isHex(value))
    return false;
  const hasSign = /[!#$%&*?@^~]/.test(value);
  const isWordAndNumber = /^[A-Z][a-z\d]{4,}$/.test(value) && /^[^\d]{3}.*\d|\d[a-z]/.test(value);
  return isGenerated(value, 12) || (hasSign && /[A-Z\d]/.test(value)) || (isWordAndNumber && value.length >= 8);
}

/** It points to a secret or stands in for one: a variable, a placeholder, a path, an address or a version. */
export function isReference(value: string): boolean {
  if (
    /^(?:\$\{?(?:env:)?[A-Za-z_]+\}?|%\w+%|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+=?|[A-Z]+(?:PASSWORD|TOKEN|SECRET)|<.*>|\[.*\]|\(.*\)|\{.*\}|.*\*{3}.*|\.env[\w.]*)$|^[a-z][a-z\d+]*:\/\/|^\/[a-z-]+$|^[\w.-]+\/[\w./-]+@[\w.-]+$|@[v^~]?\d+\.\d/.test(
      value,
    )
  )
    return true;
  // A password may start with a bracket or a sign, or have a dot in it.
  if (/^[<{[(%]|[-_]$/.test(value) && !/^(?:\{\{|<\w+>)/.test(value)) return false;
  return !isLiteral(value) || (namesSomething(value) && !/^[A-Z]\w*\.\w*\d$/.test(value));
}

const PLAIN_REPLIES = new Set(
  `yes yeah yep yup no nope nah ok okay sure fine done skip cancel stop continue proceed go next later wait thanks retry
  again why what idk dunno unknown none nothing null nil undefined empty blank set unset missing present absent found
  exists true false error failed denied success ready same default both either neither redacted masked hidden sorry
  added exported updated rotated revoked expired configured unchanged nevermind whatever ja nein weiter danke oui non
  merci sí si vale gracias sim não да нет`.split(/\s+/),
);

/** A word that answers a question or reports a state, and is no value. */
export function isPlainReply(text: string): boolean {
  return PLAIN_REPLIES.has(text.toLowerCase().replace(/^not[-_]?(?=set|found)|[.!?]{1,3}$/g, ""));
}

/** How much of its letters could be words. */
function wordShare(value: string): number {
  const parts = (value.replace(ANY_TERM, "Term").match(PARTS) ?? []).filter((part) => !/^\d/.test(part));
  const words = parts.filter((part) => part.length >= 3 && part.length <= 16 && !UNSPEAKABLE.test(part));
  return words.join("").length / Math.max(1, parts.join("").length);
}
