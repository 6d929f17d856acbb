import { oneLine } from "../text/text.ts";
import { handoffIdIn } from "./locate.ts";

/** What a list shows of a handoff. It needs no Markdown parser, which would take longer to load than the list. */
export interface HandoffGlance {
  /** Absent in texts of versions 1 and 2. */
  id?: string;
  branch?: string;
  sessionId?: string;
  /** The same for two deliveries of one handoff, between which the disk was asked again. */
  identity: string;
}

const ASKED_AGAIN = /^### (?:Repository|Checks)\n[\s\S]*?(?=^##+ )/gm;

export function glanceAt(handoff: string): HandoffGlance {
  const repository =
    handoff
      .split(/^### Repository\n/m)
      .slice(1)
      .at(-1) ?? "";
  const value = (label: string): string | undefined =>
    new RegExp(`^[-*] ${label}: (\`+) ?(.+?) ?\\1`, "m").exec(repository)?.[2];
  const sessionId = value("Session");
  return {
    id: handoffIdIn(handoff),
    branch: value("Branch"),
    sessionId,
    identity: `${sessionId} ${oneLine(handoff.replace(ASKED_AGAIN, ""))}`,
  };
}
