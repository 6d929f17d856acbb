import { type Context, isAssignedSecret, isLooselyAssigned, isNamedAfter, isNearSecret } from "./assigned.ts";
import { FOREIGN_KEY, FOREIGN_PASSWORD, isTelling, kindOf, SECRET_WORD } from "./names.ts";
import {
  couldBeSecret,
  isGenerated,
  isIdentifier,
  isLiteral,
  isMadeUp,
  isPlainReply,
  isReference,
  namesSomething,
} from "./values.ts";

/**
 * One way that a secret shows up in text. Every pattern starts at a fixed word or a token's edge and
 * bounds its repeats, so that a scan is linear. Its fixed word must be among the clues (`clues.ts`).
 * The group `value` marks the secret; without it, the whole match.
 */
export interface SecretShape {
  pattern: RegExp;
  /** Text that every match holds. Looking for it first is much quicker than the pattern. */
  needs?: string;
  /** The secret is recognised by its own look, or is only ever repeated with what marks it. */
  selfEvident?: true;
  /** A prompt asked for it, so even a plain word is removed where it is repeated. */
  isAnswer?: true;
  accept?: (value: string, context: Context) => boolean;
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

const QUOTED_OR_BARE = String.raw`(?:(?<quote>\\?["'\x60])(?<value>(?:(?!\k<quote>)[^\n]){1,512})\k<quote>|["']?(?<bare>[^\s"'\x60]{1,256}))`;

/** What may stand between a name and its value in prose, Markdown, code and manifests. */
const LOOSE_SIGNS = [
  /[`*]{1,3}(?: ?[:=]| is(?: set to)?| to) |:\*\* | is(?: set to)? /,
  /: ?&?(?:str|[sS]tring) ?= ?/, // a typed declaration
  /["'], ?(?=["'])|["']?[)\]]? ?(?:\|\||\?\?|or) ?(?=["'])/, // a default
  /["':]?,?\s{1,21}["']?(?:value|default)["']?(?:: ?|=)|","value":/, // a name and its value, as in Kubernetes and XML
  /(?<=\b(?:ENV|setenv|setx|set(?: -{1,2}\w{1,9}){0,3}) \w{1,80}) /,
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
    pattern: /:\/\/[\w.-]{0,128}:(?!\d{1,5}\/)(?<value>[^\s/"']{0,128}\/[^\s"'@]{1,128})(?<!\/)@(?=\w)/dg,
    needs: "://",
    accept: (value) => isLiteral(value.replace(/^\//, "")) && !/^port\/|[,;]\w+:\/\//i.test(value),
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
    accept: (value, { scheme }) => (scheme ? !/^(?:token|tokens|header|auth\w*)$/i.test(value) : couldBeSecret(value)),
  },
  { pattern: /\bbearer +(?<value>[\w.~+/=-]{12,})/dgi, accept: couldBeSecret },
  { pattern: /\bcookie: ?[\w.-]{1,64}=(?<value>[\w.%+/=-]{16,512})/dgi, accept: (value) => isGenerated(value, 16) },
  { pattern: /\bcookie: ?[\w.-]{1,64}=(?<value>[^\n"']{8,2000})/dgi, selfEvident: true, accept: isLiteral },
  {
    pattern: /\s(?:-u|--user)[ =]?["']?[\w.@-]{1,64}:(?!\/\/)(?<value>[^\s"']{3,256})/dg,
    needs: "-u",
    // To Docker and its like, this is a user and a group.
    accept: (value, { before = "" }) =>
      isLiteral(value) &&
      !/^\d+$/.test(value) &&
      (!/\b(?:docker|podman|nerdctl|compose)\b(?![\s\S]*\bcurl )/.test(before) || isGenerated(value, 12)),
  },
  {
    pattern:
      /\b(?:identified (?:with \w{1,30} )?by|(?:with|login|encrypted|superuser|createdb) password) (?<quote>\\?["'])(?<value>[^\s"'\\]{3,256})\k<quote>/dgi,
    accept: isLiteral,
  },
  {
    pattern: /\b(?:mysql\w{0,8}|mariadb)\b[^\n|;&]{0,200}? -p["']?(?<value>[^\s"']{3,256})/dg,
    needs: "-p",
    accept: isLiteral,
  },
  {
    pattern:
      /\b(?:sshpass|twine upload\b[^\n|;&]{0,200}?|mongo(?:sh|dump|restore)\b[^\n|;&]{0,200}?|(?:docker|podman|az|helm registry) login\b[^\n|;&]{0,200}?) -p ?["']?(?<value>[^\s"']{3,256})/dg,
    needs: "-p",
    accept: isLiteral,
  },
  {
    pattern: / -(?:\w{0,4}(?:store|key)pass |pass(?:in|out) pass:)["']?(?<value>[^\s"']{3,256})/dg,
    needs: "pass",
    accept: isLiteral,
  },
  {
    pattern:
      /\b(?:echo(?: -[ne])?|printf(?: ["']?%s(?:\\n)?["']?)?) ["']?(?<value>(?<=["'])[^\n"'|]{3,256}|[^\s"'|]{3,256})["']? ?\|[^\n|]{0,200}(?:--pass(?:word|phrase)-(?:stdin|fd)|--with-token|secret (?:set|put|create) |sudo (?:-\w )?-k?S\b|passwd --stdin|\bkinit\b|\bcryptsetup )/dg,
    needs: "|",
    accept: isLiteral,
  },
  {
    pattern:
      /(?:\brequirepass |\bpsk=|\bsqlcmd\b[^\n|;&]{0,200}? -P |\bldap[a-z]{3,6} [^\n|;&]{0,200}?-w |\bhtpasswd -\w*b\w* (?:\S{1,200} ){2}|\bssh-keygen\b[^\n|;&]{0,200}? -N |(?:\bauth ?= ?|BasicAuth|\.login|\bjwt\.(?:sign|verify|encode|decode))\([^,()\n]{1,64}, ?(?=["']))["']?(?<value>[^\s"']{6,256})/dg,
    accept: isLooselyAssigned,
  },
  {
    // The last lines of a key, as `tail` prints them.
    pattern:
      /-----END [A-Z\d ]{0,30}PRIVATE KEY(?<=(?<![\w+/=])(?<value>(?:[A-Za-z\d+/=]{40,100}\s{1,10}){0,200}[A-Za-z\d+/=]{2,100})\s{1,10}-----END [A-Z\d ]{0,30}PRIVATE KEY)/dg,
    needs: "-----END",
    selfEvident: true,
  },
  { pattern: /@(?:tcp|unix)\((?<=\w:(?<value>[^\s"':]{1,128})@\w{3,4}\()/dg, needs: "@", accept: isLiteral },
  {
    // A default in a shell or a Compose file.
    pattern: /\$\{(?<name>\w{1,80}):?[-=]["']?(?<value>[^\s"'{}]{3,256})["']?\}/dg,
    needs: "${",
    accept: (value, { name = "" }) =>
      !isReference(value) && !isPlainReply(value) && (isTelling(name) || (!!kindOf(name) && isMadeUp(value))),
  },
  {
    pattern: /\b(?:echo|printf) (?:-\w )?["']?[\w.-]{1,64}:(?<value>[^\s"']{3,256})["']? ?\|[^\n|]{0,80}chpasswd/dg,
    needs: "chpasswd",
    accept: isLiteral,
  },
  {
    pattern:
      /(?:\bchpasswd <<< ?["']?[\w.-]{1,64}:|(?:\bsudo -k?S|--password-stdin)\b[^\n|;&<]{0,200}<<< ?["']?)(?<value>[^\s"']{3,256})/dg,
    needs: "<<<",
    accept: isLiteral,
  },
  {
    // A row of a table, with or without rules.
    pattern:
      /(?:password|passphrase|secret|token|key)(?<=(?:^|[|│])[ \t]{0,8}(?<name>[\w-]{1,80}))(?: {2,60}|\t{1,4}| {0,60}[|│] {0,8})`?(?<value>[^\s|│`]{4,256})`?(?= {0,80}(?:$|[|│]))/dgim,
    accept: (value, { name = "" }) => isTelling(name) && !name.startsWith("-") && isMadeUp(value),
  },
  {
    // A prompt, and on the next line what was typed.
    pattern: new RegExp(
      String.raw`(?:password|passphrase|passcode|token|api key|\bpin|${FOREIGN_PASSWORD})(?: (?:for|again|\()[^\n:]{0,80})? ?[:：] {0,4}\r?\n(?<value>\S{3,256})(?= {0,4}\r?$)`,
      "dgim",
    ),
    isAnswer: true,
    accept: (value) => isMadeUp(value) || (/^(?:[a-z][a-z-]{4,}|\d{4,})$/.test(value) && !isPlainReply(value)),
  },
  {
    // "The password for the staging database is …"
    pattern:
      /(?:password|passphrase|token|secret|api key) (?:for|of|to|on)(?: [^\s,;]{1,40}){1,5}? is:? ["'`]?(?<bare>[^\s"'`]{6,256})/dgi,
    accept: (value) => isLooselyAssigned(value) && isMadeUp(value),
  },
  {
    // All the words of an unquoted passphrase.
    pattern: /passphrase(?:=|: )(?<value>[a-z]{3,20}(?: [a-z]{3,20}){3,23})(?=\r?$)/dgim,
    accept: (value) => !/\b(?:the|and|for|not|this|that|with|your|run)\b/i.test(value),
  },
  {
    pattern: /(?:Client|Api|API|Sdk|SDK|Credentials?)\((?<quote>["'])(?<value>[\w+/=-]{20,256})\k<quote>/dg,
    accept: (value) => isGenerated(value, 20),
  },
  { pattern: /; ?pwd=(?<value>[^\s;"']{3,256})/dgi, accept: isLiteral },
  { pattern: /\bredis-cli\b[^\n|;&]{0,200}? -a ["']?(?<value>[^\s"']{3,256})/dg, needs: "-cli", accept: isLiteral },
  {
    pattern: new RegExp(
      String.raw`(?<![\w-])(?<name>--[a-z-]{0,30}(?:${SECRET_WORD})) {1,2}(?!-)${QUOTED_OR_BARE}`,
      "dg",
    ),
    accept: (value, { name = "", quote }) =>
      isTelling(name) &&
      isLiteral(value) &&
      !namesSomething(value) &&
      !(name.endsWith("auth") && isIdentifier(value)) &&
      (!!quote || !AFTER_A_FLAG_IN_PROSE.test(value)),
  },
  {
    pattern: new RegExp(
      String.raw`(?:${SECRET_WORD})[\w-]{0,24}(?![\w-])(?<=(?<name>[\w-]{1,80}))\\?["']?\]?(?<sign>[ \t]{0,8}(?::=|=>|[:=](?![=:]))[ \t]{0,8})${QUOTED_OR_BARE}`,
      "dgi",
    ),
    accept: isAssignedSecret,
  },
  {
    pattern: new RegExp(
      String.raw`(?:${SECRET_WORD})[\w-]{0,24}(?![\w-])(?<=(?<name>[\w-]{1,80}))(?:${LOOSE_SIGNS.map((sign) => sign.source).join("|")})["'\x60]?(?<bare>[^\s"'\x60]{6,256})`,
      "dgi",
    ),
    accept: (value, { name = "" }) =>
      isTelling(name) && isLooselyAssigned(value) && (kindOf(name) === "password" || !isIdentifier(value)),
  },
  {
    pattern:
      /(?:(?:password|passphrase|api key|token|secret) (?:is:?|was) |(?:password|authToken|secret_access_key)[ >])["'`]?(?<bare>[^\s"'`<]{6,256})/dgi,
    accept: isLooselyAssigned,
  },
  {
    pattern: new RegExp(
      String.raw`(?:${FOREIGN_PASSWORD})(?: ?[:=：]| ist| est| es| é|是|为|は) ?["'\x60「]?(?<bare>[!#-&(-_a-~]{6,256})`,
      "dgi",
    ),
    accept: isLooselyAssigned,
  },
  {
    pattern: new RegExp(
      String.raw`(?<word>${SECRET_WORD}|${FOREIGN_KEY})(?=s?(?![a-z]))(?<gap>[^\n]{1,48}?|[^\n]{0,24}[:：=(>|][-+]?[ \t\r]{0,4}\n[\s\x60"']{0,24}(?:<string>)?)(?<![\w+/.-])(?<value>(?=[\w+/.-]{0,40}?[a-z\d]{8})(?:[\w+/]|-(?=[A-Z\d]))[\w+/.~-]{14,511}[\w+/]={0,2})`,
      "dgi",
    ),
    accept: isNearSecret,
  },
  {
    pattern:
      /(?: is (?:my|the|our|your)|\/\/|#|<-+) (?<after>(?:\w{1,12} ){0,2}(?:key|token|secret|password))\b(?<=(?<![\w+/.-])(?<value>[\w+/=-]{16,256})["'`),; ]{0,6}(?: is \w+|\/\/|#|<-+) \k<after>)(?! \w+ing\b| id\b)/dgi,
    accept: isNamedAfter,
  },
];

export interface Found {
  start: number;
  end: number;
  /** The variable or option that it was given to, where its shape has one. */
  name?: string;
  isAnswer?: true;
}

type Span = [start: number, end: number];

const CONTEXT = 200;

export function findSecrets(text: string, shapes: SecretShape[]): Found[] {
  return shapes.flatMap((shape) => (text.includes(shape.needs ?? "") ? findShape(text, shape) : []));
}

function findShape(text: string, { pattern, accept, isAnswer }: SecretShape): Found[] {
  const found: Found[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const [start, end, wholeEnd] = spanOf(match, text);
    const before = text.slice(Math.max(0, match.index - CONTEXT), match.index);
    const isSecret = end > start && (!accept || accept(text.slice(start, end), { ...match.groups, before }));
    if (isSecret) found.push({ start, end: wholeEnd(), name: match.groups?.name, isAnswer });
    // What was turned down may itself hold a secret, `auth=https://host/?token=…`, or the name of one.
    const retryAt = match.groups?.gap ? 0 : start;
    pattern.lastIndex = Math.max(match.index + 1, isSecret ? (found.at(-1)?.end ?? 0) : retryAt);
  }
  return found;
}

function spanOf(match: RegExpExecArray, text: string): [...Span, wholeEnd: () => number] {
  const { value, bare } = match.indices?.groups ?? {};
  const [start, end] = bare ? bareSpan(text, bare) : (value ?? [match.index, match.index + match[0].length]);
  return [start, end, () => (bare && end === bare[1] ? endOfWord(text, end) : end)];
}

/** An unquoted value ends before the next field of a query or connection string, and before punctuation. */
function bareSpan(text: string, [start, end]: Span): Span {
  const value = text.slice(start, end).split(/[&;,][\w-]{1,30}=|\\n|[。，、]/, 1)[0] ?? "";
  return [start, start + value.replace(/[,;.)\]}\\]{1,8}$/, "").length];
}

/** Patterns look at the start of a long value only. */
function endOfWord(text: string, from: number): number {
  const rest = /(?:(?!<\/)[!#-&(-_a-~])*/y;
  rest.lastIndex = from;
  rest.test(text);
  return rest.lastIndex;
}
