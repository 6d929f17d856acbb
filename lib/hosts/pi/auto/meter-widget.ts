import type { Theme } from "@earendil-works/pi-coding-agent";
import { rgbColor } from "@earendil-works/pi-tui";
import { checkpointsOn, freshCheckpoint } from "../../../agents/pi/checkpoints.ts";
import { isPaused } from "../session/pause.ts";
import type { Session } from "../session/session.ts";
import type { ChainState } from "./chain.ts";
import type { ChainDriver } from "./chain-driver.ts";
import { drawMeter, type Level, type MeterState, type Paint } from "./meter.ts";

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

function meterState(session: Session, chain: ChainState): MeterState {
  return {
    percent: session.percent(),
    threshold: chain.on ? session.settings().autoPercent : undefined,
    auto: autoLabel(session, chain),
    checkpoint: checkpointLabel(session),
  };
}

function autoLabel(session: Session, { on, stage }: ChainState): MeterState["auto"] {
  const { idleMinutes, checkpointPercent } = session.settings();
  const hasAnythingToPause = on || idleMinutes !== 0 || checkpointPercent !== 0;
  if (hasAnythingToPause && isPaused()) return "paused";
  if (stage !== "watching") return "pending";
  return on ? "on" : "off";
}

function checkpointLabel(session: Session): MeterState["checkpoint"] {
  const branch = session.branch();
  if (session.writing) return "saving";
  if (freshCheckpoint(branch)) return "ready";
  return checkpointsOn(branch).some(({ route, brief }) => route !== "facts" && !brief) ? "stale" : "none";
}

/** Reads usage on events. Drawing only formats what was last read. */
export function showMeter({ session, chain }: { session: Session; chain: ChainDriver }): void {
  const { pi, ctx } = session;
  let shown = "";
  const refresh = (): void => {
    if (!session.settings().meter) return;
    const state = meterState(session, chain.state);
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
