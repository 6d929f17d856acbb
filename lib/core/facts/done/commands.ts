import { launchOf } from "../runners/launchers.ts";
import { option, splitArguments } from "../shell/arguments.ts";

/** A kind of command that changes something outside the working tree. */
export interface OutsideEffect {
  /** In a few words: "published a package". */
  effect: string;
  /** A line that is printed only on success, and so counts even when the exit status is hidden or not 0. */
  success?: RegExp;
  /** With this in the output it did nothing, even with exit status 0. */
  noEffect?: RegExp;
  /** The command alone does not tell that it writes, so it counts only with a `success` line. */
  needsSuccessLine?: true;
}

interface Row extends OutsideEffect {
  /** Matched against the program and its operands. */
  command: RegExp;
  /** These two are matched against the whole command, with its options and what it is fed. */
  needs?: RegExp;
  unless?: RegExp;
  /** On this machine it is part of ordinary work; it counts only through `ssh`. */
  remoteOnly?: true;
}

const MAX_LAUNCHERS = 5;
const SHORT_DRY_RUN = / -[a-zA-Z]*n[a-zA-Z]*(?= |$)/;
const DRY_RUN =
  /(?:^| )(?:--(?:dry[-_]?run|dry|noop|no-act|what-?if|pretend|simulate|validate-only|preview(?:-only)?|generate-cli-skeleton)(?:=(?!false|none|0)\S*)?|--help|-WhatIf|\w*DRY_?RUN=(?!0|false|no)\S+)(?= |$)|^\S+(?: [a-z][\w:-]*){0,3} (?:-h|help|--version)$/i;
/** Options that may stand before a subcommand, and take a value. */
const VALUED =
  "n namespace context kube-context kubeconfig profile region project R repo C c config env app w workspace filter F prefix cwd dir registry H host path database source f file output endpoint-url";

const PUSHED_REF =
  /^ {0,3}[+*-]? {0,3}(?:[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}|\[new branch\]) +\S+ +-> (?!origin\/|upstream\/).+/m;
const HTTP_ERROR =
  /^(?:< )?HTTP\/[\d.]+ [45]\d\d|(?:^|\}|\b(?:HTTP|status|code)\W{0,3})[45]\d\d\s*$|"(?:ok|success)": ?false|^\s*\{\s*"errors?": ?(?!null|false|\[\]|"")|"(?:status|code|status_?code)": ?"?[45]\d\d\b|"message": ?"(?:Not Found|Bad credentials|Unauthorized|Forbidden|Validation Failed)|<title>[45]\d\d |^(?:[45]\d\d )?(?:Unauthorized|Forbidden|Not Found|Bad Request|invalid_\w+)\s*$|^curl: \(\d+\)/im;
/** A request to this machine tries out the code under work. The paths only ask a question, though by POST. */
const HARMLESS_REQUEST =
  /(?:\/\/|[ @])(?:localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]|[\w.-]+\.localhost|host\.docker\.internal)(?![\w.-])| :\d+\b|--unix-socket|\/(?:_?search|query|_count|token|login|completions|embeddings|v1\/(?:messages|responses)|markdown)(?=[ ?]|$)|graphql(?![\s\S]*\bmutation\b)/;
const HTTP_WRITE = { effect: "sent an HTTP write", noEffect: HTTP_ERROR, unless: HARMLESS_REQUEST };
const SQL_WRITE =
  /\b(?:insert[\s_]+into|update[\s_]+\S+?[\s_]+set|delete[\s_]+from|(?:alter|drop|create|truncate)[\s_]+(?:unique[\s_]+)?(?:table|index|database|schema|role|user|view|type|extension)|grant[\s_]\S+[\s_]on)(?![a-z])/i;
const CHANGES =
  "create|delete|update|deploy|put|set|add|remove|rm|start|stop|restart|reboot|terminate|attach|detach|modify|import|restore|rotate|publish|send|invoke|submit|upload|scale|resize|enable|disable|register|deregister|revoke|authorize|promote|destroy|execute|purge|patch|apply";

/** The first row that matches counts. */
const COMMANDS: Row[] = [
  {
    command: /^git push/,
    needs: / (?:--delete|-d|:\S+)(?= |$)/,
    effect: "deleted a remote branch or tag",
    success: /^ ?- \[deleted\] .+/m,
  },
  ...(
    [
      [/ (?:--(?:follow-)?tags|tag|refs\/tags\/\S+|v?\d+\.\d+\S*)(?= |$)/, "pushed tags", /^ ?\* \[new tag\] .+/m],
      [/ (?:--force\S*|-u?fu?|\+\S+)(?= |$)/, "force-pushed", PUSHED_REF],
      [/./, "pushed", PUSHED_REF],
    ] as const
  ).map(([needs, effect, success]) => ({
    command: /^(?:git|jj git|hg) push(?: |$)/,
    needs,
    effect,
    success,
    unless: SHORT_DRY_RUN,
    noEffect: /^Everything up-to-date/m,
  })),

  { command: /^(?:gh pr|glab mr) merge/, needs: / --auto(?:-merge)?(?= |$)/, effect: "set a pull request to merge" },
  {
    command: /^(?:gh pr|glab mr|tea (?:pr|pulls?)) (?:merge|accept)/,
    unless: /--disable-auto/,
    effect: "merged a pull request",
    success: /(?:[Mm]erged pull request \S+.*|(?=failed to delete (?:local|remote) branch))/,
    noEffect: /is not mergeable|was already merged/,
  },
  {
    command: /^(?:(?:gh|glab|tea|hub) (?:pr|mr|pulls?) (?:create|new)|hub pull-request)/,
    unless: / (?:--web|-w)(?= |$)/,
    effect: "opened a pull request",
    success: /(?<!already exists:\s*)^https?:\S+\/(?:pulls?|merge_requests)\/\d+\s*$/m,
    noEffect: /already exists/,
  },
  {
    command: /^(?:gh|glab|tea|hub|jira) issues? (?:create|new)/,
    unless: / (?:--web|-w)(?= |$)/,
    effect: "opened an issue",
    success: /^https?:\S+\/(?:issues|work_items)\/\d+\s*$/m,
  },
  {
    command: /^(?:gh|glab|jira) (?:pr|mr|issue) (?:comment|note)(?! list)/,
    effect: "posted a comment",
    success: /^https?:\S+#(?:issuecomment-|note_)\d+/m,
  },
  { command: /^(?:gh pr review|glab mr approve)/, effect: "reviewed a pull request" },
  { command: /^(?:gh|glab) (?:pr|mr|issue) close/, effect: "closed a pull request or issue" },
  {
    command: /^(?:gh|glab|jira) (?:pr|mr|issue) (?:edit|update|reopen|ready|delete|transfer|lock|move|assign)/,
    effect: "changed a pull request or issue",
  },
  {
    command: /^(?:gh|glab|hub|tea) releases? create/,
    effect: "created a release",
    success: /^https?:\S+\/releases\/tag\/\S+/m,
  },
  { command: /^(?:gh|glab) release (?:upload|edit|delete)/, effect: "changed a release" },
  { command: /^(?:gh (?:workflow run|run rerun)|glab ci (?:run|retry|trigger))/, effect: "started a workflow" },
  {
    command:
      /^(?:gh|glab) (?:repo|gist|secret|variable|label|project) (?:create|delete|edit|rename|archive|fork|set|item-add)(?: |$)/,
    effect: "changed the repository's host",
  },
  {
    command: /^(?:gh|glab) api /,
    needs: / (?:-X ?|--method[ =])(?:POST|PUT|PATCH|DELETE)\b| (?:-[fF]|--(?:raw-)?field|--input)[ =]/i,
    ...HTTP_WRITE,
    unless: new RegExp(`(?:-X ?|--method[ =])(?:GET|get)|${HARMLESS_REQUEST.source}`),
  },

  {
    command:
      /^(?:(?:p?npm|yarn(?: npm)?|bun|deno|jsr|lerna|changeset|cargo|poetry|uv|hatch|flit|pdm|maturin|vsce|ovsx|(?:dart|flutter) pub) publish|twine upload|(?:gem|(?:dotnet )?nuget|helm|pod trunk) push|mix hex\.publish|mvnw? (?:\S+ )*deploy|gradlew? (?:\S+ )*\S*publish(?!\S*Local)\S*)(?: |$)/,
    effect: "published a package",
    success:
      /^\+ \S+@\d\S*|^ *Published \S+ v\d\S*|Successfully registered gem: .+|(?<=^OutputVisibility at:\s*)https?:\S+/m,
    noEffect: /^There are no new packages that should be published/m,
  },
  {
    command: /^(?:(?:p?npm|yarn) (?:unpublish|deprecate|dist-tag (?:add|rm))|(?:cargo|gem) yank)(?: |$)/,
    effect: "changed a published package",
  },
  {
    command: /^(?:semantic-release|release-it|np|goreleaser release|cargo release(?: \S+)?)(?: |$)/,
    unless: /--snapshot|--skip[=-]publish|^cargo release(?!.* (?:--execute|-x))/,
    effect: "made a release",
  },
  {
    command: /^(?:(?:docker|podman|buildah)(?:-compose| compose| image| manifest)?|crane|oras) push/,
    effect: "pushed an image",
    success: /^\S+: digest: sha256:[0-9a-f]{12}/m,
  },
  { command: /^docker (?:buildx )?(?:build|bake)/, needs: / --push\b/, effect: "pushed an image" },

  {
    command:
      /^(?:(?:fly(?:ctl)?|netlify|firebase|wrangler(?: pages| versions)?|serverless|sls|sam|cdk|sst|eb|kamal|cap \S+|vercel|modal|azd|amplify|mkdocs|supabase functions|docker stack|copilot \w+|gcloud(?: \S+){1,3}) (?:gh-)?deploy|wrangler publish|vercel (?:promote|rollback|redeploy)|(?:railway|azd) up|eas (?:submit|update)|heroku (?:container:release|rollback))(?: |$)|^(?:vercel(?: \.)?|gh-pages(?: \S+)?)$/,
    effect: "deployed",
  },
  {
    command:
      /^(?:(?:terraform|tofu|terragrunt(?: run-all)?) (?:apply|destroy|import|taint|state (?:rm|mv|push))|pulumi (?:up|destroy)|cdk destroy|ansible-playbook)(?: |$)/,
    unless: / (?:--(?:syntax-)?check|-C|--list-\w+)(?= |$)/,
    effect: "changed infrastructure",
    success: /^(?:Apply|Destroy) complete!.*/m,
    noEffect: /^(?:Apply|Destroy) cancelled|Resources: 0 added, 0 changed, 0 destroyed/m,
  },
  {
    command:
      /^(?:(?:kubectl|oc) (?:apply|create|delete|patch|replace|scale|set|label|annotate|drain|cordon|uncordon|taint|expose|rollout (?:restart|undo|pause|resume))|helm (?:install|upgrade|uninstall|delete|rollback)|helmfile (?:apply|sync)|argocd app (?:sync|rollback|delete)|eksctl (?:create|delete|scale|upgrade)|nomad (?:job )?(?:run|stop))(?: |$)/,
    effect: "changed a cluster",
    success:
      /^[\w.-]+\/[\w.:-]+ (?:created|configured|patched|scaled|restarted|rolled back|image updated)$|^[\w.-]+ "\S+" deleted|^Release "\S+" has been upgraded/m,
  },
  {
    command:
      /^(?:aws s3|gsutil|gcloud storage) (?:cp|sync|rsync|mv) (?:\S+ )+(?:s3|gs):|^rclone (?:copy|sync|move) \S+ \w+:/,
    effect: "uploaded files",
  },
  {
    command: /^(?:scp|rsync) (?:\S+ )+[\w.@$-]{2,}:\S*$/,
    unless: /^rsync.* -[a-zA-Z]*n[a-zA-Z]*(?= |$)/,
    effect: "uploaded files",
  },
  {
    command: new RegExp(
      `^(?:aws (?!configure|sso|sts|logs start)\\S+ (?:${CHANGES}|run|change|mb|rb)(?:-\\S+)?|(?:gcloud|az|doctl|gsutil|wrangler|fly(?:ctl)?|vercel|stripe|supabase(?= secrets)|vault)(?! config| auth| account| components| extension)(?: (?!list|describe|show|get|logs)\\S+){0,4} (?:${CHANGES})(?:-\\S+)?|heroku (?:\\w+:(?:${CHANGES}|unset)|restart))(?: |$)`,
    ),
    effect: "changed a cloud resource",
  },

  {
    command:
      /^(?:prisma (?:migrate (?:deploy|dev|reset|resolve)|db (?:push|seed|execute))|drizzle-kit (?:push|migrate)|alembic (?:upgrade|downgrade)|flask db (?:upgrade|downgrade)|(?:(?:python[\d.]* )?\S*manage\.py|django-admin) migrate|(?:rails|rake|sequelize(?:-cli)?) db:(?:migrate(?::(?:up|down|redo|undo))?|rollback|seed(?::all)?|reset|drop|schema:load)|(?:php )?artisan migrate(?::(?:fresh|rollback|refresh))?|knex migrate:(?:latest|up|down|rollback)|typeorm\S* migration:(?:run|revert)|mix ecto\.(?:migrate|rollback|reset)|flyway (?:migrate|clean)|liquibase (?:update|rollback)|(?:goose|dbmate|migrate)(?: \S+){0,2} (?:up|down)|(?:diesel migration|sqlx migrate) (?:run|revert|redo)|atlas (?:migrate|schema) apply|dotnet ef database update|supabase (?:db push|migration up)|wrangler d1 migrations apply)(?: |$)/,
    unless: / --(?:sql|plan|check|create-only)(?= |$)|_ENV=test\b/,
    effect: "migrated a database",
    success: /^ *Applying \S+\.\.\. OK|^All migrations have been successfully applied/m,
    noEffect: /No (?:pending )?migrations to apply|Nothing to migrate|^Already up to date$/m,
  },
  {
    command: /^(?:psql|mysql|mariadb|sqlcmd|clickhouse-client|cockroach sql|bq query|wrangler d1 execute)(?: |$)/,
    needs: new RegExp(`${SQL_WRITE.source}|(?:migrat|seed|schema|backfill)\\S*\\.sql\\b`, "i"),
    unless: /(?<![a-z])(?:rollback(?![\w.]*\.sql)|explain)(?![a-z])/i,
    effect: "changed a database",
    noEffect: /^(?:psql:\S+ )?ERROR\b/m,
  },
  {
    command: /^psql(?: |$)/,
    needs: /\.sql\b/,
    effect: "changed a database",
    success: /^(?:(?:UPDATE|DELETE|INSERT 0) [1-9]\d*|(?:CREATE|ALTER|DROP) (?:TABLE|INDEX))$(?![\s\S]*^ROLLBACK$)/m,
    needsSuccessLine: true,
  },
  {
    command: /^redis-cli (?:\S+ ){0,4}(?:flush(?:all|db)|del|[hm]?set|publish)(?: |$)/i,
    needs: / -[hu] (?!localhost|127\.)/,
    effect: "changed a database",
  },
  {
    command: /^mongo(?:sh)?(?: |$)/,
    needs: /\.(?:(?:insert|update|delete|replace)(?:One|Many)|drop\w*|createIndex)\(/,
    effect: "changed a database",
  },
  { command: /^(?:pg_restore|mongorestore|dropdb)(?: |$)/, unless: / (?:-l|--list)\b/, effect: "changed a database" },

  {
    command: /^curl /,
    needs:
      / (?:-[a-zA-Z]*X ?|--request[ =])(?:POST|PUT|PATCH|DELETE)\b| (?:-[sSfLkiv]*[dFT]|--(?:data(?:-\w+)?|form|json|upload-file)\b)/,
    ...HTTP_WRITE,
    unless: new RegExp(` (?:-[sSfL]*G[sSfL]*|--get|-X ?GET) |${HARMLESS_REQUEST.source}`),
  },
  { command: /^wget /, needs: /--post-(?:data|file)|--method[ =](?:POST|PUT|PATCH|DELETE)/, ...HTTP_WRITE },
  { command: /^(?:https?|xh) (?:POST|PUT|PATCH|DELETE) /, ...HTTP_WRITE },
  {
    command: /^(?:Invoke-(?:RestMethod|WebRequest)|irm|iwr)\b/i,
    needs: /-Method (?:Post|Put|Patch|Delete)/i,
    ...HTTP_WRITE,
  },
  {
    command:
      /^(?:(?:mailx?|sendmail|msmtp|mutt) (?:\S+ )*\S*[@$]|swaks|git send-email|(?:slack|ntfy) (?:chat )?(?:send|publish))/,
    effect: "sent a message",
  },
  {
    command:
      /^(?:(?:systemctl|supervisorctl|pm2|service \S+) (?:restart|reload|start|stop|enable|disable)|docker(?:[ -]compose)? (?:up|down|restart|stop|rm)|git (?:pull|checkout|reset)|apt(?:-get)? (?:install|upgrade|remove)|rm|reboot)(?: |$)/,
    remoteOnly: true,
    effect: "changed a server",
  },
];

const RUNS_ONE_SCRIPT = /^(?:p?npm|yarn|bun|deno|composer|mise|nx|poe|pdm|hatch|pixi|fab|invoke|fastlane)$/;
const RUNS_EVERY_OPERAND = /^(?:g?make|just|task|turbo|rake)$/;
const INTERPRETER = /^(?:(?:ba|z)?sh|node|tsx|ts-node|bun|python[\d.]*|ruby|php|pwsh)$/;
const SCRIPT_FILE = /\.(?:sh|[cm]?[jt]s|py|rb|php|ps1)$/;
/** By a word in the name of a package script, a make target or a script file. */
const SCRIPTS: [RegExp, OutsideEffect][] = [
  [/ (?:re)?deploy /, { effect: "executed a deploy script" }],
  [/ publish /, { effect: "executed a publish script" }],
  [/ release /, { effect: "executed a release script" }],
  [/ (?:migrate|backfill|migrations? (?:run|up)|db (?:push|seed|reset)) /, { effect: "executed a migration script" }],
  [
    /^ (?:send|notify|announce|upload|promote|rollback|(?:docker |image )?push) /,
    { effect: "executed a script that sends" },
  ],
];
/** With one of these words, the script only prepares or inspects what its name says. */
const ONLY_PREPARES =
  / (?:tests?|spec|check|lint|verify|validate|build|dry|plan|status|list|show|diff|generate|gen|create|new|make|notes|prepare|prep|pre|local|help|logs?|config) /;

export interface FoundEffect extends OutsideEffect {
  /** A launcher returned before the command ended, or a remote script went on after it. */
  hidesStatus?: boolean;
}

/** One simple command. `input` is its heredoc, and `source` how it was typed, with any variables before it. */
export interface CommandText {
  words: string[];
  source: string;
  input?: string;
  /** Its failure would be that of the script around it. */
  setsExitCode?: boolean;
}

/** What a command does outside the working tree, also through launchers. `commandsIn` splits a launcher's script. */
export function outsideEffect(
  command: CommandText,
  commandsIn: (script: string) => CommandText[],
  isRemote: boolean = false,
  depth: number = 0,
): FoundEffect | undefined {
  const { source, input } = command;
  const [program = "", ...rest] = command.words;
  const words = [program.replace(/^.*[\\/]|(?<=.)@[^/]*$/g, ""), ...rest];
  const line = words.map((word) => word.replace(/\s/g, "_")).join(" ");
  const variables = /^(?:env )?(?:\w+=\S* )*/.exec(source)?.[0] ?? "";
  if (depth > MAX_LAUNCHERS || DRY_RUN.test(line) || DRY_RUN.test(variables)) return undefined;
  const listed = listedEffect(words, `${line} ${variables}${input ?? ""}`.trimEnd(), isRemote);
  if (listed !== undefined) return listed ?? undefined;
  const named = scriptEffect(words, /^(?:\.\/)?(?:bin|scripts?)\/|^\.\//.test(source.slice(variables.length)));
  if (named) return named;

  const { inner, isDetached } = launchedCommands({ ...command, words }, commandsIn);
  for (const each of inner) {
    const found = outsideEffect(each, commandsIn, isRemote || words[0] === "ssh", depth + 1);
    if (found) return { ...found, hidesStatus: found.hidesStatus || isDetached || !each.setsExitCode };
  }
  return undefined;
}

function launchedCommands(
  command: CommandText,
  commandsIn: (script: string) => CommandText[],
): { inner: CommandText[]; isDetached?: boolean } {
  const { words, input } = command;
  const launch = launchOf(words, (inner) => Boolean(listedEffect(inner, inner.join(" "), false)));
  const isSsh = words[0] === "ssh";
  if (isSsh && input && /^(?:(?:ba)?sh(?: -s)?)?$/.test(launch?.inner.join(" ") ?? ""))
    return { inner: commandsIn(input) };
  if (!launch) return { inner: [] };
  const { inner, takesScript, isDetached } = launch;
  if (!takesScript) return { inner: [{ ...command, words: inner, setsExitCode: true }], isDetached };
  const script = inner.slice(0, isSsh ? undefined : 1).join(" ");
  return { inner: commandsIn(script).map((each) => ({ input, ...each })), isDetached };
}

/** Null when a row knows the command, and says that this use of it changes nothing. */
function listedEffect(words: string[], whole: string, isRemote: boolean): OutsideEffect | null | undefined {
  const [name = ""] = words;
  // In these, the one-letter options are switches, or come after the operands that matter.
  const valued = /^(?:rsync|scp|curl|rm)$/.test(name) ? "" : VALUED;
  const plain = [name, ...operandsOf(words, valued).map((word) => word.replace(/\s/g, "_"))].join(" ");
  const row = COMMANDS.find(
    ({ command, needs, remoteOnly }) =>
      command.test(plain) && (isRemote || !remoteOnly) && (needs?.test(whole) ?? true),
  );
  return row?.unless?.test(whole) ? null : row;
}

function operandsOf(words: string[], valued: string): string[] {
  const args = words.slice(1).map((text) => ({ text, kind: "literal" as const }));
  const parsed = splitArguments(
    // Terraform and others spell long options with one dash.
    args.filter(({ text }) => !/^-[a-z][a-z-]{3,}/.test(text)),
    { valued },
  );
  return /make$/.test(words[0] ?? "") && option(parsed, "n") ? [] : parsed.operands.map(({ text }) => text);
}

function scriptEffect(words: string[], isProjectFile: boolean): OutsideEffect | undefined {
  return scriptNames(words, isProjectFile)
    .map((name) => ` ${name.replace(/(?<=[a-z])(?=[A-Z])|[^a-zA-Z]+/g, " ").toLowerCase()} `)
    .filter((name) => !ONLY_PREPARES.test(name))
    .flatMap((name) => SCRIPTS.find(([pattern]) => pattern.test(name))?.[1] ?? [])[0];
}

/** The scripts that a command runs. A second word such as `status` is kept with the name, as it changes the meaning. */
function scriptNames(words: string[], isProjectFile: boolean): string[] {
  const [name = ""] = words;
  const operands = operandsOf(words, "C f w F workspace filter prefix cwd dir").filter(
    (word, at, all) => !/=|^(?:run|run-script|task|workspace)$/.test(word) && all[at - 1] !== "workspace",
  );
  const [first = "", second = ""] = operands;
  const named = (script: string, mode: string): string[] => [
    ONLY_PREPARES.test(` ${mode} `) ? `${script} ${mode}` : script,
  ];
  if (RUNS_EVERY_OPERAND.test(name)) return operands;
  if (SCRIPT_FILE.test(name) || isProjectFile)
    return /^(?:deploy|publish|migrate)$/.test(first) ? named(first, second) : named(name, first);
  const runsFile = INTERPRETER.test(name) && SCRIPT_FILE.test(first);
  if (words.some((word) => /^(?:--test|--check|--list|--status|-n|-m)$/.test(word))) return [];
  return runsFile || RUNS_ONE_SCRIPT.test(name) ? named(first.replace(/^.*\//, ""), second) : [];
}
