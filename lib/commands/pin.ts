import { Failure } from "../failure.ts";
import { countRedactions } from "../format/redact.ts";
import { oneLine, plural, unquote } from "../format/text.ts";
import type { Rule } from "../format/types.ts";
import type { Order } from "../live/produce.ts";
import type { Runtime } from "../live/runtime.ts";
import { observe } from "../observe/observe.ts";
import { comparable } from "../observe/sentences.ts";

const MAX_RULE = 2000;

export function ruleLabel({ text, pinned }: Rule): string {
  return pinned ? `${text} (pinned)` : text;
}

export async function run({ session }: Runtime, { text }: Order): Promise<void> {
  const observed = observe(session.branch(), session.paths());
  const { rules } = observed.rules();
  const rule = oneLine(observed.scrub(unquote(text)));
  if (!rule) {
    const list = rules.map((standing) => `- ${ruleLabel(standing)}`);
    await session.print(
      list.length > 0
        ? ["Standing instructions:", ...list].join("\n")
        : "No pins yet. Add one with /handoff pin <rule>.",
    );
    return;
  }
  if (rule.length > MAX_RULE)
    throw new Failure(
      `A rule is at most ${MAX_RULE} characters. Pin it in parts, or pin a line that points to a file.`,
    );
  if (rules.some((standing) => standing.pinned && comparable(standing.text) === comparable(rule))) {
    session.say(`Already pinned: ${rule}`);
    return;
  }
  session.store("handoff-pin", { action: "pin", rule });
  const secrets = countRedactions(rule);
  session.say(
    `Pinned for every handoff from this branch${secrets > 0 ? ` (${plural(secrets, "secret")} redacted)` : ""}: ${rule}`,
  );
}
