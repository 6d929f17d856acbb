import type { Reply } from "./reply.ts";
import type { ModelRequest } from "./requests.ts";

/** What came of wanting a story. */
export type Draft =
  | { kind: "written"; route: ModelRequest["route"]; reply: Reply /** Of a digest. */; seenShare?: number }
  | { kind: "skipped" }
  | { kind: "failed"; cause: string };
