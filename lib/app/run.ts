// The way into the app: from what the user typed to the verb that does it.
import { Cancelled, messageOf, UserFacingError } from "../core/text/errors.ts";
import { clipEnd, oneLine } from "../core/text/text.ts";
import type { CommandRequest, Host, Level, Result } from "./host.ts";
import { load } from "./load.ts";
import { type BareGoal, type ParsedCommand, parseCommand, refuseClashes, verbNamed } from "./parse.ts";

type Handler = (host: Host, request: CommandRequest) => Result | Promise<Result>;

/** Each verb's code loads when it is first run. */
const HANDLERS: Record<string, () => Promise<Handler>> = {
  "": async () => (await import("./commands/deliver.ts")).checkpoint,
  copy: async () => (await import("./commands/deliver.ts")).copy,
  continue: async () => (await import("./commands/deliver.ts")).continueWork,
  park: async () => (await import("./commands/deliver.ts")).park,
  save: async () => (await import("./commands/save.ts")).save,
  resume: async () => (await import("./commands/resume.ts")).resume,
  from: async () => (await import("./commands/from.ts")).from,
  decline: async () => (await import("./notes.ts")).decline,
  pin: async () => (await import("./commands/ledger.ts")).pin,
  unpin: async () => (await import("./commands/ledger.ts")).unpin,
  ledger: async () => (await import("./commands/ledger.ts")).ledger,
  recall: async () => (await import("./commands/ledger.ts")).recall,
  show: async () => (await import("./commands/status.ts")).show,
  status: async () => (await import("./commands/status.ts")).status,
  auto: async () => (await import("./commands/status.ts")).auto,
  pause: async () => (await import("./commands/status.ts")).pause,
  unpause: async () => (await import("./commands/status.ts")).unpause,
  help: async () => (await import("./commands/status.ts")).help,
};

const USES_OF_A_GOAL: Record<string, string> = {
  "Continue in a fresh session": "continue",
  "Copy the handoff to the clipboard": "copy",
  "Save the handoff to a file": "save",
};

/** Runs what follows `/handoff`, such as `copy --brief fix the tests`. Give what it throws to `describeFailure`. */
export async function runCommand(
  host: Host,
  typed: string,
  extra: Pick<CommandRequest, "signal" | "progress"> = {},
): Promise<Result> {
  const { verb, request } = await readCommand(host, typed);
  return runVerb(host, verb.name, { ...request, ...extra });
}

/** The first half of `runCommand`, for a host that has something to do in between. */
export async function readCommand(host: Host, typed: string): Promise<ParsedCommand> {
  const parsed = parseCommand(typed, host.commandName);
  return parsed.kind === "command" ? parsed : askWhatFor(host, parsed);
}

export async function runVerb(host: Host, verb: string, request: CommandRequest): Promise<Result> {
  const handler = HANDLERS[verb];
  if (!handler) throw new Error(`there is no command "${verb}"`);
  const run = await load(handler);
  request.signal?.throwIfAborted();
  return run(host, request);
}

export function describeFailure(error: unknown): { text: string; level: Level } {
  if (error instanceof Cancelled) return { text: `Handoff cancelled. ${error.message}`.trim(), level: "info" };
  const unexpected = `The handoff failed: ${messageOf(error)}. Your session is unchanged; try again, or with --no-model.`;
  return { text: error instanceof UserFacingError ? error.message : unexpected, level: "error" };
}

/** `/handoff fix the tests` could mean three things, and each costs a request, so the user chooses. */
async function askWhatFor(host: Host, { request, corrected }: BareGoal): Promise<ParsedCommand> {
  const { dialogs, commandName: name } = host;
  const goal = clipEnd(oneLine(request.text), 60);
  if (!dialogs) {
    const hint = corrected ? `Did you mean ${name(corrected.split(/\s/)[0] ?? "")}? ` : "";
    throw new UserFacingError(
      `${hint}Say what to do with the goal "${goal}": put ${name("continue")}, ${name("copy")} or ${name("save")} before it.`,
    );
  }
  const correction = corrected && `I meant ${name(clipEnd(oneLine(corrected), 60))}`;
  const labels = [...(correction ? [correction] : []), ...Object.keys(USES_OF_A_GOAL)];
  const chosen = await dialogs.select(`Hand off with the goal "${goal}"?`, labels);
  const meant = corrected && chosen === correction ? parseCommand(corrected, name) : undefined;
  if (meant?.kind === "command") return meant;
  const verb = verbNamed(USES_OF_A_GOAL[chosen ?? ""] ?? "none");
  if (!verb) throw new Cancelled(`${name("help")} lists the commands.`);
  refuseClashes(verb, request, name);
  return { kind: "command", verb, request };
}
