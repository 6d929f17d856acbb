import type { Entry } from "./entries.ts";

/** The entries of the branch that the session is on, in the file's order. */
export function activeEntries(entries: Entry[]): Entry[] {
  const active = walkUp(entries);
  const replies = new Set<string>();
  for (const { uuid, body } of entries) if (body.kind === "assistant" && active.has(uuid)) replies.add(body.messageId);
  const calls = new Set(
    entries.flatMap(({ body }) =>
      body.kind === "assistant" && replies.has(body.messageId) ? body.uses.map((use) => use.id) : [],
    ),
  );

  // The walk misses parallel calls, their results, and what hangs from those.
  const belongs = ({ parent, body }: Entry): boolean => {
    if (body.kind === "assistant") return replies.has(body.messageId);
    const hangs = parent !== undefined && active.has(parent);
    if (body.kind === "boundary") return hangs && body.keepsSegment;
    if (body.kind !== "user" || body.isQueued) return hangs;
    // A prompt off the chain was rewound.
    return body.results.some((result) => calls.has(result.callId)) || (hangs && body.callId !== undefined);
  };
  for (const entry of entries) if (belongs(entry)) active.add(entry.uuid);
  return entries.filter((entry) => active.has(entry.uuid));
}

function walkUp(entries: Entry[]): Set<string> {
  const places = new Map(entries.map((entry, place) => [entry.uuid, place]));
  const reached = new Set<string>();
  let place = entries.findLastIndex(isMessage);
  for (let entry = entries[place]; entry; entry = entries[place]) {
    reached.add(entry.uuid);
    if (!entry.parent && entry.body.kind !== "boundary") break;
    const parent = reached.has(entry.parent ?? "") ? undefined : places.get(entry.parent ?? "");
    // A torn line breaks the chain, and the line before it is the best guess.
    if (parent !== undefined) place = parent;
    else while (reached.has(entries[place]?.uuid ?? "")) place--;
  }
  return reached;
}

function isMessage({ body }: Entry): boolean {
  return body.kind === "assistant" || body.kind === "summary" || (body.kind === "user" && !body.isQueued);
}
