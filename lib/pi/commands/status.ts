import { plural } from "../../core/text/text.ts";
import { checkpointsOn, freshCheckpoint } from "../../readers/pi/checkpoints.ts";
import { idleCommandOf } from "../auto/idle-command.ts";
import { cacheLife } from "../model/cache.ts";
import { isPaused } from "../session/pause.ts";
import type { Session } from "../session/session.ts";
import type { CommandHost } from "./command.ts";

export async function run(host: CommandHost): Promise<void> {
  const { session, chain } = host;
  const { autoPercent, maxParts, checkpointPercent } = session.settings();
  const { on, stage } = chain.state;
  const lines = [
    `Checkpoint: ${checkpointLine(session)}`,
    `Context: ${usageLine(session)}`,
    `Idle trigger: ${idleLine(host)}`,
    `Context trigger: ${checkpointPercent === 0 ? "off" : `when a run settles past ${checkpointPercent}%`}`,
    `Auto handoff: ${on ? `on, at ${autoPercent}%` : "off"}${chain.stopReason ? ` (${chain.stopReason})` : ""}; stage: ${on || stage !== "watching" ? stage : "none"}; part ${chain.part()} of at most ${maxParts}`,
    isPaused() && "Everything automatic is paused in all sessions, until /handoff unpause.",
    session.lastError && `Last error: ${session.lastError}`,
    ...session.settingProblems(),
  ];
  await session.print(lines.filter(Boolean).join("\n"));
}

function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 90) return plural(seconds, "second");
  return seconds < 5400 ? plural(Math.round(seconds / 60), "minute") : plural(Math.round(seconds / 3600), "hour");
}

function checkpointLine(session: Session): string {
  const all = checkpointsOn(session.branch());
  const fresh = freshCheckpoint(session.branch());
  const best = fresh ?? all.findLast(({ route }) => route !== "facts") ?? all.at(-1);
  if (!best) return "none yet; /handoff makes one";
  const state = fresh
    ? "fresh"
    : best.route === "facts"
      ? "facts only, so the model will be asked"
      : "stale, the session has moved on";
  return `${state}; made ${duration(Date.now() - best.createdAt)} ago${best.goal ? `, for the goal "${best.goal}"` : ""}`;
}

function usageLine({ ctx }: Session): string {
  const usage = ctx.getContextUsage();
  if (usage?.percent == null || usage.tokens === null) return "usage unknown, so automatic checks wait";
  return `${Math.floor(usage.percent)}% (${usage.tokens.toLocaleString("en")} of ${usage.contextWindow.toLocaleString("en")} tokens)`;
}

function idleLine({ session, checkpoints }: CommandHost): string {
  const { idleMinutes, idleCommand } = session.settings();
  if (idleMinutes === 0) return "off";
  const command = idleCommandOf(session);
  if ("problem" in command) return `cannot run: ${command.problem}`;
  const rule = `${idleCommand} ${idleMinutes === "cache" ? "just before the cache expires" : `after ${plural(idleMinutes, "minute")}`}`;
  const dueAt = checkpoints.triggers.dueAt();
  const skipReason = checkpoints.skipReason("idle");
  if (dueAt === undefined)
    return `${rule}; ${skipReason ? `not now: ${skipReason}` : "the wait starts when your next run ends"}`;
  const cache = cacheLife(session.ctx, session.requests.last);
  const warmth = cache && cache.expiresAt > dueAt ? "the cache will still be warm" : "the cache will be cold";
  return `${rule}; ${skipReason ? "due" : "fires"} in ${duration(dueAt - Date.now())}, and ${warmth}${skipReason ? `; skipped while ${skipReason}` : ""}`;
}
