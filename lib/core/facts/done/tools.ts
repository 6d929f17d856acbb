import type { CallStep } from "../../record/record.ts";

/** Verbs that reach outside whatever they act on, each with its past tense. */
const SENDS = pairs(
  "send:sent notify:notified post:posted publish:published deploy:deployed merge:merged comment:commented reply:replied upload:uploaded push:pushed release:released invite:invited charge:charged refund:refunded transfer:transferred pay:paid email:emailed tweet:posted forward:forwarded migrate:migrated rollback:reverted",
);
/** Verbs that do so only in an MCP server, or on something that lives elsewhere. */
const CHANGES = pairs(
  "create:created add:added insert:added append:added update:updated edit:updated upsert:updated patch:updated put:updated set:updated save:saved write:wrote delete:deleted remove:removed close:closed archive:archived assign:assigned cancel:cancelled approve:approved submit:submitted schedule:scheduled trigger:started apply:applied move:moved transition:moved fork:forked share:shared restart:restarted scale:scaled",
);
const READS =
  /^(?:get|list|search|read|fetch|find|view|query|describe|show|check|status|preview|validate|count|lookup|download|history|logs?|info|details?|wait|watch|diff|plan)$/;
/** These verbs are nouns too, as in `release_list` and `deploy_status`. */
const ALSO_NOUNS = /^(?:post|deploy|merge|comment|reply|upload|push|release|charge|refund|transfer|email|schedule)$/;
const LIVES_ELSEWHERE =
  / (?:issue|pr|pull|ticket|comment|review|release|deployment|migration|event|meeting|invoice|payment|customer|order|webhook|repo|repository|gist|record|channel|email|incident|github|gitlab|jira|linear|slack|notion|confluence|stripe)s? /;
/** Tools that act on the agent itself, this machine's files, or a browser under test. */
const STAYS_HERE =
  / (?:browser|playwright|puppeteer|chrome|devtools|filesystem|fs|serena|ide|memory|thinking|todos?|stdin|input|keys|terminal|tmux|agent|subagent|teammate|handoff|clipboard|simulator) |^ (?:notify $|notify user|push notification|send user|send to user)/;
const NAMES_RECIPIENT = /^(?:channel|chat|room|phone|email|thread|conversation|webhook)/i;
const SQL_WRITE = /^\s*(?:insert|update|delete|alter|drop|create|truncate|grant)\s/i;
const NAMING_FIELDS =
  /^(?:channel|chat|room|to$|recipient|repo|project|(?:issue|pull|pr)_?(?:number|key|id)|number$|id$|name$|tag|version|env|url$|title|subject|summary|text$|message$|body$|query$|sql$)/i;

function pairs(list: string): Map<string, string> {
  return new Map(list.split(" ").map((pair) => pair.split(":") as [string, string]));
}

/** `mcp__slack__postMessage` as `mcp`, `slack`, `post` and `message`. */
function wordsOf(name: string): string[] {
  return name
    .replace(/(?<=[a-z\d])(?=[A-Z])/g, " ")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
}

function fieldsOf(input: unknown): Record<string, unknown> {
  if (typeof input === "object" && input !== null) return input as Record<string, unknown>;
  try {
    return typeof input === "string" && input.startsWith("{") ? JSON.parse(input) : {};
  } catch {
    return {};
  }
}

/** What a tool that no reader knows did outside the working tree, going by the verb in its name. */
export function toolEffect({ tool, input, actions }: CallStep): { text: string; effect: string } | undefined {
  if (actions.length > 0) return undefined;
  const given = fieldsOf(input);
  // One tool may stand for a whole server, and take the real tool's name as an argument.
  const proxied = /mcp|(?:call|use)_?tool/i.test(tool) ? (given.tool ?? given.tool_name ?? given.toolName) : undefined;
  const name = typeof proxied === "string" ? `${tool}__${proxied}` : tool;
  const fields = typeof proxied === "string" ? fieldsOf(given.args ?? given.arguments ?? given.input) : given;
  const isDry = Object.entries(fields).some(
    ([key, value]) => /^(?:dry_?run|preview|validate_?only)$/i.test(key) && value === true,
  );
  const effect = isDry ? undefined : effectOf(name, fields);
  if (!effect) return undefined;
  const named = Object.entries(fields).flatMap(([key, value]) =>
    NAMING_FIELDS.test(key) && [value].flat().every((part) => typeof part !== "object") ? [`${key}: ${value}`] : [],
  );
  // The shortest first, so that a long body does not push the recipient out of the line.
  return {
    effect,
    text: `${name} ${named.sort((a, b) => Number(a.length > 60) - Number(b.length > 60)).join(", ")}`.trim(),
  };
}

function effectOf(name: string, fields: Record<string, unknown>): string | undefined {
  const whole = ` ${wordsOf(name).join(" ")} `;
  if (STAYS_HERE.test(whole)) return undefined;
  const { action, operation, method, url, sql, query } = fields;
  if (typeof url === "string" && /^(?:POST|PUT|PATCH|DELETE)$/i.test(String(method)))
    return /\/\/(?:localhost|127\.|\[::1)/.test(url) ? undefined : "sent an HTTP write";
  if (/ (?:sql|query) /.test(whole) && SQL_WRITE.test(String(sql ?? query))) return "changed a database";
  return isMessageToAgent(whole, fields) ? undefined : effectOfVerb(name, whole, [action, operation, method]);
}

/** Agents message one another with a tool called `send_message`. */
function isMessageToAgent(whole: string, fields: Record<string, unknown>): boolean {
  const { to, recipient, target, agent_id, type } = fields;
  const name = to ?? recipient ?? target ?? agent_id ?? type;
  const namesPlace = /[#@+]/.test(String(name)) || Object.keys(fields).some((key) => NAMES_RECIPIENT.test(key));
  return /^ (?:collaboration )?send message $/.test(whole) && name !== undefined && !namesPlace;
}

/** The verb may also be an argument, as in `{ action: "create_issue" }`. */
function effectOfVerb(name: string, whole: string, choices: unknown[]): string | undefined {
  const subcommand = choices.find((value) => typeof value === "string") ?? "";
  const words = wordsOf(name.split("__").at(-1) ?? "");
  const asked = wordsOf(subcommand);
  if (asked[0] && READS.test(asked[0])) return undefined;
  const isVerb = (word: string): boolean => SENDS.has(word) || CHANGES.has(word) || READS.test(word);
  const verbs = [...words, ...asked].filter(isVerb);
  const verb = verbs.find((word) => !ALSO_NOUNS.test(word)) ?? verbs[0];
  if (!verb || READS.test(verb)) return undefined;
  const isOutside = /__|^ mcp /.test(name + whole) || LIVES_ELSEWHERE.test(`${whole}${asked.join(" ")} `);
  const past = SENDS.get(verb) ?? (isOutside ? CHANGES.get(verb) : undefined);
  return past && `${past} with a tool`;
}
