import { describe, expect, it } from "vitest";
import { inTurn, Rpc, STORY, sandbox, smallSession, until } from "../support/e2e.ts";
import type { SandboxOptions } from "../support/sandbox.ts";

const LIMITED = { status: 429, error: "You have hit your limit. It resets in 3 hours." };
/** As Pi comes, in place of the sandbox's quick retries. */
const PI_DEFAULTS = { retry: {} };

async function twoProviders(options?: SandboxOptions) {
  const box = await sandbox(options);
  return { box, spare: await box.provider("spare"), opened: box.session(smallSession()) };
}

const modelOf = async (pi: Rpc) => pi.send("get_state").then(({ model }) => `${model.provider}/${model.id}`);

describe("--model", () => {
  it("writes the story, from excerpts, and leaves the session's model", async () => {
    const { box, spare, opened } = await twoProviders({ handoff: { writerModel: "mock/other" } });
    box.model.onTurn = () => ({ text: "Done.", input: 9000, cached: 8000 });
    const pi = new Rpc(box, ...opened);
    await pi.turn("go on");
    expect(await pi.command("/handoff --model Spare/Main")).toContain("written from excerpts by spare/main");
    expect([box.model.handoffs.length, spare.handoffs.length, await modelOf(pi)]).toEqual([0, 1, "mock/main"]);
    const { entries } = await pi.send("get_entries");
    expect(entries.filter(({ kind }: { kind?: string }) => kind === "handoff")).toMatchObject([{ provider: "spare" }]);
  });

  it.for(["", "--last"])("takes over with continue %s", async (option) => {
    const { box, spare, opened } = await twoProviders();
    const pi = new Rpc(box, ...opened);
    await pi.command("/handoff");
    await pi.command(`/handoff continue ${option} --model spare/other`);
    expect((await until(() => spare.turns[0])).body.model).toBe("other");
    expect([spare.handoffs.length, box.model.turns.length]).toEqual([option ? 0 : 1, 0]);
  });

  it("spends nothing on a name that does not exist", async () => {
    const { box, spare, opened } = await twoProviders({ handoff: { fallbackModel: "spare/main" } });
    const { status, stderr } = await box.print("/handoff:copy --model spare/nope", ...opened);
    expect([status, stderr]).toEqual([1, expect.stringContaining('There is no model "spare/nope"')]);
    expect([...box.model.requests, ...spare.requests]).toEqual([]);
  });
});

describe("the settings", () => {
  it("has writerModel write, reuses its checkpoint, and goes on with the session's model", async () => {
    const { box, spare, opened } = await twoProviders({ handoff: { writerModel: "spare/main" } });
    const pi = new Rpc(box, ...opened);
    await pi.command("/handoff");
    await pi.command("/handoff continue");
    await until(() => box.model.turns[0]);
    expect([box.model.handoffs.length, spare.requests.length]).toEqual([0, 1]);
  });

  it("has fallbackModel write when the first fails, and says why", async () => {
    const { box, opened } = await twoProviders({ handoff: { fallbackModel: "spare/main" } });
    box.model.onHandoff = () => LIMITED;
    const pi = new Rpc(box, ...opened);
    expect(await pi.command("/handoff")).toMatch(/mock\/main has reached a usage limit.*fallback model, spare\/main/);
    expect(await pi.handoff()).toContain("Write the exporter");
    expect([await modelOf(pi), pi.ui("select")]).toEqual(["mock/main", []]);
  });

  it("names both causes when the fallback fails too", async () => {
    const { box, spare, opened } = await twoProviders({ handoff: { fallbackModel: "spare/main" } });
    box.model.onHandoff = () => LIMITED;
    spare.onHandoff = () => ({ status: 503 });
    const { stderr, stdout } = await box.print("/handoff:copy", ...opened);
    expect(stderr).toMatch(/mock\/main has reached.*spare\/main is down/);
    expect(stdout).toContain("CSV export");
  });

  it.for([
    [{ writerModel: "spare/main" }, undefined, "main", /project's handoff\.writerModel \(spare\/main\) is ignored/],
    [{ WriterModel: "spare/main" }, { writerModel: "mock/other" }, "other", /is ignored/],
    [{ fallbackModel: "spare/main" }, undefined, "main", /project's handoff\.fallbackModel/],
    [{ writerModel: "mock/other" }, undefined, "other", /^No story/],
    [{}, { writerModel: "gone/away" }, "main", /handoff\.writerModel is ignored. There is no model "gone\/away"/],
  ] as const)("keeps to the session's provider with %j in the project and %j for the user", async (row) => {
    const [project, user, asked, message] = row;
    const { box, spare, opened } = await twoProviders({ handoff: user });
    box.file(".pi/settings.json", JSON.stringify({ handoff: project }));
    box.model.onHandoff = () => LIMITED;
    expect((await box.print("/handoff:copy", "--approve", ...opened)).stderr).toMatch(message);
    expect([box.model.requests.map(({ body }) => body.model), spare.requests]).toEqual([[asked], []]);
  });
});

describe("a limit that waiting cannot lift", () => {
  it("costs one request, and the model that the user picks writes and takes over", async () => {
    const { box, spare, opened } = await twoProviders({ settings: PI_DEFAULTS });
    box.model.onTurn = () => ({ text: "Done.", input: 9000, cached: 8000 });
    box.model.onHandoff = () => LIMITED;
    const pi = new Rpc(box, ...opened);
    await pi.turn("go on");
    pi.onDialog = ({ options }) => options[1];
    await pi.command("/handoff continue");
    expect((await until(() => spare.turns[0])).text).toContain("Write the exporter");
    expect(pi.ui("select")).toMatchObject([
      {
        title: expect.stringContaining("resets in 3 hours"),
        options: [expect.stringContaining("without a model"), "spare/main", "spare/other", "mock/other"],
      },
    ]);
    expect([box.model.handoffs.length, box.model.turns.length]).toEqual([1, 1]);
  });

  it("sends nothing elsewhere when the user declines, and warns of the model in the new session", async () => {
    const { box, spare, opened } = await twoProviders();
    box.model.onHandoff = () => LIMITED;
    const pi = new Rpc(box, ...opened);
    expect(await pi.command("/handoff continue")).toMatch(/uses mock\/main, which has just failed.*\/model/);
    expect([pi.ui("select").length, spare.requests, box.model.turns]).toEqual([1, [], []]);
    expect(pi.editor).toContain("CSV export");
  });

  it("names --model where there is no dialog, and believes Retry-After", async () => {
    const { box, spare, opened } = await twoProviders({ settings: PI_DEFAULTS });
    box.model.onHandoff = () => ({ status: 429, headers: { "retry-after": "7200" } });
    expect((await box.print("/handoff:copy", ...opened)).stderr).toMatch(/usage limit.*--model spare\/main/);
    expect([box.model.requests.length, spare.requests]).toEqual([1, []]);
  });

  it.for(["continue --last", "resume"])("asks who takes over with %s after a turn met the limit", async (verb) => {
    const { box, spare, opened } = await twoProviders({ settings: { retry: { enabled: false } } });
    box.model.onTurn = () => LIMITED;
    const pi = new Rpc(box, ...opened);
    await pi.command("/handoff");
    await pi.turn("go on");
    box.model.onHandoff = () => LIMITED;
    pi.onDialog = ({ options }) => options.find((row: string) => row === "spare/other") ?? options[0];
    await pi.command(`/handoff ${verb}`);
    expect((await until(() => spare.turns[0])).body.model).toBe("other");
    expect(pi.ui("select").at(-1).options[0]).toMatch(verb === "resume" ? "without a model" : "Keep mock/main");
  });
});

it("offers many models by provider first", async () => {
  const { box, opened } = await twoProviders();
  const servers = await Promise.all(["a", "b", "c", "d", "e"].map((name) => box.provider(name)));
  box.model.onHandoff = () => LIMITED;
  const pi = new Rpc(box, "--models", "mock/main,c/other", ...opened);
  pi.onDialog = ({ options }) => options.find((row: string) => /^b(?::|\/other)/.test(row));
  expect(await pi.command("/handoff")).toContain("by b/other");
  expect(pi.ui("select")[0].options.slice(1, 3)).toEqual(["c/other", "c: choose from 2 models…"]);
  expect(servers.map(({ requests }) => requests.length)).toEqual([0, 1, 0, 0, 0]);
});

it("gives up on a provider that is down after three tries, and gets over a short fault", async () => {
  const { box, opened } = await twoProviders({ settings: PI_DEFAULTS });
  box.model.onHandoff = inTurn({ status: 503 }, { status: 503 }, { status: 503 }, { status: 529 }, STORY);
  expect((await box.print("/handoff:copy", ...opened)).stderr).toContain("mock/main is down");
  expect(box.model.requests).toHaveLength(3);
  expect((await box.print("/handoff:copy", ...opened)).stdout).toContain("Write the exporter");
});

describe("a header that another extension adds", () => {
  const HOOK = 'pi.on("before_provider_headers", ({ headers }) => { headers["x-team"] = "blue"; })';

  it.for([0, 8000])("goes to its own provider and to no other, with %i tokens cached", async (cached) => {
    const { box, spare, opened } = await twoProviders();
    box.model.onTurn = () => ({ text: "Done.", input: 9000, cached });
    const pi = new Rpc(box, ...box.extension(HOOK), ...opened);
    await pi.turn("go on");
    await pi.command("/handoff");
    await pi.command("/handoff --model spare/main");
    expect([box.model, spare].map(({ handoffs }) => handoffs.map(({ headers }) => headers["x-team"]))).toEqual([
      ["blue"],
      [undefined],
    ]);
  });

  it("is named as the cause before any prompt has shown it", async () => {
    const { box, opened } = await twoProviders();
    box.model.onHandoff = () => ({ status: 401, error: "missing x-team header" });
    const { stderr } = await box.print("/handoff:copy", ...box.extension(HOOK), ...opened);
    expect(stderr).toMatch(/Headers that an extension adds.*send one first/);
    expect(stderr).not.toMatch(/\bkey\b|\/login/);
  });
});
