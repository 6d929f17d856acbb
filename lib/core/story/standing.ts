// Where the work stands: the last turn as a handoff states it, and as the next session reads it back.
import {
  type Excerpt,
  isUsers,
  isWithoutStory,
  ONLY_QUOTES,
  quoteExcerpt,
  readExcerpts,
} from "../document/sections/excerpts.ts";
import { GOAL_LABEL } from "../document/title.ts";
import type { ReadHandoff, Story } from "../document/types.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import type { IncomingHandoff } from "../ledger/incoming.ts";
import type { Mode } from "../record/record.ts";
import { asksUser, kindOfWords } from "../record/turn-words.ts";
import { type Asked, type CutOffCall, newTurn, type Turn, turnsOf } from "../record/turns.ts";
import { clipBytes, clipEnd, clipMiddle, clipStart, codeSpan, oneLine, unescapeLineStart } from "../text/text.ts";
import { shortSubject, withoutScriptBodies } from "./conversation/shorten.ts";

export interface Standing extends Turn {
  mode?: Mode;
  /** The work of other handoffs that came in with this one, and that nothing has been done on since. */
  others?: { state: Turn["state"]; request: string }[];
}

/** The session, and the goal that the user typed for its handoff or else "". */
interface Subject {
  facts: SessionFacts;
  goal: string;
}

/** What `--json` and the library give. */
export interface TurnSummary {
  state: "answered" | "unfinished";
  request: string;
  reply?: string;
  mode?: string;
}

const ASKED_LABELS: Record<Asked["role"], string> = {
  request: "The user's request",
  plan: "The plan that the user approved",
  "handed over": "The goal of an earlier handoff, which may be a model's words",
  offer: "The agent's offer, which the user accepted",
  approval: "The user accepted it with",
  "go on": "The user told the agent to go on, with",
  context: "It follows this reply of the agent",
  "broken off": "It broke in on this earlier request, which it may correct or replace",
};

export const LABELS = {
  goal: GOAL_LABEL,
  whole: "The same request, at more length",
  reply: "The agent's last reply ended",
  remark: "The agent's last words before it stopped",
  pendingPlan: "The plan that waits for the user's approval",
  pastSteer: "The user said this meanwhile, and the agent went on after it",
  openSteer: "The user added this, and the agent has not acted on it",
  undelivered: "The user queued this message, not yet seen by the agent",
  answered: "The request of another piece of work, which was answered",
  unfinished: "The request of another piece of work, which is unfinished",
};

const CUT_OFF: Record<CutOffCall["ending"], { fact: string; advice: string }> = {
  unanswered: { fact: "has no result in the log", advice: "Find out whether it took effect before you repeat it." },
  interrupted: { fact: "was stopped while it ran", advice: "Find out how far it got before you repeat it." },
  blocked: { fact: "was refused", advice: "Do not repeat it unless the user agrees." },
};

const PLAN_MODE = "Mode: plan mode is on. The session was only planning";
const PLAN_WAITS = ", and its plan waits for the user's approval.";
const INTERRUPTED = "The last turn was interrupted.";
const INTERRUPT = /^(?:(?:request|operation|this operation) (?:was )?)?(?:aborted|interrupted|stopped|cancell?ed)\b/i;
const MAX_CUT_OFF = 3;
/** In characters, for what the state block quotes. */
const QUOTED = { goal: 240, asked: 480, message: 200, context: 450 };
const MAX_SUMMARY_TEXT = 6000;

/** Several parts of a handoff ask, and must get the same answer. */
const standings = new WeakMap<SessionFacts, Standing>();

export function standingOf(facts: SessionFacts): Standing {
  const standing = standings.get(facts) ?? findStanding(facts);
  standings.set(facts, standing);
  return standing;
}

function findStanding({ steps, record, arrivals }: SessionFacts): Standing {
  const arrival = arrivals.at(-1);
  const isWorkedOn = ({ at }: IncomingHandoff): boolean =>
    steps.some((step) => step.kind === "call" && step.by === "agent" && step.at > at && step.at < (arrival?.at ?? 0));
  const pieces = arrivals.filter((handoff) => !isWorkedOn(handoff)).map(inheritedFrom);
  const inherited = arrival && { at: arrival.at, turn: joined(pieces) };
  const none: Turn = { ...newTurn([]), state: "answered" };
  const turn: Standing = turnsOf(steps, inherited).at(-1) ?? none;
  const hasBuilt = steps.some(
    (step) => step.kind === "call" && step.at > (arrival?.at ?? 0) && step.actions.some(({ kind }) => kind === "write"),
  );
  const mode = record.mode ?? (hasBuilt ? undefined : turn.mode);
  // The call that puts a plan to the user has no result until they decide.
  const waits = mode?.pendingPlan && !turn.error && turn.cutOff.some(({ ending }) => ending === "unanswered");
  return waits ? { ...turn, mode, state: "answered", cutOff: [] } : { ...turn, mode };
}

/** Of several pieces of work, the last unfinished one governs. A mode of any of them limits all. */
function joined(pieces: Standing[]): Standing {
  const main = pieces.findLast(({ state }) => state === "unfinished") ?? pieces.at(-1) ?? newTurn([]);
  const requestOf = ({ asked }: Turn): string =>
    governing(asked)
      .map(({ text }) => text)
      .join("\n\n");
  const others = pieces.flatMap((piece) => [
    ...(piece.others ?? []),
    { state: piece.state, request: requestOf(piece) },
  ]);
  return {
    ...main,
    mode: pieces.findLast(({ mode }) => mode)?.mode,
    others: others.filter(({ request }) => request && request !== requestOf(main)),
  };
}

export function turnSummary(facts: SessionFacts): TurnSummary {
  return summaryOf(standingOf(facts), facts.clean);
}

/** The last turn of the session that a handoff was made of, as far as its text shows it. */
export function turnStatedIn(handoff: ReadHandoff): TurnSummary {
  return summaryOf(readStanding(handoff), (text) => text);
}

function summaryOf({ state, asked, reply, mode }: Standing, clean: (text: string) => string): TurnSummary {
  const fit = (text: string): string => clipMiddle(clean(text), MAX_SUMMARY_TEXT);
  const request = governing(asked).map(({ text }) => fit(text));
  return {
    state,
    request: request.join("\n\n"),
    ...(reply && { reply: fit(reply) }),
    ...(mode && { mode: mode.name }),
  };
}

function governing(asked: Asked[]): Asked[] {
  return asked.filter(({ role }) => !["approval", "go on", "context", "broken off"].includes(role));
}

/**
 * The lines that follow a handoff's opening, before its first third-level heading.
 * Without a story they leave the user's words to Goal and Status, which come next.
 */
export function stateBlock({ facts, goal }: Subject, hasStory: boolean): string {
  const standing = standingOf(facts);
  const { asked, steers, undelivered } = standing;
  const short = (label: string, text: string, limit: number): string =>
    quoteExcerpt({ label, text: clipEnd(oneLine(facts.clean(text)), limit) });
  const waiting = [
    ...steers.filter(({ isOpen }) => isOpen).map(({ text }) => short(LABELS.openSteer, text, QUOTED.message)),
    ...undelivered.map((text) => short(LABELS.undelivered, text, QUOTED.message)),
  ];
  const request = asked.filter(({ role }) => role !== "context" && role !== "broken off");
  return [
    [...stateLines(standing, facts), ...(hasStory ? [] : [ONLY_QUOTES])].join("\n"),
    ...(goal ? [short(LABELS.goal, goal, QUOTED.goal)] : []),
    ...(hasStory ? [...askedExcerpts(request, facts, QUOTED.asked).map(quoteExcerpt), ...waiting.slice(-3)] : []),
  ].join("\n\n");
}

/** The state and the mode, in code's words. */
export function stateLines(standing: Standing, facts: SessionFacts): string[] {
  const { state, mode, cutOff } = standing;
  const plan = mode?.pendingPlan === undefined ? "." : PLAN_WAITS;
  return [
    `State: ${state}. ${howItEnded(standing, facts)}`,
    ...cutOff.slice(-1).map((call) => `${cutOffFact(call, facts)}.`),
    ...(mode ? [PLAN_MODE + plan] : []),
  ];
}

function howItEnded({ state, reply, error, asked }: Standing, facts: SessionFacts): string {
  if (state === "unfinished") {
    if (!error) return "The log ends before the agent's reply to the last request.";
    if (INTERRUPT.test(error)) return INTERRUPTED;
    return `The last turn stopped on ${shortCode(error, facts)}.`;
  }
  if (!reply && asked.length === 0) return "The log holds no request.";
  const asks = reply && asksUser(reply) ? ", with a question or an offer that the user has not taken up" : "";
  return `The agent replied to the last request${asks}.`;
}

function cutOffFact({ subject, ending }: CutOffCall, facts: SessionFacts): string {
  return `The call ${shortCode(subject, facts)} ${CUT_OFF[ending].fact}`;
}

function shortCode(text: string, { clean, paths }: SessionFacts): string {
  return codeSpan(
    shortSubject(oneLine(withoutScriptBodies(clean(text)).replace(`cd ${paths.displayAbsolute(paths.root)} && `, ""))),
  );
}

/** What was asked, in about `room` characters. A request keeps its start, and a reply its end, where it asks. */
export function askedExcerpts(asked: Asked[], { clean }: SessionFacts, room: number): Excerpt[] {
  const parts = asked.map(({ role, text }) => ({ role, text: clean(text).trim(), limit: 0 }));
  for (const part of parts) if (part.role === "context") part.text = clipStart(part.text, QUOTED.context);
  let left = room;
  for (const [index, part] of parts.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    part.limit = Math.min(part.text.length, Math.floor(left / (parts.length - index)));
    left -= part.limit;
  }
  return parts.map(({ role, text, limit }) => ({
    label: ASKED_LABELS[role],
    text: (role === "offer" || role === "context" ? clipStart : clipEnd)(text, limit),
  }));
}

/** A model's story with the state above it, and with what the state demands above its Task. */
export function withStanding(input: Subject, { context, task }: Story): Story {
  const { facts, goal } = input;
  const standing = standingOf(facts);
  const waits = standing.state === "answered" && !goal && standing.undelivered.length === 0;
  const lines = [
    ...cautions(standing, facts, goal !== ""),
    ...(waits ? ["The last request was answered, so wait for the user. Start no step below unless they ask."] : []),
  ];
  // A quote of the model's must not pass for one of the state block's.
  const heading = /^>/m.test(context.split(/^### /m, 1)[0] ?? "") ? "### Status" : "";
  return {
    context: [stateBlock(input, true), heading, context].filter(Boolean).join("\n\n"),
    task: [lines.join(" "), task].filter(Boolean).join("\n\n"),
  };
}

/** What a successor must know before its first step, each as one or two sentences of Task. */
export function cautions(standing: Standing, facts: SessionFacts, hasGoal: boolean): string[] {
  const { mode, cutOff, undelivered, steers } = standing;
  const until = hasGoal ? "unless the user's goal says to" : "until the user approves a plan";
  return [
    ...(mode ? [`Plan mode is on: only read and plan, and change nothing ${until}.`] : []),
    ...cutOff.slice(-MAX_CUT_OFF).map((call) => `${cutOffFact(call, facts)}. ${CUT_OFF[call.ending].advice}`),
    ...(steers.some(({ isOpen }) => isOpen) ? ["Heed what the user added last, which is quoted above."] : []),
    ...(undelivered.length > 0 ? ["The agent never saw the user's queued message, quoted above: attend to it."] : []),
  ];
}

/** A handoff's Context without the state block, and without code's remarks above it. */
export function withoutStateBlock(context: string): string {
  const labels = [...Object.values(ASKED_LABELS), ...Object.values(LABELS)].join("|");
  const block = String.raw`^(?:(?!### ).*\n)*?State: (?:answered|unfinished)\..*(?:\n.+)*(?:\n+(?:${labels}):(?:\n+>.*)+)*`;
  return context.replace(new RegExp(block), "").trim();
}

/** What a session with no request of its own takes from a handoff: the goal that was typed for it, or else its turn. */
function inheritedFrom(handoff: ReadHandoff): Standing {
  const { context, task } = handoff.story;
  const stated = readStanding(handoff);
  const goal = readExcerpts(context.split(/^### /m, 1)[0] ?? "").find(({ label }) => label === LABELS.goal)?.text;
  if (!goal) return stated;
  // Task begins with the whole goal, and with the user's edits to it.
  const [above = ""] = task.split(/^\d{1,3}[.)] /m, 1);
  const typed = above.trim().split("\n").map(unescapeLineStart).join("\n");
  const text = typed && (goal.endsWith("…") || !oneLine(typed).startsWith(goal)) ? typed : goal;
  return { ...newTurn([{ role: "request", text }]), mode: stated.mode };
}

/** The turn that a handoff states. */
function readStanding(handoff: ReadHandoff): Standing {
  const { context } = handoff.story;
  const [head = ""] = context.split(/^### /m, 1);
  const quotes = readExcerpts(isWithoutStory(handoff) ? context : head).filter(({ text }) => text);
  const under = (label: string): string[] => quotes.filter((quote) => quote.label === label).map(({ text }) => text);
  const steps = [
    ...quotes.filter(({ label }) => label === LABELS.whole),
    ...handoff.conversation,
    ...handoff.latestSteps,
  ];
  // The opening has only the start or the end of a long text, which the quoted steps may have whole.
  const whole = (text: string): string => {
    const piece = oneLine(text).replace(/^…|…$/g, "");
    const longer = piece === oneLine(text) ? undefined : steps.findLast((step) => oneLine(step.text).includes(piece));
    return longer?.text ?? text;
  };
  const mode: Mode | undefined = head.includes(PLAN_MODE)
    ? { name: "plan", pendingPlan: under(LABELS.pendingPlan)[0] ?? (head.includes(PLAN_WAITS) ? "" : undefined) }
    : undefined;

  const roles = Object.keys(ASKED_LABELS) as Asked["role"][];
  const asked = quotes.flatMap(({ label, text }) =>
    roles.filter((role) => ASKED_LABELS[role] === label).map((role) => ({ role, text: whole(text) })),
  );
  const stated = /^State: (answered|unfinished)\b/m.exec(head)?.[1];
  const isAnswered = stated ? stated === "answered" : /the last turn ended with a reply\./.test(context);
  const [reply] = [...under(LABELS.reply), ...under(LABELS.remark)];
  return {
    ...readEnding(head),
    mode,
    state: isAnswered ? "answered" : "unfinished",
    asked: asked.length > 0 || stated ? asked : askedInOlderFormat(handoff),
    reply: reply ? whole(reply) : steps.findLast(({ label }) => label === "Assistant")?.text,
    steers: [
      ...under(LABELS.pastSteer).map((text) => ({ text: whole(text), isOpen: false })),
      ...under(LABELS.openSteer).map((text) => ({ text: whole(text), isOpen: true })),
    ],
    undelivered: under(LABELS.undelivered).map(whole),
    others: (["answered", "unfinished"] as const).flatMap((state) =>
      under(LABELS[state]).map((request) => ({ state, request })),
    ),
  };
}

function readEnding(head: string): Pick<Turn, "error" | "cutOff"> {
  const [, , error] = /^State: .* stopped on (`+) ?(.*?) ?\1\.$/m.exec(head) ?? [];
  const [, , subject = "", fact] = /^The call (`+) ?(.*?) ?\1 ([\w ]+)\.$/m.exec(head) ?? [];
  const endings = Object.keys(CUT_OFF) as CutOffCall["ending"][];
  return {
    error: error ?? (head.includes(INTERRUPTED) ? "interrupted" : undefined),
    cutOff: endings.filter((ending) => CUT_OFF[ending].fact === fact).map((ending) => ({ subject, ending })),
  };
}

/** Versions 1 and 2 state no turn. */
function askedInOlderFormat({ story, latestSteps, conversation }: ReadHandoff): Asked[] {
  const request = latestSteps.findLast((step) => isUsers(step) && kindOfWords(step.text) === "request");
  if (request && conversation.length > 0) return [{ role: "request", text: request.text }];
  const goal = story.context.split(/^### Goal\s*$/m)[1]?.split(/^### /m)[0] ?? story.task;
  const text = clipBytes(goal.replace(/^.*:\n+(?=>)|^>(?: `{3,}$| ?)/gm, "").trim(), MAX_SUMMARY_TEXT);
  return text ? [{ role: "handed over", text }] : [];
}
