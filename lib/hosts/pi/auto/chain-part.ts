// Opens the next part of an automatic chain in Pi.
import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionCommandContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { arrivalEntry, entry, storedEntries } from "../../../agents/pi/entries.ts";
import { GO_ON, type NextPart, noteMismatch, writeNextPart } from "../../../app/auto/next-part.ts";
import type { CommandRequest, Host } from "../../../app/host.ts";
import { contentText } from "../../../core/text/fields.ts";
import { sha256 } from "../../../system/files.ts";
import type { Session } from "../session/session.ts";
import { usersName } from "../switch/names.ts";
import { openSuccessor } from "../switch/successor.ts";

export interface PreparedPart {
  /** The state of the context that it was written from. */
  basis: string;
  open(ctx: ExtensionCommandContext, how: { resumeWork: boolean; on: boolean }): Promise<void>;
}

export async function preparePart(
  session: Session,
  host: Host,
  request: Pick<CommandRequest, "signal" | "progress">,
): Promise<PreparedPart> {
  const { sessionManager } = session.ctx;
  const branch = session.branch();
  const { chain: current, requests } = arrivalEntry(branch) ?? {};
  const isBranchingOff =
    sessionManager.getHeader()?.parentSession !== current?.rootFile ||
    storedEntries("handoff-link", sessionManager.getEntries()).length > 0;
  const part = await writeNextPart(host, { link: current, requests, name: session.name(), isBranchingOff }, request);
  const { link } = part;
  return {
    basis: part.basis,
    open: (ctx, { resumeWork, on }) =>
      openSuccessor(session, ctx, {
        from: sessionManager.getSessionId(),
        parentFile: link.rootFile,
        name: `${link.title} (part ${link.part})`,
        isOurName: usersName(session) === undefined,
        chain: link,
        seen: branch.length,
        start: resumeWork ? { kind: "goOn", text: GO_ON } : { kind: "wait" },
        notice: resumeWork ? part.notice : `${part.notice} Waiting for you.`,
        warnings: part.warnings,
        prepare: async (next, images) => fill(next, part, images, on),
        onLeave: () => session.pi.appendEntry(...entry("handoff-auto", { on: false })),
      }),
  };
}

/** Puts both notes into the new session's context. Gives the reason if it must not start. */
function fill(next: SessionManager, part: NextPart, images: ImageContent[], on: boolean): string | undefined {
  const { "HANDOFF.md": handoff, "PLAN.md": plan } = part.notes;
  // A user message, because Pi saves a session only once it has one.
  next.appendMessage({ role: "user", content: [{ type: "text", text: handoff }, ...images], timestamp: Date.now() });
  next.appendCustomMessageEntry("handoff-plan", plan, false);
  const context = next
    .buildSessionProjection()
    .messages.map((message) => ("content" in message ? contentText(message.content) : ""));
  const reason = noteMismatch(part, (text) => context.includes(text));
  next.appendCustomEntry(...entry("handoff-verified", { matches: !reason, sha256: sha256(handoff) }));
  next.appendCustomEntry(...entry("handoff-auto", { on: on && !reason, reason }));
  return (
    reason &&
    `Auto handoff stopped and is now off: ${reason}. This session holds the checkpoint's own text; read it, and send a message to go on.`
  );
}
