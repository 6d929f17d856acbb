import { existsSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { refreshHandoff } from "../../lib/core/pipeline/refresh.ts";
import { git } from "../../lib/system/git.ts";
import { made } from "../support/pipeline.ts";
import { BEFORE, Project } from "../support/project.ts";

describe("what the session changed", () => {
  it("is what a script, a tool or a sub-agent wrote, not what was dirty before or edited in between", async () => {
    const project = new Project("api/types.ts", "mine.ts", "early.ts");
    project.file("early.ts", BEFORE + 1);
    project.session.bash("./codegen.sh");
    project.file("api/types.ts", project.during);
    project.file("dist/out.js", project.during);
    project.file("mine.ts", project.after);
    project.session.call("mcp_scaffold", "{}", []);
    project.file("new/é b.ts", project.during);
    project.session.call("subagent", "{}", [{ kind: "delegate", task: "Document it" }], {
      result: { kind: "running" },
    });
    project.file("docs.md", project.after);
    project.session.assistant("Waiting.");
    expect((await project.handoff()).files).toEqual({ changed: ["api/types.ts", "docs.md", "new/é b.ts"] });
  });

  it("is not what the user edited while a question waited, nor what a stash put back", async () => {
    const project = new Project("a.ts", "b.ts");
    project.session.call("question", "{}", []);
    project.file("a.ts", project.during);
    project.session.step({ kind: "answer", question: "Go?", chosen: ["Yes"], time: project.during + 250 });
    project.session.bash("git stash && ./try.sh; git stash pop");
    project.file("b.ts", project.during);
    expect((await project.handoff()).files).toEqual({});
  });

  it("includes the files of its commits, deletions too, but no deletion that was there before", async () => {
    const project = new Project("a.ts", "old.ts", "lib/early.ts");
    project.session.bash("./release.sh");
    project.file("a.ts", project.during);
    project.remove("old.ts", project.during);
    project.commit("Release", project.during);
    project.remove("lib/early.ts", project.during);
    const { files, repository } = await project.handoff();
    expect(files).toEqual({ changed: ["a.ts"], deleted: ["old.ts"] });
    expect(repository).toMatch(/- Commits made, oldest first:\n {2}- `\w{7}` `Release`: not pushed\n/);
  });

  it("is Deleted only when it is not there", async () => {
    const project = new Project("back.ts", "gone.ts", "seen/a.ts", "out/r.md");
    project.session.read("seen/a.ts").write("tmp.ts").bash("rm -rf back.ts gone.ts out").bash("./gen.sh");
    project.remove("gone.ts", project.during);
    project.remove("seen/a.ts", project.during);
    project.file("out/r.md", project.during);
    expect((await project.handoff()).files).toEqual({
      changed: ["back.ts", "out/r.md"],
      deleted: ["gone.ts", "seen/a.ts", "tmp.ts"],
    });
  });

  it("is left to the log in a repository that does not hold the session's files", async () => {
    const project = new Project("README.md");
    project.session.write("a.ts").write("b.ts").read("c.ts").bash("rm README.md").bash("npm test");
    project.file("other.ts", project.after);
    expect(await project.handoff()).toMatchObject({
      files: { changed: ["a.ts", "b.ts"], deleted: ["README.md"] },
      stale: [false],
    });
  });

  it("is found from a subfolder that is reached through a link", async () => {
    const project = new Project("web/a.ts");
    symlinkSync(join(project.cwd, "web"), join(project.root, "link"));
    project.session.bash("./gen.sh").record.source.directory = join(project.root, "link");
    project.file("web/a.ts", project.during);
    const { text } = await made(project.session, undefined, "", { disk: project.disk(join(project.root, "link")) });
    expect(text).toContain("- Uncommitted: `a.ts` (modified)\n");
    expect(text).toContain("### Changed\n\n- `a.ts`\n");
  });
});

describe("a check that passed", () => {
  const checked = () => {
    const project = new Project("a.ts", "lib/b.ts", "lib/c.ts");
    project.session.edit("a.ts");
    project.file("a.ts", project.during);
    project.session.bash("npm test");
    project.file("coverage.json", project.during);
    return project;
  };
  const later = (project: Project, time = project.after) => {
    project.file("lib/b.ts", time);
    return project;
  };

  it.each<[string, (project: Project) => unknown]>([
    ["an edit in the user's editor", later],
    ["a new file", (project) => project.file("new.ts", project.after)],
    ["a deletion", (project) => project.remove("lib/b.ts", project.after)],
    ["an edit that was committed", (project) => later(project).commit("Mine", project.after + 5000)],
    ["a committed deletion", (project) => [project.git("rm", "lib/b.ts"), project.commit("Mine", Date.now())]],
    ["a stash", (project) => project.git("stash")],
    ["a file that git put back", (project) => later(project).git("checkout", "lib/b.ts")],
    ["a script", (project) => [project.session.bash("./gen.sh"), later(project, project.during)]],
  ])("is stale after %s, in a reused checkpoint too", async (_what, change) => {
    const project = checked();
    const stored = await project.handoff();
    expect(stored.stale).toEqual([false]);
    project.session.checkpoint(stored.text);
    change(project);
    expect((await project.handoff()).stale).toEqual([true]);
    const { text } = await refreshHandoff(stored, project.session.record, project.disk());
    expect(text).toContain("- `npm test`: passed, stale (files changed since)\n");
  });

  it.each<[string, (project: Project, note: string) => unknown]>([
    ["a commit", (project) => project.commit("Add --fix flag", project.after)],
    ["an ignored file", (project) => project.file("dist/a.js", project.after)],
    [
      "writing an ignored file",
      (project) => [project.session.write("dist/a.js"), project.file("dist/a.js", project.during)],
    ],
    ["deleting an ignored folder", (project) => project.session.bash("rm -rf dist")],
    ["a server's log", (project) => project.file("server.log", project.after)],
    [
      "our own notes",
      (project, note) => ["NEXT.md", ".pi/handoffs/a.md"].map((name) => project.file(name, project.after, note)),
    ],
  ])("is current after %s", async (_what, change) => {
    const project = checked();
    const stored = await project.handoff();
    project.session.checkpoint(stored.text);
    change(project, `${stored.text}\n`);
    expect((await project.handoff()).stale).toEqual([false]);
    expect((await refreshHandoff(stored, project.session.record, project.disk())).text).not.toContain("stale");
  });

  it("is stale in a reused checkpoint without git, once the session has edited, and keeps the user's edits", async () => {
    const project = checked();
    rmSync(join(project.cwd, ".git"), { recursive: true });
    const made = await project.handoff();
    const stored = { ...made, text: made.text.replace(": passed\n", ": passed\n- Flaky on Fridays.\n") };
    project.session.checkpoint(stored.text).edit("a.ts");
    const { text } = await refreshHandoff(stored, project.session.record, project.disk());
    expect(text).toContain(": passed, stale (files changed since)\n- Flaky on Fridays.\n");
  });

  it.each([
    ["with extended flags", ["update-index", "--skip-worktree", ".gitignore"]],
    ["of version 4", ["update-index", "--index-version=4"]],
    ["that is split", ["update-index", "--split-index"]],
  ])("is stale after a committed edit, with an index %s", async (_layout, args) => {
    const project = checked();
    project.commit("Before the edit", project.after);
    project.git(...args);
    expect((await project.handoff()).stale).toEqual([false]);
    later(project).commit("Mine", project.after + 5000);
    project.git(...args);
    expect((await project.handoff()).stale).toEqual([true]);
  });

  it("is stale after an edit made while the model wrote", async () => {
    const project = checked();
    const writeStory = async () => later(project) && { kind: "failed", cause: "down" };
    const { handoff } = await made(project.session, undefined, "", { disk: project.disk(), writeStory });
    expect(handoff.checks).toMatchObject([{ stale: true }]);
  });
});

describe("where the work is", () => {
  it("is not in a worktree that the session only looked into while someone else worked there", async () => {
    const project = new Project("a.md");
    project.git("worktree", "add", "-b", "other", "../other");
    project.session.bash("git -C ../other log").bash("npm test");
    project.file("../other/a.md", project.during);
    const { repository, files } = await project.handoff();
    expect([repository.includes("worktree"), files]).toEqual([false, {}]);
  });

  it.each(["../docs", ".worktrees/docs"])("names the worktree %s and its branch", async (folder) => {
    const project = new Project("a.md");
    project.git("worktree", "add", "-b", "docs/v3", folder);
    project.git("worktree", "add", "-b", "other", "../other");
    project.session.write(`${folder}/a.md`);
    project.file(`${folder}/a.md`, project.during);
    project.file("../other/a.md", project.during);
    project.session.bash(`cd ${folder} && ./toc.sh`);
    project.file(`${folder}/toc.md`, project.during);
    const { repository, files } = await project.handoff();
    expect(repository).toContain("- Branch: `main`");
    expect(repository).toMatch(/worktree `\S*docs` on branch `docs\/v3` \(2 files changed, 2 uncommitted\)\n- Session/);
    expect(files.changed).toHaveLength(2);
  });
});

describe("the session's commits", () => {
  it("are those that it made and kept, with what git says of pushing", async () => {
    const project = new Project();
    project.git("init", "--bare", "../remote");
    project.git("remote", "add", "origin", "../remote");
    const commit = (subject: string, ...options: string[]) => {
      const hash = project.commit(subject, project.during + 1000, ...options);
      project.session.bash(`git commit -m '${subject}'`, `[main ${hash}] ${subject}`);
      return hash;
    };
    const first = commit("Add the parser");
    project.git("push", "origin", "main");
    project.session.assistant("Done.").assistant("Waiting.");
    project.commit("The user's own", project.during);
    project.session.assistant("Going on.");
    commit("Dropped");
    project.git("reset", "--hard", "HEAD~");
    commit("Typo");
    const last = commit("Fix `x`", "--amend");
    expect((await project.handoff()).origin.commits).toEqual([
      { hash: first, subject: "Add the parser", branch: "main", push: "pushed" },
      { hash: last, subject: "Fix `x`", branch: "main", push: "not pushed" },
    ]);
  });
});

describe("a repository that cannot be read", () => {
  it("says that the directory was deleted", async () => {
    const project = new Project("a.ts");
    project.session.write("a.ts");
    rmSync(project.cwd, { recursive: true });
    const { repository, files } = await project.handoff();
    expect(repository).toContain("- Git: the directory no longer exists");
    expect(files).toEqual({ changed: ["a.ts"] });
  });

  it("names safe.directory", async () => {
    const project = new Project();
    vi.stubEnv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    vi.stubEnv("GIT_CONFIG_GLOBAL", "/dev/null");
    vi.stubEnv("GIT_CONFIG_NOSYSTEM", "1");
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await project.handoff()).repository).toMatch(/- Git: .*another user owns it.*safe\.directory/);
  });
});

describe("a repository's own config", () => {
  it("runs none of its programs, in a submodule either, whose changed file is listed", async () => {
    const [project, library] = [new Project("a.txt"), new Project("b.txt")];
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library.cwd, "sub");
    project.commit("Add the library", BEFORE);
    const trace = join(project.root, "ran");
    writeFileSync(join(project.root, "attributes"), "*.txt filter=a=b\n");
    for (const folder of [".", "sub"]) {
      const set = (key, value) => project.git("-C", folder, "config", key, value);
      for (const key of ["core.fsmonitor", "filter.a=b.clean", "filter.a=b.process"]) set(key, `touch ${trace}; false`);
      set("filter.a=b.required", "true");
      set("core.attributesFile", join(project.root, "attributes"));
    }
    project.session.bash("./gen.sh");
    // Of the same size, so that git must read them.
    project.file("a.txt", project.during);
    project.file("sub/b.txt", project.during);
    expect((await project.handoff()).files).toEqual({ changed: ["a.txt", "sub/b.txt"] });
    expect(existsSync(trace)).toBe(false);
  });

  it("does not change the encoding of subjects", async () => {
    const project = new Project("a.ts");
    project.git("config", "i18n.logOutputEncoding", "ISO-8859-1");
    project.session.bash("./save.sh");
    project.commit("Café", project.during);
    expect((await project.handoff()).repository).toContain("`Café`: not pushed");
  });
});

it("starts git with the variable that keeps Windows from running a repository's git.exe, and puts it back", async () => {
  const project = new Project();
  writeFileSync(join(project.root, "git"), "#!/bin/sh\necho $NoDefaultCurrentDirectoryInExePath", { mode: 0o755 });
  vi.stubEnv("PATH", project.root);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await git(project.cwd, [])).toBe("1\n");
  expect(process.env.NoDefaultCurrentDirectoryInExePath).toBeUndefined();
});

it("gives the log's branch when the directory is gone", async () => {
  const project = new Project();
  project.session.record.source.branch = "tax";
  rmSync(project.cwd, { recursive: true });
  const { repository, origin } = await project.handoff();
  expect(repository).toContain("- Branch: `tax`, as the log last shows it\n- Git: the directory no longer exists");
  expect(origin).toMatchObject({ branch: "tax", inGit: false });
});

it("lists a move once, also when the disk shows both places in a commit", async () => {
  const project = new Project("old/a.ts", "b.ts");
  project.session.bash("git mv old new && git mv b.ts c.ts && git commit -qm Move");
  project.git("mv", "old", "new");
  project.git("mv", "b.ts", "c.ts");
  project.commit("Move", project.during);
  expect((await project.handoff()).files).toEqual({ changed: ["c.ts", "new"] });
});
