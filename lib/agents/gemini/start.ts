import { randomUUID } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Fields, jsonFields } from "../../core/text/fields.ts";
import { runWriter } from "../../system/command-writer.ts";
import { attempt } from "../../system/files.ts";
import { TAKE_OVER, withFirstPrompt, writeBeside } from "../prompts.ts";
import type { Launch, Prompt, StartRequest } from "../reader.ts";
import { geminiFolder, projectFolderOf } from "./logs.ts";
import { asAttachments, IN_PLAN_MODE } from "./words.ts";

const INTERACTIVE = "--prompt-interactive";
const DEADLINE_MS = 30_000;

/** What a writer needs of the user's `.gemini` folder to sign in. */
const SIGN_IN_FILES = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];
/** The user's settings that say which model is asked, how, and what may be recorded. None of them loads anything. */
const KEPT_SETTINGS = ["security", "model", "modelConfigs", "billing", "general", "privacy", "telemetry"];
const STRING_OR_COMMENT = /("[^"\\]*(?:\\.[^"\\]*)*")|\/\/.*|\/\*[\s\S]*?\*\//g;
const WRITER_SETTINGS = {
  hooksConfig: { enabled: false },
  skills: { enabled: false },
  context: { includeDirectoryTree: false, memoryBoundaryMarkers: [] },
  // It would download ripgrep into the new home folder.
  tools: { useRipgrep: false },
};
const NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n';

/**
 * Gemini CLI inlines each `@path` of a prompt, but none in a file that it inlines, or in a session that it imports.
 * On a terminal it sends the first prompt before an import is done, so there the handoff is attached as a file.
 */
export async function successor(request: StartRequest): Promise<Launch> {
  const { text, folder, args, mode } = request;
  const setsMode = args.some((arg) => /^(?:-y|--yolo|--approval-mode)(?:=|$)/.test(arg));
  const plans = mode !== undefined && !setsMode;
  const all = [...(plans ? ["--approval-mode", mode] : []), ...args];
  const plain = withFirstPrompt(all, TAKE_OVER, INTERACTIVE);
  if (!plain.includes(INTERACTIVE) && !plain.includes("-i")) return { args: [...asSession(request), ...plain] };
  // It asks before it reads a file that is outside both the project and its own folder for the project.
  const place = mkdtempSync(join((await ownProjectFolder()) ?? folder, "handoff-"));
  const mentions = asAttachments(text).map((content, index) => {
    const path = writeBeside({ folder: place, text }, `handoff-${index + 1}.md`, content);
    return process.platform === "win32" ? `@"${path}"` : `@${path.replace(/[^\w/.-]/gu, "\\$&")}`;
  });
  return {
    args: withFirstPrompt(all, [TAKE_OVER, ...(plans ? [IN_PLAN_MODE] : []), ...mentions].join(" "), INTERACTIVE),
    cleanUp: () => rmSync(place, { recursive: true, force: true }),
  };
}

/** Gemini CLI makes it on its first run in a directory, which may be one that only lists something. */
async function ownProjectFolder(): Promise<string | undefined> {
  const find = (): string | undefined => projectFolderOf(process.cwd());
  const list = { name: "gemini", args: ["--list-extensions"], env: { GEMINI_SANDBOX: "false" } };
  return find() ?? runWriter(list, "", AbortSignal.timeout(DEADLINE_MS)).then(find, find);
}

/**
 * No setting keeps the user's own GEMINI.md out, or the session from being saved. So the writer gets a home folder
 * that has only some of the user's settings, and links to their sign-in.
 */
export function writer(request: Prompt): Launch {
  const { folder } = request;
  const [own, home] = [geminiFolder(), join(folder, "home")];
  writeBeside(request, "home/.gemini/settings.json", JSON.stringify({ ...keptSettings(own), ...WRITER_SETTINGS }));
  for (const name of SIGN_IN_FILES) link(join(own, name), join(home, ".gemini", name));
  // Gemini CLI takes the nearest `.env` at or above its directory, and other users can write to the one above this.
  const variables = [join(own, ".env"), join(dirname(own), ".env")].find(existsSync);
  mkdirSync(join(folder, ".gemini"));
  if (variables) link(variables, join(folder, ".gemini/.env"));
  else writeBeside(request, ".gemini/.env", "");
  const policy = writeBeside(request, "policy.toml", NO_TOOLS);
  const nothingElse = ["-e", "none", "--allowed-mcp-server-names", randomUUID(), "--policy", policy];
  return {
    args: [...nothingElse, ...asSession(request), "-p", "Reply to the request above, exactly as it asks."],
    env: { GEMINI_CLI_HOME: home, GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_SANDBOX: "false" },
  };
}

function keptSettings(folder: string): Fields {
  const text = attempt(() => readFileSync(join(folder, "settings.json"), "utf8")) ?? "";
  const settings = jsonFields(text.replace(STRING_OR_COMMENT, "$1").trim());
  return Object.fromEntries(KEPT_SETTINGS.map((key) => [key, settings[key]]));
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
