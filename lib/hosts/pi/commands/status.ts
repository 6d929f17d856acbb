import { duration } from "../../../core/text/duration.ts";
import { plural } from "../../../core/text/text.ts";
import { idleCommandOf } from "../auto/idle-command.ts";
import { describeCheckpoint, upToDate } from "../checkpoint/reusable.ts";
import { checkpointsOf } from "../checkpoint/store.ts";
import { cacheLife } from "../model/cache.ts";
import { isPaused } from "../session/pause.ts";
import type { Session } from "../session/session.ts";
import type { CommandHost } from "./command.ts";

export async function run(host: CommandHost): Promise<void> {
  const { session } = host;
  const { checkpointPercent } = session.settings();
  const lines = [
    `Checkpoint: ${checkpointLine(session)}`,
    `Context: ${usageLine(session)}`,
    `When you are away: ${idleLine(host)}`,
    `When the context fills: ${checkpointPercent === 0 ? "nothing is saved" : `a checkpoint is saved at ${checkpointPercent}%, once the agent stops`}`,
    `Auto handoff: ${autoLine(host)}`,
    host.checkpoints.running > 0 && "An automatic checkpoint is running now. Sending a message stops it.",
    isPaused() && "Everything automatic is paused in all sessions, until /handoff unpause.",
    session.lastError && `Last error: ${session.lastError}`,
    ...session.settingProblems(),
  ];
  await session.print(lines.filter(Boolean).join("\n"));
}

function checkpointLine(session: Session): string {
  const all = checkpointsOf(session);
  const stories = all.filter(({ route }) => route !== "facts");
  const main = stories.findLast(({ goal, brief }) => !goal && !brief);
  const best = upToDate(session, { text: "" }).at(-1) ?? main ?? stories.at(-1) ?? all.at(-1);
  if (!best) return "none yet; /handoff makes one, /handoff resume lists earlier ones";
  const made = describeCheckpoint(best);
  if (best.route === "facts") return `facts only, ${made}; /handoff asks the model for the story`;
  const isCurrent = upToDate(session, { text: best.goal, brief: best.brief }).length > 0;
  return isCurrent ? `up to date, ${made}` : `out of date, ${made}; /handoff writes a new one`;
}

function usageLine({ ctx }: Session): string {
  const usage = ctx.getContextUsage();
  if (usage?.percent == null || usage.tokens === null)
    return "its size is unknown until the next reply, so nothing automatic runs";
  return `${Math.floor(usage.percent)}% full (${usage.tokens.toLocaleString("en")} of ${usage.contextWindow.toLocaleString("en")} tokens)`;
}

function idleLine({ session, checkpoints }: CommandHost): string {
  const { idleMinutes, idleCommand } = session.settings();
  if (idleMinutes === 0) return "nothing runs";
  const command = idleCommandOf(session);
  if ("problem" in command) return `nothing can run: ${command.problem}`;
  const when =
    idleMinutes === "cache" ? "just before the provider's cache expires" : `after ${plural(idleMinutes, "minute")}`;
  const rule = `${idleCommand === "/handoff" ? "a checkpoint is saved" : `${idleCommand} runs`} ${when}`;
  const dueAt = checkpoints.triggers.dueAt();
  const skipReason = checkpoints.skipReason("idle");
  const next = dueAt === undefined ? "" : `; next in ${duration(dueAt - Date.now())}`;
  if (skipReason) return `${rule}${next}, but not while ${skipReason}`;
  if (dueAt === undefined) return `${rule}, counted from the agent's next reply`;
  const isCached = (cacheLife(session.ctx, session.requests.last)?.expiresAt ?? 0) > dueAt;
  return `${rule}${next}${isCached ? ", at the lower price of a cached conversation" : ""}`;
}

function autoLine({ session, chain }: CommandHost): string {
  const { autoPercent, maxParts } = session.settings();
  const part = chain.part() > 1 ? `; this is part ${chain.part()} of at most ${maxParts}` : "";
  if (chain.state.stage !== "watching") return `under way; the work is about to move to a fresh session${part}`;
  if (chain.state.on) return `on; the work moves to a fresh session at ${autoPercent}%${part}`;
  return `off${chain.stopReason ? ` (${chain.stopReason})` : ""}${part}; /handoff auto on moves to a fresh session at ${autoPercent}%`;
}
