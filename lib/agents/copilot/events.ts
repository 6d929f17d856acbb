// The lines of Copilot CLI's log: where the session works, and what was said in the user's role.
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Step } from "../../core/record/record.ts";
import { asFields, asList, asText, asTime, type Fields } from "../../core/text/fields.ts";
import { attempt } from "../../system/files.ts";
import { TAKE_OVER } from "../prompts.ts";
import { firstText, injected, splitInjected, userStep } from "../steps.ts";

export interface Event {
  type: string;
  data: Fields;
  time?: number;
  isSubagent: boolean;
}

/** Older versions mark a sub-agent's events only with the call that started it. */
export function eventOf(line: Fields): Event {
  const data = asFields(line.data);
  const isSubagent = Boolean(line.agentId || data.parentToolCallId);
  return { type: asText(line.type), data, time: asTime(line.timestamp), isSubagent };
}

/** Which session a log is of, and where it works. */
export class Place {
  id: string = "";
  /** Where it started, and where it is after `/cwd` or a resume. */
  directory: string = "";
  current: string = "";
  branch?: string;

  take({ type, data, isSubagent }: Event): void {
    if (isSubagent || !type.startsWith("session.")) return;
    if (type === "session.start") this.id ||= asText(data.sessionId);
    const { cwd, branch } = type === "session.context_changed" ? data : asFields(data.context);
    // The first versions name the directory only when they ask to trust it.
    const trusted = data.infoType === "folder_trust" && /^Folder (.+) has been added/.exec(asText(data.message))?.[1];
    this.current = firstText(cwd, this.current, trusted) ?? "";
    this.directory ||= this.current;
    if (cwd) this.branch = firstText(branch);
  }

  /** Fills in what the log lacks from `workspace.yaml` beside it, and gives the session's name. */
  complete(path: string): string | undefined {
    const isInFolder = basename(path) === "events.jsonl";
    const yaml = (isInFolder && attempt(() => readFileSync(join(dirname(path), "workspace.yaml"), "utf8"))) || "";
    const value = (key: string): string | undefined =>
      new RegExp(`^${key}: (["']?)([^|>\\n].*?)\\1\\r?$`, "m").exec(yaml)?.[2];
    this.id ||= isInFolder ? basename(dirname(path)) : basename(path, ".jsonl");
    this.directory ||= value("cwd") ?? "";
    const name = value("name") ?? value("summary");
    return name === TAKE_OVER ? undefined : name;
  }
}

/** Older versions send these with no `source`. */
const MACHINE_MESSAGE =
  /^(?:<skill-context\b|You have not yet marked the task as complete|Please continue from where you left off\.$)/;
const ADDED_BLOCK = /^<(reminder|current_datetime|tagged_files|mode_changed_notice|ide_selection)>[\s\S]*?<\/\1>/gm;
const SKILL_PROMPT =
  /^Use the skill tool to invoke the ["“]?([\w:.-]+)["”]? skill, then follow the skill's instructions(?: to help with:|\.)/;

/** The step for a `user.message`. `content` is what was typed; `transformedContent` is what the model was sent. */
export function messageStep({ data, time }: Event): Step | undefined {
  const content = asText(data.content).trim();
  const source = asText(data.source) || "user";
  if (content === TAKE_OVER || source.startsWith("skill-")) return undefined;
  if (source !== "user" || data.isAutopilotContinuation || MACHINE_MESSAGE.test(content))
    return content ? injected(time, source === "user" ? "Copilot CLI" : source, content) : undefined;
  const { typed, blocks } = splitInjected(content.replace(ADDED_BLOCK, ""));
  if (!typed && blocks[0]) return injected(time, blocks[0].from, content);
  const attachments = asList(data.attachments);
  if (!typed && attachments.length === 0) return undefined;
  const attached = [...blocks.map(({ text }) => text), ...attachments.map(attachmentText)].join("\n").trim();
  const words = typed.replace(/^\[\[PLAN\]\]/, "").replace(SKILL_PROMPT, "/$1");
  return userStep(time, words, attached, attachments.filter(isImage).length);
}

/** The log holds a file's name, and not its content. */
function attachmentText({ path, filePath, url, displayName, text }: Fields): string {
  return [firstText(path, filePath, url, displayName), asText(text)].filter(Boolean).join(":\n");
}

function isImage({ mimeType, path }: Fields): boolean {
  return asText(mimeType).startsWith("image/") || /\.(?:png|jpe?g|gif|webp)$/i.test(asText(path));
}
