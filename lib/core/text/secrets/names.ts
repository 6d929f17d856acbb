/** "maybe" is a name under which only the value's own look tells, as with `openaiKey` and `AUTH_HOST`. */
export type NameKind = "password" | "token" | "maybe";

export const SECRET_WORD =
  "key|token|secret|password|passwd|passphrase|pass|pwd|credentials?|creds|auth|_pat\\b|_pw\\b";

export const FOREIGN_PASSWORD =
  "passwort|kennwort|mot de passe|contraseña|senha|wachtwoord|hasło|пароль|密码|密碼|パスワード|비밀번호|lösenord|salasana|şifre|parola|heslo|jelszó|adgangskode|mật khẩu";
export const FOREIGN_KEY = "schlüssel|jeton|clé|clave|chave|ключ|токен|密钥|令牌|キー|トークン|토큰";

const KEY_QUALIFIERS =
  "api|access|secret|private|auth|account|license|licence|signing|encryption|master|client|app|service|ssh|deploy|admin|role|subscription";
const HARMLESS_ENDING =
  /_(?:file|path|dir|url|uri|id|ids|name|names|type|count|limit|length|len|size|ttl|header|field|env|var|prefix|endpoint|method|mode|provider|expiry|expires\w*|at|in|budget|usage|required|enabled|regex|pattern|hint|label|policy|timeout|strength|rounds|days|hasher|algorithm|backend|class|arn|fingerprint)$/;
/** Keys and tokens that are made up as secrets are, and are none. */
export const NOT_SECRET =
  /public|publishable|(?:^|[^a-z])(?:pub|cache|sort|row|partition|primary|foreign|unique|idempotency|object|storage|s3|host|site|page|cursor|continuation|dedupe?|lookup|routing|react|gpg|pgp)[_ -]?(?:key|token)|cache[a-z_ ]{0,20}key|(?:existing|pull)_?secret|auth0$/i;

/** Each kind by the last word of a name, and by a word inside it. */
const KINDS: [NameKind, last: RegExp, inside?: RegExp][] = [
  ["password", /(?:password|passwd|passphrase|._pass|_pwd|(?:^|_)pw)$/, /(?:password|passwd|passphrase|._pass|_pwd)_/],
  ["token", new RegExp(`(?:token|secret|credentials?|creds|(?:^|_)auth|(?:${KEY_QUALIFIERS})_?key)$`)],
  ["maybe", /(?:^|_)(?:key|pat|pass)$/, /(?:token|secret|credentials?|(?:^|_)(?:auth|key|pat|pass))_/],
];

export function inWords(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();
}

/** What a variable's name says that it holds. */
export function kindOf(name: string): NameKind | undefined {
  const words = inWords(name);
  if (HARMLESS_ENDING.test(words) || NOT_SECRET.test(words) || /^(?:old)?pwd$/.test(words)) return undefined;
  const subject = words.replace(/(?:_(?:base|value|prod(?:uction)?|staging|dev|test|live|local|old|new))?_?\d*$/, "");
  // An environment variable may go on after the word, as in `PASSWORD_ADMIN`; in code the last word says what it is.
  const isVariable = name === name.toUpperCase();
  return KINDS.find(([, last, inside]) => last.test(subject) || (isVariable && inside?.test(subject)))?.[0];
}

/** The name alone says that its value is a secret. */
export function isTelling(name: string): boolean {
  return kindOf(name) === "password" || kindOf(name) === "token";
}
