import { setTimeout as sleep } from "node:timers/promises";
import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import { draftStory } from "../../core/story/attempts.ts";
import type { Draft } from "../../core/story/draft.ts";
import type { Commission } from "../../core/story/requests.ts";
import { messageOf } from "../../core/text/errors.ts";
import { lastContextEntryId } from "../../readers/pi/branch.ts";
import type { Session } from "../session/session.ts";
import type { RunningRequest } from "../startup/command-request.ts";
import { type Alignment, align } from "./aligned.ts";
import { askModel, isRequestRunning } from "./ask-model.ts";
import { cacheLife } from "./cache.ts";

/** An aborted request needs a moment to wind down. */
const WIND_DOWN_MS = 1000;

/** What came of asking for a story. */
export interface Writing {
  draft: Draft;
  /** Of every response, the unusable ones too. */
  spent: Usage[];
  /** Set when the user chose another model to go on with. */
  successorModel?: Model<Api>;
}

/** Has the session's model write the story. Only cancelling makes it throw. */
export async function writeWithModel(
  session: Session,
  request: RunningRequest,
  commission: Commission,
): Promise<Writing> {
  const { provider = "", id = "" } = session.ctx.model ?? {};
  const spent: Usage[] = [];
  const onUsage = (usage: Usage): void => {
    if (session.closed.aborted || usage.input + usage.output + usage.cacheRead + usage.cacheWrite === 0) return;
    spent.push(usage);
    if (session.mayStore(request)) session.storeUsage({ provider, model: id, usage });
  };
  const draft = await draftWithModel(session, request, commission, onUsage).catch((error): Draft => {
    request.signal.throwIfAborted();
    return { kind: "failed", cause: `the request could not be made: ${messageOf(error)}` };
  });
  return { draft, spent };
}

async function draftWithModel(
  session: Session,
  { signal, progress, trigger, foreign }: RunningRequest,
  commission: Commission,
  onUsage: (usage: Usage) => void,
): Promise<Draft> {
  const { pi, ctx } = session;
  const { model } = ctx;
  // With none configured, Pi gives a placeholder.
  if (!model || model.provider === "unknown")
    return { kind: "failed", cause: "no model is configured (use /login or /model)" };
  if (isRequestRunning()) await sleep(WIND_DOWN_MS, undefined, { signal });
  if (isRequestRunning()) return { kind: "failed", cause: "an earlier request has not stopped yet" };

  const { digestTokens, timeoutSeconds } = session.settings();
  const retryOnlyTimeouts = trigger === "idle" || trigger === "context";
  const basis = lastContextEntryId(session.branch());
  const isRunHeld = !ctx.isIdle();
  const alignment = foreign ? undefined : alignmentOf(session);
  let asked = 0;
  return draftStory(commission, {
    limits: {
      contextWindow: model.contextWindow || Number.POSITIVE_INFINITY,
      maxTokens: model.maxTokens || Number.POSITIVE_INFINITY,
      digestTokens,
    },
    cached: alignment && { tokens: alignment.contextTokens, mayShow: alignment.mayShow },
    retryOnlyTimeouts,
    ask(request) {
      progress?.stage(
        `asking ${model.id}${asked++ > 0 ? " again" : ""} (${request.route === "aligned" ? "cache-aligned" : "digest"})`,
      );
      return askModel(request, {
        pi,
        ctx,
        model,
        alignment,
        lastRequest: session.requests.last,
        timeoutSeconds,
        retryTransient: !retryOnlyTimeouts,
        signal,
        onText: (characters) => progress?.received(characters),
        onRetry: () => progress?.stage("retrying after a provider error"),
        onResponse: ({ usage }) => onUsage(usage),
      });
    },
    pause(ms) {
      progress?.stage("timed out; waiting to try again");
      return sleep(ms, undefined, { signal });
    },
    mayRetry: () =>
      !isRequestRunning() && (isRunHeld || ctx.isIdle()) && lastContextEntryId(session.branch()) === basis,
  });
}

function alignmentOf(session: Session): Alignment | undefined {
  const { pi, ctx, requests } = session;
  const isWarm = (cacheLife(ctx, requests.last)?.expiresAt ?? 0) > Date.now();
  const contextTokens = isWarm ? ctx.getContextUsage()?.tokens : undefined;
  if (!contextTokens || !requests.last || !ctx.model) return undefined;
  return align({
    ...requests.last,
    api: ctx.model.api,
    branch: session.branch(),
    projection: ctx.sessionManager.buildSessionProjection(),
    contextTokens,
    blockImages: pi.getSettings().images?.blockImages === true,
  });
}
