import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";

type Data = Record<string, unknown>;

/** How our entries look in the TUI. They are drawn at start-up, so their schemas are not loaded for this. */
export function registerEntryViews(pi: ExtensionAPI): void {
  pi.registerEntryRenderer<Data>("handoff-checkpoint", ({ data }, { expanded, keyText }, theme) => {
    if (typeof data?.text !== "string") return undefined;
    const size = `${(Buffer.byteLength(data.text) / 1000).toFixed(1)} kB`;
    const kind = data.route === "facts" ? "Handoff (facts only)" : "Handoff checkpoint";
    const hint = expanded ? "" : ` · ${keyText("app.tools.expand")} to expand`;
    const title = theme.fg("accent", `◆ ${kind}`) + theme.fg("muted", ` · ${size}${hint}`);
    return new Text(expanded ? `${title}\n\n${plain(data.text)}` : title, 1, 0);
  });
  pi.registerEntryRenderer<Data>("handoff-link", ({ data }, _options, theme) => {
    const name = data?.name ? `"${plain(data.name)}", ` : "";
    const line = `→ The work went on in ${name}session ${plain(data?.next)}. Open it with /resume.`;
    return new Text(theme.fg("accent", line), 1, 0);
  });
}

function plain(value: unknown): string {
  return String(value).replace(/[^\P{Cc}\n\t]/gu, "");
}
