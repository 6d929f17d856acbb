import type { Step } from "../../core/record/record.ts";
import { splitTyped } from "../../core/record/user-message.ts";
import { asFields, asText, type Fields } from "../../core/text/fields.ts";
import type { LogFile, LogHeader } from "../reader.ts";
import { type Line, lineOf } from "./log.ts";
import { directoryIn, guessedMessage, reportedMessage, textsIn } from "./words.ts";

export function readHeaders({ start, end, isWanted }: LogFile): LogHeader[] {
  const header: LogHeader = { id: "", directory: "" };
  for (const fields of start) {
    const line = lineOf(fields);
    const { type, payload } = line;
    if (type === "session_meta" && !header.id) {
      Object.assign(header, fromMeta(payload));
      // Every directory's logs lie together, so most are turned down by their first line.
      if (header.directory && !isWanted(header.directory)) return [];
      if (header.isSubagent) return [header];
    }
    header.directory ||= textsIn(payload.content).map(directoryIn).find(Boolean) ?? "";
    if (takesOpening(header, line)) break;
  }
  const last = end(isMessage).findLast(isMessage);
  return [{ ...header, lastActive: last && lineOf(last).time }];
}

function fromMeta({ id, cwd, git, source, thread_source, history_base }: Fields): LogHeader {
  return {
    id: asText(id),
    directory: asText(cwd),
    branch: asText(asFields(git).branch),
    // A fork or a rollback has its first request in another log.
    opening: history_base ? { words: "" } : undefined,
    // The app lets a person type in a thread that an agent opened, so such a thread is listed.
    isOneShot: source === "exec" || source === "mcp" || thread_source === "subagent",
    isSubagent: "subagent" in asFields(source),
  };
}

/** True once no later line can give a better one. */
function takesOpening(header: LogHeader, line: Line): boolean {
  const { goal, role, content } = line.payload;
  const objective = asText(asFields(goal).objective);
  const reported = objective ? { words: objective } : openingIn(reportedMessage(line));
  // A hook of ours delivers a handoff as a developer message.
  const delivered = role === "developer" ? splitTyped(textsIn(content).join("\n")).handoff : undefined;
  const found = delivered
    ? { words: "", handoff: delivered }
    : (reported ?? openingIn(guessedMessage(line.payload, line.time)));
  if (found) header.opening = found;
  return Boolean(reported || found?.handoff || (header.opening && role === "assistant"));
}

function openingIn(step: Step | undefined): LogHeader["opening"] {
  return (
    step && (step.kind === "user" ? { words: step.words || step.plan || "", handoff: step.handoff } : { words: "" })
  );
}

/** Not the settings and context that Codex writes when a session is only opened, nor a `!` command. */
function isMessage(fields: Fields): boolean {
  const line = lineOf(fields);
  const { role, call_id } = line.payload;
  return line.type === "response_item"
    ? role === "assistant" || Boolean(call_id)
    : reportedMessage(line)?.kind === "user";
}
