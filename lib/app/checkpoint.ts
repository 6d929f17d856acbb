// Gives the handoff that a request asks for: a stored one if it is up to date, or else a new one from the pipeline.
import { setTimeout as sleep } from "node:timers/promises";
import { itemsWithPins, withPins } from "../core/ledger/late-pins.ts";
import { buildHandoff, type HandoffResult } from "../core/pipeline/build-handoff.ts";
import { refreshHandoff } from "../core/pipeline/refresh.ts";
import { sessionScrubber } from "../core/record/texts.ts";
import { Cancelled, UserFacingError } from "../core/text/errors.ts";
import { countRedactions } from "../core/text/redact.ts";
import { plural } from "../core/text/text.ts";
import { openDisk } from "../system/disk.ts";
import { aside } from "./dialogs.ts";
import type { Checkpoint, CommandRequest, Host, Kept, PinChange, RunningRequest, WrittenStory } from "./host.ts";
import { describeCheckpoint, lastHandoff, netPins, reusableFor, upToDate } from "./reuse.ts";

const LOCK_POLL_MS = 50;

const ROUTES: Record<Checkpoint["route"], string> = {
  aligned: "written from the whole conversation",
  digest: "written from excerpts",
  facts: "facts only",
};

export interface MadeHandoff {
  checkpoint: Checkpoint;
  /** The middle of every closing line: size, files, how it was written and what that cost. */
  summary: string;
  /** The host has been told these. A verb that leaves the session passes them on, since the screen is cleared. */
  warnings: string[];
  kept: Kept;
  /** What the pipeline gave. Absent when a stored handoff was reused. */
  built?: HandoffResult;
  successorModel?: string;
}

type Unkept = Omit<MadeHandoff, "kept">;

export async function getHandoff(host: Host, typed: CommandRequest): Promise<MadeHandoff> {
  refuseReviewWithoutEditor(host, typed);
  const request = { ...typed, signal: typed.signal ?? new AbortController().signal };
  const { signal } = request;
  const unlock = host.writer && !request.noModel ? await waitForLock(host, request) : undefined;
  try {
    const reusable = reusableFor(host, request);
    const made = reusable ? await reuse(host, request, reusable) : await create(host, request);
    signal.throwIfAborted();
    for (const warning of made.warnings) host.notify(warning, "warning");
    const late = latePins(host, made.checkpoint);
    const data = made.built?.data ?? host.store.byId(made.checkpoint.id ?? "");
    const keep = (checkpoint: Checkpoint): MadeHandoff => {
      // The store gets the text as it is delivered.
      const current = data && { ...data, text: checkpoint.text, items: itemsWithPins(data.items, late) };
      return { ...made, checkpoint, kept: host.session.keep(checkpoint, current, request) };
    };
    // It is kept before the editor opens, so that no way of leaving the editor loses what was paid for.
    const draft = keep({
      ...made.checkpoint,
      pins: netPins(host.session.pins()),
      text: withPins(made.checkpoint.text, late),
    });
    return request.review ? keep(await review(host, request, draft.checkpoint)) : draft;
  } catch (error) {
    throw signal.aborted ? signal.reason : error;
  } finally {
    unlock?.();
  }
}

export function refuseReviewWithoutEditor({ dialogs }: Host, { review }: CommandRequest): void {
  if (review && !dialogs?.edit)
    throw new UserFacingError("--review needs an editor, and there is none here. Leave it out.");
}

/** The story that is being written may be the one that this request needs. */
async function waitForLock({ session }: Host, { signal, progress }: RunningRequest): Promise<() => void> {
  for (let tries = 0; ; tries++) {
    signal.throwIfAborted();
    const unlock = session.lock();
    if (unlock) return unlock;
    if (tries === 0) progress?.stage("waiting for the checkpoint that is being written");
    await sleep(LOCK_POLL_MS);
  }
}

async function create(host: Host, request: RunningRequest): Promise<Unkept> {
  const { session, writer } = host;
  const [record, basis, pins] = [session.record(), session.basis(), netPins(session.pins())];
  const wanted = writer?.name(request);
  let story: WrittenStory = { draft: { kind: "skipped" } };
  const built = await buildHandoff({
    record,
    disk: openDisk(record.source, host.cwd),
    lookup: host.store,
    isStored: session.isSaved?.() ?? true,
    goal: request.text,
    brief: request.brief === true,
    async writeStory(input) {
      if (writer && !request.noModel) story = await writer.write(input, request);
      return story.draft;
    },
  });
  request.signal.throwIfAborted();
  const { draft, handoff } = built;
  const author = draft.kind === "written" ? (story.writer ?? wanted) : undefined;
  const checkpoint: Checkpoint = {
    id: built.data.id,
    text: built.text,
    repository: built.repository,
    files: handoff.files.reduce((sum, file) => sum + (file.count ?? 1), 0),
    route: draft.kind === "written" ? draft.route : "facts",
    goal: handoff.goal,
    withdrawn: built.withdrawn,
    trigger: request.trigger,
    createdAt: built.data.createdAt,
    basis,
    pins,
    edited: false,
    brief: request.brief,
    writer: author,
    insteadOf: author && author !== wanted ? wanted : undefined,
    failed: draft.kind === "failed" || undefined,
    verb: request.verb,
    extra: host.extraToKeep?.(built),
  };
  if (draft.kind !== "skipped") session.lastError = draft.kind === "failed" ? draft.cause : undefined;
  const noStory = draft.kind === "failed" ? [noStoryWarning(host, request, draft.cause)] : [];
  return {
    checkpoint,
    built,
    summary: `${describeSize(checkpoint)}; ${ROUTES[checkpoint.route]}${story.detail ?? ""}`,
    warnings: [...noStory, ...(story.warnings ?? []), ...built.warnings],
    successorModel: story.successorModel,
  };
}

async function reuse({ session, cwd }: Host, { last }: RunningRequest, stored: Checkpoint): Promise<Unkept> {
  const record = session.record();
  const checkpoint = { ...stored, ...(await refreshHandoff(stored, record, openDisk(record.source, cwd))) };
  const wentOn = stored.basis === session.basis() ? "" : ", and work went on after it";
  const which = last ? `; ${describeCheckpoint(stored)}${wentOn}` : "";
  const what = checkpoint.route === "facts" ? "facts-only handoff" : "checkpoint";
  return { checkpoint, summary: `${describeSize(checkpoint)}; ${what} reused, no request${which}`, warnings: [] };
}

/** The pin commands that came while the story was written, or since. */
function latePins({ session }: Host, checkpoint: Checkpoint): PinChange[] {
  const lastOfEach = new Map(session.pins(checkpoint).map((change) => [change.rule, change]));
  return [...lastOfEach.values()].filter(
    ({ action, rule }) => action === "unpin" || !checkpoint.pins.includes(`pin ${rule}`),
  );
}

async function review(host: Host, request: RunningRequest, draft: Checkpoint): Promise<Checkpoint> {
  const edited = await aside(request, async () => host.dialogs?.edit?.("Review the handoff", draft.text));
  const kept = `The draft is kept: use ${request.foreign ? host.commandName("resume") : "--last"} to get it.`;
  if (edited === undefined) throw new Cancelled(kept);
  request.signal.throwIfAborted();
  // A secret of the session is redacted also where the user types it in.
  const text = sessionScrubber(host.session.record().steps)(edited).trim();
  if (!text) throw new UserFacingError(`The edited handoff was empty, so nothing was delivered. ${kept}`);
  return { ...draft, text, edited: draft.edited || text !== draft.text };
}

/** What to tell the user when the model failed. Throws where a handoff without its story is of no use. */
function noStoryWarning(host: Host, request: CommandRequest, cause: string): string {
  if (request.trigger !== "command") throw new UserFacingError(cause);
  const because = cause.replace(/\.$/, "");
  const warning = `No story was written: ${because}. This is the facts-only handoff, which quotes the session and needs no model.`;
  const earlier = request.foreign || host.session.checkpoints().length === 0 ? undefined : lastHandoff(host, {});
  if (!earlier || earlier.route === "facts") return warning;
  const isCurrent = upToDate(host.session, request).some(({ createdAt }) => createdAt === earlier.createdAt);
  const kept = `The earlier checkpoint, ${describeCheckpoint(earlier)}, is kept${isCurrent ? " and still up to date" : ""}: ${host.commandName("copy")} --last gives it.`;
  if (request.verb !== "checkpoint") return `${warning} ${kept}`;
  throw new UserFacingError(`No new checkpoint was written: ${because}. ${kept}`);
}

function describeSize({ text, files }: Checkpoint): string {
  const secrets = countRedactions(text);
  const size = `${(Buffer.byteLength(text) / 1000).toFixed(1)} kB, ${plural(files, "file")}`;
  return secrets > 0 ? `${size}, ${plural(secrets, "secret")} redacted` : size;
}
