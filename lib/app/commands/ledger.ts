// The verbs that show and change what every handoff carries: `pin` and `unpin`.
import { homedir } from "node:os";
import type { Rule } from "../../core/document/sections/rules.ts";
import { collectFacts } from "../../core/facts/collect-facts.ts";
import { Cancelled, UserFacingError } from "../../core/text/errors.ts";
import { countRedactions } from "../../core/text/redact.ts";
import { normalizeQuote } from "../../core/text/sentences.ts";
import { oneLine, plural, unquote } from "../../core/text/text.ts";
import type { CommandRequest, Host, Result } from "../host.ts";

const MAX_RULE = 2000;

export function pin({ session, commandName }: Host, { text }: CommandRequest): Result {
  const facts = collectFacts(session.record(), homedir());
  const { rules } = facts.rules();
  const rule = oneLine(facts.scrub(unquote(text)));
  if (!rule && rules.length === 0) return { output: `No pins yet. Add one with ${commandName("pin")} <rule>.` };
  if (!rule) return { output: `Standing instructions, which every handoff carries:${listed(rules)}` };
  if (rule.length > MAX_RULE)
    throw new UserFacingError(
      `A rule is at most ${MAX_RULE} characters. Pin it in parts, or pin a line that points to a file.`,
    );
  if (rules.some((standing) => standing.pinned && normalizeQuote(standing.text) === normalizeQuote(rule)))
    return { message: `Already pinned: ${rule}` };
  session.addPin({ action: "pin", rule });
  const secrets = countRedactions(rule);
  const redacted = secrets > 0 ? ` (${plural(secrets, "secret")} redacted)` : "";
  return { message: `Pinned for every handoff from here on${redacted}: ${rule}` };
}

export async function unpin(host: Host, { text }: CommandRequest): Promise<Result> {
  const facts = collectFacts(host.session.record(), homedir());
  const { rules } = facts.rules();
  if (rules.length === 0)
    throw new UserFacingError(`There is no pin to remove. Add one with ${host.commandName("pin")} <rule>.`);
  const rule = text ? findRule(rules, facts.scrub(unquote(text))) : await pickRule(host, rules);
  host.session.addPin({ action: "unpin", rule: rule.text });
  return { message: `Unpinned: ${rule.text}` };
}

function listed(rules: Rule[]): string {
  return rules.map(({ text, pinned }) => `\n- ${text}${pinned ? " (pinned)" : ""}`).join("");
}

function findRule(rules: Rule[], typed: string): Rule {
  const key = normalizeQuote(typed.replace(/ \(pinned\)$/i, ""));
  const exact = rules.filter((rule) => normalizeQuote(rule.text) === key);
  const matches = exact.length > 0 ? exact : rules.filter((rule) => key && normalizeQuote(rule.text).includes(key));
  if (!matches[0]) throw new UserFacingError(`No pin matches "${typed}". Name one of these:${listed(rules)}`);
  if (matches.length > 1)
    throw new UserFacingError(`"${typed}" matches more than one rule. Name one of these:${listed(matches)}`);
  return matches[0];
}

async function pickRule({ dialogs }: Host, rules: Rule[]): Promise<Rule> {
  if (!dialogs) throw new UserFacingError(`There is no picker here. Name one of these:${listed(rules)}`);
  const texts = rules.map(({ text }) => text);
  const rule = rules[texts.indexOf((await dialogs.select("Remove which rule?", texts)) ?? "")];
  if (!rule) throw new Cancelled();
  return rule;
}
