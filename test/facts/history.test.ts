import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { readStored } from "../../lib/core/document/read.ts";
import { handoff, observed } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";

const PULL = "https://github.com/acme/app/pull/7";
const SENT = "To github.com:acme/app.git\n   0123abc..1a2b3c4  main -> main";
const committed = () => record().bash("git commit -am 'Add tax'", "[main 1a2b3c4] Add tax\n 1 file changed");
const commits = (builder) =>
  observed(builder).repository.commits?.map(({ hash, subject, push }) => [hash, subject, push]);

describe("commits, from the log alone", () => {
  it.each([
    ["git commit -m x", "[main (root-commit) 1a2b3c4] Add [tax]", 0, [["1a2b3c4", "Add [tax]"]]],
    ["git commit -q -m 'Add tax' -m Body && git log --oneline -1", "1a2b3c4 Add tax", 0, [["1a2b3c4", "Add tax"]]],
    ["git commit -q -F - <<'EOF'\nAdd tax\n\nBody\nEOF", "", 0, [[undefined, "Add tax"]]],
    [`git commit -qm "$(cat <<'EOF'\nAdd tax\n\nBody\nEOF\n)"`, "", 0, [[undefined, "Add tax"]]],
    ["git commit -m x", "nothing to commit, working tree clean", 1, []],
    ["git commit -m x | tail -1", "nothing to commit, working tree clean", 0, []],
    ["cat old.log", "[main 1a2b3c4] Add tax", 0, []],
    ["cd /tmp/try && git commit -m x", "[main 1a2b3c4] x", 0, []],
  ])("%s printing %j", (script, output, status, expected) => {
    expect(commits(record().bash(script, output, status))?.map((commit) => commit.slice(0, 2))).toEqual(expected);
  });

  it.each([
    ["git push", SENT, 0, "pushed"],
    ["git push -u origin HEAD 2>&1 | tail -2", " * [new branch]      HEAD -> main", 0, "pushed"],
    ["git push -q", "", 0, "pushed"],
    [
      "git push 2>&1 | tail",
      " ! [rejected]        main -> main (fetch first)\nerror: failed to push",
      0,
      "no push seen",
    ],
    ["git push origin v1.0", " * [new tag]         v1.0 -> v1.0", 0, "no push seen"],
    ["git push -q origin other", "", 0, "no push seen"],
    ["git push --dry-run", SENT, 0, "no push seen"],
    ["git pull && git push", "   0123abc..9a8b7c6  main       -> origin/main\nCONFLICT", 1, "no push seen"],
  ])("then %s", (script, output, status, push) => {
    expect(commits(committed().bash(script, output, status))).toEqual([["1a2b3c4", "Add tax", push]]);
  });

  it("count as pushed after a merge, and by the branch that HEAD went to", () => {
    const builder = record()
      .bash("git commit -m A", "[tax 1a2b3c4] A")
      .bash("git commit -m B", "[docs 2222222] B")
      .bash("git commit -m C", "[later 3333333] C")
      .bash("git switch main && git merge tax && git push", SENT)
      .bash("git switch docs && git push origin HEAD", " * [new branch]      HEAD -> docs");
    expect(commits(builder)?.map((commit) => commit[2])).toEqual(["pushed", "pushed", "no push seen"]);
  });

  it("follow an amend and a reset, and a push covers only what came before it", () => {
    const builder = committed()
      .bash(
        "git commit --amend -m 'Add VAT' && git push && git commit -m B",
        `[main 2222222] Add VAT\n${SENT.replace("1a2b3c4", "2222222")}\n[main 3333333] B`,
      )
      .bash("git commit -m C", "[main 4444444] C")
      .bash("git reset --soft HEAD~1");
    expect(commits(builder)).toEqual([
      ["2222222", "Add VAT", "pushed"],
      ["3333333", "B", "no push seen"],
    ]);
  });
});

it.each([
  ["gh pr create --draft --fill 2>&1 | tail -1", PULL, 0, [PULL]],
  ["gh pr create --fill; gh pr view 3", `Creating…\n${PULL}\nurl: https://github.com/acme/app/pull/3`, 0, [PULL]],
  [
    "gh pr create --fill 2>&1 | cat",
    `a pull request for branch "x" into branch "main" already exists:\n${PULL}`,
    0,
    [],
  ],
  ["gh pr view --json url", PULL, 0, []],
  ["git push", "remote: https://github.com/acme/app/pull/new/x", 0, []],
  [
    "glab mr create -f",
    "!4 Tax\n https://gitlab.com/a/b/-/merge_requests/4",
    0,
    ["https://gitlab.com/a/b/-/merge_requests/4"],
  ],
  [
    "gh api repos/acme/app/pulls -f title=Tax",
    `{"url":"https://api.github.com/repos/acme/app/pulls/7","html_url":"${PULL}"}`,
    0,
    [PULL],
  ],
])("%s opens %j", (script, output, status, urls) => {
  expect(observed(record().bash(script, output, status)).repository.opened?.map(({ url }) => url)).toEqual(urls);
});

it("takes a pull request from a tool that made one, not from one that changed one", () => {
  const opened = (input) =>
    observed(record().call("github", "", [], { input, output: `{"url":"${PULL}"}` })).repository.opened;
  expect(opened({ repo: "app", title: "Tax" })).toEqual([{ kind: "pull request", url: PULL, title: "Tax" }]);
  expect(opened({ repo: "app", title: "Tax", pullNumber: 7 })).toEqual([]);
});

it("names a worktree that the log shows being added, and keeps its files though it is in a temporary folder", () => {
  const facts = observed(record().bash("git worktree add -b docs/v3 /tmp/docs main").write("/tmp/docs/a.md"));
  expect(facts.repository.workTrees).toEqual([{ path: "/tmp/docs", branch: "docs/v3", files: 1 }]);
  expect(facts.files).toMatchObject([{ path: "/tmp/docs/a.md" }]);
});

it("writes commits, links and the log's path, and carries the first two over a hop", async () => {
  const builder = committed().bash("git push", SENT).bash("gh pr create --fill", PULL);
  builder.bash("gh issue create -t 'Round *up*' -b x", "https://github.com/acme/app/issues/8");
  builder.record.source.logPath = "/home/dev/.pi/s.jsonl";
  const links = `- Opened pull request: \`${PULL}\`\n- Opened issue: \`https://github.com/acme/app/issues/8\`, titled \`Round *up*\`\n`;
  const first = await handoff(builder);
  expect(first).toContain(`  - \`1a2b3c4\` \`Add tax\`: pushed\n${links}- Session: \`s\`\n- Log: \`~/.pi/s.jsonl\`\n`);
  expect(await handoff(record().user(first))).toContain(`\`Add tax\`: pushed, from before this session\n${links}`);
});

it("reads the Repository section of the first release", () => {
  const { origin } = readStored(readFileSync(new URL("../fixtures/v1/handoff.md", import.meta.url), "utf8"));
  expect(origin).toMatchObject({
    directory: expect.any(String),
    sessionId: expect.any(String),
    commits: [],
    opened: [],
  });
});

describe("rewritten history", () => {
  const forced = (tip) => `To github.com:acme/app.git\n + 1a2b3c4...${tip} main -> main (forced update)`;

  it.each([
    ["git commit -q --amend --no-edit", ""],
    ["git rebase origin/next", "Successfully rebased and updated refs/heads/main."],
    ["git rebase -q origin/next", ""],
    ["./squash.sh", ""],
  ])("gives the new hash after %s and a forced push", (script, output) => {
    const builder = committed().bash("git push", SENT).bash(script, output).bash("git push -f", forced("9999999"));
    expect(commits(builder)).toEqual([["9999999", "Add tax", "pushed"]]);
  });

  it("gives no hash and no push for a commit that was rebased since", () => {
    const builder = committed().bash("git push", SENT).bash("git rebase next", "Successfully rebased");
    expect(commits(builder)).toEqual([[undefined, "Add tax", "no push seen"]]);
  });

  it("keeps what was pushed before a pull, and what a rebase left alone", () => {
    const builder = committed()
      .bash("git rebase next", "Current branch main is up to date.")
      .bash("git push", SENT)
      .bash("git commit -m B", "[main 2222222] B")
      .bash("git pull", "Successfully rebased and updated refs/heads/main.")
      .bash("git push", SENT.replace("1a2b3c4", "3333333"));
    expect(commits(builder)).toEqual([
      ["1a2b3c4", "Add tax", "pushed"],
      ["3333333", "B", "pushed"],
    ]);
  });

  it.each(["/tmp/try", '"$dir"'])("drops a commit of the removed worktree %s", (place) => {
    const builder = record()
      .bash(`git worktree add --detach ${place}`)
      .bash(`cd ${place} && touch a && git commit -am Try`, "[detached HEAD 5555555] Try")
      .bash("git commit -am 'Add tax' && git push", `[main 1a2b3c4] Add tax\n${SENT}`);
    expect(commits(builder)[0]).toEqual(["5555555", "Try", "no push seen"]);
    expect(commits(builder.bash(`git worktree remove --force ${place}`))).toEqual([["1a2b3c4", "Add tax", "pushed"]]);
    expect(observed(builder).repository.workTrees).toEqual([]);
  });

  it("does not take a push of another branch or repository for a quiet commit's", () => {
    const builder = record()
      .bash("git commit -qm A")
      .bash("git switch docs && git push -q")
      .bash("cd ../lib && git push -q");
    expect(commits(builder)).toEqual([[undefined, "A", "no push seen"]]);
  });

  it("drops what a reset to the remote threw away", () => {
    expect(commits(committed().bash("git reset --hard origin/main"))).toEqual([]);
  });
});

it("lists a commit that only a push names, in the next handoff too", async () => {
  const text = await handoff(record().user("Go.").bash("git push", SENT));
  expect(text).toContain("`1a2b3c4` `subject unknown`: pushed");
  expect(commits(record().user(text))).toEqual([["1a2b3c4", "", "pushed"]]);
});

it.each([
  ["gh pr merge 7 --squash", 0, "merged"],
  ["gh pr merge --squash", 0, "merged"],
  [`gh pr close ${PULL}`, 0, "closed"],
  ["gh pr merge 7", 1, undefined],
  ["gh pr merge 7 --auto", 0, undefined],
  ["gh pr merge 17", 0, undefined],
  ["gh pr merge 7 -R acme/other", 0, undefined],
])("after %s with status %i, the pull request is %s", async (script, status, state) => {
  const text = await handoff(record().user("Go.").bash("gh pr create -t Tax", PULL).bash(script, "", status));
  expect(observed(record().user(text)).repository.opened.map((link) => link.state)).toEqual([state]);
});
