import { randomBytes } from "node:crypto";
import type { HandoffData } from "../../lib/core/ledger/items.ts";
import type { SessionBuilder } from "./session-builder.ts";

/** A handoff as the store takes it, for tests of the store that need no real one. */
export function handoffData(
  directory: string,
  fields: Partial<HandoffData> = {},
  session: string = "one",
): HandoffData {
  return {
    id: randomBytes(6).toString("hex"),
    createdAt: Date.now(),
    session: { agent: "codex", id: session, directory },
    parents: [],
    goal: "",
    hasStory: false,
    brief: false,
    text: "## Context\n\n### Goal\n\nExport the report as CSV.",
    items: [],
    ...fields,
  };
}

/** Moves a session in time, so that its last entry is so many milliseconds old. */
export function activeAgo(builder: SessionBuilder, milliseconds: number): SessionBuilder {
  for (const [fromEnd, entry] of builder.entries.toReversed().entries()) {
    const time = Date.now() - milliseconds - fromEnd;
    entry.timestamp = new Date(time).toISOString();
    if (entry.type === "message") entry.message.timestamp = time;
  }
  return builder;
}
