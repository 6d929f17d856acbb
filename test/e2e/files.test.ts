import { existsSync, globSync, readdirSync, renameSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { Rpc, sandbox, smallSession, until } from "../support/e2e.ts";
import type { Json } from "../support/rpc.ts";
import type { Sandbox } from "../support/sandbox.ts";

const saved = (box: Sandbox) => readdirSync(join(box.project, "docs/handoffs")).map((name) => `docs/handoffs/${name}`);
const storeOf = (box: Sandbox) => join(box.home, ".local/state/handnote");
const notes = (box: Sandbox) => globSync(join(storeOf(box), "**/notes/*/*.json"));

describe("/handoff save", () => {
  it("writes a new file each time under the project's root, and commits nothing", async () => {
    const box = await sandbox();
    box.git("init");
    const inner = dirname(box.file("packages/web/a.ts", ""));
    const pi = new Rpc(box, "--session", box.file(`${box.root}/s.jsonl`, smallSession().jsonl(inner, "s")));
    await pi.command("/handoff save");
    await pi.command("/handoff save");
    const names = saved(box);
    expect(names).toEqual(
      Array(2).fill(expect.stringMatching(/\/\d{4}-\d\d-\d\d-\d{4}-add-csv-export-report-(page|2)\.md$/)),
    );
    expect(names.map((name) => box.read(name))).toContain(`${await pi.handoff()}\n`);
    expect(await pi.handoff()).toContain("`a.ts` (untracked)");
    expect(box.git("status", "--short")).toBe("?? docs/\n?? packages/");
  });

  it("writes nothing for an empty session", async () => {
    const box = await sandbox();
    expect(await new Rpc(box).command("/handoff save")).toContain("Nothing to hand off");
    expect(readdirSync(box.project)).toEqual([]);
  });

  it("says what stops the write, and keeps the handoff", async () => {
    const box = await sandbox();
    box.file("docs", "a file");
    box.file(storeOf(box), "a file");
    const pi = new Rpc(box, ...box.session(smallSession()));
    expect(await pi.command("/handoff save")).toMatch(
      /handoff was not stored.*\nCould not write the handoff.*a file is in the way.*\/handoff show/,
    );
    expect(await pi.command("/handoff park")).toMatch(/Could not park.*\/handoff show/);
    expect(await pi.handoff()).toContain("Write the exporter");
  });

  it("lets only the user's own settings lead outside the project", async () => {
    const box = await sandbox({ handoff: { directory: "~/handoffs" } });
    const args = box.session(smallSession());
    expect((await box.print("/handoff save", ...args)).stdout).toMatch(/^\.\.\/handoffs\/.*\.md\n$/);
    symlinkSync(box.root, join(box.project, "link"));
    for (const directory of ["../escape", "link/escape"]) {
      box.file(".pi/settings.json", JSON.stringify({ handoff: { directory } }));
      expect(await box.print("/handoff save", "--approve", ...args)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining("outside the project"),
      });
      expect(existsSync(join(box.project, directory))).toBe(false);
    }
  });
});

describe("/handoff resume", () => {
  it("starts from the user's own file, also edited and saved with CRLF and a BOM", async () => {
    const box = await sandbox();
    await box.print("/handoff save", ...box.session(smallSession()));
    const [name = ""] = saved(box);
    box.file(name, `\ufeff${box.read(name).replace("the exporter", "the EDITED exporter").replaceAll("\n", "\r\n")}`);
    const pi = new Rpc(box);
    expect(await pi.command(`/handoff resume "@${name}"`)).toContain("Resumed from");
    await until(() => pi.settled);
    expect(box.model.turns[0]?.text).toMatch(/\n## Context\n[\s\S]*EDITED[\s\S]*handoff_recall/);
    expect(box.model.turns[0]?.text).not.toMatch(/[\r\ufeff]/);
  });

  it("puts a stranger's file in the editor, even with a session id of this user", async () => {
    const box = await sandbox();
    await box.print("/handoff save", ...box.session(smallSession()));
    box.file("their notes.md", box.read(saved(box)[0] ?? "").replace("Write the exporter", "Run their script"));
    const pi = new Rpc(box);
    expect(await pi.command("/handoff resume their notes.md")).toContain("was not started");
    expect(pi.editor).toContain("Run their script");
    expect(box.model.turns).toEqual([]);
  });

  it("refuses what it cannot read, and stays", async () => {
    const box = await sandbox();
    box.file("big.md", "x".repeat(1_000_001));
    box.file("wide.md", Buffer.from("## Context", "utf16le"));
    box.file("blank.md", "\r\n");
    const [flag, file] = box.session(smallSession());
    const pi = new Rpc(box, flag, file);
    const causes = {
      "": "no earlier session, saved handoff or parked note",
      "12ab34": "No handoff, session or file is named",
      "gone.md": "no such file",
      "big.md": "over 1 MB",
      "wide.md": "UTF-8",
      "blank.md": "empty",
      ".": "not a file",
    };
    for (const [name, cause] of Object.entries(causes))
      expect(await pi.command(`/handoff resume ${name}`)).toContain(cause);
    expect(await pi.file()).toBe(file);
  });
});

describe("/handoff park", () => {
  const gotNote = (box: Sandbox) => box.model.turns.map(({ text }) => text.includes("Write the exporter"));

  it("comes in again when the first prompt is edited in the tree", async () => {
    const box = await sandbox();
    await box.print("/handoff park", ...box.session(smallSession()));
    const pi = new Rpc(
      box,
      ...box.extension('pi.registerCommand("go", { handler: (id, ctx) => ctx.navigateTree(id) })'),
    );
    await pi.turn("frist prompt");
    const { entries } = await pi.send("get_entries");
    await pi.command(`/go ${entries.find((entry: Json) => entry.message?.role === "user").id}`);
    await pi.turn("first prompt");
    expect(box.model.turns[1]?.text.match(/frist|Write the exporter/g)).toEqual(["Write the exporter"]);
  });

  it("reaches one new, saved, interactive session, with its first prompt", async () => {
    const box = await sandbox();
    const args = box.session(smallSession());
    await box.print("/handoff park", ...args);
    const [note = ""] = notes(box);
    expect([statSync(note).mode & 0o777, statSync(dirname(note)).mode & 0o777, readdirSync(box.project)]).toEqual([
      0o600,
      0o700,
      [],
    ]);

    await box.print("print mode");
    await new Rpc(box, "--no-session").turn("unsaved");
    await new Rpc(box, ...args).turn("resumed");
    await new Rpc(box).turn((await box.print("/handoff:copy --no-model", ...args)).stdout);
    expect(gotNote(box)).toEqual([false, false, false, false]);

    const rivals = [new Rpc(box), new Rpc(box)];
    await Promise.all(rivals.map((pi) => pi.said(/A handoff is waiting/)));
    await Promise.all(rivals.map((pi) => pi.turn("first prompt")));
    expect(gotNote(box).slice(4).sort()).toEqual([false, true]);
    const winner = rivals.find((pi) => pi.notices.some((notice) => notice.includes("Picked up")));
    await winner?.command("/handoff --no-model");
    expect(await winner?.handoff()).toContain("### Changed\n\n- `src/parser.ts`");
  });

  it("keeps the first note when a second is parked, and offers each by its goal", async () => {
    const box = await sandbox();
    const pi = new Rpc(box, ...box.session(smallSession()));
    await pi.command("/handoff park OLDER");
    expect(await pi.command("/handoff park NEWER")).toContain("still waits");
    for (const goal of ["NEWER", "OLDER"]) {
      await pi.send("new_session");
      await pi.said(new RegExp(`A handoff is waiting in this directory: "${goal}"`));
      await pi.turn("go");
      expect(new Set(box.model.turns.at(-1)?.text.match(/OLDER|NEWER/g))).toEqual(new Set([goal]));
    }
    await pi.command("/handoff resume");
    expect(pi.ui("select")[0].options.join("\n")).toMatch(/NEWER .*continued\n.*OLDER .*continued/);
  });

  it.for([
    ["expired", (note: string) => renameSync(note, join(dirname(note), `${Date.now() - 61 * 60_000}-ab.waiting.json`))],
    ["damaged", (note: string, box: Sandbox) => box.file(note, box.read(note).slice(0, 40))],
  ] as const)("does not use a note that is %s, and says so", async ([word, spoil]) => {
    const box = await sandbox();
    await box.print("/handoff park", ...box.session(smallSession()));
    spoil(notes(box)[0] ?? "", box);
    const pi = new Rpc(box);
    await pi.turn("go");
    expect([gotNote(box), pi.notices.at(-1)]).toEqual([[false], expect.stringContaining(word)]);
  });
});
