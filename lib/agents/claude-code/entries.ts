import type { Fields } from "../../core/text/fields.ts";
import { asFields, asList, asText, asTime, contentText } from "../../core/text/fields.ts";

/** What we keep of a chained line. Thinking, images and the copies of whole files are most of a log, and are dropped. */
export interface Entry {
  uuid: string;
  parent?: string;
  time?: number;
  cwd: string;
  isSidechain: boolean;
  /** Set when the line shows whether plan mode is on. */
  isPlanning?: boolean;
  body: Body;
}

export type Body =
  | { kind: "assistant"; messageId: string; text: string; uses: ToolUse[]; isError: boolean; stopReason: string }
  | Said
  | { kind: "summary"; text: string }
  | { kind: "boundary"; keepsSegment: boolean }
  /** Text from a hook or from our plugin, which may hold a handoff. */
  | { kind: "hook"; from: string; text: string }
  /** A background job's state, in the form of a notification. */
  | { kind: "job"; text: string }
  | { kind: "instructions"; files: { path: string; text: string }[] }
  /** A file that the user named with `@`, or that came back after a compaction. */
  | { kind: "file"; path: string; text: string }
  /** A copy of one line of a sub-agent. */
  | { kind: "progress"; callId: string; line: Entry }
  | { kind: "link" };

/** Anything in the user's role. */
export interface Said {
  kind: "user";
  texts: string[];
  images: number;
  results: ToolResult[];
  /** Set when the line itself says that no person wrote it. */
  from?: string;
  /** The line says that it came from the keyboard. */
  isTyped?: boolean;
  /** It came in the middle of a turn. */
  isQueued?: true;
  /** It was still in the queue when the log ended. */
  isWaiting?: true;
  /** The plan that the user approved, and what they said with it. */
  plan?: { text: string; feedback: string };
  /** The `Skill` call whose body this is. */
  callId?: string;
}

export interface ToolUse {
  id: string;
  name: string;
  input: Fields;
}

export interface ToolResult {
  callId: string;
  text: string;
  isError: boolean;
  /** Set when the line itself says that the call was refused, or stopped while it ran. */
  ending?: "blocked" | "interrupted";
  details: Fields;
}

/** As `Said.from`, for a prompt that our own plugin submitted. */
export const OUR_PLUGIN = "handoff plugin";

const OUR_NAME = /^handoff(?:@|$)/;
const PLANNING_ATTACHMENTS = new Map([
  ["plan_mode", true],
  ["plan_mode_reentry", true],
  ["plan_mode_exit", false],
]);
const LINK: Body = { kind: "link" };
const KEPT_DETAILS =
  `structuredPatch backgroundTaskId interrupted returnCodeInterpretation agentId status isAsync taskId
  runId task tasks success answers annotations response afkTimeoutMs plan persistedOutputPath`.split(/\s+/);

export function entryOf(line: Fields): Entry {
  return {
    uuid: asText(line.uuid),
    parent: asText(line.parentUuid ?? line.logicalParentUuid) || undefined,
    time: asTime(line.timestamp),
    cwd: asText(line.cwd),
    isSidechain: line.isSidechain === true,
    isPlanning: planningIn(line),
    body: bodyOf(line),
  };
}

function planningIn({ permissionMode, planContent, attachment }: Fields): boolean | undefined {
  if (planContent) return false;
  if (permissionMode) return permissionMode === "plan";
  return attachment ? PLANNING_ATTACHMENTS.get(asText(asFields(attachment).type)) : undefined;
}

function bodyOf(line: Fields): Body {
  const message = asFields(line.message);
  if (line.type === "assistant") return assistantBody(line, message);
  if (line.type === "user") return userBody(line, message.content);
  if (line.type === "attachment") return attachmentBody(asFields(line.attachment));
  if (line.subtype === "local_command")
    return said(line.content, /^\s*<command-/.test(asText(line.content)) ? undefined : "local-command-stdout");
  if (line.subtype === "compact_boundary") {
    const { preservedSegment, preservedMessages } = asFields(line.compactMetadata);
    return { kind: "boundary", keepsSegment: Boolean(preservedSegment ?? preservedMessages) };
  }
  const data = asFields(line.data);
  if (data.type !== "agent_progress") return LINK;
  const copy = entryOf({ cwd: line.cwd, timestamp: line.timestamp, ...asFields(data.message) });
  return { kind: "progress", callId: asText(line.parentToolUseID), line: copy };
}

function assistantBody(line: Fields, { id, content, model, stop_reason }: Fields): Body {
  const isError = line.isApiErrorMessage === true;
  // Such as "No response requested.", which Claude Code writes itself when a session is resumed.
  if (model === "<synthetic>" && !isError) return LINK;
  const uses = asList(content)
    .filter((block) => block.type === "tool_use")
    .map((block) => ({ id: asText(block.id), name: asText(block.name), input: asFields(block.input) }));
  const messageId = asText(id) || asText(line.uuid);
  return { kind: "assistant", messageId, text: contentText(content), uses, isError, stopReason: asText(stop_reason) };
}

function userBody(line: Fields, content: unknown): Body {
  if (line.isCompactSummary) return { kind: "summary", text: contentText(content) };
  const results = asList(content)
    .filter((block) => block.type === "tool_result")
    .map((block) => toolResult(block, line));
  return {
    ...said(content, senderOf(line)),
    results,
    isTyped: line.promptSource === "typed",
    plan: line.planContent ? { text: asText(line.planContent), feedback: asText(line.planFeedback) } : undefined,
    callId: asText(line.sourceToolUseID) || undefined,
  };
}

export function said(content: unknown, from: string | undefined): Said {
  const blocks = asList(content);
  const texts = typeof content === "string" ? [content] : blocks.map((block) => asText(block.text)).filter(Boolean);
  return { kind: "user", texts, images: blocks.filter((block) => block.type === "image").length, results: [], from };
}

function senderOf(line: Fields): string | undefined {
  const { kind, name, asUser } = asFields(line.origin);
  // As the user, our plugin sends only a handoff, and messages that the user typed while it was written.
  if (kind === "plugin" && OUR_NAME.test(asText(name))) return asUser ? undefined : OUR_PLUGIN;
  if (kind && kind !== "human") return asText(kind);
  if (line.rowSource === "hook") return "hook";
  const isHarness = line.isMeta || line.isSidechain || line.promptSource === "system" || line.rowSource === "harness";
  return isHarness ? "Claude Code" : undefined;
}

function toolResult(block: Fields, line: Fields): ToolResult {
  const all = asFields(line.toolUseResult);
  const details: Fields = {};
  for (const key of KEPT_DETAILS) if (key in all) details[key] = all[key];
  return {
    callId: asText(block.tool_use_id),
    // A sub-agent's report stands here without the notes that Claude Code puts around it.
    text: (all.agentId ? contentText(all.content) : "") || contentText(block.content),
    isError: block.is_error === true,
    ending: line.toolCallEnded === "stopped_during_run" ? "interrupted" : line.toolDenialKind ? "blocked" : undefined,
    details,
  };
}

function attachmentBody(attachment: Fields): Body {
  const instructions = (files: Fields[]): Body => ({
    kind: "instructions",
    files: files.map((file) => ({ path: asText(file.path), text: asText(file.content) })),
  });
  const content = asFields(attachment.content);
  switch (attachment.type) {
    case "queued_command": {
      const mode = asText(attachment.commandMode) || "prompt";
      return {
        ...said(attachment.prompt, senderOf(attachment) ?? (mode === "prompt" ? undefined : mode)),
        isQueued: true,
      };
    }
    case "plugin_note":
      if (!OUR_NAME.test(asText(attachment.plugin))) return LINK;
      return { kind: "hook", from: OUR_PLUGIN, text: noteText(attachment.content) || noteText(attachment.heldContent) };
    case "hook_additional_context":
      return { kind: "hook", from: "hook", text: noteText(attachment.content) };
    case "task_status":
      return { kind: "job", text: `<task-id>${attachment.taskId}</task-id><status>${attachment.status}</status>` };
    case "instructions":
      return instructions(asList(attachment.files));
    case "nested_memory":
      return instructions([content]);
    case "file":
      return { kind: "file", path: asText(attachment.filename), text: asText(asFields(content.file).content) };
    default:
      return LINK;
  }
}

function noteText(content: unknown): string {
  return [content]
    .flat()
    .map((part) => asText(asFields(part).text ?? part))
    .join("\n\n");
}
