import type { Session } from "../session/session.ts";
import type { CommandRequest, RunningRequest } from "../startup/command-request.ts";
import type { CheckpointResult } from "./reuse-or-create.ts";
import { reuseOrCreate } from "./reuse-or-create.ts";
import { refuseReviewWithoutEditor } from "./review.ts";

/** Gives the handoff that a request asks for, stored in the session. */
export async function queueCheckpoint(session: Session, request: CommandRequest): Promise<CheckpointResult> {
  refuseReviewWithoutEditor(session, request);
  return oneAtATime(session, request, (running) => reuseOrCreate(session, running));
}

/** Waits for the handoff that is being written, and stops when the request or the session does. */
export async function oneAtATime<T>(
  session: Session,
  request: CommandRequest,
  write: (request: RunningRequest) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.any([session.closed, ...(request.signal ? [request.signal] : [])]);
  while (session.writing) {
    request.progress?.stage("waiting for the checkpoint that is being written");
    await Promise.race([session.writing, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
    signal.throwIfAborted();
  }
  const work = write({ ...request, signal });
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
