import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { entriesOf, gate, inTurn, NEVER, Rpc, STORY, sandbox, session, smallSession, until } from "../support/e2e.ts";
import type { Received } from "../support/model-server.ts";

const WARM = { text: "LAST-REPLY", input: 9000, cached: 8000 };
const STALLS = { text: "## Context", beforeEnd: NEVER };

const isDigest = (request?: Received) => request?.text.includes("<conversation>") === true && !request.body.tools;

describe("the digest is taken", () => {
  it.for<[string, object, object, (pi: Rpc) => Promise<unknown>]>([
    ["when the provider reported no cache use", {}, { cached: 0 }, async () => undefined],
    ["when the cache has expired", { promptCache: { short: 1 } }, {}, () => sleep(1100)],
    ["when the window has no room", {}, { input: 195_000 }, async () => undefined],
    [
      "when the window has no room beside what Pi keeps free",
      { contextWindow: 16_384 },
      { input: 12_000 },
      async () => undefined,
    ],
    [
      "when reading the cache costs as much as new input",
      { cost: { input: 3, output: 15, cacheRead: 3, cacheWrite: 0 } },
      { input: 88_000 },
      async () => undefined,
    ],
    ["after a model change", {}, {}, (pi) => pi.send("set_model", { provider: "mock", modelId: "other" })],
    ["after a compaction", {}, {}, (pi) => pi.send("compact")],
  ])("%s", async ([, model, reply, between]) => {
    const box = await sandbox({
      model,
      handoff: { checkpointPercent: 0 },
      settings: { cacheWarming: "off", compaction: { enabled: false, keepRecentTokens: 1 } },
    });
    box.model.onTurn = () => ({ ...WARM, ...reply });
    const pi = new Rpc(box, ...box.session(smallSession()));
    await pi.turn("go on");
    await between(pi);
    expect(await pi.command("/handoff")).toContain("written from excerpts");
    expect(box.model.handoffs.map(isDigest)).toEqual([true]);
    expect(box.model.handoffs[0]?.outputLimit).toBeGreaterThan(4000);
  });
});

it("reuses a fresh checkpoint until the goal, the pins or the context change", async () => {
  const box = await sandbox();
  const pi = new Rpc(box, ...box.session(smallSession()));
  const requestsAfter = async (command: string) => pi.command(command).then(() => box.model.handoffs.length);
  expect(await requestsAfter("/handoff")).toBe(1);
  expect(await pi.command("/handoff:copy")).toContain("no request");
  expect(await requestsAfter("/handoff:copy --redo")).toBe(2);
  expect(await requestsAfter("/handoff:copy a goal")).toBe(3);
  await pi.command("/handoff pin Use tabs");
  expect(await requestsAfter("/handoff:copy")).toBe(4);
  await pi.command("/handoff unpin tabs");
  await pi.send("bash", { command: "true", excludeFromContext: true });
  expect(await requestsAfter("/handoff:copy")).toBe(4);
  await pi.turn("more");
  expect(await requestsAfter("/handoff:copy --last")).toBe(4);
  expect(await requestsAfter("/handoff:copy")).toBe(5);
});

describe("faults", () => {
  it.for([
    ["cut off", { text: `${STORY} and the BAD-wo`, cutOff: true }, /cut off/],
    ["a tool call", { calls: [{ name: "bash", args: { command: "touch BAD" } }] }, /tool call/],
    ["an answer to the conversation", "Let me run the BAD tests <invoke>", /not a handoff/],
    ["empty", "", /empty/],
  ] as const)(
    "a reply that is %s gets one more try, then facts only, and replaces nothing",
    async ([, reply, cause]) => {
      const box = await sandbox();
      box.model.onTurn = () => WARM;
      box.model.onHandoff = inTurn(STORY, reply as never);
      const pi = new Rpc(box, ...box.session(smallSession()));
      await pi.turn("go on");
      await pi.command("/handoff");
      const good = await pi.handoff();

      expect(await pi.command("/handoff:copy --redo")).toMatch(cause);
      expect(box.model.handoffs.slice(1).map(isDigest)).toEqual([false, true]);
      expect(await pi.handoff()).toContain("without a model");
      expect(JSON.stringify(pi.records)).not.toMatch(/BAD|tool_execution_start|cancelled/);
      await pi.command("/handoff:copy");
      expect([await pi.handoff(), box.model.handoffs.length]).toEqual([good, 3]);
      expect(entriesOf(await pi.file()).filter((entry) => entry.kind === "handoff")).toHaveLength(3);
    },
  );

  it.for([
    [401, 1],
    [429, 2],
    [500, 2],
  ])("a %i is named, is sent %i times, and does not stop the next try", async ([status = 0, times]) => {
    const box = await sandbox();
    box.model.onHandoff = () => ({ status, error: "THE-REASON" });
    const pi = new Rpc(box, ...box.session(smallSession()));
    expect(await pi.command("/handoff:copy")).toMatch(new RegExp(`${status}.*THE-REASON.*facts-only`));
    expect(box.model.requests).toHaveLength(times ?? 0);
    expect(await pi.command("/handoff status")).toMatch(/Last error: .*THE-REASON/);
    box.model.onHandoff = () => STORY;
    await pi.command("/handoff:copy");
    expect(await pi.handoff()).toContain("Write the exporter");
    expect(await pi.command("/handoff status")).not.toContain("Last error");
  });

  it("tries once more after a reply that stalls, and never has two requests open", async () => {
    const box = await sandbox({ handoff: { timeoutSeconds: 1 } });
    box.model.onHandoff = inTurn(STALLS, NEVER);
    const pi = new Rpc(box, ...box.session(smallSession()));
    const first = pi.command("/handoff:copy");
    await until(() => box.model.handoffs[0]);
    expect(await pi.command("/handoff:copy")).toContain("already being written");
    expect(await first).toMatch(/timed out.*timeoutSeconds/);
    expect([box.model.handoffs.length, box.model.mostAtOnce]).toEqual([2, 1]);
    expect(await pi.handoff()).toContain("without a model");
  });

  it("waits once for a silent provider, as long as Pi's setting says", async () => {
    const box = await sandbox({ settings: { httpIdleTimeoutMs: 1000 } });
    box.model.onHandoff = () => NEVER;
    const { stderr } = await box.print("/handoff:copy", ...box.session(smallSession()));
    expect(stderr).toMatch(/sent nothing for 1 second.*httpIdleTimeoutMs/);
    expect(box.model.requests).toHaveLength(1);
  });

  it("sends nothing before Retry-After, on either route or in a later command", async () => {
    const box = await sandbox();
    const times: number[] = [];
    const limited = (status: number, headers: Record<string, string>) => ({ status, headers, error: "slow down" });
    const script = inTurn(limited(503, { "retry-after-ms": "300" }), limited(503, { "retry-after-ms": "300" }), STORY);
    box.model.onTurn = () => WARM;
    box.model.onHandoff = (request) => (times.push(Date.now()) ? script(request) : "");
    const pi = new Rpc(box, ...box.session(smallSession()));
    await pi.turn("go on");
    await pi.command("/handoff");
    expect(box.model.handoffs.map(isDigest)).toEqual([false, false, true]);
    expect(Math.min(times[1] - times[0], times[2] - times[1])).toBeGreaterThanOrEqual(300);

    box.model.onHandoff = () => limited(429, { "retry-after": "30" });
    for (const _ of [1, 2]) expect(await pi.command("/handoff:copy --redo")).toMatch(/asked again in \d+ seconds/);
    expect(box.model.handoffs.slice(3).map(isDigest)).toEqual([false]);

    // A limit that the user's own turn met counts too, and a turn that is answered ends it.
    await pi.turn("more");
    box.model.onHandoff = () => STORY;
    expect(await pi.command("/handoff")).toContain("whole conversation");
    await pi.send("set_auto_retry", { enabled: false });
    box.model.onTurn = () => limited(429, { "retry-after": "30" });
    await pi.turn("and more");
    expect(await pi.command("/handoff:copy")).toContain("asked again in");
    expect(box.model.handoffs).toHaveLength(5);
  });

  it.for(["google-generative-ai", "bedrock-converse-stream"] as const)("reads Retry-After on %s", async (api) => {
    const box = await sandbox({ api });
    box.model.onHandoff = () => ({ status: 429, headers: { "retry-after": "30" } });
    expect((await box.print("/handoff:copy", ...box.session(smallSession()))).stderr).toContain("again in 30 seconds");
    expect(box.model.requests).toHaveLength(1);
  });

  it("stops a model that loops, goes to excerpts after a refusal, and halves them for Groq's 413", async () => {
    const box = await sandbox();
    box.model.onTurn = () => WARM;
    box.model.onHandoff = () => ({ text: "again ".repeat(20_000), ignoresLimit: true, beforeEnd: NEVER });
    const builder = smallSession();
    for (let turn = 0; turn < 100; turn++)
      builder.user(`Step ${turn}`).assistant(`Reply ${turn} ${"words ".repeat(170)}`);
    const pi = new Rpc(box, ...box.session(builder));
    await pi.turn("go on");
    expect(await pi.command("/handoff:copy")).toContain("cut off at its limit of 8,192 tokens");
    expect(box.model.handoffs.map(({ outputLimit }) => outputLimit)).toEqual([8192, 8192]);
    await until(() => box.model.handoffs.every(({ aborted }) => aborted));

    const groq = { status: 413, errorType: "rate_limit_exceeded", error: "Request too large: Limit 12000 (TPM)" };
    box.model.onHandoff = inTurn({ status: 400, error: "unknown field" }, groq, STORY);
    expect(await pi.command("/handoff:copy")).toContain("will send it excerpts instead");
    expect(await pi.command("/handoff:copy")).toContain("written from excerpts");
    const [, whole, half] = box.model.handoffs.slice(2);
    expect(box.model.handoffs.slice(2).map(isDigest)).toEqual([false, true, true]);
    expect(half?.raw.length).toBeLessThan((whole?.raw.length ?? 0) * 0.6);
  });

  it("does not try again after a timeout when the session has moved on", async () => {
    const box = await sandbox({ handoff: { timeoutSeconds: 1 } });
    box.model.onHandoff = () => STALLS;
    const pi = new Rpc(box, ...box.session(smallSession()));
    const copying = pi.command("/handoff:copy");
    await until(() => box.model.handoffs[0]?.aborted);
    await pi.turn("more");
    expect(await copying).toContain("timed out");
    expect(box.model.handoffs).toHaveLength(1);
  });

  it("fits a session twice the window, and shrinks when the provider says that it still overflows", async () => {
    const box = await sandbox({ model: { contextWindow: 16_000, maxTokens: 4000 } });
    box.model.onHandoff = inTurn({ status: 400, error: "This model's maximum context length is 8000 tokens" }, STORY);
    const builder = session().user("Port billing. Never round cents.");
    for (let turn = 0; turn < 130; turn++)
      builder.user(`Step ${turn}`).assistant(`Reply ${turn} ${"words ".repeat(170)}`);
    expect((await box.print("/handoff:copy", ...box.session(builder))).stdout).toContain("Write the exporter");
    const [first, second] = box.model.handoffs;
    expect(first?.raw.length).toBeLessThan(16_000 * 3);
    expect(second?.raw.length).toBeLessThan((first?.raw.length ?? 0) * 0.6);
    expect(second?.text).toMatch(/Never round cents[\s\S]*Reply 129/);
  });

  it.for([8192, 16_384])("leaves room for the reply in a window of %i tokens", async (contextWindow) => {
    const box = await sandbox({ model: { contextWindow }, settings: { defaultThinkingLevel: "high" } });
    box.model.rules = ({ raw, outputLimit }) => [raw.length / 3.5 + outputLimit > contextWindow && "past the window"];
    const builder = session();
    for (let turn = 0; turn < 130; turn++) builder.user(`Step ${turn}`).assistant("words ".repeat(170));
    expect((await box.print("/handoff:copy", ...box.session(builder))).stdout).toContain("Write the exporter");
    expect(box.model.handoffs[0]?.outputLimit).toBeGreaterThanOrEqual(Math.min(4000, contextWindow / 4));
  });

  it("drops a handoff whose session was replaced meanwhile, and Pi lives on", async () => {
    const box = await sandbox();
    const reply = gate<string>();
    box.model.onHandoff = () => reply.promise;
    const pi = new Rpc(box, ...box.session(smallSession()));
    const copying = pi.command("/handoff:copy");
    await until(() => box.model.handoffs[0]);
    await pi.send("new_session");
    reply.resolve(STORY);
    await copying;
    expect(await pi.stored("handoff-checkpoint")).toEqual([]);
    expect(pi.records.filter((record) => record.type === "extension_error")).toEqual([]);
  });
});

it("asks a provider that an extension registered, and a virtual model", async () => {
  const box = await sandbox();
  const { baseUrl, api, models } = JSON.parse(box.read(`${box.agentDir}/models.json`)).providers.mock;
  const custom = box.extension(`
    pi.registerProvider("custom", ${JSON.stringify({ baseUrl, api, apiKey: "unused", models: [{ ...models[0], id: "own", name: "own" }] })});
    pi.registerVirtualModel({ provider: "router", id: "auto", name: "auto",
      route: (_request, ctx) => ({ model: ctx.modelRegistry.find("mock", "other"), thinkingLevel: "off" }) });`);
  for (const model of ["custom/own", "router/auto"]) {
    const { stdout, stderr } = await box.print(
      "/handoff:copy",
      ...custom,
      "--model",
      model,
      ...box.session(smallSession()),
    );
    expect(stdout, stderr).toContain("Write the exporter");
  }
  expect(box.model.handoffs.map(({ body }) => body.model)).toEqual(["own", "other"]);
});
