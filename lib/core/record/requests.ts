import type { Step, UserStep } from "./record.ts";

export interface UserRequest {
  text: string;
  step: UserStep;
  /** Its turn ended with a reply. An interrupted turn is open. */
  answered: boolean;
}

const ASSENT =
  /(?<!\p{L})(?:ok(?:ay)?|y(?:es|ep|eah)|sure|fine|good|great|sounds|looks|lgtm|thanks?|you|please|go(?: ahead| on| for it)?|do (?:it|that|so)|continue|proceed|keep going|carry on|ja|bitte|weiter|mach|oui|vas-y|sí|dale|sim|да|давай|продолжай)(?!\p{L})|好的?|可以|请?继续|はい|お願いします|続けて/giu;

export function userRequests(steps: Step[]): UserRequest[] {
  return turnsOf(steps).flatMap(({ messages, answered }) =>
    messages.map((step) => ({ text: requestText(step), step, answered })).filter(({ text }) => text),
  );
}

function requestText({ skill, words, images }: UserStep): string {
  return [skill && `/skill:${skill.name}`, words, images > 0 && "[image]"].filter(Boolean).join(" ");
}

/** The user's messages, grouped by the reply that ended their turn. */
function turnsOf(steps: Step[]): { messages: UserStep[]; answered: boolean }[] {
  const turns: ReturnType<typeof turnsOf> = [];
  // An error that the agent retried is followed by another reply, not by the user.
  let isInterrupted = false;
  for (const step of steps) {
    const turn = turns.at(-1);
    if (step.kind === "reply") {
      isInterrupted = step.end === "interrupted";
      if (turn && step.end === "done") turn.answered = true;
    } else if (step.kind === "user" && !step.isAside) {
      if (turn && !turn.answered && !isInterrupted) turn.messages.push(step);
      else turns.push({ messages: [step], answered: false });
      isInterrupted = false;
    }
  }
  return turns;
}

/** The messages that brought images since the agent last finished a reply. */
export function unfinishedWithImages(steps: Step[]): { at: number; images: number }[] {
  const open = steps.slice(steps.findLastIndex((step) => step.kind === "reply" && step.end === "done") + 1);
  return open.flatMap((step) => ("images" in step && step.images ? [{ at: step.at, images: step.images }] : []));
}

export function unfinishedImages(steps: Step[]): number {
  return unfinishedWithImages(steps).reduce((sum, { images }) => sum + images, 0);
}

/** Not a mistyped command, a greeting or a bare "ok". */
export function isRealRequest({ text, step }: UserRequest): boolean {
  const isLongEnough = Buffer.byteLength(text) >= 12 || text.split(" ").length >= 2;
  const onlyAgrees = text.length < 60 && !/[\p{L}\d]/u.test(text.replace(ASSENT, ""));
  return step.skill !== undefined || (isLongEnough && !onlyAgrees && !/^\/\S+$/.test(text));
}

/** The request that the work stands on: an "ok" only answers the one before it. */
export function latestRequest(steps: Step[]): UserRequest | undefined {
  const requests = userRequests(steps);
  return requests.findLast(isRealRequest) ?? requests.at(-1);
}
