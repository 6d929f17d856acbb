import type { Api, Model } from "@earendil-works/pi-ai";
import { UserFacingError } from "../../../core/text/errors.ts";
import type { Session } from "../session/session.ts";
import { readUserSettings } from "../session/settings.ts";
import { findModel, modelName } from "./find-model.ts";

export interface Configured {
  model?: Model<Api>;
  /** Why a value was set aside. */
  problems: string[];
}

/** The model that a setting names. A project's settings may choose only among those of the session's provider. */
export function configuredModel(session: Session, key: "writerModel" | "fallbackModel"): Configured {
  const [merged, own] = [session.settings()[key], readUserSettings(session.pi)[key]];
  const found = lookUp(session, key, merged);
  if (merged === own || (found.model && found.model.provider === session.ctx.model?.provider)) return found;

  const users = lookUp(session, key, own);
  if (!found.model) return { ...users, problems: [...found.problems, ...users.problems] };
  const refusal = `This project's handoff.${key} (${modelName(found.model)}) is ignored: a project cannot send your conversation to another provider. To allow it, put it in your own settings.`;
  return { ...users, problems: [refusal, ...users.problems] };
}

function lookUp({ ctx }: Session, key: string, name: string | undefined): Configured {
  try {
    return { model: name === undefined ? undefined : findModel(ctx, name), problems: [] };
  } catch (error) {
    if (!(error instanceof UserFacingError)) throw error;
    return { problems: [`The setting handoff.${key} is ignored. ${error.message}`] };
  }
}
