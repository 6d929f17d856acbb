import { callSubject } from "./calls.ts";
import type { InjectedStep, Step, UserStep } from "./record.ts";
import { asksUser, dependsOn, givesDetail, isQuestion, kindOfWords, type MessageKind } from "./turn-words.ts";

/**
 * One of the texts that together say what was asked:
 * - "request": the user's message, or the goal that they typed for a handoff;
 * - "plan": a plan that the user approved;
 * - "handed over": the Goal of a handoff that does not give the user's words;
 * - "offer" and "approval": a reply that the user accepted, and their words for that;
 * - "go on": the user's words to go on, after a reply that offered nothing;
 * - "context": a reply that the request refers to;
 * - "broken off": an earlier request, which this one broke in on.
 */
export interface Asked {
  role: "request" | "plan" | "handed over" | "offer" | "approval" | "go on" | "context" | "broken off";
  text: string;
  /** Absent for what a handoff brought. */
  step?: Step;
}

/** A request with its steers and approvals, and how it ended. */
export interface Turn {
  /** What governs comes first. */
  asked: Asked[];
  /** Sent while the agent worked. One is open if nothing followed it. */
  steers: { text: string; step?: UserStep; isOpen: boolean }[];
  /** Queued, and never given to the agent. */
  undelivered: string[];
  state: "answered" | "unfinished";
  /** The agent's last words in this turn. */
  reply?: string;
  /** What stopped an unfinished turn, if the log says. */
  error?: string;
  /** The last calls of an unfinished turn that have no result, or were stopped or refused. */
  cutOff: CutOffCall[];
}

export interface CutOffCall {
  subject: string;
  ending: "unanswered" | "interrupted" | "blocked";
}

/** The turn that a handoff brought into the session, at the position `at`. */
export interface InheritedTurn {
  at: number;
  turn: Turn;
}

/** A message that found the agent idle, and all that followed it up to the next such message. */
interface Run {
  opener?: UserStep;
  inherited?: Turn;
  steers: UserStep[];
  /** The agent's own replies, calls and questions. */
  work: Step[];
}

/** The `from` of a plan that the user approved in the middle of a turn. */
export const APPROVED_PLAN = "approved plan";
/** After this long without a step the agent was not at work any more, though the log shows no end. */
const IDLE_MS = 30 * 60_000;

/** The session's turns, oldest first. The last one says where the work stands. */
export function turnsOf(steps: Step[], inherited?: InheritedTurn): Turn[] {
  const turns: Turn[] = [];
  for (const run of runsOf(steps, inherited)) {
    if (run.inherited) turns.push(structuredClone(run.inherited));
    const previous = turns.at(-1);
    const asked = askedIn(run, previous);
    if (previous && !asked) goOn(previous, run);
    else turns.push(withOutcome(newTurn(asked ?? []), run));
  }

  const lastSent = steps.findLastIndex((step) => isSent(step) && kindOf(step) === "request");
  const queued = steps.slice(lastSent + 1).flatMap((step) => (step.kind === "user" && step.undelivered ? [step] : []));
  if (queued.length > 0 && turns.length === 0) turns.push(newTurn([]));
  turns.at(-1)?.undelivered.push(...queued.map(requestText));
  return turns;
}

export function newTurn(asked: Asked[]): Turn {
  return { asked, steers: [], undelivered: [], state: "unfinished", cutOff: [] };
}

/** A run that asks for nothing new belongs to the turn before it. Mere talk leaves that turn as it was. */
function goOn(turn: Turn, run: Run): void {
  const { opener, work } = run;
  const resumes = turn.state === "unfinished" && work.length > 0 && (!opener || kindOf(opener) !== "small talk");
  const words = lastWords(work);
  if (resumes || hasActed(run)) withOutcome(turn, run);
  // An offer that is made in answer to a handoff can be accepted like any other.
  else if (words && !opener && asksUser(words)) turn.reply = words;
}

function hasActed({ work }: Run): boolean {
  return work.some((step) => step.kind !== "reply");
}

function runsOf(steps: Step[], inherited?: InheritedTurn): Run[] {
  const at = inherited?.at ?? Number.POSITIVE_INFINITY;
  const before = steps.filter((step) => step.at < at);
  const after = steps.filter((step) => step.at >= at);
  const first = runsIn(before).filter(({ opener, work }) => opener || work.length > 0);
  return inherited ? [...first, ...runsIn(after, inherited.turn)] : first;
}

function runsIn(steps: Step[], inherited?: Turn): Run[] {
  let run: Run = { inherited, steers: [], work: [] };
  const runs = [run];
  for (const step of steps) {
    if (isWork(step)) run.work.push(step);
    else if (!isSent(step)) continue;
    else if (isAtWork(run.work.at(-1), step)) run.steers.push(step);
    else {
      run = { opener: step, steers: [], work: [] };
      runs.push(run);
    }
  }
  return runs;
}

function isWork(step: Step): boolean {
  return (
    step.kind === "reply" ||
    step.kind === "answer" ||
    (step.kind === "call" && step.by === "agent") ||
    isApprovedPlan(step)
  );
}

export function isApprovedPlan(step: Step): step is InjectedStep {
  return step.kind === "injected" && step.from === APPROVED_PLAN;
}

function isSent(step: Step): step is UserStep {
  return step.kind === "user" && !step.isAside && !step.undelivered && Boolean(requestText(step) || step.plan);
}

function isAtWork(last: Step | undefined, message: UserStep): boolean {
  if (!last || message.plan) return false;
  const lastTime = (last.kind === "call" ? last.endedAt : undefined) ?? last.time;
  if (lastTime && message.time && message.time - lastTime > IDLE_MS) return false;
  if (last.kind === "call") return last.result.kind !== "unanswered" && last.result.kind !== "interrupted";
  return last.kind !== "reply" || last.end === "tools";
}

function kindOf({ skill, plan, images, words }: UserStep): MessageKind {
  return skill || plan || images > 0 ? "request" : kindOfWords(words);
}

/** What a run's first message asks for. Undefined if it only goes on with the turn before, or asks for nothing. */
function askedIn(run: Run, previous: Turn | undefined): Asked[] | undefined {
  const step = run.opener;
  if (!step) return undefined;
  const text = requestText(step);
  const kind = kindOf(step);
  const request: Asked[] = text ? [{ role: "request", text, step }] : [];
  if (step.plan) return [{ role: "plan", text: step.plan, step }, ...request];
  if (!previous) return request;
  if (kind === "request") return afterRequest(step, text, previous);

  const { state, reply = "" } = previous;
  const accepts = hasActed(run) || kind === "approval" || (kind === "acknowledgement" && asksUser(reply));
  if (state === "unfinished" || !accepts || !reply) return undefined;
  const goesOn = stillAsked(previous);
  if (asksUser(reply)) return [...goesOn, { role: "offer", text: reply }, { role: "approval", text, step }];
  return [...goesOn, { role: goesOn.length > 0 ? "go on" : "request", text, step }, { role: "context", text: reply }];
}

/** A question is over once it is answered, while other requests go on through an offer. */
function stillAsked({ asked }: Turn): Asked[] {
  return asked.slice(0, 1).filter((part) => part.role !== "offer" && !isQuestion(part.text) && asksForWork(part));
}

/** A word or two that give a detail which the agent asked for, such as "Postgres", leave the request as it was. */
function afterRequest(step: UserStep, text: string, previous: Turn): Asked[] {
  const { state, reply = "" } = previous;
  const goesOn = state === "answered" && !step.skill && givesDetail(text, reply) ? stillAsked(previous) : [];
  return [...goesOn, { role: goesOn.length > 0 ? "go on" : "request", text, step }, ...backgroundOf(text, previous)];
}

/** What a new request needs from the turn before it, to be understood. */
function backgroundOf(request: string, { state, reply, asked }: Turn): Asked[] {
  if (state === "answered") return reply && dependsOn(request, reply) ? [{ role: "context", text: reply }] : [];
  // Of several corrections in a row, the request that they all correct is kept, and the latest one.
  return [asked.find(({ role }) => role === "broken off"), asked.find(({ role }) => role === "offer") ?? asked[0]]
    .filter((part) => part !== undefined)
    .filter((part) => part.text !== request && asksForWork(part))
    .map((part) => ({ ...part, role: "broken off" }));
}

function asksForWork({ text }: Asked): boolean {
  return Buffer.byteLength(text) > 5 && kindOfWords(text) === "request";
}

/** Adds a run's steers to the turn, and sets how the turn ended. */
function withOutcome(turn: Turn, { work, steers }: Run): Turn {
  const shown = work.filter((step) => step.kind !== "reply" || step.end !== "interrupted" || step.text.trim());
  const lastAt = shown.at(-1)?.at ?? Number.NEGATIVE_INFINITY;
  const last = shown.at(-1);
  if (last) {
    for (const steer of turn.steers) steer.isOpen = false;
    turn.undelivered = [];
    turn.cutOff = lastCutOff(shown);
  }
  for (const step of steers.filter((steer) => kindOf(steer) === "request"))
    turn.steers.push({ text: requestText(step), step, isOpen: step.at > lastAt });

  const plan = work.findLast(isApprovedPlan);
  if (plan)
    turn.asked = [
      ...turn.asked.filter(({ role }) => role === "request"),
      { role: "plan", text: plan.text, step: plan },
    ];

  const question = openQuestion(work.at(-1));
  const isAnswered = question !== undefined || (last?.kind === "reply" && last.end === "done");
  turn.state = isAnswered ? "answered" : "unfinished";
  turn.reply = question ?? lastWords(work) ?? turn.reply;
  // The calls of a message that was interrupted come after it.
  const end = work.findLast((step) => !isCutOff(step));
  const isInterrupted = !isAnswered && end?.kind === "reply" && end.end === "interrupted";
  turn.error = isInterrupted ? end.error || "interrupted" : undefined;
  return turn;
}

function openQuestion(step: Step | undefined): string | undefined {
  return step?.kind === "answer" && !step.chosen.length && !step.typed && !step.result ? step.question : undefined;
}

/** Of the calls since the agent last spoke. They run side by side, so one with no result may precede one that ended. */
function lastCutOff(work: Step[]): CutOffCall[] {
  const calls = work.slice(work.findLastIndex((step) => step.kind !== "call") + 1);
  const lastEnded = calls.findLastIndex((step) => !isCutOff(step));
  return calls.filter((step, index) => index > lastEnded || hasNoResult(step)).flatMap(cutOffCall);
}

function hasNoResult(step: Step): boolean {
  return step.kind === "call" && step.result.kind === "unanswered";
}

function isCutOff(step: Step): boolean {
  return cutOffCall(step).length > 0;
}

function cutOffCall(step: Step): CutOffCall[] {
  if (step.kind !== "call") return [];
  const ending = step.result.kind;
  const isCut = ending === "unanswered" || ending === "interrupted" || ending === "blocked";
  return isCut ? [{ subject: callSubject(step), ending }] : [];
}

function lastWords(work: Step[]): string | undefined {
  const reply = work.findLast((step) => step.kind === "reply" && step.text.trim());
  return reply?.kind === "reply" ? reply.text.trim() : undefined;
}

function requestText({ skill, words, images }: UserStep): string {
  return [skill && `/skill:${skill.name}`, words, images > 0 && "[image]"].filter(Boolean).join(" ");
}

/** What governs the last turn, for a list of sessions. */
export function latestRequest(steps: Step[]): Asked | undefined {
  return turnsOf(steps).at(-1)?.asked[0];
}

export interface UserRequest {
  text: string;
  step: UserStep;
  /** The agent ended a reply after it, without being interrupted first. */
  answered: boolean;
}

/** Every message that the agent got from the user. */
export function userRequests(steps: Step[]): UserRequest[] {
  return runsOf(steps).flatMap(({ opener, steers, work }) => {
    const answered = work.some((step) => step.kind === "reply" && step.end === "done");
    const messages = [...(opener ? [opener] : []), ...steers];
    return messages.map((step) => ({ text: requestText(step), step, answered })).filter(({ text }) => text);
  });
}

/** Not a mistyped command, a greeting or a bare "ok". */
export function isRealRequest({ step }: UserRequest): boolean {
  return kindOf(step) === "request";
}

/** The messages that brought images since the agent last finished a reply. */
export function unfinishedWithImages(steps: Step[]): { at: number; images: number }[] {
  const open = steps.slice(steps.findLastIndex((step) => step.kind === "reply" && step.end === "done") + 1);
  return open.flatMap((step) => ("images" in step && step.images ? [{ at: step.at, images: step.images }] : []));
}

export function unfinishedImages(steps: Step[]): number {
  return unfinishedWithImages(steps).reduce((sum, { images }) => sum + images, 0);
}
