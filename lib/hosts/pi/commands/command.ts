import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { AutoCheckpoints } from "../auto/auto-checkpoints.ts";
import type { ChainDriver } from "../auto/chain-driver.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";

/** What a command may use of the open session. */
export interface CommandHost {
  session: Session;
  chain: ChainDriver;
  checkpoints: AutoCheckpoints;
  /** Only a command's context can replace the session. */
  commandContext(): Promise<ExtensionCommandContext>;
  /** A handoff is being written, or the session is being left. */
  isBusy(): boolean;
}

export interface Command {
  run(host: CommandHost, request: CommandRequest): Promise<void>;
}
