import { createInterface } from "node:readline";
import { titleOf } from "../../core/document/title.ts";
import { asFields, asList, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import { startProgram } from "../../system/command-writer.ts";
import { escaper, noPlanMode, promptFromFile, TAKE_OVER } from "../prompts.ts";
import type { Launch, Prompt, StartRequest } from "../reader.ts";

/** Codex loads a skill for `$name` anywhere in a prompt, and a plugin for the link `[@name](…)`. */
const mentions = escaper(/(?<=\$|\[@)\\*(?=[\w:-])/g, "after each dollar sign that a name follows");
const READ_ONLY =
  "Codex made the session read-only, as it does in a folder that you have not trusted yet. Its /permissions changes that.";
const SERVER_DEADLINE_MS = 20_000;
/** The options that also hold for a session that is resumed. */
const WITH_VALUE = /^(?:-[msac]|--(?:model|sandbox|ask-for-approval|config|add-dir|enable|disable))$/;
const SWITCH = /^--(?:search|no-alt-screen|no-daemon|approve-for-me|yolo|dangerously-[\w-]+)$/;
/** Codex has no one switch for its tools. Its patch tool stays, and the sandbox refuses what that tries. */
const WRITER_SETTINGS = [
  ...["shell_tool", "view_image", "apps", "plugins", "hooks", "memories"].map((feature) => `features.${feature}=false`),
  ...["web_search=disabled", "agents.enabled=false", "notify=[]"],
  ...["project_doc_max_bytes=0", "skills.include_instructions=false"],
];

export const { restore } = mentions;

/**
 * On a terminal, Codex takes a first prompt only as an argument. So its own server makes a session that already holds
 * the handoff, and the terminal resumes it. Where that cannot be done, the prompt names a file.
 */
export async function successor(request: StartRequest): Promise<Launch> {
  const { text, args, mode } = request;
  const options = optionsIn(args);
  const remark = mode && noPlanMode("Codex, started this way,");
  if (options.some(([name]) => name === "exec" || name === "e"))
    return { args: [...args, "--", "-"], input: mentions.escape(text), remark };
  const canResume = options.every(([name]) => WITH_VALUE.test(name) || SWITCH.test(name));
  const settings = options.filter(([name]) => /^(?:-c|--config|--enable|--disable)$/.test(name)).flat();
  const session = canResume && (await withServer(settings, undefined, (call) => newSession(call, request)));
  if (!session) return { args: [...args, "--", promptFromFile(request)], remark };
  const staysReadOnly = session.isReadOnly && !options.some(([name]) => /^-s$|sandbox|yolo/.test(name));
  return { args: ["resume", ...args, "--", session.id, TAKE_OVER], remark: staysReadOnly ? READ_ONLY : undefined };
}

/** The user's MCP servers and skills can only be turned off by name, so Codex is asked for their names first. */
export async function writer({ text, folder }: Prompt): Promise<Launch> {
  const named = await withServer(asArguments(WRITER_SETTINGS), folder, async (call) => {
    const servers = Object.keys(asFields(asFields((await call("config/read", {})).config).mcp_servers));
    return [
      `mcp_servers={${servers.map((name) => `${JSON.stringify(name)}={enabled=false}`)}}`,
      await disabledSkills(call, text),
    ];
  });
  const settings = asArguments([...WRITER_SETTINGS, ...(named ?? [])]);
  return {
    args: ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", ...settings, "-"],
    input: named ? text : mentions.escape(text),
  };
}

export function asArguments(settings: string[]): string[] {
  return settings.flatMap((setting) => ["-c", setting]);
}

/** The setting that turns off each skill that Codex would load for this text. */
export async function disabledSkills(call: Call, text: string): Promise<string> {
  const skills = asList((await call("skills/list", {})).data).flatMap((place) => asList(place.skills));
  const mentioned = skills.filter(({ name, path }) => text.includes(`$${name}`) || text.includes(asText(path)));
  return `skills.config=[${mentioned.map(({ path }) => `{path=${JSON.stringify(path)},enabled=false}`)}]`;
}

/** Each option with its value, and each other word alone. */
function optionsIn(args: string[]): [name: string, ...value: string[]][] {
  const words = args.flatMap((arg) => /^(--[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? arg);
  const options: [string, ...string[]][] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift())
    options.push([word, ...words.splice(0, WITH_VALUE.test(word) ? 1 : 0)]);
  return options;
}

/** It names no `cwd`, since Codex would take that for the user's trust in the folder. */
async function newSession(call: Call, { text, mode }: StartRequest): Promise<{ id: string; isReadOnly: boolean }> {
  const { thread, model, reasoningEffort, sandbox } = await call("thread/start", {});
  const threadId = asText(asFields(thread).id);
  const settings = { model, reasoning_effort: reasoningEffort, developer_instructions: null };
  if (mode) await call("thread/settings/update", { threadId, collaborationMode: { mode, settings } });
  const message = { type: "message", role: "user", content: [{ type: "input_text", text }] };
  await call("thread/inject_items", { threadId, items: [message] });
  // Codex would name the session after the short prompt.
  await call("thread/name/set", { threadId, name: titleOf(text) ?? "Handoff" });
  return { id: threadId, isReadOnly: asFields(sandbox).type === "readOnly" };
}

export type Call = (method: string, params: Fields) => Promise<Fields>;

/** Talks to `codex app-server` on its standard input and output. Undefined if that fails, as with an older Codex. */
export async function withServer<T>(
  args: string[],
  cwd: string | undefined,
  use: (call: Call) => Promise<T>,
): Promise<T | undefined> {
  const server = startProgram(
    { name: "codex", args: ["app-server", ...args], cwd },
    { stdio: ["pipe", "pipe", "ignore"] },
  );
  const { stdin, stdout } = server;
  if (!stdin || !stdout) return undefined;
  const ended = new Promise((resolve) => server.on("error", resolve).on("exit", resolve));
  const reading = createInterface({ input: stdout });
  const lines = reading[Symbol.asyncIterator]();
  const deadline = setTimeout(() => {
    reading.close();
    server.kill();
  }, SERVER_DEADLINE_MS);
  stdin.on("error", () => undefined);
  let id = 0;
  const call: Call = async (method, params) => {
    stdin.write(`${JSON.stringify({ id: ++id, method, params })}\n`);
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const reply = jsonFields(line.value);
      if (reply.id !== id || "method" in reply) continue;
      if ("error" in reply) break;
      return asFields(reply.result);
    }
    throw new Error(`Codex did not carry out ${method}.`);
  };
  try {
    await call("initialize", {
      clientInfo: { name: "handnote", version: "1" },
      capabilities: { experimentalApi: true },
    });
    return await use(call);
  } catch {
    return undefined;
  } finally {
    // It finishes writing the session's log before it ends.
    stdin.end();
    await ended;
    clearTimeout(deadline);
  }
}
