import { UserFacingError } from "../../../core/text/errors.ts";
import { clipEnd, unquote } from "../../../core/text/text.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { OPTIONS } from "../startup/verbs.ts";
import { nearest } from "./nearest.ts";

type OptionName = keyof typeof OPTIONS;

export type Options = Pick<CommandRequest, (typeof OPTIONS)[OptionName]["key"]>;

interface Word {
  text: string;
  start: number;
  end: number;
}

const NAMES = Object.keys(OPTIONS) as OptionName[];
/** Phones and chat programs turn two hyphens into a dash. */
const OPTION_SHAPE = /^(?:--?|[—–])[a-z][\w-]*(?:=|$)/i;
const AS_TEXT = "Put -- before a goal that should hold it as text.";

/** Options stand before the text or after it. Inside it, and anywhere after `--`, they are text. */
export function parseOptions(input: string): { options: Options; text: string } {
  const words = [...input.matchAll(/\S+/g)].map(({ 0: text, index }) => ({
    text,
    start: index,
    end: index + text.length,
  }));
  const options: Options = {};
  while (isOptionShaped(words[0])) Object.assign(options, takeOption(words));

  const stop = words.findIndex(({ text }) => text === "--");
  const literal = stop < 0 ? [] : words.splice(stop);
  const trailing = words.splice(trailingStart(words));
  refuseUnclear(words, textOf(words, input));
  // In `npm test -- --watch` the two hyphens belong to the goal.
  const isSeparator = words.length === 0 || trailing.length > 0 || nameOf(literal[1]) !== undefined;
  while (trailing.length > 0) Object.assign(options, takeOption(trailing));
  const parts = isSeparator ? [words, literal.slice(1)] : [[...words, ...literal]];
  return {
    options,
    text: parts
      .map((part) => textOf(part, input))
      .join(" ")
      .trim(),
  };
}

function textOf(words: Word[], input: string): string {
  return input.slice(words[0]?.start ?? 0, words.at(-1)?.end ?? 0);
}

function isOptionShaped(word: Word | undefined): boolean {
  return OPTION_SHAPE.test(word?.text ?? "");
}

function nameOf(word: Word | undefined): OptionName | undefined {
  const typed = word?.text.replace(/^[—–]/, "--").split("=")[0]?.toLowerCase();
  return NAMES.find((name) => name === typed);
}

/** A mistyped option counts too, so that it is refused before anything is spent. Other programs' options are text. */
function trailingStart(words: Word[]): number {
  const isOurs = (word: Word | undefined): boolean => {
    const typed = isOptionShaped(word) ? (word?.text.split("=")[0] ?? "") : "";
    return nearest(typed, NAMES)?.[2] === (/[a-z]/i.exec(typed)?.[0].toLowerCase() ?? "");
  };
  let start = words.length;
  while (isOurs(words[start - 1]) || words[start - 2]?.text.replace(/^[—–]/, "--").toLowerCase() === "--model") start--;
  return start;
}

function takeOption(words: Word[]): Options {
  const word = words.shift();
  const [typed = "", ...joined] = word?.text.split("=") ?? [];
  const name = nameOf(word);
  if (!name) {
    const meant = nearest(typed, NAMES);
    const hint = meant ? `Did you mean ${meant}?` : `The options are ${NAMES.join(", ")}.`;
    throw new UserFacingError(`Unknown option ${clipEnd(typed, 40)}. ${hint} ${AS_TEXT}`);
  }
  if (name !== "--model") {
    if (joined.length > 0) throw new UserFacingError(`${name} takes no value. Give it alone, or leave it out.`);
    return { [OPTIONS[name].key]: true };
  }
  const model = unquote(joined.length > 0 ? joined.join("=") : (words.shift()?.text ?? ""));
  if (/^[^-—–]/.test(model)) return { model };
  throw new UserFacingError(`--model needs a model after it, as provider/id. /model lists them. ${AS_TEXT}`);
}

/** Taking `--no-model` for text would send a request that the user may have meant to forbid. */
function refuseUnclear(words: Word[], text: string): void {
  if (unquote(text) !== text || !words.some((word) => nameOf(word) === "--no-model")) return;
  throw new UserFacingError(`--no-model stands in the middle of the goal. Move it to the start or the end. ${AS_TEXT}`);
}
