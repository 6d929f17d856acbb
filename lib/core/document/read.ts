import { locateHandoff } from "./locate.ts";
import { passagesOf } from "./outline.ts";
import type { ReadHandoff } from "./types.ts";

/** The facts in a handoff, also after a person has edited it. */
export function readHandoff(text: string): ReadHandoff {
  const passages = passagesOf(text);
  const proseOf = (title: string): string =>
    passages
      .filter(({ part, section }) => part?.title === title && !section?.read)
      .map(({ part, section, start, end, body }) => (section === part ? body : text.slice(start, end).trim()))
      .join("\n\n")
      .trim();
  const read: ReadHandoff = {
    story: { context: proseOf("Context"), task: proseOf("Task") },
    rules: [],
    answers: [],
    inProgress: [],
    checks: [],
    files: [],
    skills: [],
    origin: { inGit: false, uncommitted: [] },
  };
  for (const { section, body } of passages) Object.assign(read, section?.read?.(body, read));
  return read;
}

/** The same for a stored text, which has its end mark and may have the user's words around it. */
export function readStored(text: string): ReadHandoff {
  return readHandoff(locateHandoff(text)?.handoff ?? "");
}
