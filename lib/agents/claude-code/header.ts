import { basename, dirname } from "node:path";
import { splitTyped } from "../../core/record/user-message.ts";
import { asFields, asText, asTime, contentText, type Fields } from "../../core/text/fields.ts";
import type { Lines, LogFile, LogHeader } from "../reader.ts";
import { entryOf } from "./entries.ts";
import { Heading } from "./log.ts";
import { type Part, partsOf } from "./words.ts";

/** A fork may open with replies that a compaction kept. */
const OPENING_REPLIES = 20;

export function readHeaders({ path, start, end, isWanted }: LogFile): LogHeader[] {
  const first: Fields[] = [];
  const opening = openingOf(start, first);
  const lines = [...first, ...end(isMessage)];
  const heading = new Heading();
  for (const line of lines) heading.take(line);
  const messages = lines.filter(isMessage);
  const last = messages.at(-1) ?? {};
  // Entering a worktree moves the log, and leaves its first lines as they were.
  const movedTo = asText(lines.findLast((line) => line.relocatedCwd)?.relocatedCwd);
  const directories = [movedTo, heading.directory, filedUnder(path, heading.directory)].filter(Boolean);
  return [
    {
      id: heading.id,
      directory: directories.find(isWanted) ?? heading.directory,
      name: heading.title,
      opening,
      lastActive: asTime(last.timestamp),
      branch: asText(last.gitBranch).replace(/^HEAD$/, ""),
      isOneShot: isOneShot(messages),
      isSubagent: heading.isSubagent,
    },
  ];
}

/** A fork's first line has the directory that the shell was in, but its log is filed under the session's. */
function filedUnder(path: string, directory: string): string {
  if (directory.replace(/[^a-z\d]/gi, "-") === basename(dirname(path))) return directory;
  return dirname(directory) === directory ? "" : filedUnder(path, dirname(directory));
}

/** `sdk-cli` is `claude -p`. Editors use the other SDKs too, so with those a second prompt shows a person. */
function isOneShot(messages: Fields[]): boolean {
  const ways = messages.map((line) => asText(line.entrypoint));
  if (!ways.every((way) => way.startsWith("sdk-"))) return false;
  const prompts = new Set(messages.flatMap((line) => line.promptId ?? (typedIn(line) ? line.uuid : [])));
  return prompts.size < 2 || ways.every((way) => way === "sdk-cli");
}

/** Undefined for a session of built-in and `!` commands alone. It adds the lines that it reads to `seen`. */
function openingOf(lines: Lines, seen: Fields[]): LogHeader["opening"] {
  let command: Part | undefined;
  let replies = 0;
  for (const line of lines) {
    seen.push(line);
    const request = requestIn(line);
    if (request) return request;
    if (replies === 0) command = partsIn(line).find(({ kind }) => kind === "command" || kind === "shell") ?? command;
    const { body } = entryOf(line);
    // Claude may remark on the output of a `!` command, which is no work either.
    if (body.kind !== "assistant" || (command?.kind === "shell" && body.uses.length === 0)) continue;
    if (command?.kind === "command") return { words: `/${command.name} ${command.text}` };
    if (++replies > OPENING_REPLIES) break;
  }
  return replies > 0 ? { words: "" } : undefined;
}

/** Typed words, a plan to carry out, or a handoff that a plugin submitted. */
function requestIn(line: Fields): LogHeader["opening"] {
  const typed = typedIn(line);
  if (typed) return splitTyped(typed.text);
  if (line.planContent) return { words: asText(line.planContent).replace(/^#+ /, "") };
  const isSubmitted = asFields(line.origin).kind === "plugin";
  const { handoff } = splitTyped(isSubmitted ? contentText(asFields(line.message).content) : "");
  return handoff ? { words: "", handoff } : undefined;
}

/** Not a title, a notice or a built-in command, which are also written when a session is only opened and closed. */
function isMessage(line: Fields): boolean {
  if (line.type !== "assistant" && line.type !== "user") return false;
  const { body } = entryOf(line);
  return body.kind === "assistant" || (body.kind === "user" && body.results.length > 0) || typedIn(line) !== undefined;
}

function typedIn(line: Fields): (Part & { kind: "typed" }) | undefined {
  return partsIn(line).find((part) => part.kind === "typed");
}

function partsIn(line: Fields): Part[] {
  const { body } = entryOf(line);
  return body.kind === "user" ? partsOf(body) : [];
}
