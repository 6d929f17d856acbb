// The verbs that show and change what every handoff carries: `ledger`, `pin`, `unpin` and `recall`.
import { homedir } from "node:os";
import { collectFacts } from "../../core/facts/collect-facts.ts";
import { holds, ITEM_KINDS, type ItemKind, type LedgerItem } from "../../core/ledger/items.ts";
import { Cancelled, UserFacingError } from "../../core/text/errors.ts";
import { countRedactions, type Scrub } from "../../core/text/redact.ts";
import { normalizeQuote } from "../../core/text/sentences.ts";
import { oneLine, plural, unquote } from "../../core/text/text.ts";
import type { CommandRequest, Host, Result } from "../host.ts";
import { load } from "../load.ts";
import type { RecallQuestion } from "../recall.ts";

const MAX_RULE = 2000;

const HEADINGS: Record<ItemKind, string> = {
  rule: "Rules",
  done: "Already done",
  answer: "Your answers",
  decision: "Decisions",
  "dead end": "Dead ends",
  "open work": "Open work",
  "open question": "Open questions",
  "good to know": "Good to know",
};

export function ledger(host: Host): Result & { items: LedgerItem[] } {
  const { items } = readLedger(host);
  if (items.length === 0)
    return {
      items,
      output: `The ledger is empty. A handoff with a story adds rules and decisions, and ${host.commandName("pin")} <rule> adds a rule now.`,
    };
  const line = ({ id, author, date, state, pinned, text, reason }: LedgerItem): string => {
    const columns = [id, author.padEnd(5), date, (pinned && state === "active" ? "pinned" : state).padEnd(7)];
    return `  ${columns.join("  ")}  ${oneLine(text)}${reason ? ` (${oneLine(reason)})` : ""}`;
  };
  const groups: [string, LedgerItem[]][] = [
    ...ITEM_KINDS.map((kind): [string, LedgerItem[]] => [
      HEADINGS[kind],
      items.filter((item) => item.kind === kind && holds(item)),
    ]),
    ["No longer carried", items.filter((item) => !holds(item))],
  ];
  const lines = groups.flatMap(([heading, group]) => (group.length > 0 ? [`${heading}:`, ...group.map(line)] : []));
  return { items, output: [...lines, `${host.commandName("unpin")} <id> removes an item.`].join("\n") };
}

export function pin(host: Host, { text }: CommandRequest): Result {
  const { rules, scrub } = readLedger(host);
  const rule = oneLine(scrub(unquote(text)));
  if (!rule && rules.length === 0) return { output: `No pins yet. Add one with ${host.commandName("pin")} <rule>.` };
  if (!rule) return { output: `Standing instructions, which every handoff carries:${listed(rules)}` };
  if (rule.length > MAX_RULE)
    throw new UserFacingError(
      `A rule is at most ${MAX_RULE} characters. Pin it in parts, or pin a line that points to a file.`,
    );
  if (rules.some((standing) => standing.pinned && normalizeQuote(standing.text) === normalizeQuote(rule)))
    return { message: `Already pinned: ${rule}` };
  host.session.addPin({ action: "pin", rule });
  const secrets = countRedactions(rule);
  const redacted = secrets > 0 ? ` (${plural(secrets, "secret")} redacted)` : "";
  return { message: `Pinned for every handoff from here on${redacted}: ${rule}` };
}

export async function unpin(host: Host, { text }: CommandRequest): Promise<Result> {
  const { items, rules, scrub } = readLedger(host);
  const typed = scrub(unquote(text));
  const byId = items.find(({ id }) => id === typed.toLowerCase().replace(/^\W+|\W+$/g, ""));
  if (byId && !holds(byId)) return { message: `No handoff carries that any more: ${oneLine(byId.text)}` };
  const item = byId ?? (await chooseRule(host, rules, typed));
  // A rule goes by its words, so that this cancels the command that pinned it.
  host.session.addPin({ action: "unpin", rule: item.kind === "rule" ? item.text : item.id });
  return { message: `${item.kind === "rule" ? "Unpinned" : "Removed from the ledger"}: ${oneLine(item.text)}` };
}

/** In a session with nothing behind it, the user means the repository's newest handoff. */
export async function recall(host: Host, { text }: CommandRequest): Promise<Result> {
  const { steps } = host.session.record();
  if (steps.some(({ kind }) => kind === "reply") || steps.some((step) => "handoff" in step && step.handoff))
    return { output: await recallInSession(host, { query: text }) };
  const search = (await load(() => import("../recall.ts"))).recall;
  return { output: await search({ store: host.store, directory: host.cwd }, { query: text }) };
}

/** Answers the agent's recall tool. */
export async function recallInSession(host: Host, question: RecallQuestion): Promise<string> {
  const { store, cwd, session, findLog } = host;
  const search = (await load(() => import("../recall.ts"))).recall;
  return search({ store, directory: cwd, record: session.record(), locate: async (id) => findLog?.(id) }, question);
}

function readLedger({ session, store }: Host): { items: LedgerItem[]; rules: LedgerItem[]; scrub: Scrub } {
  const facts = collectFacts(session.record(), homedir(), store);
  const { items } = facts.ledger();
  return { items, rules: items.filter((item) => item.kind === "rule" && holds(item)), scrub: facts.scrub };
}

function listed(rules: LedgerItem[]): string {
  return rules.map(({ text, pinned }) => `\n- ${text}${pinned ? " (pinned)" : ""}`).join("");
}

/** The one rule that has the typed words in it. With none typed, the user picks. */
async function chooseRule({ dialogs, commandName }: Host, rules: LedgerItem[], typed: string): Promise<LedgerItem> {
  const others = `${commandName("ledger")} has the ids of other items.`;
  if (rules.length === 0)
    throw new UserFacingError(`There is no pin to remove. Add one with ${commandName("pin")} <rule>. ${others}`);
  if (!typed) {
    if (!dialogs) throw new UserFacingError(`There is no picker here. Name one of these:${listed(rules)}`);
    const texts = rules.map(({ text }) => text);
    const rule = rules[texts.indexOf((await dialogs.select("Remove which rule?", texts)) ?? "")];
    if (!rule) throw new Cancelled();
    return rule;
  }
  const key = normalizeQuote(typed.replace(/ \(pinned\)$/i, ""));
  const exact = rules.filter((rule) => normalizeQuote(rule.text) === key);
  const matches = exact.length > 0 ? exact : rules.filter((rule) => key && normalizeQuote(rule.text).includes(key));
  if (!matches[0])
    throw new UserFacingError(`No pin matches "${typed}". Name one of these:${listed(rules)}\n${others}`);
  if (matches.length > 1)
    throw new UserFacingError(`"${typed}" matches more than one rule. Name one of these:${listed(matches)}`);
  return matches[0];
}
