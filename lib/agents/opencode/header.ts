import { asList, type Fields } from "../../core/text/fields.ts";
import type { LogFile, LogHeader } from "../reader.ts";
import { withDatabase } from "./database.ts";
import { exportedSession, messagesOf, nameOf, type Session } from "./messages.ts";
import { Transcript } from "./transcript.ts";

/** Enough for the first request of nearly every session. */
const FIRST_MESSAGES = 3;

export function readHeaders({ path, isDatabase, start, isWanted }: LogFile): LogHeader[] {
  if (!isDatabase) {
    const exported = [...start].find((line) => line.info) ?? {};
    const [session, stored] = [exportedSession(exported), asList(exported.messages)];
    const lastActive = messagesOf(stored.slice(-1), session)[0]?.time;
    return [{ ...headerOf(session, (limit) => stored.slice(0, limit)), lastActive }];
  }
  return withDatabase(path, (database) =>
    database.sessions
      .filter(({ directory }) => isWanted(directory))
      .map((session) => ({
        ...headerOf(session, (limit) => database.messages(session, limit)),
        lastActive: database.lastMessageTime(session) ?? session.updated,
        isOneShot: database.isOneShot(session),
      }))
      // A session whose messages are damaged is still offered, so that the user hears why it cannot be read.
      .map((header) =>
        database.problems.length > 0 ? { ...header, opening: header.opening ?? { words: "" } } : header,
      ),
  );
}

function headerOf(session: Session, first: (limit?: number) => Fields[]): LogHeader {
  const { id, directory, parentId } = session;
  const opening = parentId ? undefined : (openingOf(first(FIRST_MESSAGES), session) ?? openingOf(first(), session));
  return { id, directory, name: nameOf(session), opening, isSubagent: parentId !== "" };
}

function openingOf(stored: Fields[], session: Session): LogHeader["opening"] {
  const asked = messagesOf(stored, session).filter(({ body }) => body.kind === "prompt" || body.kind === "notice");
  const step = new Transcript(asked).steps.find((each) => each.kind === "user");
  return step && { words: `${step.skill ? `/${step.skill.name} ` : ""}${step.words}`.trim(), handoff: step.handoff };
}
