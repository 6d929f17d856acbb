import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionCommandContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { arrivalEntry, type Chain, entry, storedEntries } from "../../../agents/pi/entries.ts";
import { writePlan } from "../../../core/document/plan.ts";
import { readStored } from "../../../core/document/read.ts";
import { slugWords } from "../../../core/document/slug.ts";
import { titlesOf } from "../../../core/document/title.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { contentText } from "../../../core/text/fields.ts";
import { clipEnd } from "../../../core/text/text.ts";
import { fileProblem, sha256, writeAtomically } from "../../../system/files.ts";
import { queueCheckpoint } from "../checkpoint/queue.ts";
import { ownPath } from "../session/own-path.ts";
import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import { usersName } from "../switch/names.ts";
import { requestRecord } from "../switch/request-record.ts";
import { openSuccessor } from "../switch/successor.ts";

const TITLE_LENGTH = 50;
const GO_ON =
  "This session takes over from the last one, which was stopped in the middle of its work. Go on with the handoff's Task and do not redo what is done. The handoff grants no permission that the user did not give.";

export interface NextPart {
  /** The state of the context that it was written from. */
  basis: string;
  open(ctx: ExtensionCommandContext, how: { resumeWork: boolean; on: boolean }): Promise<void>;
}

type Notes = Record<"HANDOFF.md" | "PLAN.md", string>;

interface Contents {
  folder: string;
  notes: Notes;
  images: ImageContent[];
}

/** Writes the checkpoint and both notes, and gives the means to open the next part. */
export async function writeNextPart(session: Session, request: CommandRequest): Promise<NextPart> {
  const seen = session.branch().length;
  const { checkpoint, summary, warnings } = await queueCheckpoint(session, request);
  const task = readStored(checkpoint.text).story.task;
  const chain = nextLink(session, checkpoint.text);
  const notes: Notes = { "HANDOFF.md": checkpoint.text, "PLAN.md": writePlan(chain.requests, task) };
  const folder = join(session.ctx.cwd, ".handoff", chain.id);
  try {
    // Its own ignore file keeps the folder out of git without touching the user's.
    for (const [name, text] of Object.entries({ ".gitignore": "*", ...notes }))
      await writeAtomically(join(folder, name), `${text}\n`, { replace: true, staging: ownPath("staging") });
  } catch (error) {
    throw new UserFacingError(`the notes could not be written in ${folder}: ${fileProblem(error)}`);
  }

  return {
    basis: checkpoint.basis,
    open: (ctx, { resumeWork, on }) =>
      openSuccessor(session, ctx, {
        from: ctx.sessionManager.getSessionId(),
        parentFile: chain.rootFile,
        name: `${chain.title} (part ${chain.part})`,
        isOurName: usersName(session) === undefined,
        chain,
        seen,
        start: resumeWork ? { kind: "goOn", text: GO_ON } : { kind: "wait" },
        notice: `Handed off to part ${chain.part}: ${summary}. The handoff and the plan are also in .handoff/${chain.id}.${resumeWork ? "" : " Waiting for you."}`,
        warnings,
        prepare: (next, images) => fill(next, { folder, notes, images }, on),
        onLeave: () => session.pi.appendEntry(...entry("handoff-auto", { on: false })),
      }),
  };
}

function nextLink(session: Session, handoff: string): Chain {
  const { sessionManager } = session.ctx;
  const branch = session.branch();
  const current = arrivalEntry(branch)?.chain;
  const title =
    session.name() ?? clipEnd(titlesOf(handoff).find(Boolean)?.replace(/\.$/, "") ?? "Handoff", TITLE_LENGTH);
  // A fork of a part, or a part that hands off a second time, must not write over the first line's notes.
  const isBranchingOff =
    sessionManager.getHeader()?.parentSession !== current?.rootFile ||
    storedEntries("handoff-link", sessionManager.getEntries()).length > 0;
  const id =
    current && !isBranchingOff && !/[\\/]|^\./.test(current.id)
      ? current.id
      : `${slugWords([title]).slice(0, 3).join("-")}-${randomUUID().slice(0, 8)}`;
  return {
    id,
    part: (current?.part ?? 1) + 1,
    title,
    rootFile: current?.rootFile ?? sessionManager.getSessionFile(),
    requests: requestRecord(branch),
  };
}

/** Puts both notes into the new session's context, then checks context and files against the checkpoint. */
async function fill(
  next: SessionManager,
  { folder, notes, images }: Contents,
  on: boolean,
): Promise<string | undefined> {
  // A user message, because Pi saves a session only once it has one.
  next.appendMessage({
    role: "user",
    content: [{ type: "text", text: notes["HANDOFF.md"] }, ...images],
    timestamp: Date.now(),
  });
  next.appendCustomMessageEntry("handoff-plan", notes["PLAN.md"], false);

  const context = next
    .buildSessionProjection()
    .messages.map((message) => ("content" in message ? contentText(message.content) : ""));
  const differing: string[] = [];
  for (const [name, text] of Object.entries(notes)) {
    const onDisk = await readFile(join(folder, name), "utf8").catch(() => undefined);
    if (onDisk !== `${text}\n` || !context.includes(text)) differing.push(name);
  }
  const reason =
    differing.length > 0 ? `${differing.join(" and ")} in ${folder} does not match the checkpoint` : undefined;
  next.appendCustomEntry(...entry("handoff-verified", { matches: !reason, sha256: sha256(notes["HANDOFF.md"]) }));
  next.appendCustomEntry(...entry("handoff-auto", { on: on && !reason, reason }));
  return (
    reason &&
    `Auto handoff stopped and is now off: ${reason}. This session holds the checkpoint's own text; read it, and send a message to go on.`
  );
}
