import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import type { HandoffData, HandoffLookup } from "../core/ledger/items.ts";
import { messageOf } from "../core/text/errors.ts";
import { asFields, asList, asText, type Fields } from "../core/text/fields.ts";
import { attempt, isRunning, namesIn, realPath } from "../system/files.ts";
import { repositoryOf, workTreesOf } from "../system/repository.ts";
import { earlierPath, hashedName, repositoryPath, type SessionKey, sessionName, storePath } from "./folders.ts";
import { appendLine, changing, linesFromEnd, readRecord, writeRecord } from "./records.ts";

export const HANDOFF_ID = /^[\da-f]{12}$/;
const MAX_FILE_BYTES = 1_000_000;
/** How many of a session's handoffs are read: so many of the newest, and so many of the newest with a story. */
const HANDOFFS_PER_SESSION = 5;
/** No lock holds for longer, so that a process id which was given out again cannot keep anyone waiting. */
const LOCK_MS = 15 * 60_000;
const STARTED = Math.round(performance.timeOrigin);

export interface StoredHandoff {
  handoff: HandoffData;
  /** See `repositoryOf`. */
  repository: string;
  /** What the app needs to reuse it. The store does not look inside. */
  checkpoint?: Fields;
}

/** A pin command. Its rule is redacted already. */
export interface StoredPin {
  action: "pin" | "unpin";
  rule: string;
  time: number;
}

/** Says that a handoff was taken up. */
export interface Continuation {
  time: number;
  agent?: string;
  /** The id of the session that took it up, if that is known. */
  session?: string;
}

/**
 * Handoffs as data, and what hosts other than Pi keep for a session. All text that it is given must be redacted.
 * Reading never throws: what is damaged is passed over, and `remark` is told once. Writing throws a `StoreError`,
 * except where a method says otherwise.
 */
export class Store implements HandoffLookup {
  private readonly remarked = new Set<string>();
  private readonly remark: (text: string) => void;

  constructor(remark: (text: string) => void) {
    this.remark = remark;
  }

  /** Stores a handoff, or replaces the one with its id. It never throws: a failure costs a remark, and gives false. */
  save(handoff: HandoffData, checkpoint?: Fields): boolean {
    const { id, session, hasStory, parents } = handoff;
    try {
      const path = handoffPath(id);
      // The journals come first, so that a kill never leaves a record that `forget` cannot find.
      if (!existsSync(path)) {
        this.register(session);
        appendLine(repositoryPath(session.directory, "handoffs.jsonl"), { id, session: sessionName(session) });
        appendLine(sessionPath(session, "handoffs.jsonl"), { id });
        if (hasStory) appendLine(sessionPath(session, "stories.jsonl"), { id });
      }
      writeRecord(path, { handoff, repository: repositoryOf(session.directory), checkpoint } satisfies StoredHandoff);
      for (const parent of parents) this.markContinued(parent, session);
      return true;
    } catch (error) {
      this.report(`The handoff was not stored, so later sessions get only what its text shows. ${messageOf(error)}`);
      return false;
    }
  }

  get(id: string): StoredHandoff | undefined {
    if (!HANDOFF_ID.test(id)) return undefined;
    return this.orRemark(() => readRecord<StoredHandoff>(handoffPath(id), ({ handoff }) => isHandoff(handoff, id)));
  }

  byId(id: string): HandoffData | undefined {
    return this.get(id)?.handoff;
  }

  readFile(path: string): string | undefined {
    return attempt(() => {
      const info = statSync(path);
      return info.isFile() && info.size <= MAX_FILE_BYTES ? readFileSync(path, "utf8") : undefined;
    });
  }

  /** The ids that begin so. It lists the whole store, so it is only for what a user typed. */
  idsStartingWith(start: string): string[] {
    const names = namesIn(storePath("handoffs")).filter((name) => name.startsWith(start) && name.endsWith(".json"));
    return names.map((name) => name.slice(0, -".json".length));
  }

  /** A session's latest handoffs and latest stories, oldest first. */
  ofSession(session: Pick<SessionKey, "agent" | "id">): StoredHandoff[] {
    const ids = ["stories.jsonl", "handoffs.jsonl"].flatMap((name) =>
      this.latestLines(sessionPath(session, name), HANDOFFS_PER_SESSION, "id").reverse(),
    );
    return this.getAll(ids.map(({ id }) => id)).sort((a, b) => a.handoff.createdAt - b.handoff.createdAt);
  }

  /** The newest handoff of each of the repository's latest sessions, newest first. Undefined means every repository. */
  latest(directory: string | undefined, sessions: number): StoredHandoff[] {
    const journals = directory
      ? [repositoryPath(directory, "handoffs.jsonl")]
      : namesIn(storePath("repositories")).map((name) => storePath("repositories", name, "handoffs.jsonl"));
    const newestOf = (name: unknown): StoredHandoff[] => {
      const lines = this.latestLines(storePath("sessions", asText(name), "handoffs.jsonl"), HANDOFFS_PER_SESSION, "id");
      for (const { id } of lines) {
        const stored = this.get(asText(id));
        if (stored) return [stored];
      }
      return [];
    };
    return journals
      .flatMap((journal) => this.latestLines(journal, sessions, "session"))
      .flatMap(({ session }) => newestOf(session))
      .sort((a, b) => b.handoff.createdAt - a.handoff.createdAt)
      .slice(0, sessions);
  }

  /** Notes that a session has taken a handoff up. It never throws. `save` does this for a handoff's parents. */
  markContinued(id: string, by: Partial<SessionKey> = {}): void {
    if (!HANDOFF_ID.test(id) || !existsSync(handoffPath(id))) return;
    const continuation: Continuation = { time: Date.now(), agent: by.agent, session: by.id };
    if (this.continuation(id)?.session) return;
    this.orRemark(() => writeRecord(continuationPath(id), continuation));
  }

  continuation(id: string): Continuation | undefined {
    if (!HANDOFF_ID.test(id)) return undefined;
    return this.orRemark(() => readRecord<Continuation>(continuationPath(id), ({ time }) => typeof time === "number"));
  }

  /** Oldest first. */
  pins(session: Pick<SessionKey, "agent" | "id">): StoredPin[] {
    const lines = this.orRemark(() => [...linesFromEnd(sessionPath(session, "pins.jsonl"), (e) => this.report(e))]);
    return (lines ?? []).reverse().flatMap(({ action, rule, time }) => {
      const isWhole = (action === "pin" || action === "unpin") && typeof rule === "string";
      return isWhole ? [{ action, rule, time: Number(time) || 0 }] : [];
    });
  }

  addPin(session: SessionKey, { action, rule }: Omit<StoredPin, "time">): void {
    this.register(session);
    appendLine(sessionPath(session, "pins.jsonl"), { action, rule, time: Date.now() } satisfies StoredPin);
  }

  /** A small JSON value that a host keeps between its processes. Check its shape. */
  state(session: Pick<SessionKey, "agent" | "id">, name: string): unknown {
    return this.orRemark(() => readRecord<Fields>(statePath(session, name), () => true))?.value;
  }

  /** Undefined deletes it. */
  setState(session: SessionKey, name: string, value: unknown): void {
    this.register(session);
    if (value === undefined) changing(() => rmSync(statePath(session, name), { force: true }));
    else writeRecord(statePath(session, name), { name, value });
  }

  /** Takes a lock that holds across processes, and gives its release. Undefined while a living process has it. */
  lock(session: SessionKey, name: string): (() => void) | undefined {
    this.register(session);
    // A dead holder's file is left in place, and the next number is taken: deleting it could delete a new holder's.
    for (let number = 0; ; number++) {
      const path = sessionPath(session, `lock-${hashedName(name)}-${number}.json`);
      if (writeRecord(path, { pid: process.pid, started: STARTED, time: Date.now() }, { replace: false }))
        return () => void attempt(() => rmSync(path, { force: true }));
      const holder = attempt(() => readRecord<LockHolder>(path, ({ pid }) => Number(pid) > 0));
      if (holder ? isAlive(holder) : !existsSync(path)) return undefined;
    }
  }

  /** Deletes what is stored for a repository or, without a directory, everything. Gives the number of handoffs. */
  forget(directory?: string): number {
    const { ids, paths } = directory === undefined ? this.everything() : partOf(directory);
    const present = paths.filter(existsSync);
    if (present.length === 0) return 0;
    changing(() => {
      for (const path of present) rmSync(path, { recursive: true, force: true, maxRetries: 3 });
    });
    return ids.length;
  }

  private everything(): Part {
    // Forgetting must not let automatic requests start again.
    const own = namesIn(storePath()).flatMap((name) => (name === "paused" ? [] : storePath(name)));
    return { ids: this.idsStartingWith(""), paths: [earlierPath("notes"), earlierPath("saved.jsonl"), ...own] };
  }

  /** Lists the session under its repository, for `forget`. */
  private register(session: SessionKey): void {
    const path = repositoryPath(session.directory, "sessions", sessionName(session));
    if (!existsSync(path)) writeRecord(path, { agent: session.agent, id: session.id });
  }

  private getAll(ids: unknown[]): StoredHandoff[] {
    return [...new Set(ids)].flatMap((id) => this.get(asText(id)) ?? []);
  }

  /** The newest line for each of the last `count` values of `key`, newest first. */
  private latestLines(journal: string, count: number, key: string): Fields[] {
    const found = new Map<unknown, Fields>();
    this.orRemark(() => {
      for (const line of linesFromEnd(journal)) {
        if (!found.has(line[key])) found.set(line[key], line);
        if (found.size >= count) break;
      }
    });
    return [...found.values()];
  }

  private orRemark<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      this.report(error);
      return undefined;
    }
  }

  private report(problem: unknown): void {
    const text = messageOf(problem);
    if (!this.remarked.has(text)) this.remark(text);
    this.remarked.add(text);
  }
}

/** Whether the user has paused all automatic requests. It is a file, so that every running host sees it. */
export function isPaused(): boolean {
  return [storePath("paused"), earlierPath("paused")].some(existsSync);
}

export function setPaused(paused: boolean): void {
  if (paused) writeRecord(storePath("paused"), {});
  else for (const path of [storePath("paused"), earlierPath("paused")]) changing(() => rmSync(path, { force: true }));
}

interface LockHolder {
  pid: number;
  /** When its process began. */
  started: number;
  time: number;
}

/** In a container, each run may get the process id of the one before. */
function isAlive({ pid, started, time }: LockHolder): boolean {
  return Date.now() - time < LOCK_MS && (pid === process.pid ? started === STARTED : isRunning(pid));
}

interface Part {
  ids: string[];
  paths: string[];
}

/** The journals come last, so that a `forget` that was killed can be run again. */
function partOf(directory: string): Part {
  const sessions = namesIn(repositoryPath(directory, "sessions")).map((name) => storePath("sessions", name));
  const journals = [repositoryPath(directory), ...sessions].map((folder) => `${folder}/handoffs.jsonl`);
  const listed = new Set(journals.flatMap((journal) => [...linesFromEnd(journal)].map(({ id }) => asText(id))));
  const ids = [...listed].filter((id) => HANDOFF_ID.test(id) && existsSync(handoffPath(id)));
  const notes = [directory, ...workTreesOf(directory)].map((tree) => earlierPath("notes", hashedName(realPath(tree))));
  const records = ids.flatMap((id) => [continuationPath(id), handoffPath(id)]);
  return { ids, paths: [...records, ...notes, ...sessions, repositoryPath(directory)] };
}

function handoffPath(id: string): string {
  return storePath("handoffs", `${id}.json`);
}

function continuationPath(id: string): string {
  return storePath("continued", `${id}.json`);
}

function sessionPath(session: Pick<SessionKey, "agent" | "id">, name: string): string {
  return storePath("sessions", sessionName(session), name);
}

function statePath(session: Pick<SessionKey, "agent" | "id">, name: string): string {
  return sessionPath(session, `state-${hashedName(name)}.json`);
}

/** Checks only what every reader relies on. Fields that it does not know are kept. */
function isHandoff(value: unknown, wantedId: string): boolean {
  const { id, createdAt, session, parents, goal, text, items } = asFields(value);
  const areTexts = (...values: unknown[]): boolean => values.every((each) => typeof each === "string");
  const { agent, id: sessionId, directory } = asFields(session);
  return (
    id === wantedId &&
    typeof createdAt === "number" &&
    Array.isArray(parents) &&
    Array.isArray(items) &&
    areTexts(goal, text, agent, sessionId, directory, ...parents) &&
    asList(items).every((item) => areTexts(item.id, item.kind, item.text, item.author, item.date, item.state))
  );
}
