import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { AGENTS, agentNamed, READERS } from "../../../../agents/agents.ts";
import { findLog, type LogInfo, listLogs, noSessionMessage } from "../../../../agents/find.ts";
import { shortAgo } from "../../../../core/text/duration.ts";
import { UserFacingError } from "../../../../core/text/errors.ts";
import { clipEnd, oneLine, unquote } from "../../../../core/text/text.ts";
import { pathSpellings } from "../../../../system/files.ts";
import { nearest } from "../../session/nearest.ts";
import { pick } from "../../session/picker.ts";

const MAX_LOGS = 100;
const AGENT_FIRST = /^(claude[ _-]code|codex[ _-]cli|\S+?)[:,]?(?:\s+|$)/i;
const QUOTED_FIRST = /^(@?(?:"[^"]+"|'[^']+'|“[^”]+”))(?:\s+|$)/;
/** A path that says so by its start may have spaces in it. */
const LOG_FIRST = /^(@?(?:[~./\\]|[a-z]:).*?\.jsonl|(?:\\ |\S)+\.jsonl)(?:\s+|$)/i;
const WORD_FIRST = /^((?:\\ |\S)+)\s*/;
const PATH_OR_ID = /[\\/]|\.\w+$|^(?=.*\d)[\da-f-]{4,}$/i;

/** What follows `/handoff from`. Without a source, the user picks one. */
export function splitSource(typed: string, cwd: string): { source?: string; goal: string } {
  const taking = (pattern: RegExp): { source: string; goal: string } => {
    const [taken = "", source = ""] = pattern.exec(typed) ?? [];
    return { source, goal: unquote(typed.slice(taken.length)) };
  };
  const asAgent = [QUOTED_FIRST, AGENT_FIRST].map(taking).find(({ source }) => agentNamed(unquote(source)));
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
    AGENTS.map((agent) => READERS[agent].name).filter((name) => name.length > 2),
  );
  if (meant && !goal) throw new UserFacingError(`There is no agent "${source}". Did you mean /handoff from ${meant}?`);
  return { goal: unquote(typed) };
}

export async function chooseLog(ctx: ExtensionContext, source: string | undefined, goal: string): Promise<LogInfo> {
  const open = ctx.sessionManager.getSessionFile();
  if (source) return findLog(source, ctx.cwd, open);
  const items = await listLogs({ directory: ctx.cwd, limit: MAX_LOGS, except: open });
  if (items.length === 0) throw new UserFacingError(noSessionMessage(ctx.cwd));
  return pick(ctx, {
    question: goal
      ? `Take over which session, with the goal "${clipEnd(oneLine(goal), 36)}"?`
      : "Take over which session?",
    items,
    row: ({ title, modified, agent, path }) => ({
      title,
      columns: [shortAgo(modified), READERS[agent].label],
      place: path,
      preview: "",
    }),
    instead: { advice: "Name an agent or a log: /handoff from claude|codex|pi|<log file>", name: ({ path }) => path },
  });
}
