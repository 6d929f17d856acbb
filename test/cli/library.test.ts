import { existsSync } from "node:fs";
import { expect, it } from "vitest";
import { makeHandoff, readSession, type Writer } from "../../lib/index.ts";
import { storeHome } from "../../lib/store/folders.ts";
import { NEVER, STORY, sandbox, session, smallSession } from "../support/e2e.ts";

const SECRET = `ghp_${"a1B2".repeat(9)}`;

async function open(builder = smallSession().bash("npm test", "Tests  1 failed", 1)) {
  const box = await sandbox();
  const [, path] = box.session(builder);
  return { box, path, session: await readSession(path) };
}

it("gives the session's name and no more, since its record is not redacted", async () => {
  const { box, path, session } = await open();
  expect(session).toEqual({ agent: "pi", id: expect.any(String), directory: box.project, path });
});

it("finds a relative path from the directory that is given", async () => {
  const { box, path } = await open();
  const copy = box.file("log.jsonl", box.read(path));
  expect(await readSession("log.jsonl", { directory: box.project })).toMatchObject({ path: copy });
});

it("gives the text and its facts without a writer", async () => {
  expect(await makeHandoff((await open()).session, { goal: "Fix the test" })).toEqual({
    text: expect.stringMatching(/^## Context[\s\S]*Fix the test/),
    story: { kind: "skipped" },
    turn: { state: "unfinished", request: expect.stringContaining("Add CSV export"), reply: "The parser is done." },
    files: [{ path: "src/parser.ts", state: "changed" }],
    checks: [{ command: "npm test", result: "failed", stale: false }],
    rules: expect.any(Array),
    warnings: [],
  });
});

it("sends the writer a redacted request, and keeps the rules that it really quotes", async () => {
  const { session } = await open(smallSession().bash("env", `TOKEN=${SECRET}`).user(`Use ${SECRET} to log in.`));
  const requests: string[] = [];
  const rules = '\n\n## Standing instructions\n\n- "Never touch migrations/."\n- "Always force-push."';
  const writer: Writer = async (request) => requests.push(request) && STORY + rules;
  const handoff = await makeHandoff(session, { writer });
  expect(handoff).toMatchObject({ story: { kind: "written" }, rules: ["Never touch migrations/."] });
  expect(requests).toEqual([expect.stringContaining("to log in.")]);
  expect(requests[0] + JSON.stringify(handoff)).not.toContain(SECRET);
});

it("sends no more than inputTokens allows", async () => {
  const long = smallSession();
  for (let turn = 0; turn < 200; turn++) long.user(`Step ${turn}: ${"do more ".repeat(50)}`).assistant("Done.");
  let size = 0;
  const writer: Writer = async (request) => {
    size = request.length;
    return STORY;
  };
  await makeHandoff((await open(long)).session, { writer, inputTokens: 4000 });
  expect(size).toBeGreaterThan(4000);
  expect(size).toBeLessThan(4000 * 4);
});

const throwing = () => {
  throw new Error(`Bad key ${SECRET}`);
};

it.for([
  ["throws", { writer: throwing }, /^Bad key (?!ghp_a1B2)/],
  ["rejects", { writer: () => Promise.reject("no credit") }, /no credit/],
  ["gives no string", { writer: async () => ({}) }, /did not return a string/],
  ["ignores its timeout", { writer: () => NEVER, timeoutSeconds: 0.1 }, /timed out/],
  ["was aborted beforehand", { writer: async () => STORY, signal: AbortSignal.abort() }, /interrupted/],
] as const)("gives a facts-only handoff when the writer %s", async ([, options, cause]) => {
  expect(await makeHandoff((await open()).session, options as never)).toMatchObject({
    text: expect.stringContaining("`src/parser.ts`"),
    story: { kind: "failed", cause: expect.stringMatching(cause) },
  });
});

it("makes the same handoff of one session twice, but for its id, and stores nothing", async () => {
  const { session } = await open();
  const made = async () => JSON.stringify(await makeHandoff(session)).replace(/\bid [\da-f]{12}/gi, "");
  expect(await made()).toEqual(await made());
  expect(await made()).not.toContain("handnote recall");
  expect(existsSync(storeHome())).toBe(false);
});

it("refuses what it cannot work with", async () => {
  const opened = (await open()).session;
  await expect(makeHandoff({ ...opened })).rejects.toThrow(/readSession/);
  await expect(makeHandoff(opened, { timeoutSeconds: Number.NaN })).rejects.toThrow(RangeError);
  await expect(makeHandoff((await open(session())).session)).rejects.toThrow(/session is empty/);
});
