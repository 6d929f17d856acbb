// Reads OpenCode's SQLite file. It also holds credentials, so only the tables that are named here are ever queried.
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import type { DatabaseSync, StatementSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { messageOf, UserFacingError } from "../../core/text/errors.ts";
import { asNumber, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import { errorCode } from "../../system/files.ts";
import { bytesAt, parseObject } from "../../system/lines.ts";
import type { Session } from "./messages.ts";

const BUSY_WAIT_MS = 500;
const MAX_READS = 3;
const [SQLITE_BUSY, SQLITE_LOCKED] = [5, 6];
const LOCKED = "Another program has locked OpenCode's database, so the latest steps may be missing.";
const NEWER = "A newer version of OpenCode wrote this database, so the latest steps may be missing.";

export interface SessionRow extends Session {
  generation: 1 | 2;
  updated: number;
  /** Version 1 records that nobody is there to be asked, as with `opencode run`. */
  isUnattended: boolean;
}

/** Gives `use` one consistent view of the database. No file is created or changed, even while OpenCode runs. */
export function withDatabase<T>(path: string, use: (database: Database) => T): T {
  const state = (): string =>
    [path, `${path}-wal`]
      .map((file) => statSync(file, { throwIfNoEntry: false }))
      .map((info) => `${info?.mtimeMs} ${info?.size}`)
      .join();
  for (let reads = 1; ; reads++) {
    const before = state();
    const { connection, hasLock, problems } = connect(path);
    try {
      const result = use(new Database(path, connection, problems));
      if (hasLock || reads === MAX_READS || state() === before) return result;
    } finally {
      connection.close();
    }
  }
}

/**
 * Even a read-only connection makes a journal (`-wal`) and its index (`-shm`) beside the file, and writes to the index.
 * So the ways of opening it are tried in turn: sharing OpenCode's index, with a private index, and without the journal.
 */
function connect(path: string): { connection: DatabaseSync; hasLock: boolean; problems: string[] } {
  const { DatabaseSync } = sqlite(path);
  const journal = statSync(`${path}-wal`, { throwIfNoEntry: false });
  const usesJournal = bytesAt(path, 18, 1)[0] === 2;
  const withoutLocks = `vfs=${process.platform === "win32" ? "win32" : "unix"}-none`;
  const ways = [(journal || !usesJournal) && "readonly_shm=1", journal?.size && withoutLocks, "immutable=1"];
  const problems: string[] = [];
  let failure: unknown;
  for (const way of ways.filter((each) => typeof each === "string")) {
    let connection: DatabaseSync | undefined;
    try {
      // `writable_schema` makes SQLite read a file that was cut short. Newer Nodes ignore it while `defensive`.
      const options = { readOnly: true, defensive: false };
      connection = new DatabaseSync(new URL(`${pathToFileURL(path)}?${way}`), options);
      if (way === withoutLocks) connection.exec("PRAGMA locking_mode = EXCLUSIVE");
      connection.exec(`PRAGMA busy_timeout = ${BUSY_WAIT_MS}; PRAGMA writable_schema = ON`);
      connection.exec("BEGIN; SELECT count(*) FROM sqlite_master");
      return { connection, hasLock: way === "readonly_shm=1", problems };
    } catch (error) {
      connection?.close();
      if (errorCode(error) === "ERR_INVALID_ARG_TYPE") throw needsNewerNode(path);
      if ([SQLITE_BUSY, SQLITE_LOCKED].includes(Number((error as Fields).errcode) & 0xff)) problems.push(LOCKED);
      failure = error;
    }
  }
  throw unreadable(path, `it is damaged or cut short (${messageOf(failure)})`);
}

/** Node 22 announces on the terminal that the module is experimental, at the moment that it is loaded. */
function sqlite(path: string): typeof import("node:sqlite") {
  const { emitWarning } = process;
  process.emitWarning = () => undefined;
  try {
    return createRequire(process.execPath)("node:sqlite");
  } catch {
    throw needsNewerNode(path);
  } finally {
    process.emitWarning = emitWarning;
  }
}

function needsNewerNode(path: string): Error {
  return unreadable(path, `OpenCode's database needs Node 22.15 or later, and this is Node ${process.versions.node}`);
}

function unreadable(path: string, cause: string): Error {
  const remedy = "You can also name an export: `opencode export ID > FILE` (in version 2, `opencode session export`).";
  return new UserFacingError(`Cannot read ${path}: ${cause}. ${remedy}`);
}

export class Database {
  /** What could not be read, each as a sentence for the user. */
  readonly problems: string[];
  readonly sessions: SessionRow[];
  private readonly connection: DatabaseSync;
  private readonly statements = new Map<string, StatementSync>();
  private readonly tables: string[];

  constructor(path: string, connection: DatabaseSync, problems: string[]) {
    this.connection = connection;
    this.problems = problems;
    this.tables = this.rows("SELECT name FROM sqlite_master WHERE type = 'table'").map(({ name }) => asText(name));
    if (this.tables.some((name) => /^session_v(?!2$)\d+$/.test(name))) problems.push(NEWER);
    const [first, second] = [this.sessionsIn("session", 1), this.sessionsIn("session_v2", 2)];
    // An upgrade copies every session and leaves the old tables. An old row with no copy was deleted since, unless
    // version 1 wrote it after the upgrade.
    const copied = new Set(second.map(({ id }) => id));
    const upgraded = first.reduce((latest, row) => (copied.has(row.id) ? Math.max(latest, row.updated) : latest), -1);
    this.sessions = [...second, ...first.filter(({ id, updated }) => !copied.has(id) && updated > upgraded)];
    if (this.sessions.length === 0 && problems.length > 0)
      throw new UserFacingError(`Found no session in ${path}. ${problems.join(" ")}`);
    if (!this.tables.includes("session") && !this.tables.includes("session_v2"))
      throw unreadable(path, "it has no table of OpenCode's sessions, so another program or a newer version wrote it");
  }

  /** A session's messages as an export has them: all of them, or so many from the start. */
  messages({ id, generation }: SessionRow, limit: number = -1): Fields[] {
    if (generation === 2)
      return this.rows(
        "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq LIMIT ?",
        id,
        limit,
      )
        .map((row) => this.parsed(row))
        .concat(this.queued(id));
    const sql = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id LIMIT ?";
    return this.rows(sql, id, limit).map((row) => ({
      info: this.parsed(row),
      parts: this.rows("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", asText(row.id)).map((part) =>
        this.parsed(part),
      ),
    }));
  }

  /** `updated` also moves when a session is only renamed. */
  lastMessageTime({ id, generation }: SessionRow): number | undefined {
    const sql =
      generation === 1
        ? "SELECT time_created FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 1"
        : "SELECT time_created FROM session_message WHERE session_id = ? AND type IN ('user', 'assistant') ORDER BY seq DESC LIMIT 1";
    return asNumber(this.rows(sql, id)[0]?.time_created);
  }

  /** One prompt, from `opencode run`. In version 2 only that sends a list of files and none of agents. */
  isOneShot({ id, generation, isUnattended }: SessionRow): boolean {
    if (generation === 1 && !isUnattended) return false;
    const sql =
      generation === 1
        ? `SELECT data FROM message WHERE session_id = ? AND data LIKE '%"role":"user"%' LIMIT 2`
        : "SELECT data FROM session_message WHERE session_id = ? AND type = 'user' LIMIT 2";
    const [first, second] = this.rows(sql, id);
    if (!first || second) return false;
    const { files, agents } = jsonFields(asText(first.data));
    return generation === 1 || (files !== undefined && agents === undefined);
  }

  /** What the user has sent in version 2, and the agent has not taken up yet. */
  private queued(id: string): Fields[] {
    if (!this.tables.includes("session_inbox")) return [];
    const sql = `SELECT id, type, payload AS data, time_created FROM session_inbox
      WHERE session_id = ? AND type = 'user' ORDER BY enqueued_seq`;
    return this.rows(sql, id).map((row) => ({
      ...this.parsed(row),
      time: { created: row.time_created },
      queued: true,
    }));
  }

  private sessionsIn(table: "session" | "session_v2", generation: 1 | 2): SessionRow[] {
    // Releases add and drop columns, so none is named.
    return (this.tables.includes(table) ? this.rows(`SELECT * FROM ${table}`) : []).map((row) => ({
      generation,
      id: asText(row.id),
      directory: asText(row.directory),
      subpath: asText(row.path),
      title: asText(row.title),
      parentId: asText(row.parent_id),
      revert: jsonFields(asText(row.revert)),
      created: asNumber(row.time_created) ?? 0,
      updated: asNumber(row.time_updated) ?? 0,
      isUnattended: asText(row.permission).includes('"plan_enter"'),
    }));
  }

  private parsed({ id, type, data }: Fields): Fields {
    const fields = parseObject(asText(data));
    if (!fields) this.problems.push("Skipped damaged messages in OpenCode's database.");
    return fields ? Object.assign(fields, { id, type: type ?? fields.type }) : { id };
  }

  /** The rows up to the first that cannot be read. */
  private rows(sql: string, ...values: (string | number)[]): Fields[] {
    const rows: Fields[] = [];
    try {
      const statement = this.statements.get(sql) ?? this.connection.prepare(sql);
      this.statements.set(sql, statement);
      for (const row of statement.iterate(...values)) rows.push(row);
    } catch (error) {
      const cause = messageOf(error);
      const damaged = `OpenCode's database is damaged or cut short (${cause}), so steps may be missing.`;
      this.problems.push(cause.startsWith("no such") ? NEWER : damaged);
    }
    return rows;
  }
}
