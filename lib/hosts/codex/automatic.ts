// What follows a turn: the line that says the context is getting full, and the checkpoints that nobody asked for.
import { unwatchFile, watchFile } from "node:fs";
import { type AutoTrigger, runAutomatic, skipReason } from "../../app/auto/checkpoints.ts";
import { Triggers } from "../../app/auto/triggers.ts";
import type { Host } from "../../app/host.ts";
import { loadSettings } from "../../app/settings.ts";
import { isPaused } from "../../store/store.ts";
import { attempt } from "../../system/files.ts";
import { codexHost, IDLE_TIMER } from "./host.ts";
import { CodexSession, hasMovedOn } from "./session.ts";

const WATCH_MS = 500;

/** Says it once each time that the context passes the mark. */
export function warnWhenFull(host: Host): void {
  const { meter, checkpointPercent } = host.settings().values;
  const percent = host.contextUsage?.()?.percent;
  const isFull = (percent ?? 0) >= (checkpointPercent || loadSettings({}).values.checkpointPercent);
  if (!meter || percent === undefined || !hasChanged(host, "told full", isFull) || !isFull) return;
  const advice = `${host.commandName("continue")} moves the work to a fresh session, before Codex has to compact it.`;
  host.notify(`The context is ${Math.floor(percent)}% full. ${advice}`, "info");
}

/**
 * For the hook that Codex runs in the background after each turn. Its process lives until the idle checkpoint is
 * made or the user is back. `host` has not read the log, which may never be needed.
 */
export function watchAfterTurn(host: Host, session: CodexSession): void {
  const { logPath = "", input } = session;
  const size = session.logSize();
  let running = Promise.resolve();
  const run = async (trigger: AutoTrigger, signal: AbortSignal): Promise<void> => {
    const current = await codexHost(new CodexSession(input), host.notify);
    if (signal.aborted || hasMovedOn(logPath, size) || wasLeft(current) || skipReason(current, trigger)) return;
    if (trigger === "idle" || hasChanged(host, "crossed", true)) await runAutomatic(current, { trigger, signal });
  };
  const triggers = new Triggers(
    {
      clock: { now: Date.now, after },
      settings: () => host.settings().values,
      cache: () => undefined,
      // The other reasons need the log, so `run` asks for them.
      skipReason: () => (isPaused() ? "paused" : undefined),
      run(trigger, signal) {
        running = running.then(() => run(trigger, signal));
      },
    },
    host.store.state(host.session.source(), "crossed") === true,
  );
  const percent = host.contextUsage?.()?.percent;
  if (percent !== undefined && percent < host.settings().values.checkpointPercent) hasChanged(host, "crossed", false);
  triggers.settled(percent);
  const dueAt = triggers.dueAt();
  if (dueAt) attempt(() => host.store.setState(host.session.source(), IDLE_TIMER, { pid: process.pid, dueAt }));
  watchFile(logPath, { interval: WATCH_MS, persistent: false }, () => {
    if (!hasMovedOn(logPath, size)) return;
    triggers.cancel();
    unwatchFile(logPath);
  });
}

/** Codex keeps a session, and this hook, alive for a while after /clear. */
function wasLeft({ session, store }: Host): boolean {
  return session.checkpoints().some(({ id = "", basis }) => basis === session.basis() && store.continuation(id));
}

function after(ms: number, action: () => void): () => void {
  const timer = setTimeout(action, ms);
  return () => clearTimeout(timer);
}

/** Keeps a flag between hooks. One that cannot be stored never changes, so nothing is repeated at every turn. */
function hasChanged({ store, session }: Host, name: string, value: boolean): boolean {
  if ((store.state(session.source(), name) === true) === value) return false;
  attempt(() => store.setState(session.source(), name, value || undefined));
  return (store.state(session.source(), name) === true) === value;
}
