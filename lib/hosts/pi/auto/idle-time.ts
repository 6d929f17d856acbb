import type { CacheLife } from "../model/cache.ts";

const MINUTE = 60_000;
/** An earlier expiry is not worth a checkpoint after every coffee break, unless the user chose "cache". */
const SHORTEST_WAIT = 30 * MINUTE;
const WITHOUT_CACHE = 50 * MINUTE;

/** When the idle checkpoint is due, or undefined when it is off. */
export function idleDueAt(
  idleMinutes: number | "cache",
  idleSince: number,
  cache: CacheLife | undefined,
): number | undefined {
  if (idleMinutes === 0) return undefined;
  const plain = idleSince + (idleMinutes === "cache" ? WITHOUT_CACHE : idleMinutes * MINUTE);
  if (!cache || cache.expiresAt <= idleSince) return plain;
  // Later than Pi's own refresh at 90% of the lifetime, which moves the expiry and so this time too.
  const beforeExpiry = Math.max(idleSince, cache.expiresAt - Math.min(MINUTE, cache.lifetime * 0.08));
  if (idleMinutes === "cache") return beforeExpiry;
  return cache.declared && cache.expiresAt - cache.since >= SHORTEST_WAIT ? Math.min(plain, beforeExpiry) : plain;
}
