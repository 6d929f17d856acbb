// `resume`: starts a session from earlier work, which the user picks from the list or names.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { findLog, findSession } from "../../agents/find.ts";
import { scanHandoffs } from "../../agents/pi/handoffs.ts";
import { locationOf } from "../../agents/read.ts";
import { glanceAt } from "../../core/document/glance.ts";
import { handoffIdIn, locateHandoff } from "../../core/document/locate.ts";
import { ago } from "../../core/text/duration.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { scrubberFor } from "../../core/text/redact.ts";
import { printable } from "../../core/text/text.ts";
import { isWaiting, markNote } from "../../store/notes.ts";
import { hasReceipt } from "../../store/receipts.ts";
import { attempt, pathSpellings } from "../../system/files.ts";
import { readSaved, savedAt } from "../../system/saved-files.ts";
import { aside, pick } from "../dialogs.ts";
import { handoffFolder } from "../handoff-folder.ts";
import type { CommandRequest, Host, NextSession, Result } from "../host.ts";
import { listWork, type Work, type WorkHandoff, type WorkSession } from "../list.ts";
import { agentLabel, workRow } from "../list-row.ts";
import { load } from "../load.ts";

/** With a handoff, that is what is resumed. With only a session, its handoff is made now. */
interface Chosen extends Partial<Pick<Work, "title" | "time" | "session" | "handoff">> {
  goal?: string;
  isContinued?: boolean;
}

const WORDS = /@?(?:"[^"]+"|'[^']+'|“[^”]+”)|(?:\\ |\S)+/g;
const ID = /^(?=.*\d)[\w-]{4,}$|^[a-f]{4,}$/i;

/** `request.text` holds the ids and files. A host that has them apart gives `names`, and then the text is a goal. */
export async function resume(host: Host, typed: CommandRequest, names?: string[]): Promise<Result> {
  const request = names ? typed : { ...typed, text: "" };
  const wanted = [...new Set(names ?? (await splitNames(host, typed.text)))];
  const chosen =
    wanted.length > 0
      ? await Promise.all(wanted.map((name) => named(host, name)))
      : [await aside(request, () => picked(host))];
  // Loaded only now, so that the picker does not wait for the pipeline.
  const { leave } = await load(() => import("./deliver.ts"));
  const result = await leave(host, request, async () => {
    const sessions: NextSession[] = [];
    for (const each of chosen) sessions.push(await sessionFrom(host, each, request));
    const [first] = sessions;
    const isReshaped = chosen[0]?.handoff && (request.text || request.brief);
    return first && sessions.length === 1 && !isReshaped ? first : merged(host, sessions, request);
  });
  for (const { handoff } of chosen) {
    const note = handoff?.note;
    if (note && note.state !== "used") attempt(() => markNote(note, "used"));
  }
  return result;
}

async function picked(host: Host): Promise<Chosen> {
  const { cwd, store, commandName: name } = host;
  const items = await listWork({
    directory: cwd,
    store,
    // A wrong setting is reported by `save`, and must not hide the other handoffs.
    handoffFolder: await handoffFolder(host).catch(() => undefined),
    except: host.session.source().logPath,
    logs: host.otherLogs?.(),
  });
  if (items.length === 0)
    throw new UserFacingError(
      `This project has no earlier session, saved handoff or parked note yet. ${name("copy")} makes a handoff of this session.`,
    );
  const work = await pick(host, {
    question: "Resume which work?",
    items,
    row: (item) => workRow(item, cwd),
    instead: {
      advice: `Name an id or a file: ${name("resume")} <id|file>`,
      name: ({ id, handoff }) => (handoff?.file ? relative(cwd, handoff.file) : id),
    },
  });
  const { handoff, session } = work;
  // A handoff that its session has left behind is made again, unless the user has parked or edited this very text.
  const isBehind = handoff?.wentOn && session?.logPath && existsSync(locationOf(session.logPath).file);
  const isWanted = (handoff?.note && isWaiting(handoff.note)) || (handoff?.file && !isAsWritten(host, handoff));
  const isContinued = work.state === "continued";
  return { ...work, isContinued, goal: handoff?.goal, handoff: isBehind && !isWanted ? undefined : handoff };
}

/** A path may have spaces in it without quotes. */
async function splitNames(host: Host, typed: string): Promise<string[]> {
  const words = typed.match(WORDS) ?? [];
  if (words.length < 2 || (await fileNamed(host, typed))) return typed ? [typed] : [];
  const names = words.map((word) => word.replace(/,$/, "")).filter(Boolean);
  const isName = async (word: string): Promise<boolean> =>
    ID.test(word) || /\.md\W?$/i.test(word) || (await fileNamed(host, word)) !== undefined;
  return (await isName(names[0] ?? "")) ? names : [typed];
}

/** A path, or just the name of a saved file. */
async function fileNamed(host: Host, typed: string): Promise<string | undefined> {
  const spellings = pathSpellings(typed);
  const within = (folder: string): string | undefined =>
    [...spellings, `${spellings[0]}.md`].map((spelling) => resolve(folder, spelling)).find(existsSync);
  return within(host.cwd) ?? within(await handoffFolder(host).catch(() => host.cwd));
}

async function named(host: Host, typed: string): Promise<Chosen> {
  const { cwd, store, commandName } = host;
  const [name = ""] = pathSpellings(typed);
  const file = (await fileNamed(host, typed)) ?? (ID.test(name) ? undefined : resolve(cwd, name));
  if (file && !/\.jsonl?$/i.test(file)) {
    const text = printable(await readSaved(file)).trim();
    return withSession(host, { text, file, id: handoffIdIn(text), createdAt: (await savedAt(file))?.createdAt ?? 0 });
  }
  const ids = file ? [] : store.idsStartingWith(name.toLowerCase());
  if (ids.length > 1)
    throw new UserFacingError(`${ids.length} handoffs have an id that starts with "${name}". Give more of the id.`);
  const stored = store.byId(ids[0] ?? "");
  if (stored) return withSession(host, stored);
  const log = await findLog(file ?? name, cwd).catch((error) => {
    if (file || /start with/.test(error.message)) throw error;
    throw new UserFacingError(`No handoff, session or file is named "${name}". ${commandName("resume")} lists them.`);
  });
  return { title: log.title, time: log.modified, session: { ...log, logPath: log.path } };
}

/** Finds the session that a handoff tells of, and whether that went on after it. */
async function withSession(host: Host, handoff: Omit<WorkHandoff, "wentOn">): Promise<Chosen> {
  const { sessionId, identity } = glanceAt(handoff.text);
  const data = host.store.byId(handoff.id ?? "");
  const session = await sessionWithId(host, data?.session.id ?? sessionId, data?.session.logPath);
  const inPi = session?.agent === "pi" ? attempt(() => scanHandoffs(session.logPath ?? "", () => true)) : undefined;
  const entry = inPi?.checkpoints.find(({ versions }) =>
    versions.some(({ text }) => glanceAt(text).identity === identity),
  );
  const checkpoint = entry?.versions.at(-1);
  const createdAt = data?.createdAt ?? checkpoint?.createdAt ?? handoff.createdAt;
  const wentOn = entry?.wentOn ?? (inPi?.lastWorkAt ?? session?.lastMessageAt ?? 0) > createdAt;
  return {
    session: session && { ...session, name: inPi?.name },
    handoff: { ...handoff, checkpoint, createdAt, wentOn },
    goal: data?.goal ?? checkpoint?.goal,
    isContinued: host.store.continuation(handoff.id ?? "") !== undefined,
  };
}

async function sessionWithId(host: Host, id: string = "", knownLog?: string): Promise<WorkSession | undefined> {
  const own = host.session.source();
  if (!id) return undefined;
  const nearby = id === own.id ? own.logPath : host.findLog?.(id);
  const path = knownLog ?? nearby;
  const log = (path && (await findLog(path, host.cwd).catch(() => undefined))) || (await findSession(id, host.cwd));
  return log?.id === id ? { ...log, logPath: log.path, lastMessageAt: log.modified } : undefined;
}

async function sessionFrom(host: Host, chosen: Chosen, request: CommandRequest): Promise<NextSession> {
  const { session, handoff, title, time = Date.now(), goal = "" } = chosen;
  if (handoff) return sessionFromHandoff(host, chosen, handoff);
  const fresh = { ...request, text: request.text || goal };
  if (session?.id === host.session.source().id)
    return (await load(() => import("./deliver.ts"))).continuation(host, fresh);
  const whose = `${agentLabel(session?.agent)} session "${title}" (${ago(time)})`;
  return (await load(() => import("./from.ts"))).takeOver(host, session?.logPath ?? "", whose, fresh);
}

/** One handoff from several, or from one with a new goal or form. */
async function merged(host: Host, parts: NextSession[], { text: goal, brief }: CommandRequest): Promise<NextSession> {
  const { cwd, store, session } = host;
  const texts = [...new Set(parts.map(({ text }) => text))];
  if (!texts.every(locateHandoff))
    throw new UserFacingError(
      "One of those files is not a handoff of pi-handnote's, so it cannot be merged or given a goal. Resume it alone, as it is.",
    );
  const { mergeHandoffs } = await load(() => import("../../core/pipeline/session-ledger.ts"));
  const { openDisk } = await load(() => import("../../system/disk.ts"));
  const { agent } = session.source();
  const source = { agent, agentName: "", id: randomUUID(), directory: cwd };
  const { text, data, warnings } = await mergeHandoffs({
    texts,
    source,
    disk: openDisk(source, cwd),
    lookup: store,
    goal,
    brief,
  });
  const readFirst = parts.find((part) => part.readFirst)?.readFirst;
  // What is in the store passes for the user's own, so text that they have yet to read stays out.
  if (session.isSaved?.() !== false && !(readFirst && host.dialogs)) store.save(data);
  return {
    text,
    goal,
    readFirst,
    from: parts.at(-1)?.from,
    model: parts.findLast(({ model }) => model)?.model,
    warnings: [...new Set([...parts.flatMap((part) => part.warnings), ...warnings])],
    notice: texts.length > 1 ? `Resumed from ${texts.length} handoffs, merged into one.` : (parts[0]?.notice ?? ""),
  };
}

/** A file that may be a stranger's is not started unread, and says nothing about our sessions. */
function sessionFromHandoff(host: Host, { session, goal, isContinued }: Chosen, handoff: WorkHandoff): NextSession {
  const { file, note, createdAt, wentOn } = handoff;
  const text = scrubberFor([handoff.text])(handoff.text);
  const isHandoff = locateHandoff(text) !== undefined;
  const id = isHandoff ? glanceAt(text).sessionId : undefined;
  const what = file ? relative(host.cwd, file) : `the ${note ? "parked note" : "handoff"} made ${ago(createdAt)}`;
  const next = { text, goal, from: id ? { id } : undefined, notice: `Resumed from ${what}.`, warnings: [] };
  if (file && !isAsWritten(host, handoff) && !hasReceipt(host.cwd, file, id, handoff.text)) {
    const doubt = isHandoff ? `No session of yours wrote ${what}` : `${what} is not a handoff of pi-handnote's`;
    const notice = `${doubt}, so it is in the editor and was not started. Read it, then press Enter.`;
    return { ...next, readFirst: { reason: doubt, notice, refusal: `${doubt}, so it is not started unread` } };
  }
  const where = isContinued ? "another session" : wentOn && "that session";
  const warnings = where ? [`This handoff may be out of date: work went on in ${where} after it.`] : [];
  return { ...next, from: session ?? next.from, warnings };
}

/** True if its text is one that we have kept, so nobody has changed it. */
function isAsWritten({ store }: Host, { text, id = "", checkpoint }: WorkHandoff): boolean {
  return text === checkpoint?.text.trim() || text === store.byId(id)?.text.trim();
}
