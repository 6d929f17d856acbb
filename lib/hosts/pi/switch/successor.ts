import { basename } from "node:path";
import type { Api, ImageContent, Model } from "@earendil-works/pi-ai";
import type { ExtensionCommandContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { type Chain, entry } from "../../../agents/pi/entries.ts";
import { messageOf, UserFacingError } from "../../../core/text/errors.ts";
import type { Session } from "../session/session.ts";
import { load } from "../startup/load.ts";
import { type Belongings, belongingsOf, carryCommands, endedJobsNotice } from "./belongings.ts";
import { nameSession } from "./names.ts";
import { markPending, pendingNow } from "./pending.ts";
import { carryPlanMode, narrowedBy, type Rights, rightsOf } from "./rights.ts";
import { type Start, takeOver } from "./take-over.ts";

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
  /** Puts the handoff and the images into a session that no prompt opens. Gives a reason when it must not start. */
  prepare?(next: SessionManager, images: ImageContent[]): Promise<string | undefined>;
  /** The last chance to write to the old session. */
  onLeave?(): void;
}

/** Replaces the session. Throws only while the user is still in the old one. */
export async function openSuccessor(session: Session, ctx: ExtensionCommandContext, planned: Successor): Promise<void> {
  const { withWorkingModel } = await load(() => import("../model/outages.ts"));
  const successor = await withWorkingModel(session, planned);
  const { pi, inbox } = session;
  const { from, parentFile, start, notice, prepare } = successor;
  const isOwnWork = from === ctx.sessionManager.getSessionId();
  const rights = isOwnWork ? rightsOf(session) : await rightsForOtherWork(session, successor);
  const own = belongingsOf(session.branch());
  const belongings = isOwnWork ? own : { images: [], endedJobs: [] };
  const setUp = setupFor(session, successor, rights, belongings);
  const warnings = [
    ...(successor.warnings ?? []),
    ...(own.endedJobs.length > 0 ? [endedJobsNotice(own.endedJobs)] : []),
  ];
  let obstacle: string | undefined;

  const stopListening = pi.on("session_shutdown", ({ targetSessionFile }) =>
    leave(session, successor, targetSessionFile),
  );
  inbox.isMoving = true;
  try {
    // A throw inside either callback would make Pi exit.
    const { cancelled } = await ctx.newSession({
      parentSession: parentFile,
      async setup(next) {
        obstacle = await setUp(next).catch(
          (error) =>
            `The new session could not be set up: ${messageOf(error)}. The handoff is in the old one: /resume it.`,
        );
      },
      withSession: (next) =>
        takeOver(next, { inbox, start, notice, warnings, obstacle, images: prepare ? [] : belongings.images }).catch(
          () => {
            // The new session has itself been closed, so there is nobody left to tell.
          },
        ),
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

async function rightsForOtherWork(session: Session, successor: Successor): Promise<Rights> {
  const { readEarlier } = await load(() => import("./earlier-sessions.ts"));
  return narrowedBy((await readEarlier(session.ctx, successor, "pi"))?.branch ?? [], rightsOf(session));
}

/** Reads all that it needs of the old session now, since that is closed when the new one is set up. */
function setupFor(
  session: Session,
  { from, log, chain, requests, seen, prepare, ...successor }: Successor,
  rights: Rights,
  { images, endedJobs }: Belongings,
): (next: SessionManager) => Promise<string | undefined> {
  const chosen = successor.model ?? session.ctx.model;
  const model = chosen && chosen.provider !== "unknown" ? { provider: chosen.provider, id: chosen.id } : undefined;
  const thinkingLevel = session.pi.getThinkingLevel();
  const arrival = entry("handoff-arrival", { from, log, model, thinkingLevel, chain, requests, tools: rights.tools });
  const late = seen === undefined ? [] : session.branch().slice(seen);
  return async (next) => {
    next.appendCustomEntry(...arrival);
    nameSession(next, successor);
    carryPlanMode(rights, next);
    const pending = pendingNow(session, chain && "arriving");
    if (chain || pending.messages.length > 0) next.appendCustomEntry(...entry("handoff-pending", pending));
    const obstacle = await prepare?.(next, images);
    if (endedJobs.length > 0) next.appendCustomMessageEntry("handoff-jobs", endedJobsNotice(endedJobs), false);
    carryCommands(late, next);
    return obstacle;
  };
}

function leave(session: Session, { from, parentFile, name, chain, onLeave }: Successor, nextFile: string = ""): void {
  const next = basename(nextFile, ".jsonl").replace(/^[^_]*_/, "");
  const pending = pendingNow(session, chain && "leaving");
  if (chain || pending.messages.length > 0) markPending(session, { ...pending, next });
  const isOwnWork = from === session.ctx.sessionManager.getSessionId();
  try {
    if (next && parentFile && isOwnWork) session.pi.appendEntry(...entry("handoff-link", { next, name }));
    onLeave?.();
  } catch {
    // The old session's file cannot be written, which the user was told when the handoff was made.
  }
}
