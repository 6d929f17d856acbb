import { chmodSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import {
  gate,
  NEVER,
  needs,
  Rpc,
  STORY,
  sandbox,
  section,
  session,
  smallSession,
  startDisplay,
  Terminal,
  until,
} from "../support/e2e.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { pathOf } from "../support/terminal.ts";

const GOAL = "écris 日本語 🎉";

/** A PATH that holds only git, xclip if asked for, and the given scripts. */
function onlyPrograms(box: Sandbox, programs: string[], scripts: Record<string, string> = {}) {
  const bin = join(box.root, "bin");
  mkdirSync(bin);
  for (const program of ["git", ...programs]) symlinkSync(pathOf(program), join(bin, program));
  for (const [name, body] of Object.entries(scripts))
    chmodSync(box.file(join(bin, name), `#!/bin/sh\n${body}\n`), 0o755);
  box.env.PATH = bin;
}

describe("in the TUI", () => {
  it("shows progress, copies any script intact, and the paste starts a new session", async (context) => {
    needs(context, "tmux", "Xvfb", "xclip");
    const box = await sandbox();
    const display = await startDisplay(box);
    const ending = gate<void>();
    box.model.onHandoff = () => ({ text: STORY, beforeEnd: ending.promise });
    const pi = new Terminal(box, box.session(smallSession()));
    await pi.shows(/% of context/);
    await pi.submit(`/handoff:copy ${GOAL}`);
    await pi.shows(/main is writing · \d+s · \d+ characters received · Esc to cancel/);
    ending.resolve();
    await pi.shows(/Copied the handoff: [\d.]+ kB, 1 file; written from excerpts.* Paste it into a new session/);
    const copied = await display.clipboard();
    expect(section(copied, "## Task")).toBe(`${GOAL}\n\n1. Write the exporter.`);
    expect(readdirSync(box.project)).toEqual([]);

    await pi.submit("/new");
    await pi.shows(/% of context(?! ·)/);
    await pi.paste(copied);
    await pi.press("Enter");
    await until(() => box.model.turns[0]);
    expect(box.model.turns[0]?.text).toContain(copied);
  });

  it("cancels on Escape and leaves the clipboard alone", async (context) => {
    needs(context, "tmux", "Xvfb", "xclip");
    const box = await sandbox();
    const display = await startDisplay(box);
    display.fill("mine");
    box.model.onHandoff = () => NEVER;
    const pi = new Terminal(box, box.session(smallSession()));
    await pi.shows(/% of context/);
    await pi.submit("/handoff:copy");
    await until(() => box.model.handoffs[0]);
    await pi.press("Escape");
    await pi.shows(/Handoff cancelled/);
    await until(() => box.model.handoffs[0]?.aborted);
    expect(await display.clipboard()).toBe("mine");
    expect(pi.screen()).not.toContain("◆");
  });

  it("waits for a running turn, takes a review, and sends OSC 52 over SSH", async (context) => {
    needs(context, "tmux");
    const box = await sandbox({ env: { SSH_CONNECTION: "loopback" } });
    const turn = gate<string>();
    box.model.onTurn = () => turn.promise;
    const pi = new Terminal(box, box.session(smallSession()));
    await pi.shows(/% of context/);
    await pi.submit("go on");
    await until(() => box.model.turns[0]);
    await pi.submit("/handoff:copy --review");
    await pi.shows(/waiting for the current turn/);
    expect(box.model.handoffs).toEqual([]);
    turn.resolve("LATE-REPLY");
    await pi.shows(/Review the handoff/);
    await pi.submit(" EDITED");
    expect(await pi.shows(/sent to your terminal.*\/handoff show/)).not.toContain("Copied");
    expect(box.model.handoffs[0]?.text).toContain("LATE-REPLY");
    expect(pi.tmux("show-buffer")).toMatch(/^## Context[\s\S]*EDITED/);
    await pi.press("C-o");
    await pi.shows(/## Task .*1\. Write the exporter\..*end of handoff/);
  });
});

describe("over RPC", () => {
  it("stores the handoff outside the context, and keeps hidden text from model and handoff", async () => {
    const box = await sandbox();
    const builder = smallSession().shell("echo BANGBANG > bang.txt", "BANGBANG", true);
    const fork = builder.leaf;
    builder.user("ABANDONED").write("ABANDONED.ts").leaf = fork;
    builder.user("REMOVED").add({ type: "context_edit", targetId: builder.leaf, replacement: null });
    const pi = new Rpc(box, ...box.session(builder.bash("npm test", "Error: \u001b[201~\u001b[31mboom\u001b[0m", 1)));
    await pi.command("/handoff:copy");
    await pi.command("/handoff copy --no-model");
    const stored = await pi.stored("handoff-checkpoint");
    expect(stored.map(({ version, route }) => [version, route])).toEqual([
      [1, "digest"],
      [1, "facts"],
    ]);
    expect(stored[0].text).toContain("- `npm test`: failed: `Error: boom`");
    expect(JSON.stringify([stored, box.model.requests])).not.toMatch(/BANGBANG|ABANDONED|REMOVED|\\u001b/);
    expect(await pi.command("/handoff show")).toBe(stored[1].text);
    await pi.turn("next");
    expect(box.model.turns[0]?.text).not.toContain("Write the exporter");
  });

  it("does not call an oversized OSC 52 copy a success, and keeps the edit", async () => {
    const box = await sandbox({ env: { SSH_CONNECTION: "loopback" } });
    const pi = new Rpc(box, ...box.session(smallSession()));
    pi.onDialog = ({ prefill }) => `${prefill}\n${"long ".repeat(30_000)}end`;
    expect(await pi.command("/handoff:copy")).toContain("sent to your terminal");
    expect(await pi.command("/handoff:copy --review")).toMatch(
      /^The handoff did not reach the clipboard.*size limit.*\/handoff show/,
    );
    expect(await pi.command("/handoff show")).toMatch(/long end$/);
    expect(box.model.requests).toHaveLength(1);
  });

  it.for([
    ["exits 1", ["xclip"], "exit 1"],
    ["hangs", ["xclip", "sleep"], "exec sleep 60"],
    ["exits 1 and there is no xclip", [], "exit 1"],
  ] as const)("reaches the X clipboard when wl-copy %s", async ([, programs, body], context) => {
    needs(context, "Xvfb", "xclip");
    const box = await sandbox({ env: { WAYLAND_DISPLAY: "none", XDG_SESSION_TYPE: "wayland" } });
    const display = await startDisplay(box);
    onlyPrograms(box, [...programs], { "wl-copy": body });
    const pi = new Rpc(box, ...box.session(smallSession()));
    expect(await pi.command(`/handoff:copy ${GOAL}`)).toMatch(/^Copied/);
    expect(await display.clipboard()).toBe(await pi.handoff());
    expect(await pi.quit()).toBe(0);
  });

  it("gives cause and remedy on a frozen X server, and --last works later", async (context) => {
    needs(context, "Xvfb", "xclip");
    const box = await sandbox();
    const display = await startDisplay(box);
    onlyPrograms(box, ["xclip"]);
    display.fill("mine");
    const pi = new Rpc(box, ...box.session(smallSession()));
    process.kill(display.pid, "SIGSTOP");
    expect(await pi.command("/handoff:copy")).toMatch(/did not reach the clipboard.*X11.*--last/);
    process.kill(display.pid, "SIGCONT");
    expect(await display.clipboard()).toBe("mine");
    expect(await pi.command("/handoff:copy --last")).toMatch(/^Copied/);
    expect(await display.clipboard()).toBe(await pi.handoff());
    expect(box.model.requests).toHaveLength(1);
  });

  it("names the cause of an empty session, an unknown option and an unknown verb, with no request", async () => {
    const box = await sandbox({ handoff: { maxParts: "many" } });
    const pi = new Rpc(box);
    expect(await pi.command("/handoff:copy")).toMatch(/handoff\.maxParts.*accepts[\s\S]*session is empty/);
    expect(await pi.command("/handoff:copy --fast")).toContain("Unknown option --fast");
    expect(await pi.command("/handoff frobnicate")).toContain("/handoff help");
    expect(await pi.command("/handoff help")).toMatch(/^ +\/handoff +Keep a handoff/m);
    expect(await pi.command("/handoff:copy --last")).toContain("no handoff yet");
    expect(box.model.requests).toEqual([]);
  });
});

describe("in print mode", () => {
  it("prints the handoff alone into a slow pipe, after an error reply, and leaves the file as it was", async () => {
    const box = await sandbox();
    const builder = smallSession();
    for (let n = 0; n < 50; n++)
      builder.custom("handoff-pin", { version: 1, action: "pin", rule: `Rule ${n} ${"words ".repeat(600)}` });
    const [, file] = box.session(builder.user("more").assistant("", "error", { errorMessage: "OLD-ERROR" }));
    const before = box.read(file);
    const child = box.spawn([...box.load, "-c", "-p", "/handoff:copy"]);
    child.stdin?.end();
    let output = "";
    for await (const chunk of child.stdout ?? []) output += await sleep(300, chunk);
    expect(output).toMatch(/^## Context\n[\s\S]{150000,}<!-- end of handoff \(pi-handnote v3, id \w+\) -->\n$/);
    await until(() => child.exitCode !== null);
    expect(child.exitCode).toBe(0);
    expect(box.read(file)).toBe(before);
    expect(readdirSync(join(file, ".."))).toHaveLength(1);
  });

  it("exits 1 on a real failure", async () => {
    const box = await sandbox();
    expect(await box.print("/handoff:copy")).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringContaining("empty"),
    });
    expect(await box.print("/handoff:copy --review", ...box.session(smallSession()))).toMatchObject({
      status: 1,
      stdout: "",
    });
  });

  it("gives facts only, and says why, when Pi has no model", async () => {
    const box = await sandbox({ model: false });
    const { status, stdout, stderr } = await box.print("/handoff:copy", ...box.session(smallSession()));
    expect([status, stdout, stderr]).toEqual([
      0,
      expect.stringMatching(/without a model[\s\S]*src\/parser\.ts/),
      expect.stringContaining("no model is configured"),
    ]);
  });

  it("keeps the session for later prompts, and the JSON stream whole", async () => {
    const box = await sandbox();
    const args = box.session(smallSession());
    expect(
      (await box.pi(...box.load, ...args, "-p", "/handoff pin Use tabs", "/handoff:copy --no-model")).stdout,
    ).toMatch(/^## Context[\s\S]*Use tabs \(pinned\)/);
    const { stdout } = await box.print("/handoff:copy --no-model", "--mode", "json", ...args);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).type),
    ).toEqual(["session", "handoff"]);
  });
});

describe("the Repository section", () => {
  it("is read again at each delivery, through every state of git", async () => {
    const box = await sandbox();
    const pi = new Rpc(box, ...box.session(smallSession()));
    const repository = async () =>
      section(await pi.command("/handoff:copy").then(() => pi.handoff()), "### Repository");
    expect(await repository()).toContain("- Directory: `~/project`\n- Git: not a repository");
    box.git("init");
    for (const name of ["a b.ts", "gen/é.ts", "old.ts"]) box.file(name, name);
    expect(await repository()).toContain(
      "- Branch: `main`\n- Commit: none yet\n- Uncommitted: `a b.ts` (untracked), `gen/é.ts` (untracked)",
    );
    box.git("add", ".");
    box.git("commit", "-m", "first");
    box.git("checkout", "--detach");
    box.git("mv", "old.ts", "new.ts");
    box.file("a b.ts", "changed");
    box.file(".git/index.lock", "");
    expect(await repository()).toContain(
      `detached HEAD)\n- Commit: \`${box.git("rev-parse", "HEAD")}\`\n- Uncommitted: \`a b.ts\` (modified), \`new.ts\` (renamed)\n`,
    );
    expect(box.model.requests).toHaveLength(1);
  });

  it.for([
    ["hangs", "no answer within 3 seconds"],
    ["is missing", "not installed"],
  ])("survives a git that %s", async ([how, words]) => {
    const box = await sandbox();
    const bin = join(box.root, "bin");
    chmodSync(box.file(join(bin, how === "hangs" ? "git" : "other"), `#!/bin/sh\nexec ${pathOf("sleep")} 60\n`), 0o755);
    box.env.PATH = bin;
    expect((await box.print("/handoff:copy", ...box.session(session().user("Go.")))).stdout).toContain(
      `- Git: ${words}`,
    );
  });
});
