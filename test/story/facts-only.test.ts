import { expect, it } from "vitest";
import { section } from "../support/e2e.ts";
import { handoff } from "../support/pipeline.ts";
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
  const builder = session().user("Lost.").user("Kept.");
  builder.entries.splice(1, 1);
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
