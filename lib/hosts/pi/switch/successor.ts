import { basename } from "node:path";
import type { Api, ImageContent, Model } from "@earendil-works/pi-ai";
import type { ExtensionCommandContext, SessionEntry, SessionManager } from "@earendil-works/pi-coding-agent";
import { findSession } from "../../../agents/find.ts";
import { entersContext } from "../../../agents/pi/branch.ts";
import { arrivalEntry, entry } from "../../../agents/pi/entries.ts";
import { activeBranch, isPiHeader } from "../../../agents/pi/log.ts";
import { imagesIn, readTranscript } from "../../../agents/pi/transcript.ts";
import { requestRecord } from "../../../app/auto/next-part.ts";
import type { ChainLink } from "../../../app/auto/stop-rules.ts";
import type { NextSession } from "../../../app/host.ts";
import { load } from "../../../app/load.ts";
import { runningJobs } from "../../../core/facts/progress/jobs.ts";
import { sessionScrubber } from "../../../core/record/texts.ts";
import { unfinishedWithImages } from "../../../core/record/turns.ts";
import { messageOf, UserFacingError } from "../../../core/text/errors.ts";
import { asFields } from "../../../core/text/fields.ts";
import { clipMiddle, oneLine, plural } from "../../../core/text/text.ts";
import { attempt } from "../../../system/files.ts";
import { jsonLines } from "../../../system/lines.ts";
import { findModel } from "../model/models.ts";
import type { Session } from "../session/session.ts";
import { markPending, pendingNow } from "./messages.ts";
import { nameSession, successorName, usersName } from "./names.ts";
import { carryPlanMode, currentPermissions, narrowedBy, type ToolPermissions } from "./permissions.ts";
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
  chain?: ChainLink;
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

/** How Pi opens the session that the app asks for. `seen` is the number of entries when the handoff was begun. */
export function successorFor(session: Session, next: NextSession, seen: number): Successor {
  const { ctx } = session;
  const { text, goal, from, readFirst, warnings } = next;
  if (readFirst && !ctx.hasUI)
    throw new UserFacingError(`${readFirst.refusal}, and print mode has no editor. Run this in interactive Pi.`);
  const isOwnWork = from?.id === ctx.sessionManager.getSessionId();
  const branch = session.branch();
  const arrival = arrivalEntry(branch);
  const carried = arrival?.chain?.requests ?? arrival?.requests;
  return {
    from: from?.id,
    log: isOwnWork ? undefined : from?.logPath,
    parentFile: from?.agent === "pi" ? from.logPath : undefined,
    ...successorName(isOwnWork ? usersName(session) : from?.name, text, goal),
    ...(isOwnWork && { seen, requests: requestRecord(readTranscript(branch), carried, goal) }),
    model: next.model ? findModel(ctx, next.model) : undefined,
    start: { kind: readFirst ? "editor" : "prompt", text },
    notice: readFirst?.notice ?? next.notice,
    warnings,
  };
}

/** Replaces the session. Throws only while the user is still in the old one. */
export async function openSuccessor(session: Session, ctx: ExtensionCommandContext, planned: Successor): Promise<void> {
  const { withWorkingModel } = await load(() => import("../model/outages.ts"));
  const successor = await withWorkingModel(session, planned);
  const { pi, inbox } = session;
  const { from, parentFile, start, notice, prepare } = successor;
  const isOwnWork = from === ctx.sessionManager.getSessionId();
  const permissions = isOwnWork ? currentPermissions(session) : await permissionsForOtherWork(session, successor);
  const own = attachmentsIn(session.branch());
  const attachments = isOwnWork ? own : { images: [], endedJobs: [] };
  const setUp = setupFor(session, successor, permissions, attachments);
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
        takeOver(next, { inbox, start, notice, warnings, obstacle, images: prepare ? [] : attachments.images }).catch(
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

/** The session that the work comes from may have had fewer tools than this one. Only Pi's logs tell. */
async function permissionsForOtherWork(session: Session, { from, log }: Successor): Promise<ToolPermissions> {
  const path = log ?? (from && (session.findLog(from) ?? (await findSession(from, session.ctx.cwd))?.path));
  // Not through Pi, which would rewrite a file of an old format.
  const branch = attempt(() => {
    const [header = {}] = jsonLines(path ?? "", {});
    return isPiHeader(header) ? activeBranch([...jsonLines(path ?? "", {})]) : [];
  });
  return narrowedBy(branch ?? [], currentPermissions(session));
}

/** Reads all that it needs of the old session now, since that is closed when the new one is set up. */
function setupFor(
  session: Session,
  { from, log, chain, requests, seen, prepare, ...successor }: Successor,
  permissions: ToolPermissions,
  { images, endedJobs }: SessionAttachments,
): (next: SessionManager) => Promise<string | undefined> {
  const chosen = successor.model ?? session.ctx.model;
  const model = chosen && chosen.provider !== "unknown" ? { provider: chosen.provider, id: chosen.id } : undefined;
  const thinkingLevel = session.pi.getThinkingLevel();
  const arrival = entry("handoff-arrival", {
    from,
    log,
    model,
    thinkingLevel,
    chain,
    requests,
    tools: permissions.tools,
  });
  const late = seen === undefined ? [] : session.branch().slice(seen);
  return async (next) => {
    next.appendCustomEntry(...arrival);
    nameSession(next, successor);
    carryPlanMode(permissions, next);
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

/** What a session holds that no handoff's text can. */
interface SessionAttachments {
  /** Those of the request that is not yet answered. */
  images: ImageContent[];
  /** The commands of the jobs that closing the session ends. */
  endedJobs: string[];
}

function attachmentsIn(branch: SessionEntry[]): SessionAttachments {
  const steps = readTranscript(branch);
  const blocks = unfinishedWithImages(steps).flatMap(({ at }) =>
    imagesIn(asFields(asFields(branch[at]).message ?? branch[at])),
  );
  const jobs = steps.flatMap((step) => (step.kind === "call" ? runningJobs(step) : []));
  const ended = jobs.filter(({ endsWithSession }) => endsWithSession).map(({ text }) => text);
  const scrub = sessionScrubber(ended.length > 0 ? steps : []);
  return {
    images: blocks as unknown as ImageContent[],
    endedJobs: ended.map((command) => clipMiddle(oneLine(scrub(command)), 300)),
  };
}

function endedJobsNotice(commands: string[]): string {
  const opening = `Closing the previous session ended ${plural(commands.length, "background job")}. Start again what is still needed:`;
  return [opening, ...commands.map((command) => `- ${command}`)].join("\n");
}

/** The `!` commands that the user ran while the handoff was being written. */
function carryCommands(late: SessionEntry[], next: SessionManager): void {
  for (const typed of late) {
    if (typed.type === "message" && typed.message.role === "bashExecution" && entersContext(typed))
      next.appendMessage(typed.message);
  }
}
