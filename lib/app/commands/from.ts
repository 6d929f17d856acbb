// `from`: takes over another session, of any agent, from its log.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { AGENT_TABLE, AGENTS, agentNamed } from "../../agents/agents.ts";
import { findLog, type LogInfo, listLogs, noSessionMessage } from "../../agents/find.ts";
import { scanHandoffs } from "../../agents/pi/handoffs.ts";
import { readLog } from "../../agents/read.ts";
import { ago } from "../../core/text/duration.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { clipEnd, oneLine, unquote } from "../../core/text/text.ts";
import { pathSpellings } from "../../system/files.ts";
import { getHandoff, refuseReviewWithoutEditor } from "../checkpoint.ts";
import { aside, pick } from "../dialogs.ts";
import type { CommandRequest, Host, NextSession, Result } from "../host.ts";
import { workOfLog, workRow } from "../list-row.ts";
import { nearest } from "../parse.ts";
import { StoredSession } from "../stored-session.ts";
import { type CommandName, slashCommand } from "../verbs.ts";
import { leave, nextSession } from "./deliver.ts";

const MAX_LOGS = 100;
const AGENT_FIRST = [/^(\S+ (?:code|cli))[:,]?(?:\s+|$)/i, /^(\S+?)[:,]?(?:\s+|$)/];
const QUOTED_FIRST = /^(@?(?:"[^"]+"|'[^']+'|“[^”]+”))(?:\s+|$)/;
/** A path that says so by its start may have spaces in it. */
const LOG_FIRST = /^(@?(?:[~./\\]|[a-z]:).*?\.jsonl|(?:\\ |\S)+\.jsonl)(?:\s+|$)/i;
const WORD_FIRST = /^((?:\\ |\S)+)\s*/;
const PATH_OR_ID = /[\\/]|\.\w+$|^(?=.*\d)[\da-f-]{4,}$/i;

export async function from(host: Host, request: CommandRequest): Promise<Result> {
  refuseReviewWithoutEditor(host, request);
  const { source, goal } = splitSource(request.text, host.cwd, host.commandName);
  const log = await aside(request, () => chooseLog(host, source, goal));
  const whose = `${AGENT_TABLE[log.agent].label} session "${log.title}" (${ago(log.modified)})`;
  return leave(host, request, () => takeOver(host, log.path, whose, { ...request, text: goal }));
}

/** Makes the handoff of the session in a log. It is stored as that session's, and never passes for the open one's. */
export async function takeOver(host: Host, log: string, whose: string, request: CommandRequest): Promise<NextSession> {
  host.notify(`Reading the ${whose}.`, "info");
  const record = await readLog(log);
  const { agent, id, directory } = record.source;
  // Looking up a network path would contact its host.
  const isHere = !/^[\\/]{2}/.test(directory) && existsSync(directory);
  const elsewhere = `That session ran in ${directory}, which is not on this machine. Its files are looked for in ${host.cwd}.`;
  const remarks = isHere || !directory ? [] : [elsewhere];
  for (const remark of remarks) host.notify(remark, "warning");
  const other = { ...host, cwd: isHere ? directory : host.cwd, session: new StoredSession(host.store, record) };
  const made = await getHandoff(other, { ...request, verb: "from", foreign: true });
  return {
    ...nextSession(made),
    from: { id, agent, logPath: log, name: agent === "pi" ? scanHandoffs(log, () => true)?.name : undefined },
    warnings: [...remarks, ...made.warnings],
    notice: `Took over the ${whose}: ${made.summary}.`,
  };
}

/** What follows `/handoff from`. Without a source, the user picks one. */
export function splitSource(
  typed: string,
  cwd: string,
  name: CommandName = slashCommand,
): { source?: string; goal: string } {
  const taking = (pattern: RegExp): { source: string; goal: string } => {
    const [taken = "", source = ""] = pattern.exec(typed) ?? [];
    return { source, goal: unquote(typed.slice(taken.length)) };
  };
  const asAgent = [QUOTED_FIRST, ...AGENT_FIRST].map(taking).find(({ source }) => agentNamed(unquote(source)));
  if (asAgent) return asAgent;

  const { source, goal } = [QUOTED_FIRST, LOG_FIRST, WORD_FIRST].map(taking).find(({ source }) => source) ?? {
    source: "",
    goal: "",
  };
  const spellings = pathSpellings(source);
  const isQuotedGoal = QUOTED_FIRST.test(typed) && /\s/.test(source) && !/\.jsonl\W?$/i.test(source);
  if (PATH_OR_ID.test(spellings[0] ?? "") && !isQuotedGoal)
    return { source: spellings.find((path) => existsSync(resolve(cwd, path))) ?? spellings[0], goal };

  // Every short word is one slip away from "pi".
  const meant = nearest(
    source,
    AGENTS.map((agent) => AGENT_TABLE[agent].name).filter((name) => name.length > 2),
  );
  if (meant && !goal)
    throw new UserFacingError(`There is no agent "${source}". Did you mean ${name("from")} ${meant}?`);
  return { goal: unquote(typed) };
}

async function chooseLog(host: Host, source: string | undefined, goal: string): Promise<LogInfo> {
  const { cwd, session, commandName } = host;
  const open = session.source().logPath;
  if (source) return findLog(source, cwd, open);
  const items = await listLogs({ directory: cwd, limit: MAX_LOGS, except: open });
  if (items.length === 0) throw new UserFacingError(noSessionMessage(cwd));
  const purpose = goal && `, with the goal "${clipEnd(oneLine(goal), 36)}"`;
  const names = AGENTS.map((agent) => AGENT_TABLE[agent].name).join("|");
  return pick(host, {
    question: `Take over which session${purpose}?`,
    items,
    row: (log) => workRow(workOfLog(log), cwd),
    instead: { advice: `Name an agent or a log: ${commandName("from")} ${names}|<log file>`, name: ({ path }) => path },
  });
}
