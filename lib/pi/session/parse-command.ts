import { UserFacingError } from "../../core/text/errors.ts";
import { clipEnd, printable } from "../../core/text/text.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { OPTIONS, VERBS, type Verb } from "../startup/verbs.ts";

const MAX_TEXT = 20_000;

export function verbList(): string {
  const lines = VERBS.map(
    ({ name, takes, does }) => `  ${["/handoff", name, takes].filter(Boolean).join(" ").padEnd(25)} ${does}`,
  );
  return [...lines, `Options, before the goal: ${Object.keys(OPTIONS).join(", ")}`].join("\n");
}

// biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
export function parseCommand(input: string): { verb: Verb; request: CommandRequest } {
  if (input.length > MAX_TEXT)
    throw new UserFacingError(
      `That is over ${MAX_TEXT} characters, the limit for a goal or a rule. Shorten it, or send it as a message first.`,
    );
  // Phones and chat programs turn two hyphens into a dash.
  const undash = (text: string): string => text.replace(/^[—–](?=[a-z])/i, "--");
  let rest = undash(printable(input).trim());
  const word = /^(?!-)\S*/.exec(rest)?.[0] ?? "";
  const verb = VERBS.find(({ name }) => name === word.toLowerCase());
  if (!verb) throw new UserFacingError(`Unknown verb "${clipEnd(word, 40)}". Use one of:\n${verbList()}`);
  rest = undash(rest.slice(word.length).trim());

  const request: CommandRequest = { text: "", trigger: "command" };
  while (verb.makes && /^--|^-[a-z]/i.test(rest)) {
    const option = /^\S+/.exec(rest)?.[0] ?? "";
    rest = undash(rest.slice(option.length).trim());
    if (option === "--") break;
    const known = OPTIONS[option.toLowerCase() as keyof typeof OPTIONS];
    if (!known)
      throw new UserFacingError(
        `Unknown option ${clipEnd(option, 40)}. The options are ${Object.keys(OPTIONS).join(", ")}. Put -- before a goal that starts with a dash.`,
      );
    request[known.key] = true;
  }
  if (rest && !verb.takes)
    throw new UserFacingError(`${`/handoff ${verb.name}`.trim()} takes no text. Use one of:\n${verbList()}`);
  if (request.last && (request.redo || rest))
    throw new UserFacingError(
      `--last reuses the last handoff as it is, so it cannot go with ${request.redo ? "--redo" : "a goal"}. Leave one out.`,
    );
  return { verb, request: { ...request, text: rest } };
}
