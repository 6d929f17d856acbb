// Pi keeps a session's checkpoints and pins in its entries, so that they follow its branches.
import { lastContextEntryId } from "../../../agents/pi/branch.ts";
import { checkpointsOn, storedEntries } from "../../../agents/pi/entries.ts";
import { readPiBranch } from "../../../agents/pi/record.ts";
import type { Checkpoint, CommandRequest, Kept, PinChange, SessionStore } from "../../../app/host.ts";
import { withStored } from "../../../app/stored-session.ts";
import type { HandoffData } from "../../../core/ledger/items.ts";
import type { SessionRecord, Source } from "../../../core/record/record.ts";
import type { Store } from "../../../store/store.ts";
import { fileProblem } from "../../../system/files.ts";
import { usersName } from "../switch/names.ts";
import type { Session } from "./session.ts";

export class PiSessionStore implements SessionStore {
  lastError: string | undefined;
  /** A story is being written. */
  isLocked: boolean = false;
  /** What the session's file would not take. It lasts until Pi quits. */
  private inMemory: Checkpoint[] = [];
  private readonly session: Session;
  private readonly store: Store;

  constructor(session: Session, store: Store) {
    this.session = session;
    this.store = store;
  }

  source(): Source {
    return this.session.source();
  }

  isSaved(): boolean {
    return this.session.isSaved();
  }

  usersName(): string | undefined {
    return usersName(this.session);
  }

  /** `handnote pin` cannot write to a session that Pi has open, so its pins are in the store. */
  record(): SessionRecord {
    return withStored(readPiBranch(this.session.branch(), this.source()), this.store.pins(this.source()));
  }

  basis(): string {
    return lastContextEntryId(this.session.branch());
  }

  checkpoints(): Checkpoint[] {
    const branch = this.session.branch();
    return [...checkpointsOn(branch), ...this.inMemory.filter(({ basis }) => branch.some(({ id }) => id === basis))];
  }

  keep(checkpoint: Checkpoint, data: HandoffData | undefined, request: CommandRequest): Kept {
    const { session } = this;
    if (data && session.isSaved()) this.store.save(data);
    if (!session.mayStore(request)) return "no";
    const last = this.checkpoints().at(-1);
    if (last?.text !== checkpoint.text || last.createdAt !== checkpoint.createdAt) this.append(checkpoint);
    return this.inMemory.length > 0 ? "in memory" : "stored";
  }

  pins(after?: Checkpoint): PinChange[] {
    const branch = this.session.branch();
    const timeAt = (at: number): number => Date.parse(branch[at]?.timestamp ?? "") || 0;
    const start = after ? branch.findIndex(({ id }) => id === after.basis) : -1;
    const own = storedEntries("handoff-pin", branch).filter(({ at }) => at > start);
    const stored = this.store.pins(this.source()).filter(({ time }) => time >= timeAt(start));
    if (stored.length === 0) return own;
    return [...own.map((pin) => ({ ...pin, time: timeAt(pin.at) })), ...stored].sort((a, b) => a.time - b.time);
  }

  addPin(change: PinChange): void {
    this.session.store("handoff-pin", change);
  }

  lock(): (() => void) | undefined {
    const set = (isLocked: boolean): void => {
      this.isLocked = isLocked;
      this.session.changed();
    };
    if (this.isLocked) return undefined;
    set(true);
    return () => set(false);
  }

  /** A session file that cannot be written must not cost the user the handoff. */
  private append(checkpoint: Checkpoint): void {
    try {
      this.session.store("handoff-checkpoint", checkpoint);
      this.inMemory = [];
    } catch (error) {
      this.inMemory.push(checkpoint);
      this.session.say(
        `The handoff could not be written to the session file: ${fileProblem(error)}. It is gone when you quit Pi, unless you copy or save it.`,
        "warning",
      );
    }
  }
}
