// When an automatic chain may go on. A chain is one piece of work in several sessions, which are its parts.
import { resolve } from "node:path";
import { hasFailed } from "../../core/record/calls.ts";
import type { CallStep, SessionRecord } from "../../core/record/record.ts";
import { isPaused } from "../../store/store.ts";
import type { Host } from "../host.ts";
import type { ChainConditions, ChainState } from "./chain.ts";

/** What a part knows of its chain. The host keeps it with the session; the first part has none. */
export interface ChainLink {
  /** Names the chain's folder under `.handoff`. */
  id: string;
  part: number;
  title: string;
  /** The log of the chain's first session. */
  rootFile?: string;
  /** The user's original request, then their latest ones. */
  requests: string[];
  /** The files that this part's handoff lists. */
  files?: string[];
}

export interface PartState {
  link?: ChainLink;
  /** How full the context was at this part's first request. */
  startPercent?: number;
}

/** What the state machine needs at each safe point. `hasQueue` says that messages wait to be answered here. */
export function chainConditions(host: Host, state: ChainState, part: PartState, hasQueue: boolean): ChainConditions {
  const threshold = host.settings().values.autoPercent;
  const percent = host.contextUsage?.()?.percent;
  // The stop rules read the whole session, so they are asked only when a handoff may be due.
  const mayBeDue = state.stage !== "watching" || (percent ?? 0) >= (threshold * 2) / 3;
  return {
    percent,
    threshold,
    paused: isPaused(),
    stopReason: mayBeDue ? stopReason(host, part) : undefined,
    hasQueue,
  };
}

/** Why this part must not have a successor. Each reason ends a loop that would only spend money. */
export function stopReason(host: Host, { link, startPercent = 0 }: PartState): string | undefined {
  const { maxParts, autoPercent } = host.settings().values;
  const part = link?.part ?? 1;
  if (part >= maxParts)
    return `this is part ${part}, and the setting handoff.maxParts is ${maxParts}; raise it to go further`;
  if (!link) return undefined;
  if (startPercent >= autoPercent) return startsTooFull(startPercent, autoPercent);
  if (didWork(host.session.record(), link)) return undefined;
  return `part ${part} did no work before it filled up, so another would do no better`;
}

export function startsTooFull(percent: number, threshold: number): string {
  return `a fresh session already starts at ${Number(percent.toFixed(1))}%, over the ${threshold}% at which it would hand off again; raise the setting handoff.autoPercent`;
}

/** Reading again what the handoff already lists is not work, nor is using our tools. A message from the user is. */
function didWork({ steps, source }: SessionRecord, { files = [] }: ChainLink): boolean {
  const listed = new Set(files.map((path) => resolve(source.directory, path)));
  const isKnown = (path: string): boolean => listed.has(resolve(source.directory, path)) || /\.handoff[\\/]/.test(path);
  const isWork = (call: CallStep): boolean => {
    const { actions, tool, result, by } = call;
    const isRereading = actions.length > 0 && actions.every((each) => each.kind === "read" && isKnown(each.path));
    const hasRun = !hasFailed(call) && result.kind !== "unanswered";
    return hasRun && by !== "user" && !isRereading && !tool.includes("handoff");
  };
  return steps.some((step) =>
    step.kind === "call" ? isWork(step) : step.kind === "user" && !step.handoff && !step.isAside,
  );
}
