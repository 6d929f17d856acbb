import { expect, it } from "vitest";
import { scrubberFor } from "../../lib/core/text/redact.ts";
import { handoff } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";
import { damages, leaks, madeUpSecrets, TUNED } from "../support/redaction-cases.ts";

it("removes every named secret of the table, also where it is repeated", () => {
  expect(leaks(TUNED)).toEqual([]);
});

it("leaves every harmless name of the table whole, also elsewhere", () => {
  expect(damages(TUNED)).toEqual([]);
});

it.each([
  ["DB_PASSWORD=hunter2", "Use hunter2, see tests/hunter2.py", "Use [redacted], see tests/hunter2.py"],
  ["password: 'Winter!Rain'", "It is Winter!Rain.", "It is [redacted]."],
  ["PASSPHRASE=correct-horse-battery-staple", "correct-horse-battery-staple", "[redacted]"],
  [
    "IDENTIFIED BY 'swordfish'",
    "BY 'swordfish' or IDENTIFIED BY 'swordfish'",
    "BY 'swordfish' or IDENTIFIED BY '[redacted]'",
  ],
  ["API_TOKEN=local_development_token_name", "local_development_token_name", "local_development_token_name"],
  ["secret: db-credentials-v2", "Mount db-credentials-v2", "Mount db-credentials-v2"],
  ["SECRET=MADE_UP_VALUE", "MADE_UP_VALUE", "MADE_UP_VALUE"],
])("after reading %s, %j becomes %j", (source, text, expected) => {
  expect(scrubberFor([source])(text)).toBe(expected);
});

it("keeps a setting's value in the paths, pins and story of a handoff, and drops the secret beside it", async () => {
  const [secret] = madeUpSecrets(1);
  const builder = record()
    .user("Move the login.")
    .read(".env", `AUTH_CONFIG=config/auth.yml\nAUTH_HOST=login.acme.dev\nAUTH_TOKEN=${secret}`)
    .edit("config/auth.yml")
    .pin("Never call login.acme.dev from tests");
  const text = await handoff(builder, `## Context\n### Goal\nCall login.acme.dev with ${secret}.\n## Task\n1. Go on.`);
  expect(text).toContain("- `config/auth.yml`");
  expect(text).toContain("Never call login.acme.dev from tests");
  expect(text).toContain("Call login.acme.dev with [redacted].");
});
