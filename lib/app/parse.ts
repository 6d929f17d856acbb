// Reads what the user typed after `/handoff`: a verb, its options and a goal.
import { UserFacingError } from "../core/text/errors.ts";
import { lettersOf } from "../core/text/sentences.ts";
import { clipEnd, printable, unquote } from "../core/text/text.ts";
import type { CommandRequest } from "./host.ts";
import { type CommandName, OPTIONS, slashCommand, VERBS, type Verb } from "./verbs.ts";

export interface ParsedCommand {
  kind: "command";
  verb: Verb;
  request: CommandRequest;
}

/** Text with no verb before it. The user has to say what it is for. */
export interface BareGoal {
  kind: "goal";
  request: CommandRequest;
  /** The same input with the verb that its first word may be a slip for. */
  corrected?: string;
}

const MAX_TEXT = 20_000;
const VERB_NAMES = VERBS.map(({ name }) => name).filter(Boolean);
/** What other tools call it. */
const SYNONYMS: Record<string, string> = { list: "resume", ls: "resume", load: "resume", new: "continue" };
const ASKS_FOR_HELP = /^(?:[a-z]+ +)?(?:--help|-h|\?)$|^help +\S+$/i;
const FILE_FIRST = /^@?("[^"\n]+\.md"|'[^'\n]+\.md'|“[^”\n]+\.md”|(?:\\ |[^\s\\]|\\(?! ))+\.md)(?:\s+|$)/i;

/** `/handoff` alone. */
export const CHECKPOINT: ParsedCommand = {
  kind: "command",
  verb: VERBS[0] as Verb,
  request: { text: "", trigger: "command" },
};

/** Reads what follows `/handoff`. */
export function parseCommand(typed: string, name: CommandName = slashCommand): ParsedCommand | BareGoal {
  if (typed.length > MAX_TEXT)
    throw new UserFacingError(
      `That is over ${MAX_TEXT} characters, the limit for a goal or a rule. Shorten it, or send it as a message first.`,
    );
  const input = ASKS_FOR_HELP.test(typed.trim()) ? "help" : printable(typed).trim();
  const [word, rest] = firstWord(input);
  const verb = verbNamed(word);
  if (verb && !verb.makes && !verb.leaves) return command(verb, {}, rest, name);
  if (verb) {
    const { options, text } = parseOptions(rest);
    return command(verb, options, text, name);
  }

  const { options, text } = parseOptions(input);
  const [first, afterFirst] = firstWord(text);
  const isLiteral = /(?:^|\s)--\s/.test(input.slice(0, input.indexOf(first)));
  const late = isLiteral ? undefined : verbNamed(first);
  if (late) return command(late, options, afterFirst, name);
  const meant = isLiteral ? undefined : verbMeant(first);
  if (meant && !afterFirst)
    throw new UserFacingError(`There is no ${name(first)}. Did you mean ${name(meant)}? Nothing was done.`);
  const request: CommandRequest = { ...options, text: unquote(text), trigger: "command" };
  return { kind: "goal", request, corrected: meant && input.replace(first, meant) };
}

export function verbNamed(word: string): Verb | undefined {
  return VERBS.find(({ name }) => name === word.toLowerCase());
}

function verbMeant(word: string): string | undefined {
  const typed = word.toLowerCase();
  const begun = typed.length >= 3 ? VERB_NAMES.find((name) => name.startsWith(typed)) : undefined;
  return begun ?? nearest(typed, VERB_NAMES) ?? (Object.hasOwn(SYNONYMS, typed) ? SYNONYMS[typed] : undefined);
}

function firstWord(text: string): [word: string, rest: string] {
  const word = /^\S*/.exec(text)?.[0] ?? "";
  return [word, text.slice(word.length).trim()];
}

function command(verb: Verb, options: Options, text: string, name: CommandName): ParsedCommand {
  if (text && !verb.takes)
    throw new UserFacingError(
      `${name(verb.name)} takes no text. For a handoff with that goal, use ${name("continue")} or ${name("copy")}. ${name("help")} lists the commands.`,
    );
  const [taken = "", file] = (verb.name === "save" && FILE_FIRST.exec(text)) || [];
  const request: CommandRequest = {
    ...options,
    ...(file && { file: unquote(file).replaceAll("\\ ", " ") }),
    text: verb.makes && verb.name !== "from" ? unquote(text.slice(taken.length)) : text,
    trigger: "command",
  };
  refuseClashes(verb, request, name);
  return { kind: "command", verb, request };
}

export function refuseClashes(verb: Verb, request: CommandRequest, name: CommandName): void {
  const { text, last, redo, noModel, model, brief, review } = request;
  if (!verb.makes && (last || redo || noModel || brief || review))
    throw new UserFacingError(
      `${name(verb.name)} ${verb.leaves ? "starts from earlier work, so its only option is --model" : "writes no handoff, so it has no options"}.`,
    );
  if (last && verb.name === "from")
    throw new UserFacingError(
      `${name("from")} writes a new handoff, so it cannot go with --last. ${name("resume")} lists the earlier ones.`,
    );
  // Where a new session follows, the named model still has something to do.
  const writer = model && !verb.leaves && "--model";
  const clash = last && (redo ? "--redo" : text ? "a goal" : writer);
  if (clash)
    throw new UserFacingError(`--last reuses the last handoff as it is, so it cannot go with ${clash}. Leave one out.`);
  if (noModel && writer) throw new UserFacingError("--no-model cannot go with --model. Leave one out.");
}

type OptionName = keyof typeof OPTIONS;

type Options = Pick<CommandRequest, (typeof OPTIONS)[OptionName]["key"]>;

interface Word {
  text: string;
  start: number;
  end: number;
}

const OPTION_NAMES = Object.keys(OPTIONS) as OptionName[];
/** Phones and chat programs turn two hyphens into a dash. */
const OPTION_SHAPE = /^(?:--?|[—–])[a-z][\w-]*(?:=|$)/i;
const AS_TEXT = "Put -- before a goal that should hold it as text.";

/** Options stand before the text or after it. Inside it, and anywhere after `--`, they are text. */
function parseOptions(input: string): { options: Options; text: string } {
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
  refuseUnclear(words, spanned(words, input));
  // In `npm test -- --watch` the two hyphens belong to the goal.
  const isSeparator = words.length === 0 || trailing.length > 0 || optionNamed(literal[1]) !== undefined;
  while (trailing.length > 0) Object.assign(options, takeOption(trailing));
  const parts = isSeparator ? [words, literal.slice(1)] : [[...words, ...literal]];
  return {
    options,
    text: parts
      .map((part) => spanned(part, input))
      .join(" ")
      .trim(),
  };
}

function spanned(words: Word[], input: string): string {
  return input.slice(words[0]?.start ?? 0, words.at(-1)?.end ?? 0);
}

function isOptionShaped(word: Word | undefined): boolean {
  return OPTION_SHAPE.test(word?.text ?? "");
}

function optionNamed(word: Word | undefined): OptionName | undefined {
  const typed = word?.text.replace(/^[—–]/, "--").split("=")[0]?.toLowerCase();
  return OPTION_NAMES.find((name) => name === typed);
}

/** A mistyped option counts too, so that it is refused before anything is spent. Other programs' options are text. */
function trailingStart(words: Word[]): number {
  const isOurs = (word: Word | undefined): boolean => {
    const typed = isOptionShaped(word) ? (word?.text.split("=")[0] ?? "") : "";
    return nearest(typed, OPTION_NAMES)?.[2] === (/[a-z]/i.exec(typed)?.[0].toLowerCase() ?? "");
  };
  let start = words.length;
  while (isOurs(words[start - 1]) || words[start - 2]?.text.replace(/^[—–]/, "--").toLowerCase() === "--model") start--;
  return start;
}

function takeOption(words: Word[]): Options {
  const word = words.shift();
  const [typed = "", ...joined] = word?.text.split("=") ?? [];
  const name = optionNamed(word);
  if (!name) {
    const meant = nearest(typed, OPTION_NAMES);
    const hint = meant ? `Did you mean ${meant}?` : `The options are ${OPTION_NAMES.join(", ")}.`;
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
  if (unquote(text) !== text || !words.some((word) => optionNamed(word) === "--no-model")) return;
  throw new UserFacingError(`--no-model stands in the middle of the goal. Move it to the start or the end. ${AS_TEXT}`);
}

/** The name that `typed` is one slip away from, or two for a long name. A swap of neighbours is one slip. */
export function nearest(typed: string, names: string[]): string | undefined {
  const letters = lettersOf(typed);
  const within = (slips: number, shortest: number): string | undefined =>
    names.find((name) => lettersOf(name).length >= shortest && isClose(letters, lettersOf(name), slips));
  return within(0, 1) ?? within(1, 1) ?? within(2, 7);
}

function isClose(a: string, b: string, slips: number): boolean {
  if (slips < 0 || Math.abs(a.length - b.length) > slips) return false;
  if (a === "" || b === "") return true;
  if (a[0] === b[0]) return isClose(a.slice(1), b.slice(1), slips);
  const rest = (fromA: number, fromB: number): boolean => isClose(a.slice(fromA), b.slice(fromB), slips - 1);
  return rest(1, 1) || rest(1, 0) || rest(0, 1) || (a[0] === b[1] && a[1] === b[0] && rest(2, 2));
}
