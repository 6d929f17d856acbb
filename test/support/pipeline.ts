import { readPiLog } from "../../lib/agents/pi/record.ts";
import { collectFacts } from "../../lib/core/facts/collect-facts.ts";
import type { Disk } from "../../lib/core/facts/disk.ts";
import { buildHandoff } from "../../lib/core/pipeline/build-handoff.ts";
import { type ModelReply, readReply } from "../../lib/core/story/reply.ts";
import { CWD, RecordBuilder } from "./record-builder.ts";
import type { SessionBuilder } from "./session-builder.ts";

const HOME = "/home/dev";

/** A record, or a Pi log for the reader to turn into one. */
type Built = RecordBuilder | SessionBuilder;

export function recordOf(builder: Built, cwd = CWD) {
  if (builder instanceof RecordBuilder) return builder.record;
  return readPiLog([{ type: "session", version: 3, id: "s", cwd }, ...builder.entries.map((entry) => ({ ...entry }))]);
}

export function observed(builder: Built, cwd = CWD) {
  return collectFacts(recordOf(builder, cwd), HOME);
}

/** Paths by state, sorted, with the empty states left out. */
export function files(builder: Built, cwd = CWD) {
  const groups = Object.groupBy(observed(builder, cwd).files, (file) => file.state);
  return Object.fromEntries(
    Object.entries(groups).map(([state, group]) => [state, group.map((file) => file.path).sort()]),
  );
}

export function message(text: string, end: ModelReply["end"] = "done"): ModelReply {
  return { text, end };
}

export function storyInput(builder: Built, extra: object = {}) {
  return { facts: observed(builder), goal: "", brief: false, ...extra };
}

/** A clean work tree that holds none of the session's files, so that the log alone decides. */
export function blankDisk(): Disk {
  const none = async () => [];
  const status = async () => ({ branch: "main", commit: "0123abcd", uncommitted: [] });
  const silent = { commits: none, filesOf: none, writtenAfter: none, ignored: none, stashes: none };
  return {
    home: HOME,
    directory: "~/app",
    ownTree: () => ({ top: "/elsewhere", isLinked: false, status, movesSince: async () => undefined, ...silent }),
    treesAround: () => [],
    look: () => undefined,
    isNote: () => false,
  };
}

/** The whole pipeline, with `reply` as the model's answer, or with no model. */
export function made(builder: Built, reply?: string, goal = "", extra: object = {}) {
  return buildHandoff({
    record: recordOf(builder),
    disk: blankDisk(),
    goal,
    brief: false,
    async writeStory() {
      if (reply === undefined) return { kind: "skipped" };
      const read = readReply(message(reply));
      if ("fault" in read) throw new Error(read.fault);
      return { kind: "written", route: "digest", reply: read };
    },
    ...extra,
  });
}

export async function handoff(builder: Built, reply?: string, goal = "") {
  return (await made(builder, reply, goal)).text;
}
