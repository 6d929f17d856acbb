import { basename } from "node:path";
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionCommandContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { messageOf, UserFacingError } from "../../core/text/errors.ts";
import { entersContext } from "../../readers/pi/branch.ts";
import { type Chain, type EntryData, entry } from "../../readers/pi/entries.ts";
import type { Session } from "../session/session.ts";
import { deliver, type Opening, putInEditor } from "./messages.ts";
import { nameSession } from "./names.ts";

export type Start = Opening | { kind: "editor"; text: string } | { kind: "wait" };

export interface Successor {
  /** The id of the session whose work it takes over. */
  from?: string;
  /** That session's log, where it is not the open one. */
  log?: string;
  parentFile?: string;
  name?: string;
  isOurName?: boolean;
  /** Takes over in place of this session's model. */
  model?: Model<Api>;
  chain?: Chain;
  requests?: string[];
  /** How many entries the branch had when the handoff was begun. The user's later `!` commands move along. */
  seen?: number;
  start: Start;
  notice: string;
  warnings?: string[];
  /** Fills the new session before it starts. Gives a reason when it must not start. */
  prepare?(next: SessionManager): Promise<string | undefined>;
  /** The last chance to write to the old session. */
  onLeave?(): void;
}

/** Replaces the session. Throws only while the user is still in the old one. */
export async function openSuccessor(
  session: Session,
  ctx: ExtensionCommandContext,
  successor: Successor,
): Promise<void> {
  const { pi, inbox } = session;
  const { from, log, parentFile, name, chain, requests, seen, start } = successor;
  const chosen = successor.model ?? ctx.model;
  const model = chosen && chosen.provider !== "unknown" ? { provider: chosen.provider, id: chosen.id } : undefined;
  const arrival = entry("handoff-arrival", { from, log, model, thinkingLevel: pi.getThinkingLevel(), chain, requests });
  const late = seen === undefined ? [] : session.branch().slice(seen);
  const isParent = parentFile !== undefined && parentFile === ctx.sessionManager.getSessionFile();
  let obstacle: string | undefined;

  const stopListening = pi.on("session_shutdown", ({ targetSessionFile }) => {
    const next = basename(targetSessionFile ?? "", ".jsonl").replace(/^[^_]*_/, "");
    if (next && isParent) pi.appendEntry(...entry("handoff-link", { next, name }));
    successor.onLeave?.();
  });
  inbox.isMoving = true;
  try {
    // A throw inside either callback would make Pi exit.
    const { cancelled } = await ctx.newSession({
      parentSession: parentFile,
      async setup(next) {
        try {
          next.appendCustomEntry(...arrival);
          nameSession(next, successor);
          obstacle = await successor.prepare?.(next);
          for (const typed of late) {
            if (typed.type === "message" && typed.message.role === "bashExecution" && entersContext(typed))
              next.appendMessage(typed.message);
          }
        } catch (error) {
          obstacle = `The new session could not be set up: ${messageOf(error)}. The handoff is in the old one: /resume it.`;
        }
      },
      // biome-ignore lint/complexity/noExcessiveCognitiveComplexity: to be untangled
      async withSession(next) {
        try {
          const isHeldBack = obstacle !== undefined || start.kind === "editor";
          for (const warning of successor.warnings ?? []) next.ui.notify(warning, "warning");
          next.ui.notify(obstacle ?? successor.notice, isHeldBack ? "warning" : "info");
          const unsent = isHeldBack
            ? [...(start.kind === "editor" ? [start.text] : []), ...inbox.takeAll().map(({ text }) => text)]
            : await deliver(inbox, next, next, start.kind === "wait" ? undefined : start);
          putInEditor(next, unsent);
          if (unsent.length > 0 && !isHeldBack)
            next.ui.notify(
              "The new session could not start. Your text is in the editor: check the model with /model, then press Enter.",
              "warning",
            );
          // Print mode exits when the command returns.
          if (!next.hasUI) await next.waitForIdle();
        } catch {
          // The new session has itself been closed, so there is nobody left to tell.
        }
      },
    });
    if (cancelled)
      throw new UserFacingError(
        "Another extension stopped the switch, so you are still in the old session. Nothing is lost; /handoff:copy hands the work over by hand.",
      );
  } finally {
    inbox.isMoving = false;
    if (!session.closed.aborted) stopListening();
  }
}

/** In the new session: Pi starts it with the default model, so the old session's is put back. */
export async function adoptModel(
  session: Session,
  { model, thinkingLevel }: EntryData<"handoff-arrival">,
): Promise<void> {
  const { pi, ctx } = session;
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
