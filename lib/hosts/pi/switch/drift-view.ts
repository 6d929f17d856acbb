import { Text } from "@earendil-works/pi-tui";
import { clipEnd } from "../../../core/text/text.ts";
import type { Session } from "../session/session.ts";

const KEY = "handoff-drift";
const MAX_LINE = 220;

/** A notice would scroll away under the pasted handoff and the reply, so in a terminal it stands above the editor. */
export function showDrift(session: Session, drift: string): void {
  if (session.ctx.mode !== "tui") {
    session.say(drift, "warning");
    return;
  }
  const [title = "", ...lines] = drift.split("\n").map((line) => clipEnd(line, MAX_LINE));
  session.ctx.ui.setWidget(KEY, (_tui, theme) => {
    const footer = theme.fg("muted", "The model has been told. This goes away with your next message.");
    return new Text([theme.fg("warning", theme.bold(title)), ...lines, footer].join("\n"), 1, 0);
  });
}

export function hideDrift({ ctx }: Session): void {
  if (ctx.mode === "tui") ctx.ui.setWidget(KEY, undefined);
}
