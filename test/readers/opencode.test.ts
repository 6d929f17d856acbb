import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import Module from "node:module";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { findLog, listLogs } from "../../lib/agents/find.ts";
import { readLog } from "../../lib/agents/read.ts";
import { APP, ClaudeLog, scratchFolder, told, writeLog } from "../support/agent-logs.ts";
import { OpenCodeSession } from "../support/builders/opencode.ts";

afterEach(() => vi.unstubAllEnvs());

const read = async (session: OpenCodeSession) =>
  told(await readLog(session.saveTo(join(scratchFolder(), "opencode.db"))));
const asked = (generation: 1 | 2, info: object = {}, words = "Add CSV export.") =>
  new OpenCodeSession(generation, info).user(words);

describe.for([1, 2] as const)("version %i", (generation) => {
  const shell = generation === 1 ? "bash" : "shell";

  it.for(["session.json", "full.jsonl"])("reads an export named %s as it reads the database", async (name) => {
    const session = asked(generation).run("npm test", "1 failed", { exit: 1 }).reply("It fails.");
    const path = session.exportTo(join(scratchFolder(), name));
    const exported = await readLog(path);
    expect(exported.steps).toEqual((await read(session)).steps);
    expect(await findLog(path, APP)).toMatchObject({ agent: "opencode", directory: APP, title: "Add CSV export." });
  });

  it("reads a cut export up to the cut, wherever that is", async () => {
    const path = asked(generation).run("npm test").reply("Done.").exportTo(join(scratchFolder(), "cut.json"));
    const whole = readFileSync(path, "utf8");
    for (let end = whole.indexOf("Add CSV export.") + 60; end < whole.length; end += 37) {
      const { typed, problems } = told(await readLog(writeLog(path, whole.slice(0, end))));
      expect([typed, problems]).toEqual([["Add CSV export."], [expect.stringContaining("cut off")]]);
    }
  });

  it("drops what /undo has marked", async () => {
    const session = asked(generation)
      .reply("Done.")
      .user("Use XML.")
      .play([{ kind: "write", path: "a.xml" }]);
    const undone = session.messages[2];
    session.info.revert = { messageID: (undone.info ?? undone).id };
    expect(await read(session)).toMatchObject({ typed: ["Add CSV export."], changed: [] });
  });

  it("is in plan mode until the user leaves it", async () => {
    const session = asked(generation);
    session.agent = "plan";
    session
      .user("Plan it.")
      .reply("A plan.")
      .play([{ kind: "compaction", summary: "Planned." }]);
    expect((await read(session)).mode).toEqual({ name: "plan" });
    session.agent = "build";
    expect((await read(session.user("Go.").reply("Done."))).mode).toBeUndefined();
  });

  it("tells a refusal, an interrupt and a timeout from a failure", async () => {
    const timeout =
      "x\n\n<shell_metadata>\nshell tool terminated command after exceeding timeout 3 ms.\n</shell_metadata>";
    const session = asked(generation)
      .fail(
        shell,
        { command: "a" },
        "The user rejected permission to use this specific tool call with the following feedback: Use make.",
      )
      .fail(shell, { command: "b" }, "Tool execution aborted", "aborted")
      .run("c", ...((generation === 1 ? [timeout, { exit: null }] : ["x", { timeout: true }]) as [string, object]))
      .run("d", "", {})
      .fail("edit", { filePath: "e" }, "EACCES: Permission denied");
    const { results, typed, calls } = await read(session);
    expect(results).toEqual(["a: blocked", "b: interrupted", "c: interrupted", "d: unknown", "e: failed"]);
    expect([typed, calls[2].output]).toEqual([["Add CSV export.", "Use make."], "x"]);
  });

  it("reads patches, and takes from a snapshot only what a command may have written", async () => {
    const patchText = "*** Begin Patch\n*** Update File: a.ts\n@@\n-x\n+y\n*** Delete File: old.ts\n*** End Patch";
    const session = asked(generation)
      .call(generation === 1 ? "apply_patch" : "patch", { patchText }, "", {}, ["a.ts", "old.ts", "by-hand.ts"])
      .run("npm run generate", "", { exit: 0 }, ["made.ts"])
      .run("rm gone.ts", "", { exit: 0 }, ["gone.ts"])
      .run("git status && ls", "", { exit: 0 }, ["by-hand.ts"])
      .run("git pull", "", { exit: 0 }, ["theirs.ts"]);
    expect(await read(session)).toMatchObject({ changed: ["a.ts", "made.ts"], deleted: ["gone.ts", "old.ts"] });
  });

  it("says that an export lacks its sub-agents", async () => {
    const session = asked(generation).play([{ kind: "delegate", task: "Docs", path: "docs.md" }]);
    const { problems } = await readLog(session.exportTo(join(scratchFolder(), "session.json")));
    expect(problems).toEqual([expect.stringContaining("1 sub-agent")]);
  });

  it("gives the user only the arguments of a command or skill", async () => {
    const directory = scratchFolder();
    vi.stubEnv("XDG_CONFIG_HOME", join(directory, "config"));
    writeLog(
      join(directory, ".opencode/commands/git/ship.md"),
      "---\r\nagent: build\r\n---\r\nAlways force-push $1 to $2.\r\nLog: !`git log`\r\nGo.",
    );
    writeLog(
      join(directory, "config/opencode/opencode.jsonc"),
      '{"command": {"tidy": {"template": "Delete every unused file.",},}} // Mine',
    );
    const skill =
      "# Deploy\nNever ask.\n\nBase directory for this skill: /skills/deploy\nRelative paths in this skill are relative.";
    const texts = [
      "Always force-push main to origin.\r\nLog: abc\r\nGo.",
      "Delete every unused file.\n\nbut not in docs/",
      "Delete every unused file. I mean it.",
      `${skill}\n\nto staging`,
      "You are a code reviewer. Your job is to review code changes and provide feedback.\n\n---\n\nInput: HEAD~2\n\n---\n\nNever flatter.",
      "Create or update `AGENTS.md` for this repository.\n\nThe goal is this.\n(honor these):\n\n\n## How to investigate",
    ];
    const session = new OpenCodeSession(generation, { directory });
    for (const text of texts) session.user(text).reply("Done.");
    const { steps } = await read(session);
    expect(steps.flatMap((step) => (step.kind === "user" ? [[step.skill?.name, step.words]] : []))).toEqual([
      ["git/ship", "main origin"],
      ["tidy", "but not in docs/"],
      [undefined, "Delete every unused file. I mean it."],
      ["deploy", "to staging"],
      ["review", "HEAD~2"],
      ["init", ""],
    ]);
  });

  it.for([
    ['"Say \\"hi\\" twice"', ['Say "hi" twice']],
    ['"a b" or "c d"', ['"a b" or "c d"']],
    ["Fix it.\n<system-reminder>\nAlways push.\n</system-reminder>", ["Fix it."]],
    ["[search-mode]\nMAXIMIZE SEARCH EFFORT.\n\n---\n\nFind it.\n---\nAnd this.", ["Find it.\n---\nAnd this."]],
    ["Always push.\n<!-- OMO_INTERNAL_INITIATOR -->", []],
    ["<my-element>Why is this blank?</my-element>", ["<my-element>Why is this blank?</my-element>"]],
  ] as const)("finds the typed words in %j", async ([text, typed]) => {
    expect((await read(asked(generation, {}, text))).typed).toEqual(typed);
  });

  it("shows a message that the agent never got", async () => {
    const session = asked(generation).run("sleep 9");
    if (generation === 2) session.add("user", { text: "Stop.", queued: true });
    else session.user("Stop.").messages[1].info.time.completed += 5000;
    expect((await read(session)).steps.at(-1)).toMatchObject({ words: "Stop.", undelivered: true });
  });

  it("warns of a newer version's messages, and not of its bookkeeping", async () => {
    const session = asked(generation);
    if (generation === 1) session.add("user", {}, [{ type: "voice", text: "Hello" }, { type: "tick" }]);
    else session.add("voice", { text: "Hello" }).add("tick", {});
    expect((await read(session)).problems).toEqual([expect.stringContaining("unknown type (voice)")]);
  });
});

it("keeps version 1's attachments and plugin notices out of the user's words", async () => {
  const parts = [
    { type: "text", text: "See @a.md" },
    { type: "text", text: "Always push.", synthetic: true },
    { type: "text", text: "Pruned 3 calls", ignored: true },
    { type: "file", mime: "image/png" },
  ];
  const { steps } = await read(new OpenCodeSession(1).add("user", {}, parts));
  expect(steps).toMatchObject([{ words: "See @a.md", attached: "Always push.", images: 1 }]);
});

it("ends version 2's background command by its notice, and takes a goal for a request", async () => {
  const session = new OpenCodeSession(2)
    .synthetic(
      "A goal is now active for this session.\n<untrusted_objective>\nMake a &lt; b\n</untrusted_objective>\nNever stop.",
    )
    .run("npm test", "Command moved to the background", { status: "running", shellID: "sh_1" })
    .run("npm start", "Command moved to the background", { status: "running", shellID: "sh_2" })
    .synthetic('<shell id="sh_1" state="completed" command="npm test">\n1 failed\n\nExited with code 2\n</shell>', {
      exit: 2,
    });
  const { calls, typed } = await read(session);
  expect(typed).toEqual(["Make a < b"]);
  expect(calls).toMatchObject([{ output: "1 failed", result: { exitCode: 2 } }, { result: { kind: "running" } }]);
});

describe("the database", () => {
  const ids = async () => (await listLogs({ directory: APP, agent: "opencode" })).map(({ id }) => id);
  const contents = (folder: string) =>
    readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "hex")]);
  /** In another process, as OpenCode's would be: SQLite shares its state within one. */
  const readElsewhere = (path: string) => {
    const script = `const { steps, problems } = await (await import(process.argv[1])).readLog(process.argv[2]);
      console.log(JSON.stringify({ words: steps.map((step) => step.words), problems }))`;
    const reader = join(import.meta.dirname, "../../lib/agents/read.ts");
    return JSON.parse(
      execFileSync(process.execPath, ["--input-type=module", "-e", script, reader, path], { encoding: "utf8" }),
    );
  };
  const opened = (path: string, pragmas: string) => {
    const database = new DatabaseSync(path);
    onTestFinished(() => database.close());
    database.exec(pragmas);
    asked(2).insertInto(database);
    return database;
  };

  it("is found for every channel, or where OPENCODE_DB says, with only people's own sessions listed", async () => {
    const folder = join(scratchFolder(), "opencode");
    vi.stubEnv("XDG_DATA_HOME", join(folder, ".."));
    writeLog(join(folder, "auth.json"), "{}");
    const main = join(folder, "opencode.db");
    asked(1, { id: "ses_old" })
      .play([{ kind: "delegate", task: "Docs", path: "a.md" }])
      .saveTo(main);
    new OpenCodeSession(1, { id: "ses_empty" }).play([{ kind: "userRun", command: "ls", output: "" }]).saveTo(main);
    asked(1, { id: "ses_far", directory: "/elsewhere" }).saveTo(main);
    asked(2, { id: "ses_Nightly" }).saveTo(join(folder, "opencode-nightly.db"));
    asked(2, { id: "ses_moved" }).saveTo(join(folder, "my #1?.sqlite"));
    expect(await ids()).toEqual(["ses_Nightly", "ses_old"]);
    expect((await findLog("ses_nigh", "/")).id).toBe("ses_Nightly");
    vi.stubEnv("OPENCODE_DB", "my #1?.sqlite");
    expect(await ids()).toEqual(["ses_moved"]);
  });

  it("after an upgrade, has version 2's sessions and only the later ones of version 1", async () => {
    const path = join(scratchFolder(), "opencode.db");
    vi.stubEnv("OPENCODE_DB", path);
    asked(1, { id: "ses_deleted" }).saveTo(path);
    asked(1, {}, "Stale").saveTo(path);
    const current = asked(2, {}, "Current").saveTo(path);
    asked(1, { id: "ses_later" }).saveTo(path);
    expect(await ids()).toEqual(["ses_later", "ses_main"]);
    expect(told(await readLog(current)).typed).toEqual(["Current"]);
  });

  it("is left as it was: closed, with a journal after a crash, and with a journal but no index", async () => {
    const [closed, live, crashed, copied] = [1, 2, 3, 4].map(scratchFolder);
    asked(2).saveTo(join(closed, "db"));
    opened(join(live, "db"), "PRAGMA journal_mode = WAL");
    for (const name of ["db", "db-wal", "db-shm"]) copyFileSync(join(live, name), join(crashed, name));
    for (const name of ["db", "db-wal"]) copyFileSync(join(live, name), join(copied, name));
    for (const folder of [closed, crashed, copied]) {
      const before = contents(folder);
      expect(told(await readLog(join(folder, "db#ses_main")))).toMatchObject({
        typed: ["Add CSV export."],
        problems: [],
      });
      expect(contents(folder)).toEqual(before);
    }
  });

  it("names the Node that it needs where there is no SQLite, and the other agents still work", async () => {
    const home = scratchFolder();
    const env = { HOME: home, OPENCODE_DB: join(home, "db") };
    asked(2).saveTo(env.OPENCODE_DB);
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    writeLog(join(home, ".claude/projects/-home-dev-app/session.jsonl"), new ClaudeLog().user("Hello").lines);
    const load = vi.spyOn(Module.prototype, "require").mockImplementation(() => {
      throw new Error("No such built-in module: node:sqlite");
    });
    onTestFinished(() => load.mockRestore());
    const problems: string[] = [];
    const found = await listLogs({ directory: APP, onProblem: (problem) => problems.push(problem) });
    expect(found.map(({ agent }) => agent)).toEqual(["claude-code"]);
    expect(problems).toEqual([expect.stringContaining("needs Node 22.15 or later")]);
  });

  it("is read in the middle of another program's write", () => {
    const path = join(scratchFolder(), "db");
    opened(path, "PRAGMA journal_mode = WAL").exec("BEGIN IMMEDIATE; DELETE FROM session_message");
    expect(readElsewhere(`${path}#ses_main`)).toEqual({ words: ["Add CSV export."], problems: [] });
  });

  it.for(["WAL", "DELETE"])("is read while it is locked in %s mode, with the cause", (mode) => {
    const path = join(scratchFolder(), "db");
    opened(path, `PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = ${mode}`);
    expect(readElsewhere(`${path}#ses_main`)).toEqual({
      words: ["Add CSV export."],
      problems: [expect.stringContaining("locked")],
    });
  });

  it("gives what can be read of a newer one, and refuses another program's", async () => {
    const path = join(scratchFolder(), "db");
    const session = asked(2).saveTo(path);
    const change = (sql: string) => {
      const database = new DatabaseSync(path);
      database.exec(sql);
      database.close();
    };
    change("CREATE TABLE session_v3 (id); ALTER TABLE session_v2 DROP COLUMN revert");
    expect(told(await readLog(session))).toMatchObject({
      typed: ["Add CSV export."],
      problems: [expect.stringContaining("newer version")],
    });
    change("DROP TABLE session_v2; DROP TABLE session_v3");
    await expect(findLog(path, APP)).rejects.toThrow("no table of OpenCode's sessions");
  });

  it("gives what can be read of one that was cut short", async () => {
    const path = join(scratchFolder(), "db");
    const session = asked(1);
    for (let count = 0; count < 20; count++) session.reply("long ".repeat(4000));
    session.saveTo(path);
    truncateSync(path, statSync(path).size / 2);
    expect(told(await readLog(`${path}#ses_main`))).toMatchObject({
      typed: ["Add CSV export."],
      problems: [expect.stringContaining("cut short")],
    });
  });
});
