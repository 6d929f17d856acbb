import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { SAMPLE } from "./sample-session.ts";

const root = resolve(import.meta.dirname, "..");

function assistant(content: AssistantMessage["content"], stopReason: AssistantMessage["stopReason"]): AssistantMessage {
  const nothing = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { ...nothing, totalTokens: 0, cost: { ...nothing, total: 0 } };
  return {
    role: "assistant",
    content,
    api: "sample",
    provider: "sample",
    model: "sample",
    usage,
    stopReason,
    timestamp: Date.now(),
  };
}

function recordSample(folder: string): string {
  const session = SessionManager.create(folder, folder);
  SAMPLE.forEach((step, index) => {
    const [id, timestamp] = [`call-${index}`, Date.now()];
    if ("user" in step) session.appendMessage({ role: "user", content: step.user, timestamp });
    else if ("reply" in step) session.appendMessage(assistant([{ type: "text", text: step.reply }], "stop"));
    else {
      session.appendMessage(assistant([{ type: "toolCall", id, name: step.tool, arguments: step.args }], "toolUse"));
      session.appendMessage({
        role: "toolResult",
        toolCallId: id,
        toolName: step.tool,
        content: [{ type: "text", text: step.output }],
        isError: false,
        timestamp,
      });
    }
  });
  return session.getSessionFile() ?? "";
}

const folder = mkdtempSync(join(tmpdir(), "handnote-demo-"));
const pi = join(root, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");
// Your own Pi settings and login apply, but not your extensions: an installed copy of this one would clash.
const args = [pi, "--no-extensions", "-e", root, "--session", recordSample(folder), "-p", "/handoff:copy"];
const { status, stderr } = spawnSync(process.execPath, args, {
  cwd: folder,
  stdio: ["ignore", "inherit", "pipe"],
  encoding: "utf8",
});
rmSync(folder, { recursive: true, force: true });

// The result comes first. The demo is meant to run without a login, so that is no cause for Pi's warnings.
const NO_MODEL = "Pi has no model here, so the handoff is facts-only. After /login in Pi, a model writes its story.";
const remark = status === 0 && stderr.includes("No models available") ? NO_MODEL : stderr.trim();
console.error(status === 0 ? `\nThat was /handoff:copy in real Pi, on a made-up session.\n${remark}` : remark);
process.exitCode = status ?? 1;
