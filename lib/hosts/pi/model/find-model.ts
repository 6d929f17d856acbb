import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { UserFacingError } from "../../../core/text/errors.ts";
import { clipEnd } from "../../../core/text/text.ts";

const NAMED = 5;

type Named = Pick<Model<Api>, "provider" | "id">;

/** As the user types it. */
export function modelName({ provider, id }: Named): string {
  return `${provider}/${id}`;
}

export function isSameModel(one: Named | undefined, other: Named | undefined): boolean {
  return one !== undefined && other !== undefined && modelName(one) === modelName(other);
}

/** With none configured, Pi gives a placeholder. */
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
  const rest = models.length > NAMED ? ` and ${models.length - NAMED} more (see /model)` : "";
  return `${models.slice(0, NAMED).map(modelName).join(", ")}${rest}`;
}
