import type { Api, Model } from "@earendil-works/pi-ai";
import { groupBy } from "../../../core/text/group.ts";
import { printable } from "../../../core/text/text.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { isSameModel, modelName } from "./find-model.ts";
import { outageOf } from "./outages.ts";

/** With more models than this, the list shows the user's usual ones and then the providers. */
const MOST_LISTED = 12;
/** A program that drives Pi may never answer a dialog. */
const RPC_WAIT_MS = 30_000;

export interface Offer {
  title: string;
  /** The first row, so that a stray Enter sends nothing anywhere. */
  decline: string;
  failed: Model<Api>;
}

/** The user's models that have not just failed. Those of other providers come first: a limit is often the account's. */
export function otherModels(session: Session, failed: Model<Api>): Model<Api>[] {
  const { modelRegistry, scopedModels, model: own } = session.ctx;
  const usual = (model: Model<Api>): boolean =>
    isSameModel(model, own) || scopedModels.some((scoped) => isSameModel(scoped.model, model));
  const rank = (model: Model<Api>): number => (model.provider === failed.provider ? 2 : 0) + (usual(model) ? 0 : 1);
  return modelRegistry
    .getAvailable()
    .filter((model) => !isSameModel(model, failed) && !outageOf(session, model))
    .sort((one, other) => rank(one) - rank(other));
}

/** Undefined when the user declines, or has no other model. */
export async function offerModels(
  session: Session,
  { signal, progress }: Pick<CommandRequest, "signal" | "progress">,
  { title, decline, failed }: Offer,
): Promise<Model<Api> | undefined> {
  const { ui, mode, scopedModels } = session.ctx;
  const pick = async (rows: Map<string, Model<Api>[]>): Promise<Model<Api>[]> => {
    const options = { signal, timeout: mode === "tui" ? undefined : RPC_WAIT_MS };
    const dialog = (): Promise<string | undefined> => ui.select(printable(title), [decline, ...rows.keys()], options);
    const row = await (progress?.aside(dialog) ?? dialog());
    signal?.throwIfAborted();
    return rows.get(row ?? "") ?? [];
  };

  const models = otherModels(session, failed);
  if (models.length === 0) return undefined;
  const usual = models.filter((model) => scopedModels.some((scoped) => isSameModel(scoped.model, model)));
  const picked = await pick(
    models.length > MOST_LISTED ? new Map([...each(usual), ...byProvider(models)]) : each(models),
  );
  return (picked.length > 1 ? await pick(each(picked)) : picked)[0];
}

function each(models: Model<Api>[]): Map<string, Model<Api>[]> {
  return groupBy(models, modelName);
}

function byProvider(models: Model<Api>[]): Map<string, Model<Api>[]> {
  const groups = [...groupBy(models, ({ provider }) => provider)];
  return new Map(
    groups.flatMap(([provider, group]): [string, Model<Api>[]][] =>
      group.length > 1 ? [[`${provider}: choose from ${group.length} models…`, group]] : [...each(group)],
    ),
  );
}
