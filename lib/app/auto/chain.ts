/**
 * One session's part in an automatic chain, as a pure state machine.
 *
 * watching → requested → writing → stopping → switching → moved
 *
 * The handoff is written while the run is held at the end of a step, so a failure just lets the run go on.
 * The run is stopped only when its next step starts, which tells an agent at work from one that had finished.
 */
export type Stage = "watching" | "requested" | "writing" | "stopping" | "resuming" | "switching" | "moved";

export interface ChainState {
  on: boolean;
  stage: Stage;
  /** We stopped an agent that was still at work, so some session must take the work up again. */
  interrupted: boolean;
}

export interface ChainConditions {
  /** Undefined while usage is unknown. */
  percent?: number;
  threshold: number;
  paused: boolean;
  /** Why this part must not have a successor. */
  stopReason?: string;
  /** Messages are queued, and must be answered here first. */
  hasQueue: boolean;
}

export type ChainEvent =
  | { type: "on"; conditions: ChainConditions; idle: boolean }
  | { type: "off" | "escape" | "ask" | "turnStart" | "exit" | "switched" }
  /** The model or the context changed, or everything was paused: what was being written no longer applies. */
  | { type: "outdated" }
  | { type: "safePoint"; conditions: ChainConditions }
  | { type: "settled"; aborted: boolean; conditions: ChainConditions }
  | { type: "written"; idle: boolean }
  | { type: "failed"; cause: string };

export type ChainEffect =
  | { type: "remember"; on: boolean; reason?: string }
  | { type: "write" | "abortWrite" | "stopRun" | "toEditor" }
  | { type: "release" | "open"; resumeWork: boolean };

type Transition = [ChainState, ChainEffect[]];

/** For the effect "release" with `resumeWork`: the agent was stopped for a handoff that then failed. */
export const GO_ON_HERE = "The handoff did not take place. Go on with the task where you stopped.";

/** For the effect "remember" with a reason. */
export function stoppedNotice(reason: string): string {
  return `Auto handoff stopped and is now off: ${reason}. The work stays in this session.`;
}

export function initialChain(on: boolean): ChainState {
  return { on, stage: "watching", interrupted: false };
}

export function advance(state: ChainState, event: ChainEvent): Transition {
  if (state.stage === "moved") return [state, []];
  if (event.type === "on") return turnOn(state, event.conditions, event.idle);
  if (state.stage === "switching") return whileSwitching(state, event);
  switch (event.type) {
    case "off":
      return turnOff(state);
    case "escape":
    case "exit":
      return abandon(state, { type: "toEditor" });
    case "safePoint":
      return atSafePoint(state, event.conditions);
    case "settled":
      return whenSettled(state, event.aborted, event.conditions);
    default:
      return inStage(state, event) ?? [state, []];
  }
}

/** The events that mean something in one stage only. */
function inStage(state: ChainState, event: ChainEvent): Transition | undefined {
  if (state.stage === "writing" && event.type === "failed") return turnOff(state, event.cause);
  if (state.stage === "writing" && event.type === "written")
    return event.idle ? open(state) : [{ ...state, stage: "stopping" }, []];
  switch (`${event.type} while ${state.stage}` as const) {
    case "ask while watching":
      return [{ ...state, stage: "requested" }, []];
    case "outdated while requested":
    case "outdated while writing":
      return abandon(state, { type: "release", resumeWork: false });
    case "turnStart while stopping":
      return [{ ...state, interrupted: true }, [{ type: "stopRun" }]];
    default:
      return undefined;
  }
}

/** The host is replacing the session, which nothing of ours can call off. */
function whileSwitching(state: ChainState, event: ChainEvent): Transition {
  if (event.type === "failed") return turnOff(state, event.cause);
  return event.type === "switched" ? [{ on: false, stage: "moved", interrupted: false }, []] : [state, []];
}

function turnOn(state: ChainState, conditions: ChainConditions, idle: boolean): Transition {
  const { percent, threshold, paused } = conditions;
  const isDue = state.stage === "watching" && !paused && percent !== undefined && percent >= (threshold * 2) / 3;
  const next: ChainState = { ...state, on: true, stage: isDue ? "requested" : state.stage };
  const [after, effects] = isDue && idle ? atSafePoint(next, conditions) : [next, []];
  return [after, [{ type: "remember", on: true }, ...effects]];
}

function whenSettled(state: ChainState, aborted: boolean, conditions: ChainConditions): Transition {
  if (state.stage === "resuming") return abandon(state, { type: "release", resumeWork: true });
  if (aborted && !state.interrupted) return abandon(state, { type: "toEditor" });
  if (state.stage === "stopping") return open(state);
  return state.stage === "requested" ? atSafePoint(state, conditions) : [state, []];
}

function atSafePoint(
  state: ChainState,
  { percent, threshold, paused, stopReason, hasQueue }: ChainConditions,
): Transition {
  const isOver = state.on && state.stage === "watching" && percent !== undefined && percent >= threshold;
  if (!isOver && state.stage !== "requested") return [state, []];
  if (paused) return [{ ...state, stage: "watching" }, []];
  if (stopReason) return turnOff(state, stopReason);
  return hasQueue ? [{ ...state, stage: "requested" }, []] : [{ ...state, stage: "writing" }, [{ type: "write" }]];
}

function open(state: ChainState): Transition {
  return [{ ...state, stage: "switching" }, [{ type: "open", resumeWork: state.interrupted }]];
}

function turnOff(state: ChainState, reason?: string): Transition {
  const remember: ChainEffect = { type: "remember", on: false, reason };
  // A run that we have already stopped must settle before it can be started again.
  if (state.interrupted && state.stage !== "switching") return [{ ...state, on: false, stage: "resuming" }, [remember]];
  const [next, effects] = abandon({ ...state, on: false }, { type: "release", resumeWork: state.interrupted });
  return [next, [remember, ...effects]];
}

/** Stays in this session. `handBack` says what becomes of the messages that were held. */
function abandon(state: ChainState, handBack: ChainEffect): Transition {
  const isHolding = state.stage !== "watching" && state.stage !== "requested";
  const stop: ChainEffect[] = state.stage === "writing" ? [{ type: "abortWrite" }] : [];
  return [initialChain(state.on), isHolding ? [...stop, handBack] : []];
}
