import { basename, relative } from "node:path";
import { titleOf } from "../../../../core/document/title.ts";
import { shortAgo } from "../../../../core/text/duration.ts";
import { scrubByShape } from "../../../../core/text/redact.ts";
import type { Row } from "../../session/picker-row.ts";
import { isWaiting } from "../../switch/parked-notes.ts";
import type { EarlierHandoff } from "./earlier-handoffs.ts";

const WENT_ON = {
  there: { remark: "work went on", told: "work went on in that session after it" },
  elsewhere: { remark: "continued since", told: "work went on in another session after it" },
};

export function wentOnSentence({ wentOn }: EarlierHandoff): string | undefined {
  return wentOn && WENT_ON[wentOn].told;
}

export function rowOf(handoff: EarlierHandoff, cwd: string): Row {
  const { text, createdAt, branch, checkpoint, file, source, wentOn } = handoff;
  const place = [
    file && relative(cwd, file),
    source?.name && `session "${scrubByShape(source.name)}"`,
    source && source.directory !== cwd && `made in ${source.directory}`,
    new Date(createdAt).toLocaleString("sv").slice(0, 16),
    checkpoint?.route === "facts" && "facts only",
    checkpoint?.brief && "short form",
  ];
  return {
    title: titleOf(text, checkpoint?.goal) ?? (file ? basename(file) : "Handoff"),
    columns: [shortAgo(createdAt), branch ?? "", kindOf(handoff)],
    remark: wentOn && WENT_ON[wentOn].remark,
    place: place.filter(Boolean).join(" · "),
    // What comes before the goal is the same in every handoff.
    preview: text.slice(Math.max(0, text.search(/^### Goal$/m))),
  };
}

function kindOf({ note, file, checkpoint }: EarlierHandoff): string {
  if (note && isWaiting(note)) return "parked";
  if (file) return "file";
  if (note) return note.state === "draft" ? "draft" : `${note.state === "waiting" ? "expired" : note.state} note`;
  return checkpoint?.verb === "copy" ? "copy" : "checkpoint";
}
