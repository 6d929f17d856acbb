import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { TAKE_OVER, withFirstPrompt, writeBeside } from "../prompts.ts";
import type { Launch, Prompt, StartRequest } from "../reader.ts";
import { geminiFolder } from "./logs.ts";

/** What a writer needs of the user's `.gemini` folder to sign in and choose a model. */
const SIGN_IN_FILES = ["settings.json", "oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
/** As a project's settings, these override the user's. */
const WRITER_SETTINGS = {
  hooksConfig: { enabled: false },
  skills: { enabled: false },
  ide: { enabled: false },
  experimental: { enableAgents: false, autoMemory: false },
  context: { includeDirectoryTree: false, loadMemoryFromIncludeDirectories: false, memoryBoundaryMarkers: [] },
  tools: { discoveryCommand: "" },
  output: { format: "text" },
};
const NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n';

/** Gemini CLI inlines each `@path` of any prompt. So it imports a session that holds the handoff, and goes on in it. */
export function successor(request: StartRequest): Launch {
  const { args, mode } = request;
  const setsMode = args.some((arg) => /^(?:-y|--yolo|--approval-mode)(?:=|$)/.test(arg));
  const all = [...(mode && !setsMode ? ["--approval-mode", mode] : []), ...args];
  return { args: [...asSession(request), ...withFirstPrompt(all, TAKE_OVER, "--prompt-interactive")] };
}

/**
 * No setting keeps the user's own GEMINI.md out, or the session from being saved. So the writer gets a home folder
 * that has only links to the user's sign-in and settings.
 */
export function writer(request: Prompt): Launch {
  const { folder } = request;
  const [own, home] = [geminiFolder(), join(folder, "home")];
  mkdirSync(join(home, ".gemini"), { recursive: true });
  for (const name of SIGN_IN_FILES) link(join(own, name), join(home, ".gemini", name));
  writeBeside(request, ".gemini/settings.json", JSON.stringify(WRITER_SETTINGS));
  // Gemini CLI takes the nearest `.env` at or above its directory, and other users can write to the one above this.
  const variables = [join(own, ".env"), join(dirname(own), ".env")].find(existsSync);
  if (variables) link(variables, join(folder, ".gemini/.env"));
  else writeBeside(request, ".gemini/.env", "");
  const policy = writeBeside(request, "policy.toml", NO_TOOLS);
  const nothingElse = ["-e", "none", "--allowed-mcp-server-names", randomUUID(), "--policy", policy];
  return {
    args: [...nothingElse, ...asSession(request), "-p", "Reply to the request above, exactly as it asks."],
    env: { GEMINI_CLI_HOME: home, GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_SANDBOX: "false" },
  };
}

/** The arguments that open a new session in which the user has said the text. */
function asSession(request: Prompt): string[] {
  const timestamp = new Date().toISOString();
  const lines = [
    { sessionId: randomUUID(), projectHash: "handnote", startTime: timestamp, lastUpdated: timestamp, kind: "main" },
    { id: randomUUID(), timestamp, type: "user", content: [{ text: request.text }] },
  ];
  const content = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  return ["--session-file", writeBeside(request, "session.jsonl", content)];
}

/** On Windows, only an administrator may make a link. */
function link(target: string, path: string): void {
  if (existsSync(target)) (process.platform === "win32" ? copyFileSync : symlinkSync)(target, path);
}
