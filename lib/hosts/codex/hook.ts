// What Codex runs for every hook. An ordinary prompt must cost no more than starting Node, so this file decides
// whether there is work, and only then loads the rest (main.ts). Whatever fails there, the prompt goes on.
import { readFileSync } from "node:fs";
import { addPending, type HookInput, type HookOutput, hasPending, isCommand, OPENS_HANDOFF } from "./protocol.ts";

/** How long we may keep an ordinary prompt waiting. */
const PROMPT_DEADLINE_S = 10;
const MAIN = `${__dirname}/run.cjs`;

let input: Partial<HookInput> = {};

function fail(error: unknown): void {
  const cause = (error instanceof Error ? error.message : String(error)).split("\n")[0];
  const line = `The handoff plugin failed: ${cause}. Your session is unchanged. If it happens again, run "handnote install codex".`;
  // A command of ours would mean nothing to the model.
  const output: HookOutput = isCommand(input.prompt) ? { continue: false, stopReason: line } : { systemMessage: line };
  process.stdout.write(JSON.stringify(output), () => process.exit(0));
}

function runHere(): void {
  process.argv[2] = JSON.stringify(input);
  require(MAIN);
}

/** Only another process can be stopped wherever it hangs. */
function runWithDeadline(): void {
  const { spawnSync }: typeof import("node:child_process") = require("node:child_process");
  const { stdout, error, signal } = spawnSync(process.execPath, [__filename, "Prompt"], {
    input: JSON.stringify(input),
    timeout: PROMPT_DEADLINE_S * 1000,
    killSignal: "SIGKILL",
    maxBuffer: Number.POSITIVE_INFINITY,
    windowsHide: true,
  });
  if ((error as NodeJS.ErrnoException)?.code === "ETIMEDOUT") fail(`it took over ${PROMPT_DEADLINE_S} seconds`);
  else if (error || signal) fail(error ?? `it was ended by ${signal}`);
  else process.stdout.write(stdout);
}

function start(): void {
  input = { owner: process.ppid, ...JSON.parse(readFileSync(0, "utf8")) };
  input.event = process.argv[2] ?? input.hook_event_name;
  const { event, session_id: id = "", prompt = "", source } = input;
  // A sub-agent shares its parent's session id, and its prompts are not the user's.
  if (input.agent_id) return;
  if (event === "UserPromptSubmit" && !isCommand(prompt)) {
    if (hasPending(id) || OPENS_HANDOFF.test(prompt)) runWithDeadline();
  } else if (event !== "SessionStart" || source === "compact") runHere();
  // This hook is not told the first prompt, which may be a pasted handoff or `$handoff:decline`. So the work waits.
  else if (!addPending(id, { source })) runHere();
}

process.on("uncaughtException", fail);
start();
