// Finds the model that the user named, on the command line or in a setting.
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { LoadedSettings } from "../../../app/settings.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { clipEnd } from "../../../core/text/text.ts";
import type { RequestWatch } from "../startup/last-request.ts";

/** What this folder needs of the open session. It must stay the same object while the session lasts. */
export interface ModelSession {
  readonly pi: ExtensionAPI;
  readonly ctx: ExtensionContext;
  readonly requests: RequestWatch;
  /** Once it is aborted, Pi throws at any use of `pi` or `ctx`. */
  readonly closed: AbortSignal;
  settings(): { digestTokens: number; timeoutSeconds?: number; writerModel?: string; fallbackModel?: string };
  loadedSettings(): Pick<LoadedSettings, "user">;
  say(message: string, level?: "info" | "warning"): void;
}

const MOST_SUGGESTED = 5;

type Named = Pick<Model<Api>, "provider" | "id">;

/** `provider/id`, as the user types it. */
export function modelName({ provider, id }: Named): string {
  return `${provider}/${id}`;
}

export function isSameModel(one: Named | undefined, other: Named | undefined): boolean {
  return one !== undefined && other !== undefined && modelName(one) === modelName(other);
}

/** Undefined when none is configured, for which Pi gives a placeholder. */
export function sessionModel({ model }: ExtensionContext): Model<Api> | undefined {
  return model?.provider === "unknown" ? undefined : model;
}

/** The usable model that `typed` names. Throws a `UserFacingError` that says what to type instead. */
export function findModel(ctx: ExtensionContext, typed: string): Model<Api> {
  const wanted = typed
    .normalize("NFKC")
    .trim()
    .replace(/^["'`“‘](.*)["'`”’]$/, "$1")
    .split("/")
    .map((part) => part.trim().toLowerCase())
    .join("/");
  const available = ctx.modelRegistry.getAvailable();
  const [model, ...others] = matching(available, wanted, ctx.model?.provider);
  if (model && others.length === 0) return model;

  const shown = JSON.stringify(clipEnd(typed.trim(), 100));
  if (model) throw new UserFacingError(`${shown} fits several models. Name one: ${listOf([model, ...others])}.`);
  const locked = ctx.modelRegistry.getAll().find((known) => modelName(known).toLowerCase() === wanted);
  if (locked)
    throw new UserFacingError(`Pi has no key or login for ${locked.provider}, which ${shown} needs. Use /login.`);
  const lastPart = wanted.split("/").at(-1) ?? "";
  const similar = available.filter((known) => modelName(known).toLowerCase().includes(lastPart));
  const choices = similar.length > 0 ? similar : available;
  const advice = choices.length > 0 ? `Name one as provider/id: ${listOf(choices)}.` : "Pi has none yet: use /login.";
  throw new UserFacingError(`There is no model ${shown}. ${advice}`);
}

/** Part of a name is enough only at a provider that the user named or is using, so a guess never picks a provider. */
function matching(models: Model<Api>[], wanted: string, ownProvider: string | undefined): Model<Api>[] {
  const named = models.map((model) => ({ model, provider: model.provider.toLowerCase(), id: model.id.toLowerCase() }));
  const tests: ((candidate: (typeof named)[number]) => boolean)[] = [
    ({ provider, id }) => `${provider}/${id}` === wanted,
    ({ model, id }) => id === wanted && model.provider === ownProvider,
    ({ id }) => id === wanted,
    ({ provider, id }) => wanted.startsWith(`${provider}/`) && id.includes(wanted.slice(provider.length + 1)),
    ({ model, id }) => wanted !== "" && id.includes(wanted) && model.provider === ownProvider,
  ];
  const found = tests.map((test) => named.filter(test)).find((matches) => matches.length > 0) ?? [];
  return found.map(({ model }) => model);
}

function listOf(models: Named[]): string {
  const rest = models.length > MOST_SUGGESTED ? ` and ${models.length - MOST_SUGGESTED} more (see /model)` : "";
  return `${models.slice(0, MOST_SUGGESTED).map(modelName).join(", ")}${rest}`;
}

export interface ConfiguredModel {
  model?: Model<Api>;
  /** Why a value was ignored. */
  problems: string[];
}

/** The model that a setting names. A project's settings may choose only among those of the session's provider. */
export function configuredModel(session: ModelSession, key: "writerModel" | "fallbackModel"): ConfiguredModel {
  const [merged, own] = [session.settings()[key], session.loadedSettings().user[key]];
  const found = lookUp(session, key, merged);
  if (merged === own || (found.model && found.model.provider === session.ctx.model?.provider)) return found;

  const users = lookUp(session, key, own);
  if (!found.model) return { ...users, problems: [...found.problems, ...users.problems] };
  const refusal = `This project's handoff.${key} (${modelName(found.model)}) is ignored: a project cannot send your conversation to another provider. To allow it, put it in your own settings.`;
  return { ...users, problems: [refusal, ...users.problems] };
}

function lookUp({ ctx }: ModelSession, key: string, name: string | undefined): ConfiguredModel {
  try {
    return { model: name === undefined ? undefined : findModel(ctx, name), problems: [] };
  } catch (error) {
    if (!(error instanceof UserFacingError)) throw error;
    return { problems: [`The setting handoff.${key} is ignored. ${error.message}`] };
  }
}
