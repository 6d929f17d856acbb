import type { BlockContent, PhrasingContent } from "mdast";
import { groupBy } from "../../text/group.ts";
import { clipMiddle, oneLine } from "../../text/text.ts";
import type { Item } from "../markdown.ts";
import { code, listItems, listOf, verbatim } from "../markdown.ts";

/** Something that the session began and had not seen the end of. */
export interface OpenWork {
  kind: "todo" | "plan" | "job" | "subagent";
  /** The todo, the step, the command or the task. */
  text: string;
  /** What its tool calls the job or the run. */
  id?: string;
  /** The agent had marked it as the one that it was working on. */
  isActive?: true;
  endsWithSession?: true;
  /** An earlier handoff listed it, and this session has not touched it. */
  fromBefore?: true;
  /** For a job or a sub-agent that is not recent: the day when it was last known to run, as YYYY-MM-DD. */
  lastSeen?: string;
}

const LEADS: Record<OpenWork["kind"], string> = {
  plan: "Open plan step",
  todo: "Open todo",
  job: "Started in the background",
  subagent: "Sub-agent not yet back",
};
const MARKS = [
  ["isActive", ", begun"],
  ["endsWithSession", ", ends when the session that started it is closed"],
  ["fromBefore", ", from before this session"],
] as const;
const MAX_OF_A_KIND = 100;

/** `clean` runs before anything is shortened, so that no secret is cut in two. */
export function cleanOpenWork(work: OpenWork, clean: (text: string) => string): OpenWork {
  const line = (text: string, limit: number): string => clipMiddle(oneLine(clean(text)), limit);
  return { ...work, text: line(work.text, 500), id: work.id && line(work.id, 120) };
}

export function writeInProgress(open: OpenWork[]): BlockContent[] {
  const kinds = [...groupBy(open, ({ kind }) => kind).values()];
  return listOf(
    kinds.flatMap((all) => [
      ...all.slice(0, MAX_OF_A_KIND).map(workLine),
      ...(all.length > MAX_OF_A_KIND ? [[verbatim(`and ${all.length - MAX_OF_A_KIND} more`)]] : []),
    ]),
  );
}

export function readInProgress(body: string): OpenWork[] {
  return listItems(body).flatMap(readWork);
}

function workLine(work: OpenWork): PhrasingContent[] {
  const id = work.id ? [verbatim(", id "), code(work.id)] : [];
  const marks = MARKS.flatMap(([key, words]) => (work[key] ? [verbatim(words)] : []));
  return [
    verbatim(`${LEADS[work.kind]}: `),
    code(work.text || "?"),
    ...id,
    ...marks,
    ...(work.lastSeen ? [verbatim(`, last known to run on ${work.lastSeen}`)] : []),
  ];
}

function readWork({ source, codes: [text, id] }: Item): OpenWork[] {
  const line = oneLine(source);
  const found = Object.entries(LEADS).find(([, lead]) => line.toLowerCase().startsWith(`${lead.toLowerCase()}:`));
  if (!found) return [];
  const [kind, rest] = [found[0] as OpenWork["kind"], line.slice(found[1].length + 1).trim()];
  // A person who edits the handoff may leave the backticks out.
  if (!text || !rest.startsWith("`")) return rest ? [{ kind, text: rest }] : [];
  const work: OpenWork = { kind, text: text.value, id: id?.value };
  for (const [key, words] of MARKS) if (oneLine((id ?? text).after).includes(words)) work[key] = true;
  const lastSeen = /to run on (\d{4}-\d\d-\d\d)/.exec(oneLine((id ?? text).after))?.[1];
  return [lastSeen ? { ...work, lastSeen } : work];
}
