import type { Api, Model } from "@earendil-works/pi-ai";
import type { Answer, Fault } from "../../../core/story/attempts.ts";
import { replyOf } from "../session/replies.ts";
import type { Session } from "../session/session.ts";
import { modelName } from "./find-model.ts";
import { readProviderError } from "./provider-error.ts";

/** After this, a model that failed may well be back. */
const REMEMBERED_MS = 30 * 60_000;
const OUTAGES: Fault[] = ["exhausted", "busy", "login"];

interface Heard {
  at: number;
  /** Unset when the model answered. */
  outage?: string;
}

const lastAnswers = new WeakMap<Session, Map<string, Heard>>();

export function noteAnswer(session: Session, model: Model<Api>, answer: Answer): void {
  const isOut = answer.kind === "timeout" || (answer.kind === "error" && OUTAGES.includes(answer.of));
  const heard = { at: Date.now(), outage: isOut ? answer.cause : undefined };
  lastAnswers.set(session, (lastAnswers.get(session) ?? new Map<string, Heard>()).set(modelName(model), heard));
}

/** Why the model is of no use just now, going by its latest answer to us or to the user. */
export function outageOf(session: Session, model: Model<Api>): string | undefined {
  const [ours, users] = [lastAnswers.get(session)?.get(modelName(model)), lastTurn(session, model)];
  const latest = (ours?.at ?? 0) >= (users?.at ?? 0) ? ours : users;
  return latest?.outage && Date.now() - latest.at < REMEMBERED_MS ? latest.outage : undefined;
}

function lastTurn(session: Session, model: Model<Api>): Heard | undefined {
  const reply = replyOf(session.branch().findLast(replyOf));
  if (!reply || reply.provider !== model.provider || reply.model !== model.id) return undefined;
  const error = reply.stopReason === "error" ? readProviderError(reply) : undefined;
  const isOut = error && OUTAGES.includes(error.of);
  return { at: reply.timestamp, outage: isOut ? `${modelName(model)} ${error.cause}` : undefined };
}
