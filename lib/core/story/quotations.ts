import type { SessionFacts } from "../facts/collect-facts.ts";
import { CODE_OR_QUOTATION, OMISSION } from "../ledger/quotes.ts";
import { textsOf } from "../record/texts.ts";
import { lettersOf } from "../text/sentences.ts";

const NOT_FOUND = " [quotation not found in the session]";
/** Fewer words are a name or a turn of phrase, not a claim that someone said them. */
const SAYS_SOMETHING = /\S+\s+\S+\s+\S|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{6}/u;

/** Marks each quotation in a model's text that is nowhere in the session or in `goal`. */
export function quotationMarker({ steps, record }: SessionFacts, goal: string): (text: string) => string {
  const handoffs = steps.flatMap((step) => ("handoff" in step && step.handoff ? [withoutMarked(step.handoff)] : []));
  const typed = [goal, ...record.pins.map(({ rule }) => rule), ...handoffs];
  const spoken = steps.filter(({ kind }) => kind !== "call");
  // Most quotations are found before the tools' output, which is most of a session, has to be read.
  const sources = [() => [...typed, ...textsOf(spoken)], () => [...textsOf(steps)]];
  const read: string[] = [];
  const isSaid = (words: string): boolean =>
    sources.some((texts, at) => {
      read[at] ??= texts().map(lettersOf).join("\n");
      return read[at].includes(lettersOf(words));
    });

  return (text) =>
    text.replaceAll(NOT_FOUND, "").replace(CODE_OR_QUOTATION, (whole: string, ...groups: unknown[]) => {
      const words = groups.slice(0, 6).find((group) => typeof group === "string");
      return words && SAYS_SOMETHING.test(words) && !words.split(OMISSION).every(isSaid) ? whole + NOT_FOUND : whole;
    });
}

/** A quotation does not become true by standing in an earlier handoff. */
function withoutMarked(handoff: string): string {
  return handoff.replace(CODE_OR_QUOTATION, (whole: string, ...rest: unknown[]) =>
    handoff.startsWith(NOT_FOUND, Number(rest.at(-2)) + whole.length) ? "" : whole,
  );
}
