// Claude Code as a host of the app, in the plugin's Node process. What only Claude Code can do is asked of the mod.
import { setTimeout as sleep } from "node:timers/promises";
import type { Delivery, Dialogs, Host, Progress } from "../../app/host.ts";
import { logHost } from "../../app/log-host.ts";
import { slashCommand } from "../../app/verbs.ts";
import { clipEnd, oneLine, printable } from "../../core/text/text.ts";
import { isRemote } from "../../system/clipboard.ts";
import { attempt } from "../../system/files.ts";
import { bytesAt } from "../../system/lines.ts";
import type { Ask, JobMessage, Snapshot } from "./protocol.ts";
import { storyWriter } from "./writer.ts";

const LOG_WAIT = { pollMs: 20, mostMs: 2000 };
/** How much of the log's end is searched for the newest message. One line can hold several images. */
const END_BYTES = [65_536, 8_000_000];
const LOG_LAGS =
  "Claude Code has not saved this session's latest messages, so the handoff may lack them. Is the disk full, or is the session not being saved?";
const TITLE_LENGTH = 70;
const PREVIEW_LENGTH = 600;

export interface Channel {
  ask: Ask;
  send(message: JobMessage): void;
  /** A handoff was built, so most of the code has run. */
  onBuilt(): void;
}

/** Without `readsLog`, the session is empty. */
export async function claudeHost(session: Snapshot, channel: Channel, readsLog: boolean): Promise<Host> {
  const { id, cwd, logPath, isInteractive } = session;
  const { ask, send } = channel;
  const isLogWhole = !readsLog || (await waitForLog(session));
  const host = await logHost({
    agent: "claude-code",
    id,
    cwd,
    logPath: readsLog ? logPath : undefined,
    commandName: session.isNameTaken ? (verb) => `/handoff:${verb || "checkpoint"}` : slashCommand,
    newSessionCommand: "/clear",
    notify: (text, level) => send({ notice: { text: printable(text), level } }),
  });
  return {
    ...host,
    contextUsage: () => session.usage,
    writer: storyWriter(host, session, ask),
    dialogs: isInteractive ? dialogs(ask) : undefined,
    copy: isInteractive ? (text) => copy(ask, text) : undefined,
    extraToKeep() {
      if (!isLogWhole) host.notify(LOG_LAGS, "warning");
      channel.onBuilt();
    },
  };
}

export function progress({ send }: Channel): Progress {
  return {
    stage: (stage) => send({ stage }),
    received: () => undefined,
    aside: (dialog) => dialog(),
    end: () => send({ stage: "" }),
  };
}

/** Claude Code writes its log a moment late. False if the newest message does not arrive. */
async function waitForLog({ logPath, lastMessage }: Snapshot): Promise<boolean> {
  if (!lastMessage) return true;
  const isWithin = (bytes: number): boolean =>
    attempt(() => bytesAt(logPath, -bytes, bytes).includes(`"uuid":"${lastMessage}"`)) === true;
  const deadline = Date.now() + LOG_WAIT.mostMs;
  while (!END_BYTES.some(isWithin)) {
    if (!logPath || Date.now() > deadline) return false;
    await sleep(LOG_WAIT.pollMs);
  }
  return true;
}

function dialogs(ask: Ask): Dialogs {
  const choose = async (question: string, rows: { title: string; preview: string }[]): Promise<number | undefined> => {
    const clean = rows.map(({ title, preview }) => ({ title: oneLine(printable(title)), preview: printable(preview) }));
    return (await ask("choose", { question: printable(question), rows: clean })) ?? undefined;
  };
  return {
    async select(question, choices) {
      const rows = choices.map((title) => ({ title, preview: "" }));
      return choices[(await choose(question, rows)) ?? -1];
    },
    pick: (question, rows) =>
      choose(
        question,
        rows.map(({ title, columns, remark, preview }) => ({
          title: [clipEnd(title, TITLE_LENGTH), ...columns, remark].filter(Boolean).join(" · "),
          preview: clipEnd(preview, PREVIEW_LENGTH),
        })),
      ),
    edit: async (title, text) => (await ask("edit", { title, text })) ?? undefined,
  };
}

async function copy(ask: Ask, text: string): Promise<Delivery> {
  const { isCopied, reason } = await ask("copy", { text });
  if (!isCopied) return { kind: "failed", cause: `Claude Code could not copy it (${reason})` };
  // Claude Code also reports success when it has only offered the text to the terminal.
  const { DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME } = process.env;
  const hasClipboard = process.platform !== "linux" || DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME;
  return { kind: hasClipboard && !isRemote() ? "copied" : "terminal" };
}
