import type { BlockContent, ListItem, PhrasingContent } from "mdast";
import { clipMiddle, oneLine } from "../../text/text.ts";
import { code, list, listItems, verbatim } from "../markdown.ts";

/** A question that a tool put to the user. With nothing chosen or typed, it got no answer. */
export interface Answer {
  question: string;
  /** Options that a model wrote. */
  chosen: string[];
  /** The user's own words. */
  typed?: string;
}

const MAX_ANSWERS = 100;
const LEAD = /^(?:(question)|the\suser\s(?:(picked)|(typed))):/i;

/** `clean` runs before anything is shortened, so that no secret is cut in two. */
export function cleanAnswer({ question, chosen, typed }: Answer, clean: (text: string) => string): Answer {
  const line = (text: string, limit: number): string => clipMiddle(oneLine(clean(text)), limit);
  return {
    question: line(question, 600),
    chosen: chosen.map((option) => line(option, 300)),
    typed: typed && line(typed, 4000),
  };
}

export function writeAnswers(answers: Answer[]): BlockContent[] {
  if (answers.length === 0) return [];
  const cut = answers.length > MAX_ANSWERS ? [verbatim(`These are the latest ${MAX_ANSWERS}.`)] : [];
  return [...cut, { type: "list", spread: false, children: answers.slice(-MAX_ANSWERS).map(answerItem) }];
}

export function readAnswers(body: string): Answer[] {
  const answers: Answer[] = [];
  for (const { source, codes } of listItems(body)) {
    const [lead, isQuestion, isPicked, isTyped] = LEAD.exec(source) ?? [];
    // A person who edits the handoff may leave the backticks out.
    const text = codes[0]?.after === "" ? codes[0].value : oneLine(source.slice(lead?.length));
    const last = answers.at(-1);
    if (isQuestion) answers.push({ question: text, chosen: [] });
    else if (isPicked) last?.chosen.push(text);
    else if (isTyped && last) last.typed = text;
  }
  return answers;
}

function answerItem({ question, chosen, typed }: Answer): ListItem {
  const line = (lead: string, text: string): PhrasingContent[] => [verbatim(`${lead}: `), code(text)];
  const replies = [
    ...chosen.filter(Boolean).map((option) => line("The user picked", option)),
    ...(typed ? [line("The user typed", typed)] : []),
  ];
  return {
    type: "listItem",
    spread: false,
    children: [
      { type: "paragraph", children: line("Question", question || "?") },
      list(replies.length > 0 ? replies : [[verbatim("The user gave no answer.")]]),
    ],
  };
}
