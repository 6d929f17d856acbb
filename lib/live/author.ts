import { setTimeout as sleep } from "node:timers/promises";
import type { Usage } from "@earendil-works/pi-ai";
import { type Alignment, align } from "../draft/aligned.ts";
import { type Draft, draftStory } from "../draft/attempts.ts";
import { cacheLife } from "../host/cache.ts";
import { askModel, isRequestRunning } from "../host/model.ts";
import type { Observed } from "../observe/observe.ts";
import { contextMark } from "../session/branch.ts";
import type { Order } from "./produce.ts";
import type { Session } from "./session.ts";

/** An aborted request needs a moment to wind down. */
const WIND_DOWN_MS = 1000;

/** Has the session's model write the story. Every response's usage goes to `onUsage`. */
export async function draftWithModel(
  session: Session,
  order: Order & { signal: AbortSignal },
  observed: Observed,
  goal: string,
  onUsage: (usage: Usage) => void,
): Promise<Draft> {
  const { pi, ctx } = session;
  const { model } = ctx;
  const { signal, progress, trigger } = order;
  // With none configured, Pi gives a placeholder.
  if (!model || model.provider === "unknown")
    return { route: "facts", cause: "no model is configured (use /login or /model)" };
  if (isRequestRunning()) await sleep(WIND_DOWN_MS, undefined, { signal });
  if (isRequestRunning()) return { route: "facts", cause: "an earlier request has not stopped yet" };

  const { digestTokens, timeoutSeconds } = session.settings();
  const frugal = trigger === "idle" || trigger === "context";
  const basis = contextMark(session.branch());
  const isRunHeld = !ctx.isIdle();
  let asked = 0;
  return draftStory(observed, goal, {
    limits: {
      contextWindow: model.contextWindow || Number.POSITIVE_INFINITY,
      maxTokens: model.maxTokens || Number.POSITIVE_INFINITY,
      digestTokens,
    },
    alignment: alignmentOf(session),
    frugal,
    ask(request) {
      progress?.stage(
        `asking ${model.id}${asked++ > 0 ? " again" : ""} (${request.route === "aligned" ? "cache-aligned" : "digest"})`,
      );
      return askModel(request, {
        pi,
        ctx,
        model,
        lastRequest: session.requests.last,
        timeoutSeconds,
        retryTransient: !frugal,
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
    mayRetry: () => !isRequestRunning() && (isRunHeld || ctx.isIdle()) && contextMark(session.branch()) === basis,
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
