import { homedir } from "node:os";
import type { Rule } from "../../../core/document/sections/rules.ts";
import { collectFacts } from "../../../core/facts/collect-facts.ts";
import { Cancelled, UserFacingError } from "../../../core/text/errors.ts";
import { normalizeQuote } from "../../../core/text/sentences.ts";
import { unquote } from "../../../core/text/text.ts";
import { recordOf } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import type { CommandHost } from "./command.ts";
import { ruleLabel } from "./pin.ts";

export async function run({ session }: CommandHost, { text }: CommandRequest): Promise<void> {
  const facts = collectFacts(recordOf(session), homedir());
  const { rules } = facts.rules();
  if (rules.length === 0) throw new UserFacingError("There is no pin to remove. Add one with /handoff pin <rule>.");
  const rule = text ? find(rules, facts.scrub(unquote(text))) : await pick(session, rules);
  session.store("handoff-pin", { action: "unpin", rule: rule.text });
  session.say(`Unpinned: ${rule.text}`);
}

function choices(rules: Rule[]): string {
  return rules.map((rule) => `\n- ${ruleLabel(rule)}`).join("");
}

function find(rules: Rule[], typed: string): Rule {
  const key = normalizeQuote(typed.replace(/ \(pinned\)$/i, ""));
  const exact = rules.filter((rule) => normalizeQuote(rule.text) === key);
  const [match, ...others] =
    exact.length > 0 ? exact : rules.filter((rule) => key && normalizeQuote(rule.text).includes(key));
  if (!match) throw new UserFacingError(`No pin matches "${typed}". Name one of these:${choices(rules)}`);
  if (others.length > 0)
    throw new UserFacingError(
      `"${typed}" matches more than one rule. Name one of these:${choices([match, ...others])}`,
    );
  return match;
}

async function pick({ ctx }: Session, rules: Rule[]): Promise<Rule> {
  if (!ctx.hasUI) throw new UserFacingError(`Print mode has no picker. Name one of these:${choices(rules)}`);
  const chosen = await ctx.ui.select(
    "Remove which rule?",
    rules.map((rule) => rule.text),
  );
  const rule = rules.find(({ text }) => text === chosen);
  if (!rule) throw new Cancelled();
  return rule;
}
