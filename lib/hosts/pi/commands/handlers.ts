import type { CommandRequest } from "../startup/command-request.ts";
import { load } from "../startup/load.ts";
import type { Command, CommandHost } from "./command.ts";

const HANDLERS: Record<string, () => Promise<Command>> = {
  "": () => import("./checkpoint.ts"),
  copy: () => import("./copy.ts"),
  continue: () => import("./continue.ts"),
  save: () => import("./save.ts"),
  park: () => import("./park.ts"),
  resume: () => import("./resume/resume.ts"),
  from: () => import("./from/from.ts"),
  decline: () => import("./decline.ts"),
  show: () => import("./show.ts"),
  status: () => import("./status.ts"),
  pin: () => import("./pin.ts"),
  unpin: () => import("./unpin.ts"),
  auto: () => import("./auto.ts"),
  help: () => import("./help.ts"),
  pause: async () => (await import("./pause.ts")).pause,
  unpause: async () => (await import("./pause.ts")).unpause,
};

/** Each command's code loads when it is first run. */
export async function runVerb(host: CommandHost, verb: string, request: CommandRequest): Promise<void> {
  const handler = HANDLERS[verb];
  if (!handler) throw new Error(`there is no command "${verb}"`);
  const command = await load(handler);
  request.signal?.throwIfAborted();
  await command.run(host, request);
}
