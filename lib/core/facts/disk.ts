import type { Repository } from "../document/sections/repository.ts";

/** What the machine can say about the session's directory. The core asks, and `system/` answers. */
export interface Disk {
  /** The home directory of the machine that we run on. */
  home: string;
  repository(): Promise<Repository>;
}
