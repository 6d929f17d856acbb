import { copyWithClipboardy } from "../../system/clipboard.ts";
import { writeStdout } from "../../system/stdout.ts";
import { keep } from "./keep.ts";
import { say } from "./terminal.ts";

/** Many terminals drop a longer OSC 52 sequence. */
const MAX_TERMINAL_BYTES = 75_000;

/** Puts the handoff on the clipboard, or else offers it to the terminal, and says which. */
export async function copy(text: string, summary: string): Promise<void> {
  if (await copyToSystem(text)) return say(`Copied the handoff (${summary}). Paste it into a new session.`);
  const bytes = Buffer.from(text);
  if (bytes.length > MAX_TERMINAL_BYTES)
    return say(
      `No clipboard took the handoff (${summary}), and it is too long for the terminal's. ${await keep(text)}`,
    );
  await writeStdout(`\x1b]52;c;${bytes.toString("base64")}\x07`);
  say(`No clipboard answered, so the handoff (${summary}) went to your terminal, which may have copied it.`);
  say(await keep(text));
}

async function copyToSystem(text: string): Promise<boolean> {
  const { env, platform } = process;
  // A remote Mac's or Windows clipboard is not the one in front of the user; a forwarded X display is.
  const isLocal = !(env.SSH_CONNECTION || env.SSH_CLIENT || env.MOSH_CONNECTION);
  if (isLocal && env.WAYLAND_DISPLAY && (await copyWithClipboardy(text, { wayland: true }))) return true;
  const needsDisplay = platform === "linux" && !env.WSL_DISTRO_NAME && !env.WSL_INTEROP;
  const hasClipboard = (platform === "linux" && Boolean(env.DISPLAY)) || (isLocal && !needsDisplay);
  return hasClipboard && copyWithClipboardy(text);
}
