import { UserFacingError } from "../../../core/text/errors.ts";
import { printable, unquote } from "../../../core/text/text.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { VERBS, type Verb } from "../startup/verbs.ts";
import { nearest } from "./nearest.ts";
import { type Options, parseOptions } from "./parse-options.ts";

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
const NAMES = VERBS.map(({ name }) => name).filter(Boolean);
/** What other tools call it. */
const SYNONYMS: Record<string, string> = { list: "resume", ls: "resume", load: "resume", new: "continue" };
const ASKS_FOR_HELP = /^(?:[a-z]+ +)?(?:--help|-h|\?)$|^help +\S+$/i;
const FILE_FIRST = /^@?("[^"\n]+\.md"|'[^'\n]+\.md'|“[^”\n]+\.md”|(?:\\ |[^\s\\]|\\(?! ))+\.md)(?:\s+|$)/i;

/** `/handoff` alone. */
export const CHECKPOINT: ParsedCommand = command(VERBS[0] as Verb, {}, "");

/** Reads what follows `/handoff`. */
export function parseCommand(typed: string): ParsedCommand | BareGoal {
  if (typed.length > MAX_TEXT)
    throw new UserFacingError(
      `That is over ${MAX_TEXT} characters, the limit for a goal or a rule. Shorten it, or send it as a message first.`,
    );
  const input = ASKS_FOR_HELP.test(typed.trim()) ? "help" : printable(typed).trim();
  const [word, rest] = firstWord(input);
  const verb = verbNamed(word);
  if (verb && !verb.makes && !verb.leaves) return command(verb, {}, rest);
  if (verb) {
    const { options, text } = parseOptions(rest);
    return command(verb, options, text);
  }

  const { options, text } = parseOptions(input);
  const [first, afterFirst] = firstWord(text);
  const isLiteral = /(?:^|\s)--\s/.test(input.slice(0, input.indexOf(first)));
  const late = isLiteral ? undefined : verbNamed(first);
  if (late) return command(late, options, afterFirst);
  const meant = isLiteral ? undefined : verbMeant(first);
  if (meant && !afterFirst)
    throw new UserFacingError(`There is no /handoff ${first}. Did you mean /handoff ${meant}? Nothing was done.`);
  const request: CommandRequest = { ...options, text: unquote(text), trigger: "command" };
  return { kind: "goal", request, corrected: meant && input.replace(first, meant) };
}

export function verbNamed(word: string): Verb | undefined {
  return VERBS.find(({ name }) => name === word.toLowerCase());
}

export function verbMeant(word: string): string | undefined {
  const typed = word.toLowerCase();
  const begun = typed.length >= 3 ? NAMES.find((name) => name.startsWith(typed)) : undefined;
  return begun ?? nearest(typed, NAMES) ?? (Object.hasOwn(SYNONYMS, typed) ? SYNONYMS[typed] : undefined);
}

function firstWord(text: string): [word: string, rest: string] {
  const word = /^\S*/.exec(text)?.[0] ?? "";
  return [word, text.slice(word.length).trim()];
}

function command(verb: Verb, options: Options, text: string): ParsedCommand {
  if (text && !verb.takes)
    throw new UserFacingError(
      `/handoff ${verb.name} takes no text. For a handoff with that goal, use /handoff continue or /handoff:copy. /handoff help lists the commands.`,
    );
  const [taken = "", file] = (verb.name === "save" && FILE_FIRST.exec(text)) || [];
  const request: CommandRequest = {
    ...options,
    ...(file && { file: unquote(file).replaceAll("\\ ", " ") }),
    text: verb.makes && verb.name !== "from" ? unquote(text.slice(taken.length)) : text,
    trigger: "command",
  };
  refuseClashes(verb, request);
  return { kind: "command", verb, request };
}

export function refuseClashes(verb: Verb, { text, last, redo, noModel, model, brief, review }: CommandRequest): void {
  if (!verb.makes && (last || redo || noModel || brief || review))
    throw new UserFacingError(
      `/handoff ${verb.name} writes no handoff, so ${verb.leaves ? "its only option is --model" : "it has no options"}.`,
    );
  if (last && verb.name === "from")
    throw new UserFacingError(
      "/handoff from writes a new handoff, so it cannot go with --last. /handoff resume lists the earlier ones.",
    );
  // Where a new session follows, the named model still has something to do.
  const writer = model && !verb.leaves && "--model";
  const clash = last && (redo ? "--redo" : text ? "a goal" : writer);
  if (clash)
    throw new UserFacingError(`--last reuses the last handoff as it is, so it cannot go with ${clash}. Leave one out.`);
  if (noModel && writer) throw new UserFacingError("--no-model cannot go with --model. Leave one out.");
}
