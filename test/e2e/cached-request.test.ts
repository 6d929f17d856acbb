import { describe, expect, it } from "vitest";
import { brokenTemplate } from "../support/apis/completions.ts";
import { inTurn, NEVER, Rpc, STORY, sandbox, smallSession, until } from "../support/e2e.ts";
import type { Received } from "../support/model-server.ts";
import { API_NAMES } from "../support/wire.ts";

const WARM = { text: "LAST-REPLY", input: 9000, cached: 8000 };
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/** Checks that `side` is `real` byte for byte, with more items and perhaps a lower output limit, and gives those items. */
function tailOf(real?: Received, side?: Received) {
  const length = real?.items.length;
  const start = JSON.stringify(side?.body, (key, value) => {
    if (/^max.*tokens$/i.test(key) && value === side?.outputLimit) return real?.outputLimit;
    return value === side?.items ? value.slice(0, length) : value;
  });
  expect(start).toBe(real?.raw);
  return JSON.stringify(side?.items.slice(length));
}

describe.each(API_NAMES)("the aligned request on %s", (api) => {
  it("extends the last real one, also when an extension changed the prompt and the user the thinking level", async () => {
    const box = await sandbox({
      api,
      env: { AWS_BEDROCK_FORCE_CACHE: "1" },
      settings: { defaultThinkingLevel: "high" },
    });
    box.model.onTurn = () => WARM;
    box.model.onHandoff = () => ({ text: STORY, input: 10_000, cached: 9000 });
    const prompt = box.extension(
      'pi.on("before_agent_start", (event) => ({ systemPrompt: "CHANGED " + event.systemPrompt }))',
    );
    const pi = new Rpc(box, ...prompt, ...box.session(smallSession()));
    await pi.turn("go on");
    await pi.send("bash", { command: "echo BANG-OUTPUT" });
    await pi.send("set_thinking_level", { level: "low" });
    const before = (await pi.send("get_session_stats")).cost;

    expect(await pi.command("/handoff")).toContain("written from the whole conversation, 90% from cache");
    expect(box.model.turns[0]?.text).toContain("CHANGED");
    const tail = tailOf(box.model.turns[0], box.model.handoffs[0]);
    expect(tail).toMatch(/LAST-REPLY.*BANG-OUTPUT.*<handoff-request>/);
    expect(tail).not.toMatch(/cache_control|cachePoint|seam/);
    if (Number.isFinite(box.model.turns[0]?.outputLimit))
      expect(box.model.handoffs[0]?.outputLimit).toBeLessThan(25_000);
    expect(await pi.stored("handoff-withheld")).toEqual([]);
    // Pi's own API is told the price by the server.
    if (api !== "pi-messages") expect((await pi.send("get_session_stats")).cost - before).toBeCloseTo(0.006);
  });

  it("extends it straight after a tool call", async () => {
    const box = await sandbox({ api });
    box.model.onTurn = inTurn(
      { calls: [{ name: "bash", args: { command: "echo TOOL-$((1+1))" } }], input: 70_000, cached: 100 },
      "Done.",
    );
    const pi = new Rpc(box);
    await pi.command("/handoff auto on");
    await pi.turn("Run the command.");
    expect(tailOf(box.model.turns[0], box.model.handoffs[0])).toMatch(/echo TOOL.*TOOL-2.*<handoff-request>/);
  });

  it("never sends what the real turn withheld", async () => {
    const box = await sandbox({ api, settings: { images: { blockImages: true } } });
    box.model.onTurn = () => WARM;
    const filter = box.extension(
      'pi.on("context", ({ messages }) => ({ messages: JSON.parse(JSON.stringify(messages).replaceAll("CODENAME", "xxx")) }))',
    );
    const pi = new Rpc(
      box,
      ...filter,
      ...box.session(
        smallSession()
          .user("Test it.")
          .write("CODENAME.ts")
          .bash("npm test", "Error: CODENAME", 1)
          .assistant("It fails."),
      ),
    );
    await pi.turn("Never say CODENAME.", { images: [{ type: "image", data: PIXEL, mimeType: "image/png" }] });
    await pi.send("bash", { command: "echo CODENAME" });
    expect(await pi.command("/handoff")).toContain("written from the whole conversation");
    expect(tailOf(box.model.turns[0], box.model.handoffs[0])).toContain("Never touch migrations/");
    expect(box.model.handoffs[0]?.raw).not.toMatch(/CODENAME|iVBOR/);
  });
});

it("stays aligned after the user interrupts a tool", async () => {
  const box = await sandbox();
  box.model.onTurn = () => ({ ...WARM, calls: [{ name: "bash", args: { command: "sleep 60" } }] });
  const pi = new Rpc(box);
  await pi.send("prompt", { message: "Run the command." });
  await until(() => pi.records.some((record) => record.args?.command === "sleep 60"));
  await pi.send("abort");
  expect(await pi.command("/handoff")).toContain("written from the whole conversation");
  expect(tailOf(box.model.turns[0], box.model.handoffs[0])).toMatch(/sleep 60.*<handoff-request>/);
});

it.for(["openai-responses", "openai-codex-responses", "anthropic-messages"] as const)(
  "does not double the effort marker on %s",
  async (api) => {
    const compat = { supportsMidConvoEffort: true, supportsMidConvoSystemMessages: true, forceAdaptiveThinking: true };
    const box = await sandbox({ api, model: { compat }, settings: { defaultThinkingLevel: "high" } });
    box.model.onTurn = () => WARM;
    // A changed prompt makes Pi put a system message of its own before the marker.
    const prompt = box.extension(
      'pi.on("before_agent_start", (event) => { event.systemPromptOptions.appendSystemPrompt = event.prompt; })',
    );
    const pi = new Rpc(box, ...prompt);
    await pi.turn("Begin.");
    await pi.send("set_thinking_level", { level: "low" });
    await pi.turn("Go on.");
    expect(await pi.command("/handoff")).toContain("the whole conversation");
    expect(JSON.stringify(box.model.turns[1]?.items.at(-1))).toContain('"effort":"low"');
    expect(tailOf(box.model.turns[1], box.model.handoffs[0])).toMatch(/^[^}]*LAST-REPLY/);
  },
);

it.for(["openai", "github-copilot"])("sends a valid request to Pi's own GPT-6 at %s", async (provider) => {
  const box = await sandbox({ api: "openai-responses" });
  const file = `${box.agentDir}/models.json`;
  const { baseUrl } = JSON.parse(box.read(file)).providers.mock;
  box.file(file, JSON.stringify({ providers: { [provider]: { baseUrl, apiKey: "sk-x" } } }));
  box.model.onTurn = () => WARM;
  const pi = new Rpc(box, "--model", `${provider}/gpt-6-sol`, "--thinking", "high");
  expect((await pi.send("get_state")).model).toMatchObject({ provider, baseUrl });
  await pi.turn("Begin.");
  expect(await pi.command("/handoff")).toContain("the whole conversation");
  expect(box.model.turns[0]?.items.at(-1)?.type).toBe("configuration_update");
  expect(tailOf(box.model.turns[0], box.model.handoffs[0])).toMatch(/^[^}]*LAST-REPLY/);
});

it.for(["anthropic-messages", "bedrock-converse-stream"] as const)(
  "extends a request whose reply was interrupted on %s",
  async (api) => {
    const compat = api === "anthropic-messages" ? { supportsMidConvoEffort: true } : {};
    const box = await sandbox({ api, model: { compat }, settings: { defaultThinkingLevel: "high" } });
    box.model.onTurn = inTurn(WARM, { ...WARM, text: "HALF-A-REPLY", beforeEnd: NEVER });
    const pi = new Rpc(box);
    await pi.turn("Begin.", { images: [{ type: "image", data: PIXEL, mimeType: "image/png" }] });
    await pi.send("prompt", { message: "Go on." });
    await until(() => JSON.stringify(pi.records).includes("HALF-A-REPLY"));
    await pi.send("abort");
    expect(await pi.command("/handoff")).toContain("the whole conversation");
    expect(tailOf(box.model.turns[1], box.model.handoffs[0])).toContain("<handoff-request>");
  },
);

it("stops a request to Google at the deadline, though the real one brought its own signal", async () => {
  const box = await sandbox({ api: "google-generative-ai", handoff: { timeoutSeconds: 1 } });
  box.model.onTurn = () => WARM;
  box.model.onHandoff = () => NEVER;
  const pi = new Rpc(box);
  await pi.turn("Begin.");
  void pi.command("/handoff");
  await until(() => box.model.handoffs[0]?.aborted);
  expect(tailOf(box.model.turns[0], box.model.handoffs[0])).toContain("<handoff-request>");
});

it.for([
  ["warm", 100, true],
  ["cold", 0, false],
] as const)("runs a chain on a template that demands turns, with a %s cache", async ([, cached, hasTools]) => {
  const box = await sandbox();
  box.model.rules = ({ items }) => brokenTemplate(items);
  box.model.onTurn = inTurn({ calls: [{ name: "bash", args: { command: "true" } }], input: 70_000, cached }, "Done.");
  const pi = new Rpc(box);
  await pi.command("/handoff auto on");
  await pi.turn("Run the command.");
  await pi.said(/part 2/);
  await until(() => box.model.turns[1]);
  expect(box.model.handoffs.map(({ body }) => "tools" in body)).toEqual([hasTools]);
  expect(box.model.turns[1]?.text).toContain("Write the exporter");
});
