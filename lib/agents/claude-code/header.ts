import { dirname } from "node:path";
import { splitTyped } from "../../core/record/user-message.ts";
import type { Fields } from "../../core/text/fields.ts";
import { asText } from "../../core/text/fields.ts";
import type { Lines, LogHeader } from "../reader.ts";
import { NO_WORDS } from "../reader.ts";
import { entryOf } from "./entries.ts";
import { Heading } from "./log.ts";
import { partsOf } from "./words.ts";

/** A fork may open with replies that a compaction kept. */
const OPENING_REPLIES = 20;

export function readHeader(start: Lines, end: Lines, isWanted: (directory: string) => boolean): LogHeader {
  const heading = new Heading();
  const opening = openingOf(start, heading);
  for (const line of end) heading.take(line);
  const { id, title, isSubagent } = heading;
  // A fork's first line has the directory that the shell was in, but its log is filed under the session's.
  const directory = withParents(heading.directory).find(isWanted) ?? heading.directory;
  return { id, directory, title: opening && (title || opening), isSubagent };
}

function withParents(directory: string): string[] {
  return dirname(directory) === directory ? [directory] : [directory, ...withParents(dirname(directory))];
}

/** Empty for a session of built-in commands alone, such as `/login`, which has nothing to hand off. */
function openingOf(lines: Lines, heading: Heading): string {
  let [command, replies] = ["", 0];
  for (const line of lines) {
    heading.take(line);
    const said = saidIn(line);
    if (said.typed) return said.typed;
    if (replies === 0) command = said.command || command;
    if (line.type === "assistant" && (++replies > OPENING_REPLIES || command)) break;
  }
  return replies > 0 ? command || NO_WORDS : "";
}

function saidIn(line: Fields): { typed: string; command: string } {
  const { body } = entryOf(line);
  const parts = body.kind === "user" ? partsOf(body) : [];
  const typed = parts.find((part) => part.kind === "typed")?.text;
  const command = parts.find((part) => part.kind === "command");
  return {
    typed: typed ? splitTyped(typed).words || NO_WORDS : asText(line.planContent).replace(/^#+ /, ""),
    command: command ? `/${command.name} ${command.text}` : "",
  };
}
