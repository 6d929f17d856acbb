// The plugin's work for each of Codex's hooks. hook.ts starts it, and reports whatever it throws.
import { findSession } from "../../agents/find.ts";
import { noteAfterCompaction, replacementSummary } from "../../app/compaction.ts";
import type { Host, NextSession } from "../../app/host.ts";
import { NOTE_INTRO } from "../../app/notes.ts";
import { describeFailure, readCommand, runVerb } from "../../app/run.ts";
import { readSettingsFile } from "../../app/settings.ts";
import type { Verb } from "../../app/verbs.ts";
import { splitTyped } from "../../core/record/user-message.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { asText } from "../../core/text/fields.ts";
import { printable } from "../../core/text/text.ts";
import { attempt } from "../../system/files.ts";
import { noteAddress, receiveWaiting, replaceOlderNotes, takeUp } from "./arrival.ts";
import { warnWhenFull, watchAfterTurn } from "./automatic.ts";
import { codexHost } from "./host.ts";
import { addPending, type HookInput, type HookOutput, takePending, typedCommand } from "./protocol.ts";
import { CodexSession } from "./session.ts";

interface Outcome {
  /** What the model is told. */
  context?: (string | undefined)[];
  /** The prompt does not go to the model. */
  stops?: boolean;
  /** Most of the code has run, so its bytecode is worth keeping. */
  madeHandoff?: boolean;
}

/** What it passes to `say` is shown to the user. */
type Handler = (session: CodexSession, say: Host["notify"]) => Promise<Outcome>;

/** The store's name for the handoff that was written before a compaction, until it is delivered after it. */
const SUMMARY = "summary";
/** A little under the time that hooks.json gives the hook. */
const COMPACTION_DEADLINE_MS = 570_000;
const CARRIED_OUT =
  "The handoff plugin has taken the user's $handoff command and answered it, whatever its skill says. It is no task: go on with your work.";

const HANDLERS: Record<string, Handler> = {
  UserPromptSubmit: command,

  /** An ordinary prompt for which something waits, or which may hold a handoff. */
  Prompt: (session, say) => receive(session, say, showPending(session, say)),

  async SessionStart(session, say) {
    if (session.input.source !== "compact") return receive(session, say, session.input.source);
    const host = await codexHost(session, say);
    const summary = asText(host.store.state(host.session.source(), SUMMARY));
    if (summary) attempt(() => host.store.setState(host.session.source(), SUMMARY, undefined));
    return { context: [(host.settings().values.onCompact === "replace" && summary) || noteAfterCompaction(host)] };
  },

  /** Codex's summary cannot be replaced. So ours is written while the conversation is whole, and follows Codex's. */
  async PreCompact(session, say) {
    if (readSettingsFile().values.onCompact !== "replace") return {};
    const host = await codexHost(session, say);
    const summary = await replacementSummary(host, { signal: AbortSignal.timeout(COMPACTION_DEADLINE_MS) });
    host.store.setState(host.session.source(), SUMMARY, summary);
    return {};
  },

  async Stop(session, say) {
    if (session.origin().client !== "script") warnWhenFull(await codexHost(session, say, false));
    return {};
  },

  /** Codex shows nothing of a background hook, so its lines wait for the next prompt. */
  async Idle(session) {
    const later = (line: string): void => void addPending(session.input.session_id, { line });
    if (session.origin().client !== "script") watchAfterTurn(await codexHost(session, later, false), session);
    return {};
  },

  /** The MCP server knows only the session's id. */
  async Recall({ input }, say) {
    const log = await findSession(input.session_id, process.cwd());
    if (!log) throw new UserFacingError("This session has no log, so there is nothing earlier to search.");
    const host = await codexHost(new CodexSession({ ...input, cwd: log.directory, transcript_path: log.path }), say);
    const { recallInSession } = await import("../../app/commands/ledger.ts");
    return { context: [await recallInSession(host, input.question ?? {})] };
  },
};

export async function main([json = ""]: string[], keepBytecode?: () => void): Promise<number> {
  const input: HookInput = JSON.parse(json);
  const lines = new Set<string>();
  const say = (text: string): void => void lines.add(printable(text));
  const outcome = await HANDLERS[input.event]?.(new CodexSession(input), say).catch((error): Outcome => {
    if (!(error instanceof UserFacingError)) throw error;
    say(error.message);
    return {};
  });
  const [shown, additionalContext] = [[...lines].join("\n"), outcome?.context?.filter(Boolean).join("\n\n")];
  const output: HookOutput = {
    ...(outcome?.stops ? { continue: false, stopReason: shown } : shown && { systemMessage: shown }),
    ...(additionalContext && { hookSpecificOutput: { hookEventName: input.hook_event_name, additionalContext } }),
  };
  process.stdout.write(JSON.stringify(output));
  if (outcome?.madeHandoff) keepBytecode?.();
  return 0;
}

/** `source` says how the session began, if this is its first prompt. */
async function receive(session: CodexSession, say: Host["notify"], source: string | undefined): Promise<Outcome> {
  const host = await codexHost(session, say, false);
  if (source) for (const problem of host.settings().problems.values()) say(problem, "warning");
  const pasted = splitTyped(session.input.prompt ?? "").handoff;
  if (pasted) return { context: await takeUp(host, pasted) };
  return { context: source ? await receiveWaiting(host, session, source) : [] };
}

/** `$handoff:VERB …`. It starts no request. */
async function command(session: CodexSession, say: Host["notify"]): Promise<Outcome> {
  const source = showPending(session, say);
  const context: string[] = [];
  const verb = await runTyped(session, say, context).catch((error) => void say(describeFailure(error).text, "error"));
  // The session is still new, unless a handoff has just come in.
  if (source && context.length === 0) addPending(session.input.session_id, { source });
  // Keeping a prompt from the model would also end the turn that it was sent into.
  if (!verb?.leaves && session.isMidTurn()) return { context: [CARRIED_OUT] };
  return { context, stops: true, madeHandoff: verb?.makes };
}

/** What the model should be told goes into `context`. Gives the verb, unless it failed. */
async function runTyped(session: CodexSession, say: Host["notify"], context: string[]): Promise<Verb | undefined> {
  const base = await codexHost(session, say);
  const openSession = async ({ text, notice, warnings, readFirst }: NextSession): Promise<void> => {
    context.push(NOTE_INTRO, text, ...(await takeUp(base, text)));
    for (const warning of warnings) say(warning, "warning");
    if (readFirst) say(`${text}\n\n${readFirst.reason}, so read it first. /clear takes it out again.`, "warning");
    say(`${notice} It is in this session now: send any message, such as "go on".`, "info");
  };
  const { steps, mode } = base.session.record();
  // A session in which nothing has been said needs no /clear.
  const isEmpty = steps.every((step) => step.kind === "injected" && !step.handoff);
  const host = isEmpty ? { ...base, openSession } : { ...base, noteAddress: () => noteAddress(session) };
  const { verb, request } = await readCommand(host, typedCommand(session.input.prompt ?? ""));
  const { output, message, failure } = await runVerb(host, verb.name, request);
  for (const text of [output, message, failure]) if (text) say(text, "info");
  if (failure) return undefined;
  if (!verb.leaves) return verb;
  replaceOlderNotes(host);
  if (request.model) say("A plugin cannot choose the model that goes on. Pick it with /model.", "info");
  if (mode && !isEmpty) say("/clear leaves plan mode. To go on planning, turn it on again with /plan.", "info");
  return verb;
}

/** Shows the lines that waited. If the session is new, gives how it began. */
function showPending({ input }: CodexSession, say: Host["notify"]): string | undefined {
  const pending = takePending(input.session_id);
  for (const { line } of pending) if (line) say(line, "info");
  return pending.find(({ source }) => source)?.source;
}
