// Codex as a host of the app. Each hook is a process of its own, so all that lasts is in the log or the store.
import { fileURLToPath } from "node:url";
import { idleCommand, skipReason } from "../../app/auto/checkpoints.ts";
import type { Delivery, Host, IdleStatus } from "../../app/host.ts";
import { logHost } from "../../app/log-host.ts";
import { asFields, asNumber } from "../../core/text/fields.ts";
import { copyToSystem, isRemote } from "../../system/clipboard.ts";
import { isRunning } from "../../system/files.ts";
import { commandName } from "./protocol.ts";
import type { CodexSession } from "./session.ts";
import { storyWriter } from "./writer.ts";

/** The store's name for `{ pid, dueAt }` of the hook that waits for the idle checkpoint. */
export const IDLE_TIMER = "idle timer";

/** Without `readsLog` the conversation is empty, for work that needs only the store and the settings. */
export async function codexHost(
  session: CodexSession,
  notify: Host["notify"],
  readsLog: boolean = true,
): Promise<Host> {
  const { session_id: id, cwd } = session.input;
  const logPath = readsLog ? session.logPath : undefined;
  const logged = await logHost({ agent: "codex", id, cwd, logPath, commandName, newSessionCommand: "/clear", notify });
  const host: Host = {
    ...logged,
    contextUsage: () => session.usage(),
    writer: storyWriter(logged, session),
    copy,
    automation: { idle: () => idleStatus(host) },
  };
  return host;
}

/** A hook has no terminal to offer the text to. */
async function copy(text: string): Promise<Delivery> {
  const clipboardy = fileURLToPath(new URL("clipboardy/lib/index.mjs", import.meta.url));
  if (await copyToSystem(text, { clipboardy })) return { kind: "copied" };
  const where = isRemote()
    ? "Over SSH a plugin cannot reach your clipboard"
    : "None answered where Codex runs its hooks";
  return { kind: "failed", cause: `${where}; ${commandName("continue")} needs none` };
}

function idleStatus(host: Host): IdleStatus {
  const command = idleCommand(host);
  const other = "other" in command ? `a plugin cannot run /${command.other} in Codex` : undefined;
  const { pid, dueAt } = asFields(host.store.state(host.session.source(), IDLE_TIMER));
  const isWaiting = Number(pid) > 0 && isRunning(Number(pid)) && Number(dueAt) > Date.now();
  return {
    problem: "problem" in command ? command.problem : other,
    skipReason: skipReason(host, "idle"),
    dueAt: isWaiting ? asNumber(dueAt) : undefined,
  };
}
