import type { BlockContent, ListItem, PhrasingContent } from "mdast";
import { clipMiddle, oneLine } from "../../text/text.ts";
import { code, list, listItems, verbatim } from "../markdown.ts";

/** A question that a tool put to the user. With nothing chosen or typed, and no `result`, it got no answer. */
export interface Answer {
  question: string;
  /** Options that a model wrote. */
  chosen: string[];
  /** The user's own words. */
  typed?: string;
  /** What the tool returned, where no answer could be read from it. */
  result?: string;
  /** One writer has called it spent. */
  doubted?: true;
}

const LEAD = /^(?:the\suser\s|the\stool\s)?(question|picked|typed|returned):/i;
const DOUBT = "This may be spent.";

/** `clean` runs before anything is shortened, so that no secret is cut in two. */
export function cleanAnswer({ question, chosen, typed, result }: Answer, clean: (text: string) => string): Answer {
  const line = (text: string, limit: number): string => clipMiddle(oneLine(clean(text)), limit);
  return {
    question: line(question, 600),
    chosen: chosen.map((option) => line(option, 300)),
    typed: typed && line(typed, 4000),
    result: result && line(result, 600),
  };
}

export function writeAnswers(answers: Answer[]): BlockContent[] {
  return answers.length > 0 ? [{ type: "list", spread: false, children: answers.map(answerItem) }] : [];
}

export function readAnswers(body: string): Answer[] {
  const answers: Answer[] = [];
  for (const { source, codes } of listItems(body)) {
    const [lead, label = ""] = LEAD.exec(source) ?? [];
    // A person who edits the handoff may leave the backticks out.
    const text = codes[0]?.after === "" ? codes[0].value : oneLine(source.slice(lead?.length));
    const last = answers.at(-1);
    if (/question/i.test(label)) answers.push({ question: text, chosen: [] });
    else if (last) addReply(last, label.toLowerCase(), text);
  }
  return answers;
}

function addReply(answer: Answer, label: string, text: string): void {
  if (label === "picked") answer.chosen.push(text);
  else if (label === "typed") answer.typed = text;
  else if (label === "returned") answer.result = text;
  else if (text === DOUBT) answer.doubted = true;
}

function answerItem({ question, chosen, typed, result, doubted }: Answer): ListItem {
  const line = (lead: string, text: string): PhrasingContent[] => [verbatim(`${lead}: `), code(text)];
  const replies = [
    ...chosen.filter(Boolean).map((option) => line("The user picked", option)),
    ...(typed ? [line("The user typed", typed)] : []),
    ...(result ? [line("The tool returned", result)] : []),
    ...(doubted ? [[verbatim(DOUBT)]] : []),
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
