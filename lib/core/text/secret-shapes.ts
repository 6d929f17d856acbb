/**
 * One way that a secret shows up in text. Every pattern starts at a fixed word or a token's edge and
 * bounds its repeats, so that a scan is linear. The group `value` marks the secret; without it, the whole match.
 */
export interface SecretShape {
  pattern: RegExp;
  /** Text that every match holds. Looking for it first is much quicker than the pattern. */
  needs?: string;
  /** The secret is recognised by its own look, or is only ever repeated with what marks it. */
  selfEvident?: true;
  accept?: (value: string, groups: Record<string, string | undefined>) => boolean;
}

const PROVIDER_TOKENS = [
  /sk-(?:ant|proj|or|svcacct|admin)-[\w-]{16,}/, // Anthropic, OpenAI, OpenRouter
  /sk-(?=[\w-]{0,40}[A-Z\d])(?=[\w-]{0,30}[A-Za-z\d]{12})[\w-]{20,}/,
  /(?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d]{10,}/, // Stripe
  /gh[pousr]_[A-Za-z\d]{20,}|github_pat_\w{20,}/,
  /gl(?:pat|ptt|rt|dt)-[\w-]{16,}/, // GitLab
  /(?:xox[abeprs]|xapp)-[A-Za-z\d-]{10,}/, // Slack
  /(?:AKIA|ASIA)[A-Z\d]{16}/, // AWS
  /AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}/, // Google
  /(?:npm|hf|gsk|r8|dop_v1|shpat|shpss|sbp|lin_api|ntn|glsa)_[A-Za-z\d]{28,}/,
  /(?:xai|pplx|nvapi|tvly)-(?=[\w-]{0,30}[A-Za-z\d]{16})[\w-]{28,}/,
  /pypi-AgE[\w-]{20,}|dckr_pat_[\w-]{20,}|hv[sb]\.[\w-]{24,}|dapi[a-f\d]{32}|AGE-SECRET-KEY-1[A-Z\d]{40,}/,
  /SG\.[\w-]{16,64}\.[\w-]{16,}|SK[a-f\d]{32}|key-[a-f\d]{32}/, // SendGrid, Twilio, Mailgun
  /\d{8,10}:AA[\w-]{30,}/, // Telegram
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/, // JWT
];

const SECRET_WORD = "key|token|secret|password|passwd|passphrase|pass|pwd|credentials?|auth|_pat\\b";
const QUOTED_OR_BARE = String.raw`(?:(?<quote>\\?["'\x60])(?<value>(?:(?!\k<quote>)[^\n]){1,512})\k<quote>|["']?(?<bare>[^\s"'\x60]{1,256}))`;

/** What may stand between a name and its value in prose, Markdown, code and manifests. */
const LOOSE_SIGNS = [
  /[`*]{1,3}(?: ?[:=]| is(?: set to)?| to) |:\*\* | is(?: set to)? /,
  /: ?&?(?:str|[sS]tring) ?= ?/, // a typed declaration
  /["'], ?(?=["'])|["']?[)\]]? ?(?:\|\||\?\?|or) ?(?=["'])/, // a default
  /["']?\n[ \t]{0,20}value: /, // Kubernetes
  /(?<=\b(?:ENV|setenv|setx) \w{1,80}) /,
];

const AFTER_A_FLAG_IN_PROSE =
  /^(?:\p{L}{1,4}|flags?|options?|arguments?|param(?:eter)?s?|value|string|instead|should|which|takes|needs|works|switch|support|PASSWORD|TOKEN|SECRET|[A-Z_]+_[A-Z]+)$/u;

export const SECRET_SHAPES: SecretShape[] = [
  {
    // Up to the closing line or, in output that was cut short, for as long as the lines look like a key.
    pattern:
      /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){0,20}(?<value>(?:(?!-----)[\s\S]){1,16000}?(?=(?:\s|\\[rn]){0,20}-----END)|(?:[\w+/=]{16,100}(?:\s|\\[rn]){0,10}){1,400})/dg,
    accept: (value) => /[A-Za-z\d+/]{12}/.test(value),
    selfEvident: true,
  },
  {
    pattern: new RegExp(String.raw`(?<![\w-])(?:${PROVIDER_TOKENS.map((token) => token.source).join("|")})`, "dg"),
    selfEvident: true,
  },
  { pattern: /:\/\/[^\s:/@"']{0,128}:(?<value>[^\s/"']{1,256})@(?=[\w[])/dg, needs: "://", accept: isLiteral },
  {
    // A password with a slash in it, unless what follows the colon is a port.
    pattern: /:\/\/[\w.-]{0,128}:(?!\d{1,5}\/)(?<value>[\w+=%-]{0,128}\/[\w+/=%-]{1,128})(?<!\/)@(?=\w)/dg,
    needs: "://",
    accept: looksRandom,
  },
  { pattern: /:\/\/(?<value>[A-Za-z\d_-]{24,256})@/dg, needs: "://" },
  {
    pattern: /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/(?<value>[\w/-]{20,256})/dg,
    selfEvident: true,
  },
  {
    pattern: /[?&](?:sig|signature|x-amz-signature|x-goog-signature|key)=(?<value>[\w%+/=-]{16,512})/dgi,
    needs: "://",
  },
  {
    pattern:
      /authorization\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\\?["']?(?<scheme>(?:bearer|basic|token|bot|apikey) +)?(?<value>[\w.~+/=:-]{4,})/dgi,
    accept: (value, { scheme }) => (scheme ? !/^(?:token|tokens|header|auth\w*)$/i.test(value) : looksRandom(value)),
  },
  { pattern: /\bbearer +(?<value>[\w.~+/=-]{12,})/dgi, accept: looksRandom },
  { pattern: /\bcookie: ?[\w.-]{1,64}=(?<value>[^\n"']{8,2000})/dgi, selfEvident: true, accept: isLiteral },
  {
    pattern: /\s(?:-u|--user)[ =]?["']?[\w.@-]{1,64}:(?<value>[^\s"']{3,256})/dg,
    needs: "-u",
    accept: (value) => isLiteral(value) && !/^\d+$/.test(value),
  },
  {
    pattern: /\b(?:mysql\w{0,8}|mariadb)\b[^\n|;&]{0,200}? -p["']?(?<value>[^\s"']{3,256})/dg,
    needs: "-p",
    accept: isLiteral,
  },
  {
    pattern: /\b(?:sshpass|(?:docker|podman) login\b[^\n|;&]{0,200}?) -p ?["']?(?<value>[^\s"']{3,256})/dg,
    needs: "-p",
    accept: isLiteral,
  },
  {
    pattern: / -(?:\w{0,4}(?:store|key)pass |pass(?:in|out) pass:)["']?(?<value>[^\s"']{3,256})/dg,
    needs: "pass",
    accept: isLiteral,
  },
  {
    pattern: /\becho (?:-n )?["']?(?<value>[^\s"'|]{3,256})["']? ?\|[^\n|]{1,200}--(?:password-stdin|with-token)/dg,
    needs: " --",
    accept: isLiteral,
  },
  { pattern: /; ?pwd=(?<value>[^\s;"']{3,256})/dgi, accept: isLiteral },
  { pattern: /\bredis-cli\b[^\n|;&]{0,200}? -a ["']?(?<value>[^\s"']{3,256})/dg, needs: "-cli", accept: isLiteral },
  {
    pattern: new RegExp(
      String.raw`(?<![\w-])(?<name>--[a-z-]{0,30}(?:${SECRET_WORD})) {1,4}(?!-)${QUOTED_OR_BARE}`,
      "dg",
    ),
    accept: (value, { name = "", quote }) =>
      kindOf(name) !== undefined && isLiteral(value) && (!!quote || !AFTER_A_FLAG_IN_PROSE.test(value)),
  },
  {
    pattern: new RegExp(
      String.raw`(?:${SECRET_WORD})[\w-]{0,24}(?<=(?<name>[\w-]{1,80}))\\?["']?\]?(?<sign>[ \t]{0,8}(?::=|=>|[:=](?![=:]))[ \t]{0,8})${QUOTED_OR_BARE}`,
      "dgi",
    ),
    accept: isAssignedSecret,
  },
  {
    pattern: new RegExp(
      String.raw`(?:${SECRET_WORD})[\w-]{0,24}(?<=(?<name>[\w-]{1,80}))(?:${LOOSE_SIGNS.map((sign) => sign.source).join("|")})["'\x60]?(?<bare>[^\s"'\x60]{6,256})`,
      "dgi",
    ),
    accept: (value, { name = "" }) =>
      kindOf(name) !== undefined && isLiteral(value) && looksRandom(value) && !isCode(value) && !FILE_NAME.test(value),
  },
  {
    pattern:
      /(?:(?:password|passphrase|api key|token|secret) (?:is:?|was) |(?:password|authToken|secret_access_key)[ >])["'`]?(?<bare>[^\s"'`<]{6,256})/dgi,
    accept: (value) => isLiteral(value) && looksRandom(value) && !isCode(value),
  },
];

const FILE_NAME = /^[\w./-]+\.[a-z]{1,5}$/;
const LOOKUP = /^(?:process|os|env|self|this|config|settings|secrets|import)[.[]|^[\w.]{1,60}[([]$/i;
/** Another variable or a type, as in `token=access_token`. */
const NAMES_A_SECRET = /^[A-Za-z_]*(?:key|token|secret|pass|password|pwd|pw|string|str|credentials?)$/i;
const KEY_QUALIFIERS =
  "api|access|secret|private|auth|account|license|licence|signing|encryption|master|client|app|service|ssh|deploy|admin|role|subscription";
const HARMLESS_ENDING =
  /_(?:file|path|dir|url|uri|id|ids|name|names|type|count|limit|length|len|size|ttl|header|field|env|var|prefix|endpoint|method|mode|provider|expiry|expires\w*|at|in|budget|usage|required|enabled|regex|pattern|hint|label|policy)$/;

/** What a variable's name says that it holds. A bare "key" is secret only by the look of its value. */
function kindOf(name: string): "password" | "token" | "key" | undefined {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();
  if (HARMLESS_ENDING.test(words) || /public|^(?:old)?pwd$|^pass$/.test(words)) return undefined;
  // An environment variable may go on after the word, as in `TOKEN_STAGING`; in code the last word says what it is.
  const ending = name === name.toUpperCase() ? "(?:_|\\d*$)" : "(?:_(?:base|value|prod|dev|test|live))?_?\\d*$";
  const names = (word: string): boolean => new RegExp(`(?:${word})${ending}`).test(words);
  if (names("password|passwd|passphrase|_pass|_pwd")) return "password";
  if (names(`token|secret|credentials?|(?:^|_)auth|(?:${KEY_QUALIFIERS})_?key`)) return "token";
  return /^[A-Z\d_]+_(?:KEY|PAT)(?:_|$)/.test(name) ? "key" : undefined;
}

// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
function isAssignedSecret(value: string, { name = "", sign, quote }: Record<string, string | undefined>): boolean {
  const kind = kindOf(name);
  if (!kind || !isLiteral(value) || value.toLowerCase() === name.toLowerCase()) return false;
  // `NAME=value` and `--name=value` are shell, where nearly anything is a literal.
  const isShell = sign === "=" && (name === name.toUpperCase() || name.startsWith("--"));
  if (!quote && (isShell ? LOOKUP.test(value) : isCode(value))) return false;
  if (kind === "key") return looksRandom(value) && value.length >= 12;
  if (kind === "token" && (/^\d{1,9}$/.test(value) || (!isShell && /\s/.test(value)))) return false;
  if (isShell || looksRandom(value)) return true;
  if (quote) return kind === "password" ? !/\s/.test(value) : value.length >= (/^(?:token|auth)$/i.test(name) ? 16 : 8);
  if (NAMES_A_SECRET.test(value)) return false;
  const isConfig = sign === "=" || (sign?.trim() === ":" && (name === name.toUpperCase() || name.includes("-")));
  return kind === "password" ? isConfig || !isProse(value) : isConfig && value.length >= 8;
}

/** Words about secrets, which have digits in them as secrets do. */
const TERM =
  /^(?:(?:oauth|base|sha|[hre]s|aes|argon|pbkdf|md|utf|ed|rsa)-?\d{1,5}(?:id|url)?|\d{1,4}(?=-)|same)(?:-(?:encoded|based|signed|hashed|bits?|bytes?|chars?|digits?|origin))?$/i;

/** Not a variable, a placeholder, an address, a path, a switch or a term. */
function isLiteral(value: string): boolean {
  if (TERM.test(value)) return false;
  // Base64 may start with a slash, but turns between small letters, capitals and digits far more than a path.
  if (/^\/[A-Za-z\d+/]{30,}=*$/.test(value) && (value.match(/[a-z][A-Z]|\d[A-Za-z]/g)?.length ?? 0) >= 6) return true;
  return !/^(?:\$[{(]|\$[A-Z_]+$|\$[a-z_]+$|[<{[(]|%\w+%?$|\*+$|urn:|https?:\/\/|[\w-]{0,12}(?:\.{3}|…|[-_]$)|x{3,}$|(?:~|\.{0,2})\/[\w.-]{1,20}(?:\/|$)|(?:true|false|null|nil|none|undefined|yes|no|on|off)$)/i.test(
    value,
  );
}

/** A call, an index, a property or a type. */
function isCode(value: string): boolean {
  return /^[&*!]?[A-Za-z_][\w.?!:]{0,60}[([<]|^[&*]?[A-Za-z_]\w{0,24}(?:(?:\??\.|::|->)[A-Za-z_]\w{0,30})+!?$|^[A-Z]+(?:_[A-Z]+)+$|^(?:[uif]|u?int|float|Uint)\d+(?:Array)?$/.test(
    value,
  );
}

function isProse(value: string): boolean {
  return /^[\p{L}_&*]{1,24}[.:?]?$/u.test(value);
}

function looksRandom(value: string): boolean {
  const hasMixture = /\d/.test(value) && /[A-Za-z]/.test(value);
  const caseChanges = value.match(/[a-z][A-Z]/g)?.length ?? 0;
  return (
    (value.length >= 6 && hasMixture) ||
    (value.length >= 16 && caseChanges * 5 >= value.length) ||
    (/^[A-Za-z]{24,}$/.test(value) && caseChanges === 0)
  );
}
