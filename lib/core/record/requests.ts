import type { Step, UserStep } from "./record.ts";

export interface UserRequest {
  text: string;
  step: UserStep;
  /** Its turn ended with a reply. An interrupted turn is open. */
  answered: boolean;
}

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

/** Not a mistyped command, a greeting or a bare "ok". */
export function isRealRequest({ text, step }: UserRequest): boolean {
  const isLongEnough = Buffer.byteLength(text) >= 12 || text.split(" ").length >= 2;
  return step.skill !== undefined || (isLongEnough && !/^\/\S+$/.test(text));
}
