import { Cancelled, Failure } from "../failure.ts";
import { unquote } from "../format/text.ts";
import type { Rule } from "../format/types.ts";
import type { Order } from "../live/produce.ts";
import type { Runtime } from "../live/runtime.ts";
import type { Session } from "../live/session.ts";
import { observe } from "../observe/observe.ts";
import { comparable } from "../observe/sentences.ts";
import { ruleLabel } from "./pin.ts";

export async function run({ session }: Runtime, { text }: Order): Promise<void> {
  const observed = observe(session.branch(), session.paths());
  const { rules } = observed.rules();
  if (rules.length === 0) throw new Failure("There is no pin to remove. Add one with /handoff pin <rule>.");
  const rule = text ? find(rules, observed.scrub(unquote(text))) : await pick(session, rules);
  session.store("handoff-pin", { action: "unpin", rule: rule.text });
  session.say(`Unpinned: ${rule.text}`);
}

function choices(rules: Rule[]): string {
  return rules.map((rule) => `\n- ${ruleLabel(rule)}`).join("");
}

function find(rules: Rule[], typed: string): Rule {
  const key = comparable(typed.replace(/ \(pinned\)$/i, ""));
  const exact = rules.filter((rule) => comparable(rule.text) === key);
  const [match, ...others] =
    exact.length > 0 ? exact : rules.filter((rule) => key && comparable(rule.text).includes(key));
  if (!match) throw new Failure(`No pin matches "${typed}". Name one of these:${choices(rules)}`);
  if (others.length > 0)
    throw new Failure(`"${typed}" matches more than one rule. Name one of these:${choices([match, ...others])}`);
  return match;
}

async function pick({ ctx }: Session, rules: Rule[]): Promise<Rule> {
  if (!ctx.hasUI) throw new Failure(`Print mode has no picker. Name one of these:${choices(rules)}`);
  const chosen = await ctx.ui.select(
    "Remove which standing instruction?",
    rules.map((rule) => rule.text),
  );
  const rule = rules.find(({ text }) => text === chosen);
  if (!rule) throw new Cancelled();
  return rule;
}
