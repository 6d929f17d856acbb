import type { BlockContent } from "mdast";
import { plural } from "../../text/text.ts";
import { verbatim } from "../markdown.ts";

/** What a handoff's text does not hold, and how its reader can get at it. */
export interface Omissions {
  /** The id under which the handoff is stored. Absent if it is not. */
  storedAs?: string;
  /** Items that had no room in this text. */
  leftOut: number;
  /** Items that an earlier handoff left out, and that this machine's store does not have. */
  stayedBehind: number;
}

const LEFT_OUT = /(\d+)\s+more\s+items?\s+had\s+no\s+room/;
const STAYED_BEHIND = /(\d+)\s+older\s+items?\s+stayed\s+behind/;

export function writeRecall(omissions: Omissions | undefined): BlockContent[] {
  const { storedAs, leftOut = 0, stayedBehind = 0 } = omissions ?? {};
  const sentences = [
    leftOut > 0 && `${plural(leftOut, "more item")} had no room here (decisions, dead ends and the like).`,
    stayedBehind > 0 &&
      `${plural(stayedBehind, "older item")} stayed behind: an earlier handoff left them out, and was not stored on this machine.`,
    storedAs &&
      `For anything from the earlier sessions that is missing here, call the \`handoff_recall\` tool, or run \`handnote recall "QUESTION" --from ${storedAs}\`.`,
  ].filter(Boolean);
  return sentences.length > 0 ? [verbatim(sentences.join(" "))] : [];
}

export function isRecallNote(body: string): boolean {
  return LEFT_OUT.test(body) || STAYED_BEHIND.test(body) || /handnote\s+recall/.test(body);
}

export function readRecall(body: string): Omissions {
  return { leftOut: Number(LEFT_OUT.exec(body)?.[1] ?? 0), stayedBehind: Number(STAYED_BEHIND.exec(body)?.[1] ?? 0) };
}
