import type { Theme } from "@earendil-works/pi-coding-agent";
import { rgbColor } from "@earendil-works/pi-tui";
import { meterState } from "../../../app/auto/checkpoints.ts";
import { drawMeter, type Level, type Paint } from "../../../app/auto/meter.ts";
import type { PiHost } from "../host.ts";
import type { Session } from "../session/session.ts";
import type { ChainDriver } from "./chain-driver.ts";

type Rgb = [number, number, number];

const KEY = "handoff-meter";
const RPC_WIDTH = 72;
/** Themes have no orange or dark red, and mixing their colours gives mud. */
const COLOURS: Record<Exclude<Level, "calm">, Record<"dark" | "light", Rgb>> = {
  yellow: { dark: [235, 205, 60], light: [150, 125, 0] },
  orange: { dark: [255, 150, 40], light: [205, 95, 0] },
  red: { dark: [255, 85, 85], light: [215, 25, 25] },
  darkRed: { dark: [200, 35, 55], light: [125, 0, 15] },
};

function paintWith(theme: Theme): Paint {
  return (text, colour) => {
    if (!text || process.env.NO_COLOR) return text;
    if (colour === "calm" || colour === "muted") return theme.fg(colour === "calm" ? "accent" : "muted", text);
    return theme.style(text, { fg: rgbColor(...COLOURS[colour][theme.appearance]), bold: colour === "darkRed" });
  };
}

/** Reads usage on events. Drawing only formats what was last read. */
export function showMeter(session: Session, host: PiHost, chain: ChainDriver): void {
  const { pi, ctx } = session;
  let shown = "";
  const refresh = (): void => {
    if (!session.settings().meter) return;
    const state = meterState(host, chain.state, host.session.isLocked);
    if (JSON.stringify(state) === shown) return;
    shown = JSON.stringify(state);
    if (ctx.mode !== "tui") ctx.ui.setWidget(KEY, [drawMeter(state, RPC_WIDTH, (text) => text)]);
    else
      ctx.ui.setWidget(KEY, (_tui, theme) => ({
        render: (width) => [drawMeter(state, width, paintWith(theme))],
        invalidate: () => undefined,
      }));
  };
  session.onChange = refresh;
  pi.on("turn_start", refresh);
  pi.on("agent_settled", refresh);
  pi.on("model_select", refresh);
  pi.on("session_compact", refresh);
  pi.on("session_tree", refresh);
  pi.on("user_bash", () => refreshAfterCommand(session.branch().length));
  refresh();

  /** Pi has no event for the end of a `!` command, so this looks until its entry is there. */
  function refreshAfterCommand(entries: number, delay: number = 100): void {
    setTimeout(() => {
      if (session.closed.aborted) return;
      if (session.branch().length !== entries) refresh();
      else if (delay < 60_000) refreshAfterCommand(entries, delay * 1.3);
    }, delay).unref();
  }
}
