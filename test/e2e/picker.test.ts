import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { entriesOf, inTurn, needs, Rpc, STORY, sandbox, smallSession, Terminal, until } from "../support/e2e.ts";
import type { Sandbox } from "../support/sandbox.ts";

const about = (goal: string) => STORY.replace("Add CSV export to the report page.", goal);
const nameOf = async (pi: Rpc) => (await pi.send("get_state")).sessionName;

async function listed(pi: Rpc): Promise<string[]> {
  await pi.command("/handoff resume");
  return pi
    .ui("select")
    .at(-1)
    .options.map((option: string) => option.replace(/just now|\d+\w ago/, "AGE"));
}

async function repository(): Promise<Sandbox> {
  const box = await sandbox();
  box.git("init");
  box.git("commit", "--allow-empty", "-m", "first");
  return box;
}

/** A session of another directory, where Pi would keep it. */
function sessionIn(box: Sandbox, directory: string, id: string): string[] {
  mkdirSync(directory, { recursive: true });
  const folder = join(box.agentDir, "sessions", `--${directory.slice(1).replaceAll("/", "-")}--`);
  return ["--session", box.file(join(folder, `2026-01-05_${id}.jsonl`), smallSession().jsonl(directory, id))];
}

describe("/handoff resume", () => {
  it("lists every kind of handoff once, across worktrees and sessions, and no other project's", async () => {
    const box = await repository();
    box.git("worktree", "add", "-b", "docs/v3", "../tree");
    box.model.onHandoff = inTurn(...["Main work", "Tree work", "Inner work", "Foreign work"].map(about));
    const first = new Rpc(box, ...box.session(smallSession()));
    await first.command("/handoff:copy");
    await first.turn("more");
    const tree = new Rpc(box, ...sessionIn(box, join(box.home, "tree"), "tree"));
    for (const command of ["/handoff", "/handoff save", "/handoff save", "/handoff:copy"]) await tree.command(command);
    await box.print("/handoff park", ...sessionIn(box, join(box.project, "web"), "inner"));
    await box.print("/handoff", ...sessionIn(box, `${box.project}-2`, "foreign"));
    expect(box.model.handoffs).toHaveLength(4);

    const pi = new Rpc(box);
    expect(await pi.command("/handoff show")).toMatch(/no handoff yet.*\/handoff resume/);
    expect(await listed(pi)).toEqual([
      "1. Inner work · Pi · main · AGE · open",
      "2. Main work · Pi · main · AGE · open",
      "3. Tree work · Pi · docs/v3 · AGE · open",
    ]);
  });

  it("keeps the name and the link, and makes a new handoff where work went on", async () => {
    const box = await sandbox();
    const [flag, file] = box.session(smallSession());
    const first = new Rpc(box, flag, file);
    await first.command("/handoff:copy");
    await first.send("set_session_name", { name: "My export" });
    await first.turn("more");

    const [, otherFile] = box.session(smallSession());
    const pi = new Rpc(box, flag, otherFile);
    pi.onDialog = ({ options }) => options[0];
    expect(await pi.command("/handoff resume --model other")).toMatch(/Took over the Pi session .* by mock\/other/);
    await until(() => pi.settled);
    expect(pi.ui("select")[0].options).toHaveLength(1);
    expect([await nameOf(pi), box.model.turns.at(-1)?.body.model]).toEqual(["My export", "other"]);
    expect(entriesOf(await pi.file())[0].parentSession).toBe(file);
    expect(await pi.stored("handoff-arrival")).toMatchObject([{ from: entriesOf(file)[0].id }]);
    expect(box.read(otherFile)).not.toContain("handoff-link");
    pi.onDialog = () => undefined;
    expect(await listed(pi)).toContainEqual(expect.stringMatching(/continued$/));
  });

  it("filters as the user types, and previews the selected handoff", async (context) => {
    needs(context, "tmux");
    const box = await sandbox();
    box.model.onHandoff = inTurn(about("Réparer le café").replace("The parser", "The GRINDER"), about("Ship it"));
    for (const _ of [1, 2]) await box.print("/handoff", ...box.session(smallSession()));
    const pi = new Terminal(box, [], 80, 24);
    await pi.shows(/main/);
    await pi.submit("/handoff resume");
    expect(await pi.shows(/1 of 2.*→ Ship it.*Réparer/)).not.toContain("GRINDER");
    await pi.type("CAFE rep");
    expect(await pi.shows(/1 of 1.*→ Réparer le café.*Last request: .*GRINDER/)).not.toMatch(/1 of 1.*Ship it/);
    await pi.press("Enter");
    expect((await until(() => box.model.turns[0])).text).toContain("GRINDER");
  });
});

describe("a successor's name", () => {
  it("comes from the goal at each handoff, until the user gives one", async () => {
    const box = await sandbox();
    const pi = new Rpc(box, ...box.session(smallSession()));
    const next = async (command: string) => {
      const before = pi.settled;
      await pi.command(command);
      await until(() => pi.settled > before);
      return nameOf(pi);
    };
    expect(await next("/handoff continue")).toBe("Add CSV export to the report page");
    expect(await next("/handoff:continue now write the docs")).toBe("now write the docs");
    await pi.send("set_session_name", { name: "Mine" });
    expect(await next("/handoff continue ship it")).toBe("Mine");
  });

  it("comes from the goal of a resumed file and of a paste", async () => {
    const box = await sandbox();
    const [flag, file] = box.session(smallSession());
    await box.print("/handoff save NEXT.md", flag, file);
    const [resumed, pasted] = [new Rpc(box), new Rpc(box)];
    await resumed.command("/handoff resume NEXT.md");
    await until(() => resumed.settled);
    await pasted.turn(box.read("NEXT.md"));
    expect([await nameOf(resumed), await nameOf(pasted)]).toEqual(Array(2).fill("Add CSV export to the report page"));
    expect(entriesOf(await resumed.file())[0].parentSession).toBe(file);
  });
});
