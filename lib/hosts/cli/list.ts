// `list` and `forget`: what there is for this repository, and deleting what we stored of it.
import { homedir } from "node:os";
import { relative } from "node:path";
import { AGENT_TABLE, type Agent } from "../../agents/agents.ts";
import { noSessionMessage } from "../../agents/find.ts";
import { handoffFolder } from "../../app/handoff-folder.ts";
import { listWork, type Work } from "../../app/list.ts";
import { ago } from "../../core/text/duration.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { Paths } from "../../core/text/paths.ts";
import { plural } from "../../core/text/text.ts";
import { storeHome } from "../../store/folders.ts";
import { repositoryOf } from "../../system/repository.ts";
import { agentFrom, type Command } from "./arguments.ts";
import { shortId, terminalHost } from "./host.ts";
import { print, say, tableLines } from "./terminal.ts";

/** On a terminal the branch, the directory and the title are cut to fit. */
const SHARES = [0, 0, 0, 1, 0, 2, 3];

export async function list({ words, options }: Command): Promise<number> {
  const agent = words.length > 0 ? agentFrom(words.join(" "), "list") : undefined;
  const host = terminalHost();
  const { cwd: directory, store } = host;
  const all = "all" in options;
  // A wrong setting is reported by `save`, and must not hide the rest.
  const folder = await handoffFolder(host).catch(() => undefined);
  const work = await listWork({ directory, store, agent, all, handoffFolder: folder, onProblem: say });
  if ("json" in options) await print(JSON.stringify(work.map(jsonRow), null, 2));
  if (work.length === 0) throw new UserFacingError(noSessionMessage(directory, agent));
  if ("json" in options) return 0;

  const paths = new Paths(directory, homedir());
  const rows = work.map(({ id = "", session, handoff, time, branch = "", state, title }) => [
    id === handoff?.file ? relative(directory, id) : shortId(id),
    AGENT_TABLE[session?.agent as Agent]?.name ?? session?.agent ?? "",
    ago(time),
    branch,
    state,
    all ? paths.hideHome(session?.directory ?? "") : "",
    title,
  ]);
  await print(tableLines(rows, process.stdout.columns, SHARES).join("\n"));
  if (process.stdout.isTTY) say("To go on with one: handnote resume <id> --to <agent>");
  return 0;
}

/** `id` and `path` each work as a SOURCE, where the row has them. */
function jsonRow({ id, title, time, branch, state, session, handoff }: Work): object {
  const isSession = id === session?.id;
  return {
    agent: session?.agent ?? "",
    id: id ?? "",
    title: (isSession && session?.title) || title,
    modified: new Date(time).toISOString(),
    directory: session?.directory ?? "",
    path: (isSession ? session?.logPath : (handoff?.file ?? session?.logPath)) ?? "",
    goal: title,
    branch,
    state,
    handoff: handoff && { id: handoff.id, file: handoff.file, upToDate: !handoff.wentOn },
  };
}

export async function forget({ options }: Command): Promise<number> {
  const { cwd, store } = terminalHost();
  const all = "all" in options;
  const count = store.forget(all ? undefined : cwd);
  const whose = all ? "every directory" : repositoryOf(cwd);
  say(
    `Deleted what ${storeHome()} held for ${whose}: ${plural(count, "handoff")}, with any pins and notes. Your agents' logs and your saved files are unchanged.`,
  );
  return 0;
}
