import { describe, expect, it } from "vitest";
import { kindOfWords } from "../../lib/core/record/turn-words.ts";
import { turnSummary, withStanding } from "../../lib/core/story/standing.ts";
import { section } from "../support/e2e.ts";
import { STORY } from "../support/model-server.ts";
import { handoff, observed, storyInput } from "../support/pipeline.ts";
import { type RecordBuilder, record } from "../support/record-builder.ts";

const turn = (builder: RecordBuilder) => turnSummary(observed(builder));
const task = async (builder: RecordBuilder) => section(await handoff(builder), "## Task");
const limit = (builder: RecordBuilder) =>
  builder.step({ kind: "reply", text: "", end: "interrupted", error: "Usage limit reached" });
const proposed = () => record().user("Cut a release").assistant("I would push and publish. Go ahead?");

describe("the words of a message", () => {
  it.each(
    "yes|Yes, go ahead!|y|yeah let's do it|LGTM|ok, continue|Try again|please do|sounds good, go for it|continue from where you left off|ja, mach das|Sí, adelante|oui, vas-y|да, давай|好的，继续|はい、お願いします|네 진행해".split(
      "|",
    ),
  )("%s approves", (words) => expect(kindOfWords(words)).toBe("approval"));

  it.each(
    "thanks!|Thank you so much|ok thanks|great work|you still there?|/them|🎉|vielen Dank|谢谢|спасибо".split("|"),
  )("%s asks for nothing", (words) => expect(kindOfWords(words)).toBe("small talk"));

  it.each(
    "no|no thanks|don't|stop|deploy|2|yes, but use tabs|do 1 and 2|all good?|start the server|不行|继续写测试|не надо".split(
      "|",
    ),
  )("%s is a request", (words) => expect(kindOfWords(words)).toBe("request"));
});

describe("an answered turn", () => {
  it("has the accepted offer and the last reply, and its Task waits", async () => {
    const builder = proposed().user("yes").bash("git push").bash("npm publish").assistant("1.0.1 is live.");
    expect(turn(builder)).toEqual({
      state: "answered",
      request: "Cut a release\n\nI would push and publish. Go ahead?",
      reply: "1.0.1 is live.",
    });
    expect((await handoff(builder)).slice(0, 2000)).toMatch(
      /State: answered[\s\S]*Cut a release[\s\S]*1\.0\.1 is live/,
    );
    expect(await task(builder)).toMatch(/^1\. Wait for the user[^\n]*$/);
  });

  it.each([
    ["git push --force", "! [remote rejected]"],
    ["command -v jq", ""],
    ["make && grep TODO out", "built"],
  ])("is no less answered because %s failed", async (command, output) => {
    const builder = record().user("Ship the fix.").bash(command, output, 1).assistant("What should I do?");
    expect(await task(builder)).toMatch(/^1\. Wait for the user[^\n]*$/);
  });

  it.each(["thanks!", "ok", "/mdel", "Danke schön"])("stays as it was after %s", (words) => {
    const done = () => record().user("Fix the parser.").edit("a.ts").assistant("Fixed.").user(words);
    for (const builder of [done(), done().assistant("Any time."), limit(done())])
      expect(turn(builder)).toEqual({ state: "answered", request: "Fix the parser.", reply: "Fixed." });
  });

  it("stays so after the user's own command, or the arguments of a built-in one", async () => {
    const builder = record().user("Fix the parser.").assistant("Fixed.").bash("ls", "", 0, { by: "user" });
    builder.user("write the notes and push them", { isAside: true, command: "/compact" });
    expect(turn(builder)).toMatchObject({ state: "answered", request: "Fix the parser." });
  });

  it("ends with a question that a tool put, and that has no answer yet", () => {
    const builder = record().user("Add billing.").step({ kind: "answer", question: "Which currency?", chosen: [] });
    expect(turn(builder)).toMatchObject({ state: "answered", reply: "Which currency?" });
  });

  it("makes a model's Task wait too, unless a goal was given", () => {
    const builder = record().user("Fix the parser.").assistant("Fixed.");
    const story = { context: "### Goal\n\nParsing.", task: "1. Release it." };
    expect(withStanding(storyInput(builder), story)).toEqual({
      context: expect.stringMatching(/^State: answered[\s\S]*> Fix the parser\.\n\n### Goal/),
      task: expect.stringMatching(/wait for the user.*\n\n1\. Release it\.$/),
    });
    expect(withStanding(storyInput(builder, { goal: "release" }), story).task).toBe(story.task);
  });
});

describe("the governing request", () => {
  it("is the latest one, and not the first", async () => {
    const text = await handoff(record().user("what now?").assistant("Nothing is open.").user("Rewrite the exporter"));
    expect(section(text, "### Goal")).toBe("The user's request:\n> Rewrite the exporter");
  });

  it("is the offer that followed a question", () => {
    const builder = record().user("Is the plan complete?").assistant("It is. Start?").user("ok");
    expect(turn(builder)).toEqual({ state: "unfinished", request: "It is. Start?" });
  });

  it.each(["kyllä", "2", "no", `Yes, ${"and tell the team about it, ".repeat(5)}`])(
    "comes with the reply that %j answers",
    async (words) => expect(section(await handoff(proposed().user(words)), "### Goal")).toContain("I would push"),
  );

  it("is not a reply that offered nothing", () => {
    expect(turn(record().user("Release it.").assistant("It is live.").user("Go on.")).request).toBe("Release it.");
  });

  it("outlasts a limit and a word to go on", () => {
    const builder = limit(record().user("Port the importer.").edit("a.ts")).user("continue").edit("b.ts");
    expect(turn(builder)).toMatchObject({ state: "unfinished", request: "Port the importer." });
    expect(turn(builder.assistant("Ported.")).state).toBe("answered");
  });

  it("comes with the request that it broke in on", async () => {
    const builder = record().user("Port the importer.").assistant("", "interrupted").user("not with regexes");
    expect(section(await handoff(builder), "### Goal")).toMatch(
      /not with regexes\n\nIt broke in.*\n> Port the importer/,
    );
  });

  it("is an approved plan", () => {
    expect(turn(record().user("", { plan: "# Export\n1. Add CSV" })).request).toBe("# Export\n1. Add CSV");
    const builder = record().user("Plan it.").step({ kind: "injected", from: "approved plan", text: "1. Add CSV" });
    expect(turn(builder.edit("a.ts"))).toEqual({ state: "unfinished", request: "Plan it.\n\n1. Add CSV" });
  });
});

describe("an unfinished turn", () => {
  it("names the call that has no result, and no old failure", async () => {
    const builder = record().user("Fix it and commit.").bash("./lint", "bad", 1).edit("a.ts");
    const text = await task(builder.bash("git commit -m Fix", "", { kind: "unanswered" }));
    expect(text).toMatch(/^1\. The call `git commit -m Fix` has no result/);
    expect(text).not.toContain("lint");
  });

  it("does not ask again for a call that the user refused", async () => {
    const builder = record().user("Clean up.").bash("rm -r data", "", { kind: "blocked" }).assistant("", "interrupted");
    expect(await task(builder)).toMatch(/`rm -r data` was refused\. Do not repeat it/);
  });

  it("keeps a steer open only if nothing followed it", async () => {
    const builder = record().user("port the importer").edit("a.ts").user("restart the worker");
    expect(await handoff(builder)).toMatch(/has not acted on it:\n> restart the worker/);
    const text = await handoff(limit(builder.bash("./restart").edit("b.ts")));
    expect(text).toContain("State: unfinished. The last turn stopped on `Usage limit reached`.");
    expect(section(text, "### Goal")).toBe("The user's request:\n> port the importer");
    expect(section(text, "### Status")).toMatch(/went on after it:\n> restart the worker/);
    expect(section(text, "## Task")).not.toMatch(/restart|Heed/);
  });

  it("shows a queued message as not yet seen", async () => {
    const builder = record().user("port the importer").edit("a.ts").user("then the docs", { undelivered: true });
    expect(turn(builder).request).toBe("port the importer");
    expect(await handoff(builder)).toMatch(/not yet seen by the agent:\n> then the docs/);
  });
});

describe("a session that began with a handoff", () => {
  const planning = () => {
    const builder = record().user("Plan the export.").bash("./survey", "", { kind: "interrupted" });
    builder.record.mode = { name: "plan" };
    return limit(builder);
  };

  it("inherits the request, state and mode", async () => {
    const first = await handoff(planning());
    expect(section(first, "## Task")).toMatch(/^1\. Plan mode is on[\s\S]*Go on planning/);
    const second = await handoff(record().user(first));
    expect(turn(record().user(second))).toEqual({ state: "unfinished", request: "Plan the export.", mode: "plan" });
    expect(section(second, "## Task")).toBe(section(first, "## Task"));
  });

  it("keeps the state of each of several, and goes on with the unfinished one", async () => {
    const open = await handoff(limit(record().user("Fix the login.")), STORY);
    const merged = await handoff(
      record()
        .user(open)
        .user(await handoff(proposed())),
    );
    for (const text of [merged, await handoff(record().user(merged))]) {
      expect(turn(record().user(text))).toMatchObject({ state: "unfinished", request: "Fix the login." });
      expect(section(text, "### Status")).toMatch(/which was answered:\n> Cut a release/);
    }
  });

  it.each([undefined, STORY])("still says that a plan waits for approval", async (story) => {
    const builder = record()
      .user("Plan the export.")
      .call("ExitPlanMode", "", [], { result: { kind: "unanswered" } });
    builder.record.mode = { name: "plan", pendingPlan: "1. Add CSV" };
    const text = await handoff(record().user(await handoff(builder, story)));
    expect(text).toMatch(/State: answered.*\nMode: .*waits for the user's approval/);
  });

  it("leaves the mode with a new request", async () => {
    expect(turn(record().user(`${await handoff(planning())}\n\nBuild it.`)).mode).toBeUndefined();
  });

  it("stays answered while its agent waits, and can accept the old offer", async () => {
    const builder = record().user(await handoff(proposed()));
    expect(turn(builder.assistant("I will wait."))).toEqual(turn(proposed()));
    expect(turn(builder.user("yes"))).toMatchObject({
      state: "unfinished",
      request: expect.stringContaining("publish"),
    });
  });

  it.each([undefined, STORY])("takes the goal that was typed for it", async (story) => {
    for (const goal of ["add the download button", `# Button\n\n${"Add the download button. ".repeat(30).trim()}`])
      expect(turn(record().user(await handoff(proposed(), story, goal)))).toEqual({
        state: "unfinished",
        request: goal,
      });
  });
});

it.each([
  ["Which database should it write to?", "Postgres", "Port the importer."],
  ["Tabs or spaces?", "tabs please", "Port the importer."],
  ["It is ported. What next?", "add tests", "add tests"],
  ["It is ported. Anything else?", "add tests", "add tests"],
  ["Which database?", "Forget it and rewrite the exporter", "Forget it and rewrite the exporter"],
])("after %j, the answer %j leaves the request %j", (question, answer, request) => {
  const builder = record().user("Port the importer.").assistant(question).user(answer).write("a.ts");
  expect(turnSummary(observed(builder)).request).toBe(request);
});
