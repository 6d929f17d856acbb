import { expect, it } from "vitest";
import { sessionScrubber } from "../../lib/core/record/texts.ts";
import { score } from "../support/exchanges.ts";
import { handoff } from "../support/pipeline.ts";
import { record } from "../support/record-builder.ts";
import { madeUpSecrets } from "../support/redaction-cases.ts";
import { TUNED_EXCHANGES } from "../support/redaction-exchanges.ts";

const [random = "", longRandom = ""] = madeUpSecrets(1);

it("removes what a command or a question asked for, and keeps names, hashes, messages and paths", () => {
  expect(score(TUNED_EXCHANGES)).toMatchObject({ leaked: [], damaged: [] });
});

it("removes an ordinary word only where it is the password", () => {
  const { steps } = record().bash("printenv DB_PASSWORD", "postgres\n").bash("ls", "api\npostgres\n").record;
  const scrub = sessionScrubber(steps);
  expect(scrub("postgres\n")).toBe("[redacted]\n");
  expect(scrub("api\npostgres\n")).toBe("api\npostgres\n");
  expect(scrub("Start postgres. Its password is postgres.")).toBe("Start postgres. Its password is [redacted].");
});

it("removes a known secret in Base64, in a URL, in JSON and after an escape", () => {
  const secret = 'Otter#"River/9';
  const scrub = sessionScrubber(record().bash("cat /run/secrets/db", secret).record.steps);
  for (const form of [btoa(secret), encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)])
    expect(scrub(`(${form})`)).toBe("([redacted])");
  expect(scrub(`a\\n${secret}`)).toBe("a\\n[redacted]");
});

it("remembers thousands of secrets", () => {
  const values = Array.from({ length: 3000 }, (_, at) => `${random}${at}`);
  const { steps } = record().read(".env", values.map((value) => `API_TOKEN=${value}`).join("\n")).record;
  expect(sessionScrubber(steps)(`It was ${values.at(-1)}.`)).toBe("It was [redacted].");
});

it("removes the last lines of a private key", () => {
  const end = `-----END ${"PRIVATE"} KEY-----`;
  expect(sessionScrubber([])(`$ tail\n${longRandom}${random}\nZx8Lq2==\n${end}`)).toBe(`$ tail\n[redacted]\n${end}`);
});

it.each([undefined, "## Context\n### Goal\nLog in with swordfish and marmalade.\n## Task\n1. Go on."])(
  "keeps them out of the handoff, with the story %j",
  async (story) => {
    const session = record()
      .user("Fix the login.")
      .assistant("What is the database password?")
      .user("swordfish")
      .step({ kind: "answer", question: "Password of the keystore?", chosen: [], typed: "admin" })
      .bash("ssh staging cat /run/secrets/db_password", "marmalade\n")
      .bash("./login swordfish", "refused: marmalade", 1)
      .bash("printenv API_TOKEN", random);
    const text = await handoff(session, story);
    expect(text).toContain("[redacted]");
    expect(text).not.toMatch(new RegExp(`swordfish|marmalade|admin|${random}`));
  },
);

it.each([
  "key",
  "a.a",
  "é",
  "echo $TOKEN;",
  "$(",
  '"',
  "<<A\n",
  "ssh cat token ",
  "password ",
  "a=b ",
  '"a":"',
  "pw is ",
  "\n",
])("gets through a long run of %j in a command, its output, a question and its answer", (unit) => {
  const run = unit.repeat(60_000 / unit.length);
  const session = record().bash(`cat token; ${run}`, run).bash("cat token", run).assistant(`${run} Password?`);
  expect(sessionScrubber(session.user(run).record.steps)("The end.")).toBe("The end.");
});
