import { setTimeout as sleep } from "node:timers/promises";
import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { lastContextEntryId } from "../../../agents/pi/branch.ts";
import { type Answer, draftStory } from "../../../core/story/attempts.ts";
import type { Draft } from "../../../core/story/draft.ts";
import type { StoryInput } from "../../../core/story/requests.ts";
import { replyOf } from "../session/replies.ts";
import type { Session } from "../session/session.ts";
import type { RunningRequest } from "../startup/command-request.ts";
import { type Alignment, findCachedPrefix } from "./aligned.ts";
import { askModel, isRequestRunning } from "./ask-model.ts";
import { isSameModel, modelName } from "./find-model.ts";
import { noteAnswer } from "./outages.ts";
import { inputOf, isCacheWorthUsing } from "./price.ts";
import { Retries } from "./retries.ts";

/** An aborted request needs a moment to wind down. */
const WIND_DOWN_MS = 1000;
/** How long we wait between retries, in all. A person is waiting for a command; a chain that gives up loses more. */
const PATIENCE_MS: Partial<Record<RunningRequest["trigger"], number>> = { command: 6000, chain: 60_000 };

export interface Assignment {
  session: Session;
  request: RunningRequest;
  storyInput: StoryInput;
  onUsage(usage: Usage, model: Model<Api>): void;
}

/** Has one model write the story, in as many attempts as it gets. */
export async function draftWith(model: Model<Api>, assignment: Assignment): Promise<Draft> {
  const { session, request, storyInput } = assignment;
  const { signal, progress, trigger } = request;
  const { pi, ctx } = session;
  if (isRequestRunning(model)) await sleep(WIND_DOWN_MS, undefined, { signal });
  if (isRequestRunning(model))
    return { kind: "failed", cause: `an earlier request to ${modelName(model)} has not stopped yet` };

  const patience = PATIENCE_MS[trigger];
  const retries = new Retries(SettingsManager.inMemory(pi.getSettings()).getRetrySettings(), patience ?? -1);
  const basis = lastContextEntryId(session.branch());
  const isRunHeld = !ctx.isIdle();
  const alignment = isSameModel(model, ctx.model) && !request.foreign ? alignIfCheap(session, model) : undefined;
  const onUsage = (usage: Usage): void => assignment.onUsage(usage, model);
  let asked = 0;
  return draftStory(storyInput, {
    limits: {
      contextWindow: model.contextWindow || Number.POSITIVE_INFINITY,
      maxTokens: model.maxTokens || Number.POSITIVE_INFINITY,
      digestTokens: session.settings().digestTokens,
    },
    cached: alignment,
    retryOnlyTimeouts: patience === undefined,
    async ask(modelRequest): Promise<Answer> {
      progress?.stage(`asking ${model.id}${asked++ > 0 ? " again" : ""}`);
      const answer = await askModel(modelRequest, { session, model, alignment, retries, signal, progress, onUsage });
      noteAnswer(session, model, answer);
      return answer;
    },
    pause(ms) {
      progress?.stage(`${model.id} timed out; waiting to try again`);
      return sleep(ms, undefined, { signal });
    },
    mayRetry: () =>
      !isRequestRunning(model) && (isRunHeld || ctx.isIdle()) && lastContextEntryId(session.branch()) === basis,
  });
}

function alignIfCheap(session: Session, model: Model<Api>): Alignment | undefined {
  const alignment = findCachedPrefix(session);
  const usage = replyOf(session.branch().findLast((entry) => replyOf(entry)?.usage?.totalTokens))?.usage;
  if (!alignment || !usage) return undefined;
  const conversation = { ...alignment, sentTokens: inputOf(usage) };
  return isCacheWorthUsing(model, conversation, session.settings().digestTokens) ? alignment : undefined;
}
