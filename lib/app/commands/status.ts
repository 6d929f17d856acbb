// The verbs that make no handoff: they say what is kept and what runs by itself, and turn that on or off.
import { duration } from "../../core/text/duration.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { plural, unquote } from "../../core/text/text.ts";
import { isPaused, setPaused } from "../../store/store.ts";
import type { Automation, CommandRequest, Host, IdleStatus, Result } from "../host.ts";
import { describeCheckpoint, noHandoffYet, upToDate } from "../reuse.ts";
import { OPTIONS, VERBS } from "../verbs.ts";

export function show(host: Host): Result {
  const last = host.session.checkpoints().at(-1);
  if (!last) throw noHandoffYet(host);
  return { output: last.text };
}

export function help({ commandName, automation, dialogs, openSession }: Host): Result {
  const row = (words: (string | undefined)[], does: string): string =>
    `  ${words.filter(Boolean).join(" ").padEnd(28)} ${does}`;
  const verbs = VERBS.filter(({ name }) => name !== "auto" || automation?.chain);
  const options = Object.entries(OPTIONS).filter(([name]) => name !== "--review" || dialogs?.edit);
  const [plain, joined] = [`${commandName("")} copy`, commandName("copy")];
  const lines = [
    "A handoff is a prompt that lets a fresh session take over this one's work.",
    ...verbs.map(({ name, takes, does }) => row([commandName(name), takes], does)),
    "Options, before or after the goal:",
    ...options.map(([name, option]) =>
      row(
        [name, "takes" in option ? option.takes : ""],
        option.does + (name === "--model" && openSession ? ", and runs the new session" : ""),
      ),
    ),
    ...(joined.startsWith("/") ? [`${joined} is the same as ${plain}, and so for the others.`] : []),
  ];
  return { output: lines.join("\n") };
}

export function pause({ automation, commandName }: Host): Result {
  setPaused(true);
  automation?.onPause?.(true);
  return { message: `Paused automatic checkpoints and handoffs in all sessions, until ${commandName("unpause")}.` };
}

export function unpause({ automation }: Host): Result {
  setPaused(false);
  automation?.onPause?.(false);
  return { message: "Automatic checkpoints and handoffs are back on." };
}

export function auto({ automation, commandName, settings }: Host, { text }: Pick<CommandRequest, "text">): Result {
  const chain = automation?.chain;
  if (!chain)
    throw new UserFacingError(
      `This agent does not let a plugin open a session, so there is no auto handoff. Use ${commandName("continue")}.`,
    );
  const word = unquote(text).toLowerCase();
  if (word !== "on" && word !== "off")
    throw new UserFacingError(
      `Auto handoff is ${chain.status().on ? "on" : "off"}. Use ${commandName("auto")} on or ${commandName("auto")} off.`,
    );
  chain.turn(word === "on");
  const { on, isUnderWay } = chain.status();
  // A stop rule has turned it off again, and has said why.
  if (on !== (word === "on")) return {};
  if (!on) return { message: "Auto handoff is off." };
  const when = isUnderWay
    ? "as soon as the current step is done"
    : `when the context is ${settings().values.autoPercent}% full`;
  const paused = isPaused() ? ` Nothing happens while automation is paused: ${commandName("unpause")} lifts that.` : "";
  return { message: `Auto handoff is on: the work moves to a fresh session ${when}.${paused}` };
}

export function status(host: Host): Result {
  const { session, automation, commandName } = host;
  const { values, problems, isUnreadable } = host.settings();
  const idle = automation?.idle?.();
  const whenFull = `a checkpoint is saved at ${values.checkpointPercent}%, once the agent stops`;
  const lines = [
    `Checkpoint: ${checkpointLine(host)}`,
    host.contextUsage && `Context: ${usageLine(host)}`,
    idle && `When you are away: ${idleLine(host, idle)}`,
    idle && `When the context fills: ${values.checkpointPercent === 0 || isUnreadable ? "nothing is saved" : whenFull}`,
    automation?.chain && `Auto handoff: ${autoLine(host, automation.chain)}`,
    idle?.isRunning && "An automatic checkpoint is running now. Sending a message stops it.",
    isPaused() && `Everything automatic is paused in all sessions, until ${commandName("unpause")}.`,
    session.lastError && `Last error: ${session.lastError}`,
    ...problems.values(),
  ];
  return { output: lines.filter(Boolean).join("\n") };
}

function checkpointLine({ session, commandName: name }: Host): string {
  const all = session.checkpoints();
  const stories = all.filter(({ route }) => route !== "facts");
  const main = stories.findLast(({ goal, brief }) => !goal && !brief);
  const best = upToDate(session).at(-1) ?? main ?? stories.at(-1) ?? all.at(-1);
  if (!best) return `none yet; ${name("")} makes one, ${name("resume")} lists earlier ones`;
  const made = describeCheckpoint(best);
  if (best.route === "facts") return `facts only, ${made}; ${name("")} asks the model for the story`;
  const isCurrent = upToDate(session, { text: best.goal, brief: best.brief }).length > 0;
  return isCurrent ? `up to date, ${made}` : `out of date, ${made}; ${name("")} writes a new one`;
}

function usageLine(host: Host): string {
  const usage = host.contextUsage?.();
  if (!usage) return "its size is unknown until the next reply, so nothing automatic runs";
  const [tokens, window] = [usage.tokens, usage.contextWindow].map((count) => count.toLocaleString("en"));
  return `${Math.floor(usage.percent)}% full (${tokens} of ${window} tokens)`;
}

function idleLine({ settings }: Host, { problem, dueAt, skipReason, cacheExpiresAt = 0 }: IdleStatus): string {
  const { idleMinutes, idleCommand } = settings().values;
  if (idleMinutes === 0) return "nothing runs";
  if (problem) return `nothing can run: ${problem}`;
  const when =
    idleMinutes === "cache" ? "just before the provider's cache expires" : `after ${plural(idleMinutes, "minute")}`;
  const rule = `${idleCommand === "/handoff" ? "a checkpoint is saved" : `${idleCommand} runs`} ${when}`;
  const next = dueAt === undefined ? "" : `; next in ${duration(dueAt - Date.now())}`;
  if (skipReason) return `${rule}${next}, but not while ${skipReason}`;
  if (dueAt === undefined) return `${rule}, counted from the agent's next reply`;
  return `${rule}${next}${cacheExpiresAt > dueAt ? ", at the lower price of a cached conversation" : ""}`;
}

function autoLine({ settings, commandName }: Host, chain: NonNullable<Automation["chain"]>): string {
  const { autoPercent, maxParts } = settings().values;
  const { on, isUnderWay, part, stopReason } = chain.status();
  const count = part > 1 ? `; this is part ${part} of at most ${maxParts}` : "";
  if (isUnderWay) return `under way; the work is about to move to a fresh session${count}`;
  if (on) return `on; the work moves to a fresh session at ${autoPercent}%${count}`;
  return `off${stopReason ? ` (${stopReason})` : ""}${count}; ${commandName("auto")} on moves to a fresh session at ${autoPercent}%`;
}
