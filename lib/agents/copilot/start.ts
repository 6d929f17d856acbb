import { randomUUID } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { titleOf } from "../../core/document/title.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { asFields, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import { runWriter } from "../../system/command-writer.ts";
import { attempt, namesIn } from "../../system/files.ts";
import { promptFromFile, TAKE_OVER, withFirstPrompt, writeBeside } from "../prompts.ts";
import type { Launch, Prompt, StartRequest } from "../reader.ts";
import { sessionsFolder } from "./logs.ts";

const DEADLINE_MS = 60_000;
/** The options that choose or make a session themselves. */
const OWN_SESSION = /^(?:-[rnwC]$|--(?:resume|continue|session-id|name|connect|worktree)\b)/;
/** An empty `--available-tools=` would leave every tool on. */
const WRITER =
  "-s --available-tools=none --disable-builtin-mcps --no-custom-instructions --no-remote-export --trust-folder";

/**
 * On a terminal, Copilot CLI takes a first prompt only as an argument, and acts on each `@path` and `/skill` in it.
 * So it imports a session that holds the handoff, and resumes that. Where it cannot, the prompt names a file.
 */
export async function successor(request: StartRequest): Promise<Launch> {
  const { args, mode, folder } = request;
  const setsMode = args.some((arg) => /^--(?:mode|plan|autopilot)(?:=|$)/.test(arg));
  const all = [...(mode && !setsMode ? ["--plan"] : []), ...args];
  const id = args.some((arg) => OWN_SESSION.test(arg)) ? "" : await importSession(request).catch(() => "");
  if (id) return { args: [`--resume=${id}`, ...withFirstPrompt(all, TAKE_OVER, "--interactive")] };
  return { args: ["--add-dir", folder, ...withFirstPrompt(all, promptFromFile(request), "--interactive")] };
}

/** Only a project's settings can turn the user's hooks off for one run, and MCP servers go off only by name. */
export async function writer(request: Prompt): Promise<Launch> {
  writeBeside(request, ".github/copilot/settings.json", JSON.stringify({ disableAllHooks: true }));
  const { mcpServers } = await ask(["mcp", "list", "--json"], request.folder);
  if (!mcpServers) throw new UserFacingError("Copilot CLI did not list its MCP servers, so they cannot be turned off");
  const servers = Object.keys(asFields(mcpServers)).map((name) => `--disable-mcp-server=${name}`);
  const before = new Set(namesIn(sessionsFolder()));
  const cleanUp = (): void => {
    for (const name of namesIn(sessionsFolder()))
      if (!before.has(name)) attempt(() => removeIfRunIn(request.folder, join(sessionsFolder(), name)));
  };
  // `--no-experimental` would turn extensions off too, but is saved to the user's settings.
  return { args: [...WRITER.split(" "), ...servers], input: request.text, env: { EXTENSIONS: "false" }, cleanUp };
}

/** Copilot CLI always saves the session, and `copilot --continue` could take it for the user's. */
function removeIfRunIn(folder: string, session: string): void {
  const cwd = /^cwd: .*/m.exec(readFileSync(join(session, "workspace.yaml"), "utf8"))?.[0] ?? "";
  // The private folder's name is random, and its path may be spelled in several ways.
  if (cwd.includes(basename(folder))) rmSync(session, { recursive: true });
}

/** Gives the new session's id. */
async function importSession(request: Prompt): Promise<string> {
  const { text } = request;
  const now = new Date().toISOString();
  const about = { externalId: randomUUID(), source: { application: "handnote" }, title: titleOf(text) };
  const lines = [
    { type: "session", version: 1, ...about, createdAt: now, cwd: process.cwd() },
    { type: "message", id: "handoff", timestamp: now, role: "user", content: [{ type: "text", text }] },
  ];
  const file = writeBeside(request, "session.jsonl", lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  return asText((await ask(["sessions", "import", "--output", "json", file])).sessionId);
}

async function ask(args: string[], cwd?: string): Promise<Fields> {
  return jsonFields(await runWriter({ name: "copilot", args, cwd }, "", AbortSignal.timeout(DEADLINE_MS)));
}
