// How a piece of work is shown, in every host's picker.
import { homedir } from "node:os";
import { relative } from "node:path";
import { AGENT_TABLE, type Agent } from "../agents/agents.ts";
import type { LogInfo } from "../agents/find.ts";
import type { Check } from "../core/document/sections/checks.ts";
import { shortAgo } from "../core/text/duration.ts";
import { messageOf } from "../core/text/errors.ts";
import { clipEnd, oneLine } from "../core/text/text.ts";
import { isWaiting } from "../store/notes.ts";
import type { Row } from "./host.ts";
import type { Work } from "./list.ts";

const REQUEST_LENGTH = 240;
const CHECK_LENGTH = 160;
const CHECKS_SHOWN = 3;

export function workRow(work: Work, cwd: string): Row {
  const { title, time, state, branch, session, handoff } = work;
  const place = [
    handoff?.file && relative(cwd, handoff.file),
    handoff?.note && isWaiting(handoff.note) && "waits for the next session",
    session?.name && `session "${session.name}"`,
    session && session.directory !== cwd && `in ${session.directory}`,
    new Date(time).toLocaleString("sv").slice(0, 16),
  ];
  const text = handoff && !isOutdated(work) ? handoff.text : "";
  let details: Promise<string> | undefined;
  return {
    title,
    columns: [agentLabel(session?.agent), branch ?? "", shortAgo(time), state],
    place: place.filter(Boolean).join(" · "),
    // What comes before the goal is the same in every handoff.
    preview: text.slice(Math.max(0, text.search(/^### Goal$/m))),
    details: () => (details ??= detailsOf(work).catch(messageOf)),
  };
}

/** A session by itself, whatever handoffs it has. */
export function workOfLog({ agent, id, directory, path, title, modified, branch }: LogInfo): Work {
  return { id, title, time: modified, state: "open", branch, session: { agent, id, directory, logPath: path } };
}

/** An agent that this version does not know keeps its key. */
export function agentLabel(agent: string = ""): string {
  return AGENT_TABLE[agent as Agent]?.label ?? agent;
}

function isOutdated({ handoff, session }: Work): boolean {
  return handoff?.wentOn === true && session?.logPath !== undefined;
}

/** The last request and the failing checks: from the log, or from the handoff where the log is gone. */
async function detailsOf({ session, handoff }: Work): Promise<string> {
  const fromText = async (error?: unknown): Promise<Standing> => {
    if (!handoff) throw error;
    const { readStored } = await import("../core/document/read.ts");
    return { failing: failuresOf(readStored(handoff.text).checks) };
  };
  const { request, failing } = await (session?.logPath ? fromLog(session.logPath).catch(fromText) : fromText());
  return [
    ...(request ? [`Last request: ${clipEnd(oneLine(request), REQUEST_LENGTH)}`] : []),
    ...failing.slice(0, CHECKS_SHOWN).map((check) => `Failing: ${clipEnd(oneLine(check), CHECK_LENGTH)}`),
  ].join("\n");
}

interface Standing {
  request?: string;
  failing: string[];
}

/** The code for this is loaded only now, so that the list does not wait for it. */
async function fromLog(path: string): Promise<Standing> {
  const { readLog } = await import("../agents/read.ts");
  const { collectFacts } = await import("../core/facts/collect-facts.ts");
  const { latestRequest } = await import("../core/record/turns.ts");
  const record = await readLog(path);
  const { clean, checks } = collectFacts(record, homedir());
  return { request: clean(latestRequest(record.steps)?.text ?? ""), failing: failuresOf(checks()).map(clean) };
}

function failuresOf(checks: Check[]): string[] {
  return checks
    .filter(({ result }) => result === "failed")
    .map(({ command, failures, errorLine }) => {
      const cause = failures?.[0]?.name ?? errorLine;
      return cause ? `${command} (${cause})` : command;
    });
}
