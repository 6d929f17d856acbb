import { expect, it } from "vitest";
import { section } from "../support/e2e.ts";
import { handoff, made } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";
import { session } from "../support/session-builder.ts";

it("is labelled, skips a typo, and tells answered messages from open ones", async () => {
  const builder = session().user("/mode").user("Port the billing module.").assistant("Ported.");
  const text = await handoff(
    builder.user("Add the tests too.").assistant("Starting", "aborted").user("And the docs.").bash("ls docs"),
  );
  expect(text).toMatch(/^## Context\n\n.*without a model/);
  expect(section(text, "### Goal")).toMatch(/^The user's request:\n> And the docs\.[\s\S]*Add the tests/);
  expect(text).toMatch(
    /User:\n> Port the[\s\S]*\(open\):\n> Add the tests[\s\S]*\(open\):\n> And the docs[\s\S]*ls docs/,
  );
});

it("shows what a short answer agreed to, and what failed afterwards", async () => {
  const builder = session().user("Fix the parser.").assistant("Shall I release it?").user("yes");
  builder
    .bash("git commit -m x", "hook failed", 1)
    .bash("git commit -n -m x")
    .bash("cd pkg && npm publish", "npm error 403", 1);
  for (let call = 0; call < 6; call++) builder.bash(`ls ${call}`);
  const text = await handoff(builder.bash("npm run build | head", "a.ts(1,1): error TS1: no").assistant("Hm."));
  expect(text).toContain("Shall I release it?");
  expect(text).toMatch(/npm publish`: failed with exit status 1:\n> npm error 403/);
  expect(text).toMatch(/npm run build \| head`: exit status 0:\n> .*error TS1/);
});

it("says when a damaged file has cut the history short", async () => {
  const builder = record().user("Kept.");
  builder.record.problems.push("The session file is damaged.");
  expect(await handoff(builder)).toContain("session file is damaged");
});

it("lets no secret out, wherever it stood", async () => {
  const [env, said, header, url] = ["Zq3xV8mK1pL7wR4t", `ghp_${"Y9bN2cH6".repeat(4)}`, "dF0gJ5sA8eU1iO3k", "s3cr3t-pw"];
  const builder = session()
    .user(`Use ${said}.`)
    .tool("read", { path: ".env" }, { output: `API_KEY=${env}` });
  builder
    .bash(`curl -H "Authorization: Bearer ${header}" x`)
    .bash(`DB=postgres://app:${url}@db/app npm test`, `Error: ${url} refused`, 1)
    .assistant(`Found ${env}.`);
  for (const reply of [
    undefined,
    `## Context\nAPI_KEY is ${env}; ${said} ${header} ${url}\n## Task\nSee 83378aad.\n## Standing instructions\n- Use ${said}.`,
  ]) {
    const text = await handoff(builder, reply, `rotate ${env}`);
    for (const secret of [env, said, header, url]) expect(text).not.toContain(secret);
    expect(text).toContain("postgres://app:[redacted]@db/app");
  }
});

const RULE_LIKE = "### Sentences of the user that sound like rules";
const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join("\n");
const filler = (n: number) => `We then look at part ${n} of the report and go through its many rows again. `.repeat(4);

it("has the state, the request and the end of the reply in its first 2,000 characters, however long they are", async () => {
  const builder = record().user(`Port billing.\n${lines(900, (n) => `- ${n}`)}`);
  builder.assistant(`${lines(900, (n) => `# ${n}`)}\nShall I?`).user("yes");
  builder.edit("a.ts").assistant(`${lines(900, (n) => `* ${n}`)}\nAll of it is ported.`);
  builder.record.mode = { name: "plan" };
  for (const goal of ["", "Now the docs. ".repeat(90)])
    expect((await handoff(builder, undefined, goal)).slice(0, 2000)).toMatch(
      /State: answered[\s\S]*plan mode[\s\S]*Port billing[\s\S]*Shall I\?[\s\S]*All of it is ported\./,
    );
});

it("lists the sentences that sound like rules, and none from a paste, a question or a command's argument", async () => {
  const builder = record().user("Port billing. Never round cents. I don't know why it must be so slow. Must we?");
  builder.user("It does not work:\n```\nAlways run with --force\n```\nnpm warn never use this\nBitte nicht pushen.");
  builder.user("Never run these:\n```\nmake nuke\n```").user("always push", { isAside: true, command: "/compact" });
  const text = await handoff(builder.user("Don't commit yet.").user("You can commit now. You can rest. 不要改测试。"));
  expect(section(text, RULE_LIKE).match(/(?<=^> - ).*/gm)).toEqual([
    "Never round cents.",
    "Bitte nicht pushen.",
    "Never run these: make nuke",
    "Don't commit yet.",
    "You can commit now.",
    "不要改测试。",
  ]);
  expect(text).toContain("User (only as the argument of /compact, not a request):\n> always push");
});

it("keeps a ban from the middle of one of fifty messages over thirty handoffs, with no pile of old Tasks", async () => {
  const first = record();
  for (let n = 0; n < 50; n++)
    first.user(`${filler(n)}${n === 25 ? "Leave the vendor folder alone. " : ""}${filler(n)}`).assistant(filler(n));
  let text = await handoff(first);
  for (let hop = 1; hop < 30; hop++) {
    const next = record()
      .user(text)
      .user(`Do step ${hop}. ${filler(hop)}`)
      .edit("a.ts")
      .assistant(filler(hop));
    text = (await made(next, undefined, "", { brief: hop === 25 })).text;
    expect(text.length).toBeLessThan(40_000);
    expect(text.match(/Wait for the user/g)).toHaveLength(1);
    expect(text).not.toMatch(/a model's words|Task at that time/);
    if (hop === 24) expect(text).toMatch(/characters left out/);
  }
  expect(section(text, RULE_LIKE)).toMatch(/2026-01-05\):\n> - Leave the vendor folder alone\.$/);
});

it("is its opening and the facts when brief", async () => {
  const builder = record().user("Port billing. Never round cents.").bash("npm test", "1 failed", 1).assistant("Stuck.");
  const { text } = await made(builder, undefined, "", { brief: true });
  expect(text.match(/^### .*/gm)).toEqual(["### Goal", "### Status", RULE_LIKE, "### Checks", "### Repository"]);
  const long = await made(record().user(`${filler(1).repeat(6)}Keep the name.`), undefined, "", { brief: true });
  expect(section(long.text, "### Status")).toContain("Keep the name.");
});

it("drops progress lines, repeated output and script bodies, and keeps the rest of the command", async () => {
  const status = lines(8, (n) => `worker ${"abcdefgh"[n]} is waiting for the queue`);
  const builder = record().user("Train it.");
  builder.bash("./train", `${lines(99, (n) => ` ${n}%|████  | ${n}/99 [2.1it/s]`)}\nloss 0.31`);
  builder.bash("./status", status).bash("./status", status);
  const text = await handoff(
    builder.bash(`python3 - <<'EOF'\n${lines(40, (n) => `print(${n})`)}\nEOF\n./upload`, "sent"),
  );
  expect(text).not.toMatch(/it\/s|print\(/);
  expect(text.match(/worker a is/g)).toHaveLength(1);
  expect(text).toMatch(/loss 0\.31[\s\S]*python3 - <<'EOF' \[… 40 lines …\] \.\/upload/);
});

it("keeps the error from the middle of a long output, and cuts no word", async () => {
  const noise = (from: number) => lines(2000, (n) => `building module_${(n + from).toString(36)} successfully`);
  const builder = record().user("Deploy.");
  const text = await handoff(builder.bash("./deploy", `${noise(0)}\nfatal: bucket is read-only\n${noise(5000)}`, 1));
  expect(text).toContain("fatal: bucket is read-only");
  for (const line of text.match(/^> b.*/gm) ?? []) expect(line).toMatch(/^> building module_\w+ successfully$/);
});
