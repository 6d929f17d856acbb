import { homedir } from "node:os";
import type { Rule } from "../../../core/document/sections/rules.ts";
import { collectFacts } from "../../../core/facts/collect-facts.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { countRedactions } from "../../../core/text/redact.ts";
import { normalizeQuote } from "../../../core/text/sentences.ts";
import { oneLine, plural, unquote } from "../../../core/text/text.ts";
import { recordOf } from "../session/record.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import type { CommandHost } from "./command.ts";

const MAX_RULE = 2000;

export function ruleLabel({ text, pinned }: Rule): string {
  return pinned ? `${text} (pinned)` : text;
}

export async function run({ session }: CommandHost, { text }: CommandRequest): Promise<void> {
  const facts = collectFacts(recordOf(session), homedir());
  const { rules } = facts.rules();
  const rule = oneLine(facts.scrub(unquote(text)));
  if (!rule) {
    const list = rules.map((standing) => `- ${ruleLabel(standing)}`);
    await session.print(
      list.length > 0
        ? ["Standing instructions, which every handoff carries:", ...list].join("\n")
        : "No pins yet. Add one with /handoff pin <rule>.",
    );
    return;
  }
  if (rule.length > MAX_RULE)
    throw new UserFacingError(
      `A rule is at most ${MAX_RULE} characters. Pin it in parts, or pin a line that points to a file.`,
    );
  if (rules.some((standing) => standing.pinned && normalizeQuote(standing.text) === normalizeQuote(rule))) {
    session.say(`Already pinned: ${rule}`);
    return;
  }
  session.store("handoff-pin", { action: "pin", rule });
  const secrets = countRedactions(rule);
  session.say(
    `Pinned for every handoff from here on${secrets > 0 ? ` (${plural(secrets, "secret")} redacted)` : ""}: ${rule}`,
  );
}
