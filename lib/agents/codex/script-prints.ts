import { asNumber, asText, jsonFields } from "../../core/text/fields.ts";
import type { Outcome } from "./outputs.ts";
import { exited, running } from "./outputs.ts";
import { tokensOf } from "./script-values.ts";

const PRINTED_CODE = /^.{0,60}?\bexit(?:[ _]?code)?["']?[=: ] ?(-?\d+)\b/gim;
const PRINTED_SESSION = /^.{0,60}?\bsession(?:[ _]?id)?["']?[=: ] ?(\d+)\b/im;

/** What a script printed, as one text for each of `count` calls. Undefined if that cannot be told. */
export function printedInTurn(source: string, printed: string[], count: number): string[] | undefined {
  const values = printed.length === 1 && count > 1 ? Object.values(jsonFields(`{"all":${printed[0]}}`).all ?? []) : [];
  const isOneObject = values.length === count && /^[[{]/.test(printed[0] ?? "");
  const texts = isOneObject
    ? values.map((value) => (typeof value === "string" ? value : JSON.stringify(value)))
    : printed;
  return texts.length === count && keepsOrder(source) ? texts : undefined;
}

/** True if the results are used in the order in which they were got. */
function keepsOrder(source: string): boolean {
  const code = tokensOf(source)
    .map((token) => (/^["'`]/.test(token) ? (token.match(/\$\{[^{}]*\}/g)?.join(" ") ?? "") : token))
    .join(" ");
  const names = [...code.matchAll(/(?:const|let) (\[[^\]]*\]|[\w$]+) = await/g)].flatMap(
    ([, left]) => left?.match(/[\w$]+/g) ?? [],
  );
  const ranks = [...code.slice(code.search(/\btext \(/)).matchAll(/(?<!\. ?)([\w$]+)(?: ?\[ ?(\d+))?/g)]
    .filter(([, name = ""]) => names.includes(name))
    .map(([, name = "", index]) => names.indexOf(name) * 1000 + Number(index ?? 0));
  return !/\. (?:reverse|sort) \(/.test(code) && ranks.every((rank, place) => rank >= (ranks[place - 1] ?? 0));
}

/** From what a script printed of one command: its whole result as JSON, or its output and perhaps its status. */
export function printedOutcome(source: string, texts: string[]): Outcome {
  const whole = texts.map(jsonFields).find((fields) => typeof fields.output === "string");
  const output = whole ? asText(whole.output) : texts.join("\n");
  const code = whole ? asNumber(whole.exit_code) : printedCode(source, output);
  if (code !== undefined) return { output, result: exited(code) };
  const session = whole ? whole.session_id : /\.session_id/.test(source) && PRINTED_SESSION.exec(output)?.[1];
  return { output, result: session ? running(String(session)) : { kind: "unknown" } };
}

/** Only if the script prints the status, and no line of the command's own says another. */
function printedCode(source: string, output: string): number | undefined {
  if (!/\.exit_code/.test(source)) return undefined;
  const codes = [...output.matchAll(PRINTED_CODE)].map((match) => Number(match[1]));
  return new Set(codes).size === 1 ? codes[0] : undefined;
}
