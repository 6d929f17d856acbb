import type { Session } from "../session/session.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import type { CheckpointResult } from "./reuse-or-create.ts";
import { reuseOrCreate } from "./reuse-or-create.ts";
import { refuseReviewWithoutEditor } from "./review.ts";

/** Gives the handoff that a request asks for, stored in the session. Requests are served one at a time. */
export async function queueCheckpoint(session: Session, request: CommandRequest): Promise<CheckpointResult> {
  const signal = AbortSignal.any([session.closed, ...(request.signal ? [request.signal] : [])]);
  refuseReviewWithoutEditor(session, request);
  while (session.writing) {
    request.progress?.stage("waiting for the checkpoint that is being written");
    await Promise.race([session.writing, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
    signal.throwIfAborted();
  }
  const work = reuseOrCreate(session, { ...request, signal });
  session.writing = work.catch(() => undefined);
  session.changed();
  try {
    return await work;
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    session.writing = undefined;
    session.changed();
  }
}
