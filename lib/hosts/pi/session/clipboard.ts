import { copyToClipboard } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../../core/text/errors.ts";
import { copyToSystem, isRemote, isWsl } from "../../../system/clipboard.ts";

/** Pi gives each of its three Linux tools five seconds. */
const PI_DEADLINE_MS = 16_000;

export type Delivery = { kind: "copied" | "terminal" } | { kind: "failed"; cause: string };

export async function copy(text: string): Promise<Delivery> {
  const { env, platform } = process;
  const isHeadless = platform === "linux" && !env.DISPLAY && !env.WAYLAND_DISPLAY && !env.TERMUX_VERSION;
  // Pi reports success for an OSC 52 sequence too, which nobody can confirm.
  const mayBeTerminalOnly =
    isRemote() || isHeadless || env.PI_CLIPBOARD_OSC52 === "1" || (isWsl() && Boolean(env.WT_SESSION));

  const cause = await Promise.race([copyToClipboard(text).then(() => undefined, messageOf), deadline()]);
  if (!cause && !mayBeTerminalOnly) return { kind: "copied" };
  // Pi has tried wl-copy.
  if (await copyToSystem(text, { wayland: false })) return { kind: "copied" };
  if (!cause) return { kind: "terminal" };
  const remedy = cause.includes("OSC 52") ? " (75 kB). Shorten it, or run Pi where it has a display" : "";
  return { kind: "failed", cause: cause + remedy };
}

function deadline(): Promise<string> {
  return new Promise((resolve) => {
    setTimeout(
      resolve,
      PI_DEADLINE_MS,
      "the clipboard did not answer; check that the display server is running",
    ).unref();
  });
}
