// Here and elsewhere in lib/, this form of zod: it loads in a quarter of the time.

import { z } from "zod/v3";
import { asFields, asText } from "../../core/text/fields.ts";
import { entersContext } from "./branch.ts";
import type { Entry } from "./log.ts";

const version = z.literal(1);

const chain = z.object({
  id: z.string(),
  part: z.number(),
  title: z.string(),
  /** The chain's first session, which is every part's parent. */
  rootFile: z.optional(z.string()),
  /** The user's original request, then their latest ones. */
  requests: z.array(z.string()),
  /** The files that this part's handoff lists. */
  files: z.optional(z.array(z.string())),
});

/** What we store in a session file, by `customType`. None of it enters the model's context. */
const SCHEMAS = {
  "handoff-checkpoint": z.object({
    version,
    /** Its id in the store. */
    id: z.optional(z.string()),
    text: z.string(),
    /** The Repository section as it stands in `text`. */
    repository: z.string(),
    files: z.number(),
    route: z.enum(["aligned", "digest", "facts"]),
    trigger: z.enum(["command", "idle", "context", "chain", "agent", "compaction"]),
    createdAt: z.number(),
    /** With `goal` and `pins`, what it was made from: it is fresh while all three hold. */
    basis: z.string(),
    goal: z.string(),
    pins: z.array(z.string()),
    withdrawn: z.array(z.object({ rule: z.string(), words: z.string() })),
    edited: z.boolean(),
    /** Made with `--brief`. */
    brief: z.optional(z.boolean()),
    /** The model that wrote the story, as provider/id. */
    writer: z.optional(z.string()),
    /** The model that was asked first, and failed. */
    insteadOf: z.optional(z.string()),
    /** It is facts-only because the model failed, not because the user asked for that. */
    failed: z.optional(z.boolean()),
    /** The command that made it, such as `copy`. */
    verb: z.optional(z.string()),
  }),
  "handoff-pin": z.object({ version, action: z.enum(["pin", "unpin"]), rule: z.string() }),
  "handoff-arrival": z.object({
    version,
    /** The id of the session that it came from. */
    from: z.optional(z.string()),
    /** The path of that session's log, where it was taken over with `/handoff from`. It may be another agent's. */
    log: z.optional(z.string()),
    model: z.optional(z.object({ provider: z.string(), id: z.string() })),
    thinkingLevel: z.optional(z.enum(["off", "minimal", "low", "medium", "high", "xhigh", "max"])),
    chain: z.optional(chain),
    /** Outside a chain: the same record of requests, for a chain that may start here. */
    requests: z.optional(z.array(z.string())),
    /** The predecessor's tools, by name. */
    tools: z.optional(z.object({ active: z.array(z.string()), inactive: z.array(z.string()) })),
  }),
  /** The tools that a successor would have had, and its predecessor had not. */
  "handoff-narrowed": z.object({ version, withheld: z.array(z.string()) }),
  "handoff-pending": z.object({
    version,
    /** What the user typed meanwhile. */
    messages: z.array(z.string()),
    /** This session's side of an automatic switch. With neither this nor messages, the switch is over. */
    chain: z.optional(z.enum(["leaving", "arriving"])),
    /** The id of the session that was about to be opened. */
    next: z.optional(z.string()),
  }),
  "handoff-link": z.object({ version, next: z.string(), name: z.optional(z.string()) }),
  /** The name that we gave the session. Any other is the user's. */
  "handoff-name": z.object({ version, name: z.string() }),
  "handoff-auto": z.object({ version, on: z.boolean(), reason: z.optional(z.string()) }),
  "handoff-verified": z.object({ version, matches: z.boolean(), sha256: z.string() }),
  "handoff-unsent": z.object({ version, messages: z.array(z.string()) }),
};

export type EntryType = keyof typeof SCHEMAS;
export type EntryData<T extends EntryType> = z.infer<(typeof SCHEMAS)[T]>;
export type Checkpoint = EntryData<"handoff-checkpoint">;
export type Stored<T extends EntryType> = EntryData<T> & { at: number };

export function parseEntry<T extends EntryType>(type: T, data: unknown): EntryData<T> | undefined {
  return SCHEMAS[type].safeParse(data).data as EntryData<T> | undefined;
}

/** Our entries of one type, each with its position. Damaged ones are passed over. */
export function storedEntries<T extends EntryType>(type: T, entries: Entry[]): Stored<T>[] {
  return entries.flatMap((entry, at) => {
    const data = entry.type === "custom" && entry.customType === type ? parseEntry(type, entry.data) : undefined;
    return data ? [{ ...data, at }] : [];
  });
}

/** Present in a session that we opened. */
export function arrivalEntry(entries: Entry[]): EntryData<"handoff-arrival"> | undefined {
  return storedEntries("handoff-arrival", entries)[0];
}

/** The arguments for Pi's `appendEntry`, versioned and checked. */
export function entry<T extends EntryType>(type: T, data: Omit<EntryData<T>, "version">): [T, EntryData<T>] {
  return [type, SCHEMAS[type].parse({ ...data, version: 1 }) as EntryData<T>];
}

type StoredCheckpoint = Stored<"handoff-checkpoint">;

export function checkpointsOn(branch: Entry[]): StoredCheckpoint[] {
  return storedEntries("handoff-checkpoint", branch);
}

/**
 * Tells whether something that a checkpoint was written from has since been edited out of the context.
 * Pi also removes each failed reply that it retries, and those have told nothing.
 */
export function isEditedAway(branch: Entry[]): (stored: StoredCheckpoint) => boolean {
  const positions = new Map(branch.map(({ id }, at) => [id, at]));
  const edits = branch.flatMap((entry, at) => {
    const target = entry.type === "context_edit" ? positions.get(asText(asFields(entry).targetId)) : undefined;
    return target !== undefined && entersContext(branch[target] as Entry) ? [{ at, target }] : [];
  });
  return (stored) => {
    const basis = positions.get(stored.basis) ?? stored.at;
    return edits.some(({ at, target }) => target <= basis && at > basis);
  };
}
