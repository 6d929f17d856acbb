import type { SessionRecord } from "../../core/record/record.ts";
import { readPiBranch } from "../../readers/pi/record.ts";
import type { Session } from "./session.ts";

export function recordOf(session: Session): SessionRecord {
  return readPiBranch(session.branch(), session.source());
}
