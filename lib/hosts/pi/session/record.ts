import { readPiBranch } from "../../../agents/pi/record.ts";
import type { SessionRecord } from "../../../core/record/record.ts";
import type { Session } from "./session.ts";

export function recordOf(session: Session): SessionRecord {
  return readPiBranch(session.branch(), session.source());
}
