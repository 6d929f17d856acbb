// Decides which models are asked for the story, and in which order.
import { setTimeout as sleep } from "node:timers/promises";
import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { lastContextEntryId } from "../../../agents/pi/branch.ts";
import type { RunningRequest } from "../../../app/host.ts";
import { type Answer, type Draft, draftStory } from "../../../core/story/attempts.ts";
import type { StoryInput } from "../../../core/story/requests.ts";
import { messageOf } from "../../../core/text/errors.ts";
import { askModel, isRequestRunning, Retries } from "./ask-model.ts";
import { inputOf } from "./cache.ts";
import { findCachedPrefix } from "./cached-request.ts";
import { configuredModel, findModel, isSameModel, type ModelSession, modelName, sessionModel } from "./models.ts";
import { offerModels, otherModels, outageOf } from "./outages.ts";

const NO_MODEL: Draft = { kind: "failed", cause: "no model is configured (use /login or /model)" };

export interface StoryResult {
  draft: Draft;
  /** The usage of every response, the unusable ones too. */
  spent: Usage[];
  /** The model that wrote the story. */
  writer?: Model<Api>;
  /** Set when the user chose another model to go on with. */
  successorModel?: Model<Api>;
  warnings?: string[];
}

/** An aborted request needs a moment to wind down. */
const WIND_DOWN_MS = 1000;
/** How long we wait between retries, in all. A person is waiting for a command; a chain that gives up loses more. */
const PATIENCE_MS: Partial<Record<RunningRequest["trigger"], number>> = { command: 6000, chain: 60_000 };

interface StoryJob {
  session: ModelSession;
  request: RunningRequest;
  storyInput: StoryInput;
  onUsage(usage: Usage, model: Model<Api>): void;
}

interface WriterSession extends ModelSession {
  mayStore(request: RunningRequest): boolean;
  storeUsage(spent: { provider: string; model: string; usage: Usage }): void;
}

type Attempt = { draft: Draft; model?: Model<Api> };

/**
 * Has the story written by `--model`, `writerModel` or the session's model; failing that by `fallbackModel`; failing
 * that by whichever the user picks. It throws only when cancelled, or for a `--model` that does not exist.
 */
export async function writeWithModel(
  session: WriterSession,
  request: RunningRequest,
  storyInput: StoryInput,
): Promise<StoryResult> {
  const named = request.model === undefined ? undefined : findModel(session.ctx, request.model);
  const writer = named ? { model: named, problems: [] } : configuredModel(session, "writerModel");
  const fallback = configuredModel(session, "fallbackModel");
  const warnings = [...writer.problems, ...fallback.problems];
  const spent: Usage[] = [];
  const job: StoryJob = {
    session,
    request,
    storyInput,
    onUsage(usage, { provider, id }) {
      if (session.closed.aborted || inputOf(usage) + usage.output === 0) return;
      spent.push(usage);
      if (session.mayStore(request)) session.storeUsage({ provider, model: id, usage });
    },
  };

  const first = await attempt(writer.model ?? sessionModel(session.ctx), job);
  const second = await fallBack(first, fallback.model, job);
  if (first.draft.kind === "failed" && second.model && second.draft.kind === "written")
    warnings.push(`${first.draft.cause}. Your fallback model, ${modelName(second.model)}, wrote the story instead.`);
  const last = await askUser(second, job);

  const planned = named ?? sessionModel(session.ctx);
  const isWritten = last.draft.kind === "written";
  const replacesPlanned = isWritten && last !== second && planned && outageOf(session, planned);
  return {
    draft: withAdvice(last, job),
    spent,
    writer: isWritten ? last.model : undefined,
    successorModel: replacesPlanned ? last.model : named,
    warnings,
  };
}

async function attempt(model: Model<Api> | undefined, job: StoryJob): Promise<Attempt> {
  if (!model) return { draft: NO_MODEL };
  const draft = await draftWith(model, job).catch((error): Draft => {
    job.request.signal.throwIfAborted();
    return { kind: "failed", cause: `the request to ${modelName(model)} could not be made: ${messageOf(error)}` };
  });
  const { scrub } = job.storyInput.facts;
  return { model, draft: draft.kind === "failed" ? { ...draft, cause: scrub(draft.cause) } : draft };
}

async function fallBack(first: Attempt, fallback: Model<Api> | undefined, job: StoryJob): Promise<Attempt> {
  if (first.draft.kind !== "failed" || !fallback || isSameModel(fallback, first.model)) return first;
  const second = await attempt(fallback, job);
  if (second.draft.kind !== "failed") return second;
  const cause = `${first.draft.cause}. Your fallback model failed too: ${second.draft.cause}`;
  return { ...second, draft: { kind: "failed", cause } };
}

async function askUser(previous: Attempt, job: StoryJob): Promise<Attempt> {
  const { session, request } = job;
  const { draft, model: failed } = previous;
  const isUserThere = request.trigger === "command" && session.ctx.hasUI;
  if (draft.kind !== "failed" || !failed || !isUserThere || !outageOf(session, failed)) return previous;
  const picked = await offerModels(session, request, {
    title: `${draft.cause}.\nWhich model should write the handoff? Its provider is sent excerpts of the conversation.`,
    decline: "None: make it without a model",
    failed,
  });
  return picked ? askUser(await attempt(picked, job), job) : previous;
}

function withAdvice({ draft, model }: Attempt, { session, request }: StoryJob): Draft {
  if (draft.kind !== "failed" || !model) return draft;
  const [other] = otherModels(session, model);
  const named = other ? `add --model ${modelName(other)}, for example` : "add one with /login and name it with --model";
  const advice = request.trigger === "command" ? named : "set handoff.fallbackModel";
  return { ...draft, cause: `${draft.cause}. To have another model write it, ${advice}` };
}

/** Has one model write the story, in as many attempts as it gets. */
async function draftWith(model: Model<Api>, job: StoryJob): Promise<Draft> {
  const { session, request, storyInput } = job;
  const { signal, progress, trigger } = request;
  const { pi, ctx } = session;
  if (isRequestRunning(model)) await sleep(WIND_DOWN_MS, undefined, { signal });
  if (isRequestRunning(model))
    return { kind: "failed", cause: `an earlier request to ${modelName(model)} has not stopped yet` };

  const patience = PATIENCE_MS[trigger];
  const retries = new Retries(SettingsManager.inMemory(pi.getSettings()).getRetrySettings(), patience ?? -1);
  const basis = lastContextEntryId(session.ctx.sessionManager.getBranch());
  const isRunHeld = !ctx.isIdle();
  const prefix = isSameModel(model, ctx.model) && !request.foreign ? findCachedPrefix(session, model) : undefined;
  const onUsage = (usage: Usage): void => job.onUsage(usage, model);
  let asked = 0;
  return draftStory(storyInput, {
    limits: {
      contextWindow: model.contextWindow || Number.POSITIVE_INFINITY,
      maxTokens: model.maxTokens || Number.POSITIVE_INFINITY,
      digestTokens: session.settings().digestTokens,
    },
    cached: prefix,
    retryOnlyTimeouts: patience === undefined,
    async ask(modelRequest): Promise<Answer> {
      progress?.stage(`asking ${model.id}${asked++ > 0 ? " again" : ""}`);
      const answer = await askModel(modelRequest, { session, model, prefix, retries, signal, progress, onUsage });
      const { last } = session.requests;
      if (!last || modelRequest.route !== "aligned" || answer.kind !== "error" || answer.of !== "refused")
        return answer;
      last.wasRefused = true;
      return { ...answer, cause: `${answer.cause}. The next handoff will send it excerpts instead` };
    },
    pause(ms) {
      progress?.stage(`${model.id} timed out; waiting to try again`);
      return sleep(ms, undefined, { signal });
    },
    mayRetry: () =>
      !isRequestRunning(model) &&
      (isRunHeld || ctx.isIdle()) &&
      lastContextEntryId(session.ctx.sessionManager.getBranch()) === basis,
  });
}
