// Replays Gemini CLI's log, which is a list of changes to a conversation or, in the older format, one JSON document.
import { basename, dirname, posix, win32 } from "node:path";
import { asFields, asList, asText, asTime, type Fields } from "../../core/text/fields.ts";
import { sha256 } from "../../system/files.ts";
import type { Lines } from "../reader.ts";
import { directoryOf } from "./logs.ts";

export interface Message {
  id: string;
  /** `user`, `gemini`, or a notice: `info`, `warning` or `error`. */
  type: string;
  time?: number;
  /** The text parts, without the model's thoughts. */
  texts: string[];
  /** What the user typed, where the model was sent something else. */
  displayed?: string;
  images: number;
  /** The model has just written it. A copy of a reply has a list of parts in the place of its text. */
  isWritten: boolean;
  calls: Fields[];
  responses: Fields[];
  /** It is the first after the session was opened again, which a compaction also does. */
  followsOpening?: boolean;
  /** It repeats an earlier message, which is named if it could be found. */
  copy?: { of?: string };
}

const NOTICES = ["info", "warning", "error"];

export function messageOf(line: Fields): Message {
  const parts = partsOf(line.content);
  const displayed = textsOf(partsOf(line.displayContent)).join("");
  return {
    id: asText(line.id),
    type: asText(line.type),
    time: asTime(line.timestamp),
    texts: textsOf(parts),
    displayed: displayed || undefined,
    images: parts.filter((part) => asText(asFields(part.inlineData).mimeType).startsWith("image/")).length,
    isWritten: line.type === "gemini" && (typeof line.content === "string" || "model" in line),
    calls: asList(line.toolCalls ?? parts.flatMap((part) => part.functionCall ?? [])).map(withoutDisplay),
    responses: asList(parts.flatMap((part) => part.functionResponse ?? [])),
  };
}

/** The messages of a line: itself, or those of a document or of a history that was set whole. */
export function messagesIn(line: Fields): Fields[] {
  return typeof line.id === "string" ? [line] : asList(line.messages ?? asFields(line.$set).messages);
}

export function partsOf(content: unknown): Fields[] {
  return [content ?? []].flat().map((part) => (typeof part === "string" ? { text: part } : asFields(part)));
}

function textsOf(parts: Fields[]): string[] {
  return parts.flatMap(({ text, thought }) => (typeof text === "string" && !thought ? [text] : []));
}

/** A call's display holds whole files, or a terminal's screen. Only the file's path or the last line is of use. */
function withoutDisplay({ resultDisplay: shown, ...call }: Fields): Fields {
  const rowText = (row: unknown): string =>
    asList(row)
      .map(({ text }) => text)
      .join("");
  const end = Array.isArray(shown) ? rowText(shown.findLast((row) => rowText(row).trim())) : asText(shown);
  return { ...call, filePath: asFields(shown).filePath, shownEnd: end.trimEnd().slice(-40) };
}

export function isSummary({ type, texts: [text = ""] }: Message): boolean {
  return (
    type === "user" &&
    (/^\s*(?:```\w*\s*)?<(?:state_snapshot|scratchpad)>|^### \[System Note: Conversation/.test(text) ||
      /<\/state_snapshot>\s*(?:```\s*)?$/.test(text.slice(-40)))
  );
}

/** The conversation as it happened: with what a compaction removed, and without what the user rewound. */
export class Log {
  readonly header: Fields = {};
  readonly unknownTypes: string[] = [];
  private readonly list: Message[] = [];
  private readonly places = new Map<string, number>();
  /** The place from which messages were added since the history was last replaced. */
  private settled: number = 0;
  /** A `$rewindTo`, which the next line explains. */
  private rewindTo?: string;
  private wasOpened: boolean = false;

  constructor(lines: Lines) {
    for (const line of lines) this.take(line);
    this.rewind({});
    this.markUnsettledCopies();
  }

  messages(): Message[] {
    return this.list.filter((message) => !message.copy);
  }

  private take(line: Fields): void {
    this.rewind(line);
    const { messages, ...changes } = line.$set ? asFields(line.$set) : line;
    if (typeof line.$rewindTo === "string") this.rewindTo = line.$rewindTo;
    // Its `updates` only shorten old results to save tokens.
    else if (line.$patch) this.markCopies([asFields(line.$patch).removeIds ?? []].flat().map(asText));
    else if (typeof line.id === "string") this.add(line);
    else if (line.$set || "sessionId" in line) {
      Object.assign(this.header, changes);
      this.wasOpened ||= "sessionId" in changes;
      if (messages) this.setHistory(asList(messages));
    } else this.unknownTypes.push(Object.keys(line)[0] ?? "{}");
  }

  /** A message is written again whenever it grows. */
  private add(line: Fields): void {
    const message = messageOf(line);
    if (message.type !== "user" && message.type !== "gemini" && !NOTICES.includes(message.type)) {
      if (line.content) this.unknownTypes.push(message.type);
      return;
    }
    const place = (message.id ? this.places.get(message.id) : undefined) ?? this.list.length;
    const earlier = this.list[place];
    message.copy = earlier?.copy;
    message.followsOpening = earlier ? earlier.followsOpening : this.wasOpened;
    this.wasOpened = false;
    this.list[place] = message;
    this.places.set(message.id, place);
  }

  /** Some versions write the whole history again, where current ones write a `$patch`. */
  private setHistory(lines: Fields[]): void {
    const kept = new Set(lines.map(({ id }) => id));
    const removed = this.list.flatMap(({ id }) => (kept.has(id) ? [] : [id]));
    for (const line of lines) if (!line.id || !this.places.has(asText(line.id))) this.add(line);
    this.markCopies(removed);
  }

  /** To replace its history, Gemini CLI adds a summary and copies of the recent messages, then removes all before. */
  private markCopies(removedIds: string[]): void {
    const places = removedIds.flatMap((id) => this.places.get(id) ?? []);
    if (places.length === 0) return;
    const from = places.reduce((last, place) => Math.max(last, place + 1), this.settled);
    const added = this.list.slice(from);
    const key = ({ type, texts, calls }: Message): string => `${type} ${calls[0]?.id ?? texts[0]?.trim()}`;
    const removed = added.length > 0 ? places.flatMap((place) => this.list[place] ?? []) : [];
    const originals = new Map(removed.map((message) => [key(message), message.copy?.of ?? message.id]));
    const summary = added.findLastIndex(isSummary);
    for (const [place, message] of added.entries()) {
      if (place === summary || NOTICES.includes(message.type)) continue;
      const of = originals.get(key(message));
      if (summary >= 0 ? place > summary : of !== undefined) message.copy = { of };
    }
    this.settled = this.list.length;
  }

  /** For a log that ends in the middle of a compaction. */
  private markUnsettledCopies(): void {
    const summary = this.list.findLastIndex((message) => message.isWritten || isSummary(message));
    if (summary < this.settled || this.list[summary]?.isWritten) return;
    const earlier = new Set(this.list.slice(0, summary).map(({ texts }) => texts[0]));
    for (const message of this.list.slice(summary + 1))
      if (message.type === "gemini" || earlier.has(message.texts[0])) message.copy = {};
  }

  /**
   * Gemini CLI also takes back a request that failed or was stopped, and then updates the header at once.
   * That request stays, since it is the work that was left unfinished.
   */
  private rewind(next: Fields): void {
    if (this.rewindTo === undefined) return;
    const target = this.places.get(this.rewindTo);
    this.rewindTo = undefined;
    if (target === undefined) return;
    const last = this.list.findLast(({ type }, place) => place < target || !NOTICES.includes(type));
    const isAnswered = last?.type === "gemini" && last.calls.length === 0 && last.texts.join("") !== "";
    if ("lastUpdated" in asFields(next.$set) && !isAnswered) return;
    const from = this.places.get(this.list[target]?.copy?.of ?? "") ?? target;
    const dropped = this.list.splice(from);
    for (const { id } of dropped) this.places.delete(id);
    // The summary lies between a message and its copy, and tells of what came before both.
    for (const summary of dropped.slice(0, target - from).filter(isSummary))
      this.places.set(summary.id, this.list.push(summary) - 1);
    this.settled = Math.min(this.settled, this.list.length);
  }
}

/** The log does not state where the session works. Its folder does, and a log that was copied elsewhere has clues. */
export function sessionDirectory(path: string, header: Fields, messages: Message[]): string {
  const filed = basename(dirname(path)) === "chats" ? directoryOf(dirname(dirname(path))) : undefined;
  if (filed) return filed;
  const stated = messages.flatMap(statedDirectories);
  const paths = messages.flatMap(({ calls }) =>
    calls.map(({ filePath, args }) => asText(filePath ?? asFields(args).file_path ?? asFields(args).absolute_path)),
  );
  const tried = new Set<string>();
  for (let folder of [process.cwd(), ...stated, ...paths])
    for (; !tried.has(folder); folder = (folder.startsWith("/") ? posix : win32).dirname(folder)) {
      if (sha256(folder) === header.projectHash) return folder;
      tried.add(folder);
    }
  return stated[0] ?? "";
}

function statedDirectories({ type, texts: [text = ""], calls }: Message): string[] {
  const context = type === "user" && text.startsWith("<session_context>") ? text : "";
  const listed = /(?:Workspace Directories:\*\*\s+- |working in the directory: )(.+)/.exec(context)?.[1];
  const fromCalls = calls.map(({ description, filePath, args }) => {
    const [whole, given] = [asText(filePath), asText(asFields(args).file_path)];
    if (given && whole.replaceAll("\\", "/").endsWith(`/${given}`)) return whole.slice(0, -given.length - 1);
    return /\[current working directory (.+?)\]/.exec(asText(description))?.[1];
  });
  return [listed, ...fromCalls].filter((directory) => directory !== undefined);
}
