// The command line as a host of the app. It has no session of its own, so it takes one from an agent's log.

import { homedir } from "node:os";
import { AGENT_TABLE, agentNamed } from "../../agents/agents.ts";
import { findLog, type LogInfo, likelyLogs } from "../../agents/find.ts";
import { readLog } from "../../agents/read.ts";
import type { Dialogs, Host, Result, StoryWriter } from "../../app/host.ts";
import { emptyRecord, factsOf } from "../../app/library-facts.ts";
import type { Writer } from "../../app/library-types.ts";
import { readSettingsFile } from "../../app/settings.ts";
import { StoredSession } from "../../app/stored-session.ts";
import { broughtHandoffs } from "../../core/ledger/incoming.ts";
import { ago } from "../../core/text/duration.ts";
import { Paths } from "../../core/text/paths.ts";
import { scrubByShape } from "../../core/text/redact.ts";
import { unquote } from "../../core/text/text.ts";
import { Store } from "../../store/store.ts";
import { sha256 } from "../../system/files.ts";
import type { Command } from "./arguments.ts";
import { print, say, showProgress } from "./terminal.ts";

const LARGE_LOG_BYTES = 10_000_000;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** Ids that start with their time of creation differ only from here on. */
const UUID_START = /^([\da-f]{8}-[\da-f]{4})-[\da-f-]{22}$/i;
/** For the app's verbs that go by another name here. */
const COMMAND_NAMES: Record<string, string> = {
  copy: "handnote",
  from: "handnote",
  show: "handnote --last",
  continue: "handnote --to AGENT",
};

const DIALOGS: Dialogs = {
  select: async (question, choices) => (await import("./picker.ts")).select(question, choices),
  pick: async (question, rows) => (await import("./picker.ts")).pick(question, rows),
};

/** A host with an empty session, for the verbs that need none. `withSession` gives it one. */
export function terminalHost(): Host {
  const [cwd, store] = [process.cwd(), new Store(say)];
  // A pipe may lead to a script or a pager, and then nobody can answer.
  const canAsk = [process.stdin, process.stdout, process.stderr].every(({ isTTY }) => isTTY);
  return {
    cwd,
    store,
    session: new StoredSession(store, emptyRecord(cwd)),
    commandName: (verb) => COMMAND_NAMES[verb] ?? `handnote ${verb}`.trim(),
    settings: readSettingsFile,
    notify: say,
    dialogs: canAsk && process.env.TERM !== "dumb" ? DIALOGS : undefined,
    extraToKeep: factsOf,
  };
}

/** Gives the host the session that `source` names, and says which that is. */
export async function withSession(host: Host, source: string | undefined): Promise<Host> {
  const log = await chooseLog(host, source);
  say(
    `${AGENT_TABLE[log.agent].label} session ${shortId(log.id)}, ${ago(log.modified)}${log.title && `: ${log.title}`}`,
  );
  if (log.bytes > LARGE_LOG_BYTES) {
    say(`Reading its log, ${Math.round(log.bytes / 1e6)} MB…`);
    // V8 would let the garbage grow to more than the log itself.
    (await import("node:v8")).setFlagsFromString("--optimize-for-size");
  }
  const record = await readLog(log.path);
  return { ...host, cwd: record.source.directory, session: new StoredSession(host.store, record) };
}

async function chooseLog(host: Host, source: string | undefined): Promise<LogInfo> {
  const agent = agentNamed(unquote(source ?? ""));
  if (source?.trim() && !agent) return findLog(source, host.cwd);
  const logs = await likelyLogs({ directory: host.cwd, agent });
  const [likeliest, ...others] = logs;
  if (others.length === 0 || !host.dialogs) return likeliest;
  const [{ pick }, { workOfLog, workRow }] = await Promise.all([
    import("../../app/dialogs.ts"),
    import("../../app/list-row.ts"),
  ]);
  return pick(host, {
    question: "Several sessions were active in the last hour. Which one?",
    items: logs,
    row: (log) => workRow(workOfLog(log), host.cwd),
    instead: { advice: "", name: ({ id }) => id },
  });
}

/** Runs one of the app's verbs on the session that a bare `handnote` would take. */
export async function runOnSession({ verb, words }: Command): Promise<number> {
  const host = await withSession(terminalHost(), undefined);
  const { runVerb } = await import("../../app/run.ts");
  return show(await runVerb(host, verb, { text: words.join(" ").trim(), trigger: "command" }));
}

/** Inside an agent's session that began from a handoff, that session's chain is the one to search. */
export async function recall({ words, options: { from } }: Command): Promise<number> {
  const { cwd: directory, store } = terminalHost();
  const [log] = from ? [] : await likelyLogs({ directory }).catch(() => []);
  const current = log?.isCurrent ? await readLog(log.path) : undefined;
  const hasChain =
    current && broughtHandoffs(current, new Paths(current.source.directory, homedir()), store).length > 0;
  const app = await import("../../app/recall.ts");
  const scope = { store, directory, from, record: hasChain ? current : undefined };
  return show({ output: await app.recall(scope, { query: words.join(" ") }) });
}

/** Gives the exit status. */
export async function show({ output, message, failure }: Result): Promise<number> {
  if (output) await print(output);
  for (const text of [message, failure]) if (text) say(text);
  return failure ? 1 : 0;
}

export function shortId(id: string): string {
  return id.replace(UUID_START, "$1");
}

/** While the writer runs, a signal ends the writer and not us. It becomes the reason of `stop`. */
export function storyWriter(command: Command, stop: AbortController): StoryWriter | undefined {
  const { writer: typed, timeoutSeconds, inputTokens } = command;
  if (!typed) return undefined;
  const agent = agentNamed(unquote(typed));
  const program = agent ? AGENT_TABLE[agent].name : programOf(typed);
  const onSignal = (signal: NodeJS.Signals): void => stop.abort(signal);
  const writer: Writer = async (request, options) => {
    const { writerNamed } = await import("../../agents/writer.ts");
    for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
    const endProgress = showProgress(`Writing the story with ${program}`);
    try {
      return await writerNamed(typed)(request, options);
    } finally {
      endProgress();
      for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
    }
  };
  return {
    // The name is stored, and a command line may hold a key.
    name: () => (agent ? program : `${program} ${sha256(typed).slice(0, 8)}`),
    async write(input) {
      const { writeStory } = await import("../../app/write-story.ts");
      const draft = await writeStory(input, { writer, timeoutSeconds, inputTokens, signal: stop.signal });
      const timedOut = draft.kind === "failed" && draft.cause.startsWith("the writer timed out");
      return { draft, detail: ` by ${program}`, warnings: timedOut ? ["--timeout gives the writer longer."] : [] };
    },
  };
}

/** The rest of the line may hold a key, so it is not shown. */
function programOf(line: string): string {
  const program = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g)?.find((word) => !word.includes("="));
  return scrubByShape(program ?? "the writer");
}
