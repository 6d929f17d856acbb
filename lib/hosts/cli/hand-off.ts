import { statSync } from "node:fs";
import { constants } from "node:os";
import { READERS } from "../../agents/agents.ts";
import { findLog } from "../../agents/find.ts";
import { makeHandoff, readSession } from "../../app/library.ts";
import type { Handoff, Session, Writer } from "../../app/library-types.ts";
import { countRedactions } from "../../core/text/redact.ts";
import { plural } from "../../core/text/text.ts";
import { commandWriter } from "../../system/command-writer.ts";
import type { HandoffCommand } from "./arguments.ts";
import { copy } from "./copy.ts";
import { age, shortId } from "./list.ts";
import { startAgent } from "./start-agent.ts";
import { print, say, showProgress } from "./terminal.ts";

const JSON_VERSION = 1;
const LARGE_LOG_BYTES = 10_000_000;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Gives the exit status. */
export async function handOff(command: HandoffCommand): Promise<number> {
  const log = await findLog(command.source, process.cwd());
  say(`${READERS[log.agent].label} session ${shortId(log.id)}, ${age(log.modified)}${log.title && `: ${log.title}`}`);
  // V8 would let the garbage grow to more than the log itself.
  if (statSync(log.path).size > LARGE_LOG_BYTES) (await import("node:v8")).setFlagsFromString("--optimize-for-size");
  const session = await readSession(log.path);
  const stop = new AbortController();
  const handoff = await write(session, command, stop);
  for (const warning of handoff.warnings) say(warning);
  if (handoff.story.kind !== "written") say(factsOnlyRemark(handoff.story));

  // Ctrl+C only skips the story. Any other signal means that nobody is there to work with an agent.
  const signal: NodeJS.Signals | undefined = stop.signal.reason === "SIGINT" ? undefined : stop.signal.reason;
  const { output } = command;
  if (output.kind === "agent" && !signal) {
    say(`Starting ${READERS[output.agent].label} with the handoff (${summary(handoff)}).`);
    return startAgent(output.agent, output.args, handoff.text);
  }
  if (output.kind === "json") await print(JSON.stringify({ version: JSON_VERSION, session, ...handoff }, null, 2));
  else if (process.stdout.isTTY) await copy(handoff.text, summary(handoff));
  else await print(handoff.text);
  return signal ? 128 + constants.signals[signal] : 0;
}

/** While the writer runs, a signal ends the writer and not us. It becomes the reason of `stop`. */
async function write(session: Session, command: HandoffCommand, stop: AbortController): Promise<Handoff> {
  const { goal, brief, timeoutSeconds, inputTokens, writer: line } = command;
  if (!line) return makeHandoff(session, { goal, brief });
  const onSignal = (signal: NodeJS.Signals): void => stop.abort(signal);
  const writer: Writer = async (request, options) => {
    for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
    const endProgress = showProgress(`Writing the story with ${programOf(line)}`);
    try {
      return await commandWriter(line)(request, options);
    } finally {
      endProgress();
      for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
    }
  };
  return makeHandoff(session, { goal, brief, timeoutSeconds, inputTokens, writer, signal: stop.signal });
}

/** The rest of the line may hold a key, so it is not shown. */
function programOf(line: string): string {
  return line.match(/(?:"[^"]*"|'[^']*'|\S)+/g)?.find((word) => !word.includes("=")) ?? "the writer";
}

function factsOnlyRemark(story: Exclude<Handoff["story"], { kind: "written" }>): string {
  if (story.kind === "skipped")
    return "The handoff is facts-only. For a story by a model, add --writer pi, claude or codex.";
  const remedy = story.cause.startsWith("the writer timed out") ? " --timeout gives it longer." : "";
  return `The handoff is facts-only, because ${story.cause.replace(/\.$/, "")}.${remedy}`;
}

function summary({ text, files }: Handoff): string {
  const secrets = countRedactions(text);
  const fileCount = files.reduce((total, { count = 1 }) => total + count, 0);
  const size = `${(Buffer.byteLength(text) / 1000).toFixed(1)} kB, ${plural(fileCount, "file")}`;
  return secrets > 0 ? `${size}, ${plural(secrets, "secret")} redacted` : size;
}
