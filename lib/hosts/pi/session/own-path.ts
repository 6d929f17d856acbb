import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";

/** A path in our own folder under Pi's directory. */
export function ownPath(...parts: string[]): string {
  return join(getAgentDir(), "handoff", ...parts);
}
