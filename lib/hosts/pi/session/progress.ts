import { isKeyRelease, matchesKey } from "@earendil-works/pi-tui";
import type { Progress } from "../../../app/host.ts";
import type { Session } from "./session.ts";

const KEY = "handoff-progress";
const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** A line above the editor rather than a dialog, so that the user can go on typing. */
export function showProgress({ ctx, closed }: Session, onEscape?: () => void): Progress {
  const { ui, mode } = ctx;
  const startedAt = Date.now();
  let [stage, received, isAside, isOver] = ["reading the session", 0, false, false];

  const draw = (): void => {
    if (isOver || closed.aborted) return;
    if (mode !== "tui") {
      ui.setStatus(KEY, `Handoff: ${stage}`);
      return;
    }
    const elapsed = Date.now() - startedAt;
    const details = [
      `${Math.floor(elapsed / 1000)}s`,
      received > 0 && `${received} characters received`,
      stage !== "copying" && "Esc to cancel",
    ];
    const spinner = FRAMES.charAt(Math.floor(elapsed / 200) % FRAMES.length);
    const line =
      ui.theme.fg("accent", `${spinner} Handoff: ${stage}`) +
      ui.theme.fg("muted", ["", ...details.filter(Boolean)].join(" · "));
    ui.setWidget(KEY, isAside ? undefined : [line]);
  };
  const timer = mode === "tui" ? setInterval(draw, 200).unref() : undefined;
  const stopListening = ui.onTerminalInput((data) => {
    if (!onEscape || isAside || closed.aborted || isKeyRelease(data) || !matchesKey(data, "escape")) return undefined;
    onEscape();
    // During a turn, Escape must still stop the agent.
    return { consume: ctx.isIdle() };
  });
  draw();

  return {
    stage(name) {
      [stage, received] = [name, 0];
      draw();
    },
    received(characters) {
      received = characters;
    },
    aside(dialog) {
      isAside = true;
      draw();
      return dialog().finally(() => {
        isAside = false;
      });
    },
    end() {
      clearInterval(timer);
      if (isOver || closed.aborted) return;
      isOver = true;
      stopListening();
      if (mode === "tui") ui.setWidget(KEY, undefined);
      else ui.setStatus(KEY, undefined);
    },
  };
}
