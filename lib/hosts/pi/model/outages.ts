// Remembers which models have just failed, and offers the user the others.
import type { Api, Model } from "@earendil-works/pi-ai";
import type { CommandRequest } from "../../../app/host.ts";
import type { Answer, Fault } from "../../../core/story/attempts.ts";
import { groupBy } from "../../../core/text/group.ts";
import { printable } from "../../../core/text/text.ts";
import { replyOf } from "../session/session.ts";
import { isSameModel, type ModelSession, modelName, sessionModel } from "./models.ts";
import { type ProviderError, readProviderError } from "./provider-error.ts";

/** After this, a model that failed may well be back. */
const REMEMBERED_MS = 30 * 60_000;
const OUTAGES: Fault[] = ["exhausted", "busy", "down", "login"];

interface LastAnswer {
  at: number;
  /** Unset when the model answered. */
  outage?: string;
  error?: ProviderError;
}

const lastAnswers = new WeakMap<ModelSession, Map<string, LastAnswer>>();

export function noteAnswer(session: ModelSession, model: Model<Api>, answer: Answer, error?: ProviderError): void {
  const isOut = answer.kind === "timeout" || (answer.kind === "error" && OUTAGES.includes(answer.of));
  const last = { at: Date.now(), outage: isOut ? answer.cause : undefined, error };
  lastAnswers.set(session, (lastAnswers.get(session) ?? new Map<string, LastAnswer>()).set(modelName(model), last));
}

/** Why the model cannot be used just now, if it cannot. */
export function outageOf(session: ModelSession, model: Model<Api>): string | undefined {
  const last = lastAnswer(session, model);
  return last && Date.now() - last.at < REMEMBERED_MS ? last.outage : undefined;
}

/** The model's last error, with the time that is left, while the provider's wait is not over. */
export function pendingWait(session: ModelSession, model: Model<Api>): ProviderError | undefined {
  const { at = 0, error } = lastAnswer(session, model) ?? {};
  const left = at + (error?.blockedMs ?? 0) - Date.now();
  return error && left > 0 ? { ...error, waitMs: left, blockedMs: left } : undefined;
}

/** The model's latest answer, to us or to the user. */
function lastAnswer(session: ModelSession, model: Model<Api>): LastAnswer | undefined {
  const [ours, users] = [lastAnswers.get(session)?.get(modelName(model)), lastTurn(session, model)];
  return (ours?.at ?? 0) >= (users?.at ?? 0) ? ours : users;
}

function lastTurn({ ctx, requests }: ModelSession, model: Model<Api>): LastAnswer | undefined {
  const entry = ctx.sessionManager.getBranch().findLast(replyOf);
  const reply = replyOf(entry);
  if (!entry || !reply || reply.provider !== model.provider || reply.model !== model.id) return undefined;
  const response = requests.last?.model === modelName(model) ? requests.last.response : undefined;
  const error = reply.stopReason === "error" ? readProviderError(reply, { response }) : undefined;
  const outage = error && OUTAGES.includes(error.of) ? `${modelName(model)} ${error.cause}` : undefined;
  return { at: Date.parse(entry.timestamp), outage, error };
}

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
export function otherModels(session: ModelSession, failed: Model<Api>): Model<Api>[] {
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
  session: ModelSession,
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

interface PlannedSession {
  /** Unset when the session's model goes on. */
  model?: Model<Api>;
  start: { kind: string };
  warnings?: string[];
}

/** When the new session would open on a model that has just failed, asks for another, or warns. */
export async function withWorkingModel<T extends PlannedSession>(session: ModelSession, planned: T): Promise<T> {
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
