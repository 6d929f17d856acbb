import type { Step, UserStep } from "../session/steps.ts";

export interface UserRequest {
  text: string;
  step: UserStep;
  /** Its turn ended with a reply. An interrupted turn is open. */
  answered: boolean;
}

export function userRequests(steps: Step[]): UserRequest[] {
  const requests: UserRequest[] = [];
  let unanswered: UserRequest[] = [];
  let interrupted = false;
  for (const step of steps) {
    if (step.kind === "user") {
      if (interrupted) unanswered = [];
      interrupted = false;
      const text = [step.skill && `/skill:${step.skill.name}`, step.words, step.images > 0 && "[image]"]
        .filter(Boolean)
        .join(" ");
      const request = { text, step, answered: false };
      if (text) for (const list of [requests, unanswered]) list.push(request);
    } else if (step.kind === "reply") {
      // An error that Pi retried is followed by another reply, not by the user.
      interrupted = step.stop !== "stop" && step.stop !== "toolUse";
      if (step.stop === "stop") for (const request of unanswered.splice(0)) request.answered = true;
    }
  }
  return requests;
}

/** Not a mistyped command, a greeting or a bare "ok". */
export function isRealRequest({ text, step }: UserRequest): boolean {
  const isLongEnough = Buffer.byteLength(text) >= 12 || text.split(" ").length >= 2;
  return step.skill !== undefined || (isLongEnough && !/^\/\S+$/.test(text));
}
