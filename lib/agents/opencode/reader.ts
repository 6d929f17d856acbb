import type { CallStep, SessionRecord } from "../../core/record/record.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { asList, type Fields } from "../../core/text/fields.ts";
import type { Lines, Location, Related } from "../reader.ts";
import { delegatedCalls, inOrder, missingSubagents, unknownLines } from "../steps.ts";
import { type Database, withDatabase } from "./database.ts";
import { exportedSession, messagesOf, nameOf, type Session } from "./messages.ts";
import { Transcript } from "./transcript.ts";
import { type Template, templatesFor } from "./words.ts";

export function read(lines: Lines, related: Related, { file, id }: Location): SessionRecord {
  if (!id) {
    const exported = [...lines].find((line) => line.info) ?? {};
    return recordOf(exportedSession(exported), asList(exported.messages), related);
  }
  return withDatabase(file, (database) => {
    const session = database.sessions.find((each) => each.id === id);
    if (!session) throw new UserFacingError(`Cannot read ${file}: it holds no session with the id ${id}.`);
    return recordOf(session, database.messages(session), related, database);
  });
}

/** An export has no `database`, and so lacks its sub-agents' sessions. */
function recordOf(session: Session, stored: Fields[], { savedOutput }: Related, database?: Database): SessionRecord {
  let templates: Template[] | undefined;
  const findTemplates = (): Template[] => {
    templates ??= templatesFor(session.directory);
    return templates;
  };
  const transcript = new Transcript(messagesOf(stored, session), findTemplates, savedOutput);
  const seen = new Set([session.id]);
  let missing = 0;

  const subagentCalls = (parent: Session, { delegations }: Transcript): CallStep[] => {
    const children = delegations.length > 0 ? database?.sessions.filter(({ parentId }) => parentId === parent.id) : [];
    const named = new Set(delegations.map(({ id }) => id));
    return delegations.flatMap(({ call, id }) => {
      if (id && seen.has(id)) return [];
      // A call that failed or was stopped may have lost the id.
      const beganDuring = (child: Session): boolean =>
        !named.has(child.id) &&
        !seen.has(child.id) &&
        child.created >= (call.time ?? 0) &&
        child.created <= (call.endedAt ?? Infinity);
      const child = children?.find((each) => (id ? each.id === id : beganDuring(each)));
      seen.add(child?.id ?? id ?? "");
      if (id && !child) missing++;
      if (!child || !database) return [];
      const own = new Transcript(messagesOf(database.messages(child), child), undefined, savedOutput);
      return delegatedCalls([...own.steps, ...subagentCalls(child, own)], call);
    });
  };

  const steps = inOrder(transcript.steps, subagentCalls(session, transcript));
  return {
    source: {
      agent: "opencode",
      agentName: "OpenCode",
      id: session.id,
      directory: session.directory,
      title: nameOf(session),
    },
    steps,
    mode: transcript.isPlanning ? { name: "plan" } : undefined,
    pins: [],
    earlierHandoffs: [],
    problems: [...(database?.problems ?? []), ...unknownLines(transcript.unknownTypes), ...missingSubagents(missing)],
  };
}
