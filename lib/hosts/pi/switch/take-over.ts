import type { ImageContent } from "@earendil-works/pi-ai";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { IMAGES_MESSAGE } from "../../../agents/pi/branch.ts";
import type { EntryData } from "../../../agents/pi/entries.ts";
import { UserFacingError } from "../../../core/text/errors.ts";
import { plural } from "../../../core/text/text.ts";
import type { Inbox } from "../session/inbox.ts";
import type { Session } from "../session/session.ts";
import { clearPending, deliver, type Opening, putInEditor, returnToEditor, type Sender } from "./messages.ts";
import { adoptTools, narrowingNotice } from "./permissions.ts";

export type Start = Opening | { kind: "editor"; text: string } | { kind: "wait" };

interface TakeOver {
  inbox: Inbox;
  start: Start;
  notice: string;
  warnings: string[];
  /** Why it must not start. */
  obstacle?: string;
  images: ImageContent[];
}

type NewContext = ExtensionCommandContext & Sender;

// At module level: the old session's code finishes the switch, and needs the new session's API for it.
let arrived: Session | undefined;

/** In the new session: Pi starts it with the default model, so the old session's is put back. */
export async function restoreModel(
  session: Session,
  { model, thinkingLevel }: EntryData<"handoff-arrival">,
): Promise<void> {
  const { pi, ctx } = session;
  arrived = session;
  if (model && (model.provider !== ctx.model?.provider || model.id !== ctx.model.id)) {
    const found = ctx.modelRegistry.find(model.provider, model.id);
    if (!found || !(await pi.setModel(found)))
      session.say(
        `${model.provider}/${model.id} is not available, so this session uses ${ctx.model?.id}. Change it with /model.`,
        "warning",
      );
  }
  if (thinkingLevel) pi.setThinkingLevel(thinkingLevel);
}

/** Once every extension has started in the new session: sets its tools, and starts the work or leaves that to the user. */
export async function takeOver(next: NewContext, how: TakeOver): Promise<void> {
  const session = arrived?.closed.aborted ? undefined : arrived;
  const doubt = session ? doubtAboutTools(session, how.start) : UNCHECKED;
  const reason = [how.obstacle, doubt].filter(Boolean).join(" ");
  for (const warning of how.warnings) next.ui.notify(warning, "warning");
  if (reason || how.start.kind === "editor") await holdBack(next, session, how, reason || how.notice);
  else await begin(next, how, how.start.kind === "wait" ? undefined : how.start);
  if (session) clearPending(session);
  if (next.hasUI) return;
  if (reason) session?.report(new UserFacingError(reason));
  // Print mode exits when the command returns.
  await next.waitForIdle();
}

const UNCHECKED =
  "The old session's tools could not be carried over, so nothing was started. Check them before you go on.";

function doubtAboutTools(session: Session, { kind }: Start): string | undefined {
  const withheld = adoptTools(session);
  if (withheld.length === 0) return undefined;
  if (!session.ctx.hasUI) return `${narrowingNotice(withheld)} Nothing was started: run the command in interactive Pi.`;
  const isInEditor = kind === "prompt" || kind === "editor";
  return `${narrowingNotice(withheld)} ${isInEditor ? "The handoff is in the editor: read it, then press Enter." : "This session has the handoff: send a message to go on."}`;
}

async function holdBack(
  next: NewContext,
  session: Session | undefined,
  { inbox, start, images }: TakeOver,
  notice: string,
): Promise<void> {
  await showImages(next, images);
  next.ui.notify(notice, "warning");
  if (session) returnToEditor(session);
  const handoff = start.kind === "prompt" || start.kind === "editor" ? [start.text] : [];
  putInEditor(next, [...handoff, ...inbox.takeAll().map(({ text }) => text)]);
}

async function begin(next: NewContext, { inbox, notice, images }: TakeOver, opening?: Opening): Promise<void> {
  next.ui.notify(notice, "info");
  const unsent = await deliver(inbox, next, next, opening?.kind === "prompt" ? { ...opening, images } : opening);
  if (unsent.length === 0) return;
  if (unsent[0] === opening?.text) await showImages(next, images);
  putInEditor(next, unsent);
  next.ui.notify(
    "The new session could not start. Your text is in the editor: check the model with /model, then press Enter.",
    "warning",
  );
}

/** The editor holds only text. */
async function showImages(next: NewContext, images: ImageContent[]): Promise<void> {
  if (images.length === 0) return;
  const text = `The ${plural(images.length, "image")} of the unfinished request in the previous session.`;
  const content = [{ type: "text" as const, text }, ...images];
  await next.sendMessage({ customType: IMAGES_MESSAGE, content, display: true }, { triggerTurn: false });
}
