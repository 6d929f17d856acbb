import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import type { Draft } from "../../../core/story/draft.ts";
import type { StoryInput } from "../../../core/story/requests.ts";
import { messageOf } from "../../../core/text/errors.ts";
import type { Session } from "../session/session.ts";
import type { RunningRequest } from "../startup/command-request.ts";
import { findCachedPrefix } from "./aligned.ts";
import { configuredModel } from "./configured-model.ts";
import { type Assignment, draftWith } from "./draft-with.ts";
import { findModel, isSameModel, modelName, sessionModel } from "./find-model.ts";
import { offerModels, otherModels } from "./offer-models.ts";
import { outageOf } from "./outages.ts";
import { inputOf } from "./price.ts";

const NO_MODEL: Draft = { kind: "failed", cause: "no model is configured (use /login or /model)" };

/** What came of asking for a story. */
export interface StoryResult {
  draft: Draft;
  /** Of every response, the unusable ones too. */
  spent: Usage[];
  /** The model that wrote the story. */
  writer?: Model<Api>;
  /** Set when the user chose another model to go on with. */
  successorModel?: Model<Api>;
  warnings?: string[];
}

type Attempt = { draft: Draft; model?: Model<Api> };

/**
 * Has the story written by `--model`, `writerModel` or the session's model; failing that by `fallbackModel`; failing
 * that by whichever the user picks. It throws only when cancelled, or for a `--model` that does not exist.
 */
export async function writeWithModel(
  session: Session,
  request: RunningRequest,
  storyInput: StoryInput,
): Promise<StoryResult> {
  const named = request.model === undefined ? undefined : findModel(session.ctx, request.model);
  const writer = named ? { model: named, problems: [] } : configuredModel(session, "writerModel");
  const fallback = configuredModel(session, "fallbackModel");
  const warnings = [...writer.problems, ...fallback.problems];
  const spent: Usage[] = [];
  const assignment: Assignment = {
    session,
    request,
    storyInput,
    onUsage(usage, { provider, id }) {
      if (session.closed.aborted || inputOf(usage) + usage.output === 0) return;
      spent.push(usage);
      if (session.mayStore(request)) session.storeUsage({ provider, model: id, usage });
    },
  };

  const first = await attempt(writer.model ?? sessionModel(session.ctx), assignment);
  const second = await fallBack(first, fallback.model, assignment);
  if (first.draft.kind === "failed" && second.model && second.draft.kind === "written")
    warnings.push(`${first.draft.cause}. Your fallback model, ${modelName(second.model)}, wrote the story instead.`);
  const last = await askUser(second, assignment);

  const heir = named ?? sessionModel(session.ctx);
  const isWritten = last.draft.kind === "written";
  const replacesHeir = isWritten && last !== second && heir && outageOf(session, heir);
  return {
    draft: withAdvice(last, assignment),
    spent,
    writer: isWritten ? last.model : undefined,
    successorModel: replacesHeir ? last.model : named,
    warnings: [...warnings, ...filterWarnings(session, request, last.model)],
  };
}

async function attempt(model: Model<Api> | undefined, assignment: Assignment): Promise<Attempt> {
  if (!model) return { draft: NO_MODEL };
  const draft = await draftWith(model, assignment).catch((error): Draft => {
    assignment.request.signal.throwIfAborted();
    return { kind: "failed", cause: `the request to ${modelName(model)} could not be made: ${messageOf(error)}` };
  });
  const { scrub } = assignment.storyInput.facts;
  return { model, draft: draft.kind === "failed" ? { ...draft, cause: scrub(draft.cause) } : draft };
}

async function fallBack(first: Attempt, fallback: Model<Api> | undefined, assignment: Assignment): Promise<Attempt> {
  if (first.draft.kind !== "failed" || !fallback || isSameModel(fallback, first.model)) return first;
  const second = await attempt(fallback, assignment);
  if (second.draft.kind !== "failed") return second;
  const cause = `${first.draft.cause}. Your fallback model failed too: ${second.draft.cause}`;
  return { ...second, draft: { kind: "failed", cause } };
}

async function askUser(previous: Attempt, assignment: Assignment): Promise<Attempt> {
  const { session, request } = assignment;
  const { draft, model: failed } = previous;
  const isUserThere = request.trigger === "command" && session.ctx.hasUI;
  if (draft.kind !== "failed" || !failed || !isUserThere || !outageOf(session, failed)) return previous;
  const picked = await offerModels(session, request, {
    title: `${draft.cause}.\nWhich model should write the handoff? Its provider is sent excerpts of the conversation.`,
    decline: "None: make it without a model",
    failed,
  });
  return picked ? askUser(await attempt(picked, assignment), assignment) : previous;
}

function withAdvice({ draft, model }: Attempt, { session, request }: Assignment): Draft {
  if (draft.kind !== "failed" || !model) return draft;
  const [other] = otherModels(session, model);
  const named = other ? `add --model ${modelName(other)}, for example` : "add one with /login and name it with --model";
  const advice = request.trigger === "command" ? named : "set handoff.fallbackModel";
  return { ...draft, cause: `${draft.cause}. To have another model write it, ${advice}` };
}

/** Extensions filter only what Pi sends in a turn, so another provider is shown what they kept from the session's. */
function filterWarnings(session: Session, { foreign }: RunningRequest, writer: Model<Api> | undefined): string[] {
  if (!writer || foreign || writer.provider === session.ctx.model?.provider || !findCachedPrefix(session)?.mayShow)
    return [];
  return [
    `Another extension changes or hides text in what your model is sent. That does not apply to the excerpts that ${modelName(writer)} got.`,
  ];
}
