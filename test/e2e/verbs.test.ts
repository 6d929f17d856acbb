// What the verbs do in every host. A new host adds a driver to test/support/hosts.ts.
import { globSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { handoffIdIn } from "../../lib/core/document/locate.ts";
import { sandbox, section } from "../support/e2e.ts";
import { HOSTS } from "../support/hosts.ts";

const SECRET = `ghp_${"a1B2".repeat(9)}`;
const RULES = "### Standing instructions";

describe.for(Object.keys(HOSTS))("in %s", (name) => {
  async function open() {
    const box = await sandbox();
    box.env.HANDNOTE_HOME = join(box.root, "store");
    box.git("init");
    box.git("commit", "--allow-empty", "-m", "first");
    box.file("src/parser.ts", "text");
    return { box, host: await HOSTS[name](box) };
  }

  it("a story is paid for once, and quoted after the session has moved on", async () => {
    const { box, host } = await open();
    const first = await host.handoff("story");
    expect(first).toContain("Write the exporter.");
    expect([await host.handoff("story"), host.stories()]).toEqual([first, 1]);

    await host.talk(`Now log in with ${SECRET} and add a header row.`);
    const facts = await host.handoff("facts");
    expect(facts).toMatch(/^Facts-only[\s\S]*add a header row/m);
    expect([facts.includes("Write the exporter."), host.stories()]).toEqual([true, 1]);
    await host.handoff("story");
    expect(host.stories()).toBe(2);

    const stored = globSync(`${box.env.HANDNOTE_HOME}/**`);
    expect(stored.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
    const texts = stored.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, "utf8"));
    expect(texts.filter((text) => text.includes('"items":'))).toHaveLength(3);
    expect(texts.join()).not.toContain(SECRET);
  });

  it("a pin is in every handoff until it is unpinned, by its words or its id", async () => {
    const { host } = await open();
    expect(await host.run("pin", "Use", "tabs.")).toContain("Pinned");
    expect(await host.run("pin", `Deploy with ${SECRET}`)).toContain("1 secret redacted");
    expect(await host.run("pin", "use tabs")).toContain("Already pinned");
    expect(section(await host.handoff("story"), RULES)).toMatch(/Use tabs\.[\s\S]*Deploy with \\?\[redacted/);

    const row = (await host.run("ledger")).split("\n").find((line) => line.includes("Deploy with")) ?? "";
    expect(row).toMatch(/\d{4}-\d\d-\d\d/);
    expect(await host.run("unpin", /\br[a-z\d]{7}\b/.exec(row)?.[0] ?? "")).toContain("Deploy with");
    expect(await host.run("unpin", "nothing like it")).toMatch(/nothing like it[\s\S]*Use tabs/);
    expect(await host.run("unpin", "TABS")).toContain("Use tabs.");
    expect(await host.handoff("facts")).not.toMatch(/Use tabs|Deploy with/);
  });

  it("save says what a colleague will lack, and resume what has changed since", async () => {
    const { box, host } = await open();
    expect(await host.run("save")).toMatch(/Saved docs\/handoffs\/\S+\.md.*uncommitted changes in 1 file/);
    const [file] = globSync("docs/handoffs/*.md", { cwd: box.project });
    expect(box.read(file)).toContain("Write the exporter.");
    box.git("add", "src");
    box.git("commit", "-m", "Add the parser");
    expect(await host.run("save", "NEXT.md")).toMatch(/Saved NEXT\.md.*not pushed/);

    box.git("switch", "-c", "other");
    const start = await host.resume(file);
    for (const part of ["Write the exporter.", "Branch: was main, is now other", "Add the parser"])
      expect(start).toContain(part);
    expect(await host.run("resume", "gone.md")).toMatch(/gone\.md: there is no such file/);
    expect(host.stories()).toBe(1);
  });

  it("resume takes a handoff's id, and merges several", async () => {
    const { box, host } = await open();
    await host.run("pin", "Use tabs.");
    const id = handoffIdIn(await host.handoff("story")) ?? "";
    box.file("theirs.md", readFileSync(join(import.meta.dirname, "../fixtures/v2/handoff.md")));
    expect(await host.resume(id.slice(0, 8))).toContain("Use tabs.");
    const merged = await host.resume(id, "theirs.md");
    expect(merged.match(/end of handoff/g)).toHaveLength(1);
    expect(section(merged, RULES)).toMatch(/(?=[\s\S]*Use tabs)[\s\S]*Never edit/);
  });
});
