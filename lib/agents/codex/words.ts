import type { Step } from "../../core/record/record.ts";
import { asFields, asList, asText, type Fields } from "../../core/text/fields.ts";
import {
  deliveredHandoff,
  injected,
  isOwnCommand,
  planApproval,
  splitInjected,
  tagged,
  unplaced,
  userStep,
} from "../steps.ts";
import type { Line } from "./log.ts";

const REQUEST_HEADING = /^## My request(?: for Codex)?:[ \t]*\r?$/gm;
const PIPED_INPUT = /(?:^|\n)<stdin>\n[\s\S]*<\/stdin>$/;
const PLAN = /^(?:PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below[^\n]*)/;
const NOTICE_TAG =
  /^<(environment_context|user_instructions|recommended_plugins|skill|turn_aborted|subagent_notification|user_shell_command|user_action|hook_prompt|heartbeat|goal_context|codex_\w+)[\s>]/;
const AGENTS_FILE = /^# AGENTS\.md instructions\b/;

/** The texts of a message's or an output's content. */
export function textsIn(content: unknown): string[] {
  if (typeof content === "string") return [content];
  return asList(content).flatMap((part) => (typeof part.text === "string" ? [part.text] : []));
}

/** The message that an event reports, in either of the two formats. */
export function reportedMessage({ type, payload, time }: Line): Step | undefined {
  if (type !== "event_msg") return undefined;
  if (payload.type === "user_message" && (payload.kind ?? "plain") === "plain")
    return messageStep(
      asText(payload.message),
      asList(payload.images).length + asList(payload.local_images).length,
      time,
    );
  const item = asFields(payload.item);
  return payload.type === "item_completed" && item.type === "UserMessage" ? contentStep(item.content, time) : undefined;
}

/** What the model saw in the user's role, less all that we know to be injected. Only for logs that have no events. */
export function guessedMessage({ role, content }: Fields, time: number | undefined): Step | undefined {
  return role === "user" && !textsIn(content).some(isNotice) ? contentStep(content, time) : undefined;
}

function isNotice(text: string): boolean {
  return NOTICE_TAG.test(text.trimStart()) || AGENTS_FILE.test(text);
}

function contentStep(content: unknown, time: number | undefined): Step {
  const images = asList(content).filter((part) => /image/i.test(asText(part.type))).length;
  return messageStep(textsIn(content).join("\n"), images, time);
}

function messageStep(text: string, images: number, time: number | undefined): Step {
  // The editor or app puts open files and selections before the heading, and these may hold the heading too.
  const heading = /^\s*(?:# |<)/.test(text) ? [...text.matchAll(REQUEST_HEADING)].at(-1) : undefined;
  const message = text.slice(heading ? heading.index + heading[0].length : 0).trim();
  if (PLAN.test(message)) return planApproval(time, message.replace(PLAN, ""));
  if (isNotice(message)) return injected(time, "Codex", message);
  if (isOwnCommand(message)) return injected(time, "handoff command", message);
  const piped = PIPED_INPUT.exec(message)?.[0] ?? "";
  const { typed, blocks } = splitInjected(message.slice(0, message.length - piped.length));
  if (!typed && blocks[0]) return injected(time, blocks[0].from, message);
  const attached = [text.slice(0, heading?.index ?? 0), ...blocks.map((block) => block.text), piped];
  return userStep(time, typed, attached.join("\n").trim(), images);
}

/** The handoff in a developer message. Codex does not name the hook that added it, so our own marks must show it. */
export function hookHandoffs(item: Fields, from: string, time: number | undefined): Step[] {
  const kinds = item.content_item_kinds ?? asFields(item.internal_chat_message_metadata_passthrough).content_item_kinds;
  if (Array.isArray(kinds) && !kinds.includes("hooks.additional_context")) return [];
  return textsIn(item.content).flatMap((text) => deliveredHandoff(time, from, text));
}

/** The injected texts that a handoff can use. */
export function injectedStep(text: string, time: number | undefined): Step | undefined {
  if (AGENTS_FILE.test(text) || text.startsWith("<user_instructions>"))
    return injected(
      time,
      "AGENTS.md",
      (tagged(text, "INSTRUCTIONS") ?? tagged(text, "user_instructions") ?? text).trim(),
    );
  const [, name, path] = /^<skill>\s*<name>(.+)<\/name>(?:\s*<path>(.+)<\/path>)?/.exec(text) ?? [];
  return name && !isOwnCommand(`$${name}`)
    ? { kind: "injected", ...unplaced(time), from: "skill", text, skill: { name, path } }
    : undefined;
}

export function summaryText(message: string): string {
  return message.replace(/^Another language model started to solve this problem[^\n]*\n/, "").trim();
}

/** The oldest logs state their directory only to the model. */
export function directoryIn(text: string): string | undefined {
  if (!text.startsWith("<environment_context>")) return undefined;
  return /(?:<cwd>|Current working directory: )([^<\n]+)/.exec(text)?.[1];
}
