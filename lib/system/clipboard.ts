import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const CLIPBOARDY_DEADLINE_MS = 5000;

/** In a process of its own: on a frozen X server clipboardy never returns, and its child would keep Pi from exiting. */
export function copyWithClipboardy(text: string, { wayland = false } = {}): Promise<boolean> {
  const module = pathToFileURL(createRequire(import.meta.url).resolve("clipboardy")).href;
  const script = `Promise.all([import(${JSON.stringify(module)}), import("node:stream/consumers")])
    .then(async ([clipboardy, stream]) => clipboardy.default.write(await stream.text(process.stdin)))`;
  // Wayland gets a try of its own, since clipboardy would not get past a broken wl-copy to X.
  const { WAYLAND_DISPLAY: _display, XDG_SESSION_TYPE: _type, ...env } = process.env;
  const hasGroups = process.platform !== "win32";
  // BUN_BE_BUN makes Pi's single-file build run a script.
  const child = spawn(process.execPath, ["-e", script], {
    env: { ...(wayland ? process.env : env), BUN_BE_BUN: "1" },
    stdio: ["pipe", "ignore", "ignore"],
    detached: hasGroups,
    windowsHide: true,
  });
  const timer = setTimeout(
    () => child.pid && process.kill(hasGroups ? -child.pid : child.pid, "SIGKILL"),
    CLIPBOARDY_DEADLINE_MS,
  );
  child.stdin.on("error", () => undefined).end(text);
  return new Promise<boolean>((resolve) => {
    child.on("error", () => resolve(false)).on("exit", (status) => resolve(status === 0));
  }).finally(() => clearTimeout(timer));
}
