import { inWords, kindOf } from "./names.ts";

/**
 * What a command, a file's name or a question says about the text that comes back:
 * - "secret": it is the secret, whatever its shape;
 * - "maybe": it holds a secret or something else, so only a made-up value counts.
 */
export type Request = "secret" | "maybe";

/** One command of a script that prints something. */
export interface Printer {
  request?: Request;
  /** For `echo "key: $API_KEY"`, the fixed text around its variables, and what each variable is. */
  template?: { texts: string[]; variables: (Request | undefined)[] };
}

const MAX_SCRIPT = 4000;
const WORTH_READING =
  /key|token|secret|pass|pwd|cred|auth|_pat\b|_pw\b|\bpw\b|psk|whoami -|cookie|\.env\b|\.cnf|pypirc|kaggle|login|s3cfg|vault|decrypt|netrc|pwgen|rand|keyring|\b(?:op|bao|bw|rbw|sops|gpg|age|doppler|ssm|chamber|infisical)\b/i;
/** A quoted string, a substitution, a separator, or other text. */
const SHELL_PIECE =
  /"(?:[^"\\]|\\[\s\S])*"|'[^']*'|\$?\((?:[^()]|\([^()]*\))*\)|\\\n|&&|\|\||[;\n|]|[^"'$(\\&|;\n]+|[\s\S]/g;
const HEREDOC = /<<-? ?["']?(\w+)["']?([^\n]*)\n([\s\S]*?)(?:\n\s*\1\b|$)/g;
const VARIABLE = /\$\((?:[^()]|\([^()]*\))*\)|\$\{[^{}]*\}|\$(?:env:)?\w+|%\w{2,}%|%s/gi;

const SILENT =
  /^(?:cd|pushd|export \w+=|source|\.(?= )|set [-+]|unset|mkdir|chmod|touch|sleep|test|\[|true|fi|done|if|for|set-location|#)(?![\w-]{2})|^echo\s*(?:""|'')?$|(?<![2&=<-])>>? ?(?!&|\/dev\/std)[\w"'$~./-]+["']?(?: 2>\S+)?$/i;
const ASSIGNMENT = /^(?:export |local |\$)?(\w+) ?= ?("?\$\(.*\)"?|`.*`|(?<= = ).*|\S*)$/s;
/** What runs another command: the first printing program after it is the one that counts. */
const WRAPPER =
  /^(?:\w+=\S* |(?:sudo|doas|ssh|wsl|env|time|timeout|bash|sh|zsh|pwsh|powershell|cmd|su|vagrant|adb|direnv|dotenv|nix-shell)(?:\.exe)? |[\w-]+ (?:\S+ ){0,8}?(?:exec|run|ssh) )/i;
const PRINTING_PROGRAM = /(?<=[\s"'])(?:cat|echo|printf|printenv|head|tail|grep|type|get-content) /i;
const ECHO = /^(?:echo|printf|print|write-(?:host|output)) +(?:-\w+ +)*|^(?=["']?\$env:|\$\w+$)/i;
const FILE_READER =
  /^(?:cat|bat|less|more|head|tail|type|gc|get-content|sed|awk|cut|tr|nl|strings|base64|jq|yq|grep|rg|select-string|findstr)$/;
/** Programs whose arguments name code, tests or files, and never a secret to print. */
const ABOUT_FILES =
  /^(?:git|ls|ll|dir|find|fd|tree|stat|file|wc|du|diff|which|man|cp|mv|rm|ln|realpath|readlink|basename|dirname|test-path|\w+sum|pytest|jest|vitest|cargo|go|tsc|eslint|apply_patch|tee)$/;
/** After a pipe, these print what they are given, or a part of it. */
const PASSES_ON =
  /^(?:base64|jq|yq|tr|cut|head|tail|awk|sed|grep|rg|tee|cat|xargs|sort|uniq|rev|fold|xxd|python3?|node|openssl (?:base64|enc)|out-string|select(?:-\w+)?|convert\w+-\w+|foreach-object|format-\w+|findstr)\b/i;
/** It prints names, a count or a digest in place of the value. */
const HIDES_VALUE =
  /\b(?:grep|rg) (?:\S+ )*?-[a-zA-Z]*[clqL]\b|\bkeys(?:\[\]|\b["'(])|\blength\b|\blen\(|\bbool\(|\bcut -d ?["']?=["']? -f ?1\b|-o[ =]?name\b|--help\b|\.metadata\.|--only-names|--query[ =]["']?(?:\w+\[\*?\]\.)?(?:name|arn|id|versionid)\b|-name\s*$/i;
const PICKS_DESCRIPTION =
  /^[jy]q .*\.(?:\w*(?:expir|created|updated|version|status|type|scope)\w*|id|name|arn|ttl)["']?$/i;
const LISTS_OR_CHANGES =
  /^(?:list|ls|describe|versions?|status|delete|rm|remove|set|put|add|test|install|help|type|ttl|exists|scan|logs|build|push|pull|checkout)$/;
/** Secret stores and generators whose commands need not say "secret". */
const STORES =
  /\b(?:op (?:read|item get)|(?:bw|rbw) get|lpass show|(?:vault|bao) (?:kv get|read|write .*-field)|(?:sops|gpg2?|age)\b.* (?:-q?dq?|--decrypt|decrypt)\b|ansible-vault view|secret-tool lookup|keyring get|chamber read|systemd-creds (?:cat|decrypt)|git credential(?:-\w+)? (?:fill|get)|ssm get-parameter.*--with-decryption|openssl rand|wg gen(?:key|psk)|pwgen|oc whoami (?:-t|--show-token)|show-?secrets?|(?:rails|rake) secret$|token_(?:hex|urlsafe)\()|^(?:go)?pass (?!ls|list|git|init|find|insert|rm)\S/i;
const PRINTS_AN_ID = /\bsecrets? create\b|\bitem list\b|^(?:ssh-keygen|gpg2?|docker (?:run|build)) /;
const READS =
  /^(?:get|show|read|print|view|access|reveal|decrypt|find|fetch|output|puts|log|printenv|getenv|echo|generate|export|retrieve|lookup)$/;

const SECRET_FILE =
  /(?:^|\/)(?:\.?pgpass(?:\.conf)?|[._]netrc|\.?htpasswd|\.erlang\.cookie|\.?vault[-_.]?pass(?:word)?)$|\.(?:key|secret|token|pass(?:word|wd|phrase)?|pwd?)$|\/(?:\.?secrets|\.password-store)\/(?:[^/]+\/){0,3}[^/.]+(?:\.txt)?$/i;
const SETTINGS_FILE =
  /\/(?:\.env(?:\.[\w.-]+)?|\.?my\.cnf|\.pypirc|\.s3cfg|(?:kaggle|auth|[\w.-]*(?:secrets?|credentials?|creds))\.(?:json|ya?ml|toml|ini))$/i;
const NO_SECRET_FILE =
  /\/etc\/passwd$|\/s?bin\/|(?:^|[/._-])(?:readme|pub|public|example|sample|user(?:name)?|host|port|namespace|url|name)(?:\.\w+)?$/i;

/** The commands of a script that print, or none if no command in it asks for a secret. Bash and PowerShell. */
export function printersOf(script: string): Printer[] {
  const start = script.slice(0, MAX_SCRIPT);
  if (!WORTH_READING.test(start)) return [];
  const printers = readScript(start, new Map(), 0);
  return printers.some(({ request, template }) => request || template?.variables.some(Boolean)) ? printers : [];
}

/** What a file's name says that it holds. Code and documents about secrets hold none. */
export function fileRequest(spelled: string): Request | undefined {
  const path = `/${spelled.slice(-300).replaceAll("\\", "/")}`;
  if (NO_SECRET_FILE.test(path)) return undefined;
  if (SECRET_FILE.test(path)) return "secret";
  if (SETTINGS_FILE.test(path)) return "maybe";
  const [, name, extension] = /\/\.?([\w-]+)(?:\.(\w+))?$/.exec(path) ?? [];
  if (!name || (extension && !/^(?:txt|b64|gpg|asc|enc|secret)$/.test(extension))) return undefined;
  return nameRequest(name) ?? (/^(?:secret|password|token)s$/i.test(name) ? "maybe" : undefined);
}

/** A tool that is no shell, such as `get_secret`, or `read_parameter` with the name of a password. */
export function toolRequest(tool: string, values: string[]): Request | undefined {
  const names = values.filter((value) => value.length < 200 && !/\s/.test(value)).slice(0, 8);
  const words = inWords(tool).split(/[_.]+/);
  if (!words.some((word) => READS.test(word))) return undefined;
  if (words.some((word) => /^(?:secret|password|vault|keychain|1password|credential)$/.test(word))) return "secret";
  return strongest([
    words.at(-1) === "token" ? "maybe" : nameRequest(words.slice(-2).join("_")),
    ...names.map(fileRequest),
  ]);
}

const TAKES_A_SECRET =
  /pass(?:word|wd|phrase)|SecureString|smbclient|\buser(?:add|mod) |\bnet use|\bopenssl \S+ .*-[kK] |\bsecrets? (?:set|put|add)\b|\b(?:add[_-]?user|user (?:add|create)|login)\b|\b(?:un)?zip .*-P |\bAUTH /i;

/** The words of those commands that set or use a password, or that write to a secret's file. One may be the secret. */
export function wordsBesideSecret(script: string): string[] {
  const start = script.slice(0, MAX_SCRIPT);
  if (!WORTH_READING.test(start) && !TAKES_A_SECRET.test(start)) return [];
  return pipelinesOf(start).flatMap((stages) => {
    const [command = "", pipeline] = [stages[0], stages.join(" | ")];
    if (pipeline.length > 300 || ABOUT_FILES.test(programOf(command)) || FILE_READER.test(programOf(command)))
      return [];
    const target = /(?:>|\btee(?: -a)?) ?["']?([^\s"'>]+)["']?$/.exec(pipeline)?.[1];
    const isWritten = target && ECHO.test(command) && fileRequest(target);
    return isWritten || TAKES_A_SECRET.test(pipeline) ? pipeline.split(/[\s"']+(?:[a-z]+%)?/) : [];
  });
}

/** `held` has the variables to which the script gave a secret. */
function readScript(script: string, held: Map<string, Request>, depth: number): Printer[] {
  if (depth > 3) return [{}];
  return pipelinesOf(script).flatMap((stages): Printer[] => {
    const [, counter, names = ""] = /^for (\w+) in (.*)/.exec(stages[0] ?? "") ?? [];
    if (counter && names.split(" ").some((name) => nameRequest(name) ?? fileRequest(name))) held.set(counter, "maybe");
    const [, variable, value = ""] = ASSIGNMENT.exec(stages.join(" | ")) ?? [];
    if (!variable) return readPipeline(stages, held, depth);
    const request = scriptRequest(value.replace(/^"?(?:\$\(|`)|[)`]"?$/g, ""), held, depth);
    if (request) held.set(variable, request);
    return [];
  });
}

function readPipeline([command = "", ...filters]: string[], held: Map<string, Request>, depth: number): Printer[] {
  const whole = [command, ...filters].join(" | ");
  if (SILENT.test(filters.at(-1) ?? command)) return [];
  if (STORES.test(filters.at(-1) ?? "")) return [{ request: "secret" }];
  if (HIDES_VALUE.test(whole) || !filters.every((filter) => PASSES_ON.test(filter))) return [{}];
  const printers = readCommand(command, held, depth);
  if (filters.length === 0 || printers.some(({ template }) => template)) return printers;
  // A filter can pick the secret out of a larger answer: `curl … | jq -r .access_token`.
  const picked = ABOUT_FILES.test(programOf(whole)) ? [] : filters.map((filter) => pickRequest(filter, whole));
  const request = strongest([...printers.map(({ request }) => request), ...picked]);
  return [{ request: request && PICKS_DESCRIPTION.test(filters.at(-1) ?? "") ? "maybe" : request }];
}

function scriptRequest(script: string, held: Map<string, Request>, depth: number): Request | undefined {
  return strongest(readScript(script, held, depth + 1).map(({ request }) => request));
}

/** Each pipeline as its commands. A here-document becomes one argument. */
function pipelinesOf(script: string): string[][] {
  const flat = script.replace(HEREDOC, (_all, _end, rest, body) => ` '${body.replace(/['\n]/g, " ")}' ${rest}`);
  const pipelines = [[""]];
  for (const piece of flat.match(SHELL_PIECE) ?? []) {
    const stages = pipelines.at(-1) ?? [];
    if (/^(?:&&|\|\||[;\n])$/.test(piece)) pipelines.push([""]);
    else if (piece === "|") stages.push("");
    else stages.push(stages.pop() + (piece === "\\\n" ? " " : piece));
  }
  return pipelines
    .map((stages) => stages.map((stage) => stage.trim().replace(/^(?:then|else|do) /, "")))
    .filter(([first]) => first);
}

function readCommand(command: string, held: Map<string, Request>, depth: number): Printer[] {
  const inner = WRAPPER.test(command) ? PRINTING_PROGRAM.exec(command) : null;
  if (inner) {
    const quoted = /(["'])(.*)\1[^"']*$/s.exec(command);
    const isInQuotes = quoted && quoted.index < inner.index;
    return readScript(isInQuotes ? (quoted[2] ?? "") : command.slice(inner.index), held, depth + 1);
  }
  const program = programOf(command);
  const args = command.split(/\s+/).slice(1);
  const operands = args.filter((arg) => !/^-|^\d?>/.test(arg)).map((arg) => arg.replace(/^["'<]+|["']+$/g, ""));
  if (ECHO.test(command)) return [readEcho(command.replace(ECHO, ""), held, depth)];
  if (program === "printenv" && operands.length > 0)
    return operands.map((name) => ({ request: held.get(name.slice(1)) ?? nameRequest(name) }));
  if (STORES.test(command)) return [{ request: namesOtherField(command) ? undefined : "secret" }];
  if (FILE_READER.test(program)) return readFiles(command, operands);
  if (ABOUT_FILES.test(program) && !/^git config\b/.test(command)) return [{}];
  return [{ request: wordsRequest(command) }];
}

function readFiles(command: string, operands: string[]): Printer[] {
  const program = programOf(command);
  const isSearch = /^(?:grep|rg|select-string|findstr)$/.test(program);
  const files = (isSearch ? operands.slice(1) : operands).map(fileRequest);
  if (program === "cat" && files.length > 1) return files.map((request) => ({ request }));
  return [{ request: strongest([...files, pickRequest(command, command)]) }];
}

function readEcho(args: string, held: Map<string, Request>, depth: number): Printer {
  const text = args.replace(/\\n|["']| 2>\S+/g, "").trim();
  const found = [...text.matchAll(VARIABLE)].map(([variable]) => variable).filter((variable) => variable !== "%s");
  const variables = found.map((variable) => {
    if (variable.startsWith("$(")) return scriptRequest(variable.slice(2, -1), held, depth);
    // `${#KEY}`, `${KEY:+set}` and `${KEY:0:4}` are ways not to print it.
    const name = /^(?:\$\{?(?:env:)?|%)(\w+)(?:%|\}|:?[-?].*)?$/i.exec(variable)?.[1] ?? "";
    return held.get(name) ?? nameRequest(name);
  });
  const pieces = text.split(VARIABLE);
  const texts = (text.includes("%s") ? pieces.slice(0, found.length + 1) : pieces).map((piece, at, all) =>
    at === all.length - 1 ? piece.trimEnd() : piece,
  );
  const isBare = found.length === 1 && texts.every((piece) => !piece.trim());
  return isBare ? { request: variables[0] } : { template: { texts, variables } };
}

/** A filter that selects a secret by name from data or settings. A search through code does not count. */
function pickRequest(filter: string, pipeline: string): Request | undefined {
  const selects = /^(?:jq|yq|select|select-object|python3?|node) /i.test(filter);
  const isSettings = /\.env\b|\.(?:ini|conf|cnf|properties|npmrc)\b|credentials\b(?![./])|\b(?:print)?env \|/.test(
    pipeline,
  );
  if (!selects && !isSettings) return undefined;
  return strongest(namesIn(filter.replace(/\s[\w./~-]+\.(?:json|ya?ml)\b/g, "")).map(nameRequest));
}

/** Any other program, by the words of its command: `heroku config:get API_KEY`, `gh auth token`, `Get-Secret db`. */
function wordsRequest(command: string): Request | undefined {
  const sent =
    /(?: --?(?:H|u|header|user|token|password|api-key)[ =]+)(?:"[^"]*"|'[^']*'|\S+)|\b\w+=(?:"[^"]*"|\$\S+)|\$\{?\w+\}?/g;
  const names = namesIn(command.replace(sent, " ").replace(/\S+\.(?:[cm]?[jt]sx?|py|rb|go|rs|md)\b/g, " "));
  const words = names.flatMap((name) => inWords(name).split("_"));
  const isNamed = names.some((name) => name.toLowerCase() !== "auth" && nameRequest(name) === "secret");
  const isStore = words.some((word) => /^(?:secrets?|secretsmanager|keyvault)$/.test(word));
  const isMentioned = isNamed || isStore || words.some((word) => /^(?:keys?|pass(?:word)?s?|tokens|login)$/.test(word));
  if (!isMentioned || namesOtherField(command) || PRINTS_AN_ID.test(command)) return undefined;
  const lists = !words.includes("access") && names.some((name) => LISTS_OR_CHANGES.test(name.split("-")[0] ?? ""));
  const reads = words.some((word) => READS.test(word)) || /environ|\.env\b|getenv|\bselect\b/i.test(command);
  // `kubectl get secrets` is a listing, and in code a bare `token` is often a lexer's.
  const isDoubtful = lists || /\bget secrets(?! [\w])|\)\.token\b/.test(command);
  return (isNamed || isStore) && !isDoubtful && (reads || /\b(?:token|password)$/i.test(command)) ? "secret" : "maybe";
}

/** It asks a store for a part that is no secret, as in `op read op://dev/db/username`. */
function namesOtherField(command: string): boolean {
  return /(?:[/.=]|--?fields? |get |--query )(?:user(?:name)?|login|host(?:name)?|port|url|email|region|type|namespace|database)\}?["']?(?: |$)/i.test(
    command,
  );
}

function namesIn(text: string): string[] {
  return text.match(/[A-Za-z][\w-]{0,80}/g) ?? [];
}

function programOf(command: string): string {
  return /^(?:\S*\/)?([\w-]*)/.exec(command)?.[1]?.toLowerCase() ?? "";
}

function nameRequest(name: string): Request | undefined {
  const kind = kindOf(name);
  if (kind === "maybe") return /(?:_KEY|_PAT|^PASS)$/.test(name) ? "secret" : "maybe";
  return kind ? "secret" : /^(?:PGPASS|SSHPASS|requirepass|masterauth|psk)$/.test(name) ? "secret" : undefined;
}

export function strongest(requests: (Request | undefined)[]): Request | undefined {
  return requests.includes("secret") ? "secret" : requests.find(Boolean);
}
