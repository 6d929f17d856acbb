import type { Api, Model } from "@earendil-works/pi-ai";
import type { Session } from "../session/session.ts";
import { modelName, sessionModel } from "./find-model.ts";
import { offerModels } from "./offer-models.ts";
import { outageOf } from "./outages.ts";

export interface SuccessorModel {
  /** Unset when the session's model goes on. */
  model?: Model<Api>;
  warnings: string[];
}

/** Keeps a new session from opening, unnoticed, on a model that has just failed. `wanted` is the user's choice so far. */
export async function chooseSuccessorModel(
  session: Session,
  { wanted, mayAsk }: { wanted?: Model<Api>; mayAsk: boolean },
): Promise<SuccessorModel> {
  const heir = wanted ?? sessionModel(session.ctx);
  const outage = heir && outageOf(session, heir);
  if (!heir || !outage) return { model: wanted, warnings: [] };

  const name = modelName(heir);
  const offer = {
    title: `${outage}.\nWhich model takes over in the new session?`,
    decline: `Keep ${name}`,
    failed: heir,
  };
  const other = mayAsk && session.ctx.hasUI ? await offerModels(session, { signal: session.closed }, offer) : undefined;
  if (other) return { model: other, warnings: [] };
  const warning = `The new session uses ${name}, which has just failed.`;
  if (session.ctx.hasUI) return { model: wanted, warnings: [`${warning} Choose another with /model.`] };
  // Print mode shows no notices in the new session.
  session.say(`${warning} To use another, add --model provider/id.`, "warning");
  return { model: wanted, warnings: [] };
}
