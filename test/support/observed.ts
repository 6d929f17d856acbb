import type { AssistantMessage } from "@earendil-works/pi-ai";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { readReply } from "../../lib/draft/reply.ts";
import { makeHandoff } from "../../lib/handoff.ts";
import { observe } from "../../lib/observe/observe.ts";
import { Paths } from "../../lib/observe/paths.ts";
import type { SessionBuilder } from "./session-builder.ts";

export const CWD = "/home/dev/app";

export function branchOf(builder: SessionBuilder) {
  const header = { type: "session", version: 3, id: "s", timestamp: "", cwd: CWD } as const;
  return SessionManager.inMemory(CWD, undefined, [header, ...builder.entries]).getBranch();
}

export function observed(builder: SessionBuilder, cwd = CWD) {
  return observe(branchOf(builder), new Paths(cwd, "/home/dev"));
}

/** Paths by state, sorted, with the empty states left out. */
export function files(builder: SessionBuilder, cwd = CWD) {
  const groups = Object.groupBy(observed(builder, cwd).files, (file) => file.state);
  return Object.fromEntries(
    Object.entries(groups).map(([state, group]) => [state, group.map((file) => file.path).sort()]),
  );
}

export function message(text: string, extra: object = {}) {
  return { role: "assistant", content: [{ type: "text", text }], stopReason: "stop", ...extra } as AssistantMessage;
}

/** The whole pipeline, with `reply` as the model's answer, or with no model. */
export function made(builder: SessionBuilder, reply?: string, goal = "") {
  return makeHandoff({
    branch: branchOf(builder),
    paths: new Paths(CWD, "/home/dev"),
    goal,
    trigger: "command",
    repository: async () => ({
      directory: "~/app",
      sessionId: "s",
      branch: "main",
      commit: "0123abcd",
      uncommitted: [],
    }),
    async draft() {
      if (reply === undefined) return { route: "facts", cause: "" };
      const read = readReply(message(reply));
      if ("fault" in read) throw new Error(read.fault);
      return { route: "digest", reply: read };
    },
  });
}

export async function handoff(builder: SessionBuilder, reply?: string, goal = "") {
  return (await made(builder, reply, goal)).checkpoint.text;
}
