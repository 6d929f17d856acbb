import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { entriesOf, inTurn, Rpc, sandbox, session, smallSession, until } from "../support/e2e.ts";
import type { Sandbox } from "../support/sandbox.ts";

const ID = "11111111-2222-3333-4444-555555555555";

/** A Claude Code session in the project that wrote one file and then ran into its limit. */
function claudeLog(box: Sandbox): string {
  const input = { file_path: join(box.project, "tax.js"), content: "rate" };
  const messages = [
    { role: "user", content: "Work out the VAT. Never round early." },
    { role: "assistant", content: [{ type: "text", text: "We rejected bignumber because it is too large." }] },
    { role: "assistant", content: [{ type: "tool_use", id: "call", name: "Write", input }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "call", content: "File created" }] },
  ];
  const lines = messages.map((message, at) => ({
    type: message.role,
    uuid: `line-${at}`,
    parentUuid: at > 0 ? `line-${at - 1}` : null,
    isSidechain: false,
    sessionId: ID,
    cwd: box.project,
    timestamp: `2026-01-05T09:00:0${at}Z`,
    message: { id: `message-${at}`, ...message },
  }));
  const folder = join(box.home, ".claude/projects", box.project.replace(/[^a-z\d]/gi, "-"));
  return box.file(join(folder, `${ID}.jsonl`), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
}

describe("/handoff from", () => {
  it("has Pi's model tell another agent's log, and goes on with drift and recall", async () => {
    const box = await sandbox();
    const log = claudeLog(box);
    const before = box.read(log);
    const recall = { calls: [{ name: "handoff_recall", args: { query: "why did we reject bignumber?" } }] };
    box.model.onTurn = inTurn("Done.", recall, "Done.");
    const pi = new Rpc(box);
    await pi.turn("OPEN-SESSION");
    const first = await pi.file();

    expect(await pi.command("/handoff from Claude finish the rates --model other")).toMatch(
      /Took over the Claude Code session "Work out the VAT/,
    );
    await until(() => pi.settled > 1);
    const [request] = box.model.handoffs;
    expect([request?.body.model, box.model.turns[1]?.body.model]).toEqual(["other", "other"]);
    expect(request?.text).toContain("Never round early");
    expect(request?.text).not.toContain("OPEN-SESSION");
    expect(box.model.turns[1]?.text).toMatch(/`tax\.js`[\s\S]*finish the rates[\s\S]*differs[\s\S]*tax\.js/);
    expect(JSON.stringify(box.model.turns[2]?.items.at(-1))).toContain("because it is too large");
    expect((await pi.send("get_state")).sessionName).toBe("finish the rates");
    expect(await pi.stored("handoff-arrival")).toMatchObject([{ from: ID, log }]);
    expect(box.read(log)).toBe(before);
    expect(box.read(first)).not.toMatch(/handoff-checkpoint|handoff-link/);
  });

  it("offers the sessions of every agent but the open one, and links a Pi session", async () => {
    const box = await sandbox();
    claudeLog(box);
    const [, earlier] = box.session(smallSession());
    const pi = new Rpc(box, ...box.session(session().user("OPEN-SESSION")));
    expect(await pi.command("/handoff from")).toContain("cancelled");
    expect(pi.ui("select")[0].options.join("\n")).toMatch(
      /^1\. Add CSV.* · Pi · .*\n2\. Work out the VAT.* · Claude Code · .*$/,
    );
    expect(box.model.requests).toEqual([]);
    pi.onDialog = ({ options }) => options[0];
    await pi.command("/handoff:from");
    await until(() => pi.settled);
    expect(entriesOf(await pi.file())[0].parentSession).toBe(earlier);
  });

  it("says where it looked, or why a file will not do, and spends nothing", async () => {
    const box = await sandbox();
    box.file("notes.jsonl", '{"a":1}\n');
    const pi = new Rpc(box);
    const answers = {
      "": /no session for .*Looked in/,
      codex: /no Codex session.*\.codex/,
      "notes.jsonl": /not a session log/,
      "gone.jsonl": /no such file/,
      "claude --last": /cannot go with --last/,
    };
    for (const [typed, answer] of Object.entries(answers))
      expect(await pi.command(`/handoff from ${typed}`)).toMatch(answer);
    expect(box.model.requests).toEqual([]);
  });

  it("puts the facts in the editor when the model fails", async () => {
    const box = await sandbox();
    box.model.onHandoff = () => ({ status: 400, error: "THE-REASON" });
    const pi = new Rpc(box);
    expect(await pi.command(`/handoff from "${claudeLog(box)}"`)).toMatch(/THE-REASON[\s\S]*in the editor/);
    expect([pi.editor, box.model.turns]).toEqual([expect.stringContaining("Never round early"), []]);
  });

  it("says so when the session ran on another machine", async () => {
    const box = await sandbox();
    box.file("theirs.jsonl", smallSession().jsonl("/nowhere/app", "theirs"));
    expect(await new Rpc(box).command("/handoff from theirs.jsonl")).toContain("ran in /nowhere/app, which is not on");
  });

  it("keeps a draft whose review was left, for /handoff resume", async () => {
    const box = await sandbox();
    claudeLog(box);
    const pi = new Rpc(box);
    expect(await pi.command("/handoff from claude --review")).toMatch(/draft is kept.*\/handoff resume/);
    pi.onDialog = ({ options }) => options[0];
    await pi.command("/handoff resume");
    expect((await until(() => box.model.turns[0])).text).toContain("Write the exporter");
    expect(box.model.handoffs).toHaveLength(1);
  });
});
