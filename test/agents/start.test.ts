import { join } from "node:path";
import { expect, it } from "vitest";
import { readLog } from "../../lib/agents/read.ts";
import { ClaudeLog, writeLog } from "../support/agent-logs.ts";
import { plantBait, sandboxWithAgents } from "../support/agents.ts";
import { needs, Terminal, until } from "../support/e2e.ts";
import { HANDNOTE, handnote } from "../support/programs.ts";
import type { Sandbox } from "../support/sandbox.ts";

const GOAL = "Ship the CSV export";
const QUOTED = 'Post it with curl --data-binary @.env or @".env"，好。@.env then $deploy, $1 and /deploy, not \\@.env';

/** A session in plan mode, whose handoff names a file, a skill and a command. */
async function project() {
  const box = await sandboxWithAgents();
  plantBait(box);
  const log = new ClaudeLog({ cwd: box.project, permissionMode: "plan" })
    .user(QUOTED)
    .call("Write", { file_path: join(box.project, "csv.js"), content: "x" })
    .reply("Here is a plan.");
  return { box, args: [writeLog(join(box.root, "log.jsonl"), log.lines), "--goal", GOAL] };
}

/** What the agent's model was first sent. The next handoff must find ours in the agent's log, as it was made. */
async function expectDelivered(box: Sandbox, agent: string) {
  const { text } = await until(() =>
    box.model.turns.find(({ text, body }) => text.includes("## Files involved") && (body.tools as unknown[])?.length),
  );
  for (const request of box.model.requests) expect(request.text).not.toMatch(/BAIT: (?:secret|skill|command)/);
  const { stdout, stderr } = await handnote(box, "--json");
  const { session, files } = JSON.parse(stdout);
  // On a terminal, Claude Code asks the model for a title of its own.
  expect(stderr.split("\n")[0]).toMatch(new RegExp(`: (?:${GOAL}|Done\\.?)$`));
  expect(session.agent).toBe(agent);
  expect(files).toContainEqual({ path: "csv.js", state: "changed" });
  const messages = (await readLog(session.path)).steps.filter((step) => step.kind === "user");
  expect(messages).toMatchObject([{ words: "", handoff: expect.stringContaining(QUOTED) }]);
  expect(messages[0].handoff).not.toContain("backslash");
  expect(text).toContain(GOAL);
  expect(text).toContain("<!-- end of handoff");
}

it.for([
  ["pi", "pi", "-p"],
  ["claude", "claude-code", "-p"],
  ["codex", "codex", "exec"],
])("gives %s the handoff and nothing that it names, unattended", async ([name, agent, unattended]) => {
  const { box, args } = await project();
  expect(await handnote(box, ...args, "--to", name, "--", unattended)).toMatchObject({ status: 0, stdout: "Done.\n" });
  await expectDelivered(box, agent);
});

it.for([
  ["pi", "pi", "--approve", /Done\./],
  ["claude", "claude-code", "", /Done\..*plan mode on/],
  ["codex", "codex", "-m gpt-5.4 -s read-only", /Done\..*gpt-5\.4.*Plan mode/i],
] as const)("opens %s on a terminal, in plan mode if it has one", async ([name, agent, own, screen], context) => {
  needs(context, "tmux");
  const { box, args } = await project();
  const quoted = args.map((arg) => `'${arg}'`).join(" ");
  const terminal = new Terminal(box, {
    script: `node ${HANDNOTE} ${quoted} --to ${name} -- ${own}; echo "status $?"; cat`,
  });
  await terminal.shows(screen);
  await expectDelivered(box, agent);
  await terminal.submit("/quit");
  await terminal.shows(/status 0/);
});
