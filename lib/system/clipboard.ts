import { spawn } from "node:child_process";
import { closeSync, constants, openSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const DEADLINE_MS = 5000;
/** Many terminals drop a longer OSC 52 sequence. */
const MAX_TERMINAL_BYTES = 75_000;

/** Over SSH or Mosh, this machine's clipboard is not the one in front of the user. */
export function isRemote({ SSH_CONNECTION, SSH_CLIENT, MOSH_CONNECTION }: NodeJS.ProcessEnv = process.env): boolean {
  return Boolean(SSH_CONNECTION || SSH_CLIENT || MOSH_CONNECTION);
}

export function isWsl({ WSL_DISTRO_NAME, WSL_INTEROP }: NodeJS.ProcessEnv = process.env): boolean {
  return Boolean(WSL_DISTRO_NAME || WSL_INTEROP);
}

/**
 * Copies to the clipboard in front of the user, and says whether one took the text. From a remote machine only a
 * forwarded X display counts. It needs no terminal and prints nothing, so a hook can call it.
 * A plugin has no node_modules, so it gives the path of its own copy of clipboardy.
 */
export async function copyToSystem(text: string, { wayland = true, clipboardy = "clipboardy" } = {}): Promise<boolean> {
  const { WAYLAND_DISPLAY, XDG_SESSION_TYPE: _type, ...withoutWayland } = process.env;
  const isLocal = !isRemote();
  // clip.exe reads UTF-8 in the console's code page, and copies a byte order mark as text. clipboardy gives it UTF-8.
  if (isWsl()) return isLocal && pipeTo("clip.exe", [], Buffer.from(text, "utf16le"), process.env);
  // Wayland gets a try of its own, since clipboardy would not get past a broken wl-copy to X.
  if (wayland && isLocal && WAYLAND_DISPLAY && (await copyWithClipboardy(clipboardy, text, process.env))) return true;
  const hasClipboard = process.platform === "linux" ? Boolean(process.env.DISPLAY) : isLocal;
  return hasClipboard && copyWithClipboardy(clipboardy, text, withoutWayland);
}

/** Asks the terminal to copy the text (OSC 52), which it never confirms. Nothing is written to a pipe or a file. */
export function copyToTerminal(text: string): "sent" | "too long" | "no terminal" {
  const bytes = Buffer.from(text);
  if (bytes.length > MAX_TERMINAL_BYTES) return "too long";
  const sequence = `\x1b]52;c;${bytes.toString("base64")}\x07`;
  const stream = [process.stdout, process.stderr].find(({ isTTY }) => isTTY);
  if (stream) {
    stream.write(sequence);
    return "sent";
  }
  try {
    const terminal = openSync("/dev/tty", constants.O_WRONLY);
    writeFileSync(terminal, sequence);
    closeSync(terminal);
    return "sent";
  } catch {
    return "no terminal";
  }
}

/** In a process of its own: on a frozen X server clipboardy never returns, and its child would keep Pi from exiting. */
function copyWithClipboardy(name: string, text: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const module = pathToFileURL(createRequire(import.meta.url).resolve(name)).href;
  const script = `Promise.all([import(${JSON.stringify(module)}), import("node:stream/consumers")])
    .then(async ([clipboardy, stream]) => clipboardy.default.write(await stream.text(process.stdin)))`;
  // BUN_BE_BUN makes Pi's single-file build run a script.
  return pipeTo(process.execPath, ["-e", script], text, { ...env, BUN_BE_BUN: "1" });
}

/** Whether the program took the input and succeeded in time. */
function pipeTo(program: string, args: string[], input: string | Buffer, env: NodeJS.ProcessEnv): Promise<boolean> {
  const hasGroups = process.platform !== "win32";
  const child = spawn(program, args, {
    env,
    stdio: ["pipe", "ignore", "ignore"],
    detached: hasGroups,
    windowsHide: true,
  });
  const timer = setTimeout(() => child.pid && process.kill(hasGroups ? -child.pid : child.pid, "SIGKILL"), DEADLINE_MS);
  child.stdin.on("error", () => undefined).end(input);
  return new Promise<boolean>((resolve) => {
    child.on("error", () => resolve(false)).on("exit", (status) => resolve(status === 0));
  }).finally(() => clearTimeout(timer));
}
