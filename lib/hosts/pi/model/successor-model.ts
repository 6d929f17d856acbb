import type { Api, Model } from "@earendil-works/pi-ai";
import type { Session } from "../session/session.ts";
import { modelName, sessionModel } from "./find-model.ts";
import { offerModels } from "./offer-models.ts";
import { outageOf } from "./outages.ts";

interface Planned {
  /** Unset when the session's model goes on. */
  model?: Model<Api>;
  start: { kind: string };
  warnings?: string[];
}

/** Keeps a new session from opening, unnoticed, on a model that has just failed. */
export async function withWorkingModel<T extends Planned>(session: Session, planned: T): Promise<T> {
  const failed = planned.model ?? sessionModel(session.ctx);
  const outage = failed && outageOf(session, failed);
  if (!failed || !outage) return planned;

  const warning = `The new session uses ${modelName(failed)}, which has just failed.`;
  if (!session.ctx.hasUI) {
    session.say(`${warning} To use another, add --model provider/id.`, "warning");
    return planned;
  }
  const title = `${outage}.\nWhich model takes over in the new session?`;
  const offer = { title, decline: `Keep ${modelName(failed)}`, failed };
  // Nobody watches a chain; and while a handoff waits in the editor, /model is at hand.
  const model = planned.start.kind === "prompt" && (await offerModels(session, { signal: session.closed }, offer));
  if (model) return { ...planned, model };
  return { ...planned, warnings: [...(planned.warnings ?? []), `${warning} Choose another with /model.`] };
}
