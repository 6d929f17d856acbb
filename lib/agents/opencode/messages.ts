// Brings the messages of both generations into one form. Version 1 has `{info, parts}`; version 2 has a `type`.
import { asFields, asList, asNumber, asText, contentText, type Fields } from "../../core/text/fields.ts";
import { firstText } from "../steps.ts";

export interface Session {
  id: string;
  directory: string;
  /** The directory, from the root of its repository. */
  subpath: string;
  title: string;
  parentId: string;
  /** After `/undo`: the `messageID`, and perhaps the `partID`, from which all is undone. */
  revert: Fields;
  created: number;
}

export interface Call {
  name: string;
  input: Fields;
  /** "completed" or "error" once it has ended. A command that fails is "completed" too. */
  status: string;
  output: string;
  errorType: string;
  metadata: Fields;
  time?: number;
  endedAt?: number;
}

export interface Prompt {
  kind: "prompt";
  /** Stored as typed, which a command's template and a plugin's text are too. */
  texts: string[];
  /** Marked as OpenCode's own text. */
  synthetic: string[];
  images: number;
  /** The name of a skill that it loads, or of a command that a sub-agent runs, with the text of that. */
  invokes?: { name: string; text: string };
  isQueued: boolean;
}

export interface Reply {
  kind: "reply";
  text: string;
  calls: Call[];
  /** The files that differ between OpenCode's snapshots from before and after it. */
  changed: string[];
  finish: string;
  endedAt?: number;
  error?: string;
}

type Body =
  | Prompt
  | Reply
  | { kind: "shell"; call: Call }
  | { kind: "summary"; text: string }
  | { kind: "notice"; text: string; metadata: Fields }
  | { kind: "unknown"; type: string }
  | { kind: "bookkeeping" };

export interface Message {
  body: Body;
  time?: number;
  /** OpenCode's word for a mode, such as "build" or "plan". */
  agent: string;
}

const USER_SHELL = "The following tool was executed by the user";
const KNOWN_PARTS = ["text", "reasoning", "tool", "file", "agent", "subtask", "compaction"];
const NOTHING: Body = { kind: "bookkeeping" };

export function exportedSession({ info }: Fields): Session {
  const { id, directory, location, path, subpath, title, parentID, revert, time } = asFields(info);
  return {
    id: asText(id),
    directory: asText(directory ?? asFields(location).directory),
    subpath: asText(subpath ?? path),
    title: asText(title),
    parentId: asText(parentID),
    revert: asFields(revert),
    created: asNumber(asFields(time).created) ?? 0,
  };
}

/** Undefined while the session has only the title that it was made with. */
export function nameOf({ title }: Session): string | undefined {
  return /^(?:(?:New|Child) session - \d{4}-.*)?$/.test(title) ? undefined : title;
}

export function messagesOf(stored: Fields[], session: Session): Message[] {
  const kept = withoutUndone(stored, session.revert);
  const lastReply = kept.findLastIndex(({ info }) => asFields(info).role === "assistant");
  const messages: Message[] = [];
  for (const [index, message] of kept.entries()) {
    const head = asFields(message.info ?? message);
    const [time, agent] = [asNumber(asFields(head.time).created), asText(head.agent ?? head.mode)];
    for (const body of message.info ? fromVersion1(message, index, kept) : [fromVersion2(message, session)]) {
      if (body.kind === "prompt" && lastReply >= 0 && index > lastReply)
        body.isQueued = cameDuring(kept[lastReply], time);
      messages.push({ body: asUserShell(body, kept[index - 1]), time, agent });
    }
  }
  return messages;
}

function withoutUndone(stored: Fields[], { messageID, partID }: Fields): Fields[] {
  const end = messageID ? stored.findIndex((message) => asFields(message.info ?? message).id === messageID) : -1;
  if (end < 0) return stored;
  const parts = asList(stored[end]?.parts);
  const partsKept = partID ? parts.findIndex(({ id }) => id === partID) : 0;
  return stored.slice(0, end).concat(partsKept > 0 ? { ...stored[end], parts: parts.slice(0, partsKept) } : []);
}

function fromVersion1(message: Fields, index: number, all: Fields[]): Body[] {
  const [info, parts] = [asFields(message.info), asList(message.parts)];
  const unknown = parts
    .filter((part) => (part.text ?? part.content) && !KNOWN_PARTS.includes(asText(part.type)))
    .map(({ type }): Body => ({ kind: "unknown", type: asText(type) }));
  if (info.role === "user") return [isShellMark(message) ? NOTHING : promptOf1(parts, index, all), ...unknown];
  if (info.role !== "assistant") return info.role ? [{ kind: "unknown", type: asText(info.role) }] : [];

  const text = contentText(parts.filter((part) => !part.ignored)).trim();
  const calls = parts.filter((part) => part.type === "tool").map(callOf);
  const [error, endedAt] = [errorOf(info.error), asNumber(asFields(info.time).completed)];
  if (info.summary === true && !error) return [text && (info.finish || endedAt) ? { kind: "summary", text } : NOTHING];
  const changed = parts.flatMap((part) => (part.type === "patch" ? textsIn(part.files) : []));
  return [{ kind: "reply", text, calls, changed, finish: asText(info.finish), endedAt, error }, ...unknown];
}

/** Version 1 stores a `!` command as a fixed sentence and then a reply with one call. An upgrade keeps it so. */
function asUserShell(body: Body, previous: Fields | undefined): Body {
  if (body.kind !== "reply" || body.finish || !body.calls[0]) return body;
  return isShellMark(previous) ? { kind: "shell", call: body.calls[0] } : body;
}

function isShellMark(message: Fields | undefined): boolean {
  return (message?.text ?? asList(message?.parts)[0]?.text) === USER_SHELL;
}

function promptOf1(parts: Fields[], index: number, all: Fields[]): Body {
  // After a request that was too large, OpenCode compacts and then stores a copy of the user's message.
  const isCopy =
    asFields(all[index - 1]?.info).summary === true &&
    !asFields(all[index - 1]?.info).error &&
    asList(all[index - 2]?.parts).some((part) => part.type === "compaction" && part.overflow);
  if (isCopy) return NOTHING;
  // Plugins show their notices as `ignored` parts, which the model never gets.
  const texts = parts.filter((part) => part.type === "text" && !part.ignored);
  const subtask = parts.find((part) => part.type === "subtask");
  return {
    kind: "prompt",
    // A comment on a line of code, from the desktop app, is stored inside OpenCode's own sentence.
    texts: texts.map((part) =>
      asText(part.synthetic ? asFields(asFields(part.metadata).opencodeComment).comment : part.text),
    ),
    synthetic: texts.flatMap((part) => (part.synthetic ? asText(part.text) : [])),
    images: parts.filter((part) => isImage(part) && !part.synthetic).length,
    invokes: subtask && { name: asText(subtask.command ?? subtask.agent), text: asText(subtask.prompt) },
    isQueued: false,
  };
}

/** Version 1 stores a message at once, also while the agent works. Only a later reply has seen it. */
function cameDuring(reply: Fields | undefined, sent: number = 0): boolean {
  const { time, finish } = asFields(reply?.info);
  const ended = asNumber(asFields(time).completed);
  return ended === undefined ? !finish : sent < ended;
}

function fromVersion2(message: Fields, { subpath }: Session): Body {
  const [text, endedAt] = [asText(message.text), asNumber(asFields(message.time).completed)];
  switch (message.type) {
    case "user": {
      const [files, [skill]] = [asList(message.files), asList(message.skills)];
      const attached = files.filter(({ mime }) => asText(mime).startsWith("text/"));
      return {
        kind: "prompt",
        texts: [text],
        synthetic: attached.map(({ name, data }) => `${asText(name)}:\n${Buffer.from(asText(data), "base64")}`),
        images: files.filter(isImage).length,
        invokes: skill && { name: asText(skill.name), text: asText(skill.text) },
        isQueued: message.queued === true,
      };
    }
    case "skill":
      return {
        kind: "prompt",
        texts: [],
        synthetic: [],
        images: 0,
        invokes: { name: asText(message.name), text },
        isQueued: false,
      };
    case "assistant": {
      const calls = asList(message.content)
        .filter(({ type }) => type === "tool")
        .map(callOf);
      const toRoot = subpath
        .split(/[\\/]/)
        .filter((name) => name && name !== ".")
        .map(() => "../")
        .join("");
      const changed = textsIn(asFields(message.snapshot).files).map((file) => `${toRoot}${file}`);
      const [finish, error] = [asText(message.finish), errorOf(message.error)];
      return { kind: "reply", text: contentText(message.content).trim(), calls, changed, finish, endedAt, error };
    }
    case "shell":
      return { kind: "shell", call: userShellOf(message) };
    case "compaction":
      return message.status === "running" || message.status === "failed"
        ? NOTHING
        : { kind: "summary", text: asText(message.summary) };
    case "synthetic":
    case "system":
      return isShellMark(message) ? NOTHING : { kind: "notice", text, metadata: asFields(message.metadata) };
    // A turn can fail before any reply begins.
    case "idle":
      if (message.outcome !== "failed" && message.outcome !== "interrupted") return NOTHING;
      return {
        kind: "reply",
        text: "",
        calls: [],
        changed: [],
        finish: "error",
        error: errorOf(message.error ?? { type: "aborted" }),
      };
    default:
      return (message.text ?? message.content) ? { kind: "unknown", type: asText(message.type) } : NOTHING;
  }
}

function userShellOf({ command, exit, status, output, time }: Fields): Call {
  const state = {
    status: status === "running" ? status : "completed",
    input: { command },
    output: firstText(output, asFields(output).output),
    metadata: { exit, timeout: status === "timeout", signal: status === "killed" },
  };
  return callOf({ name: "shell", state, time });
}

function callOf(part: Fields): Call {
  const state = asFields(part.state);
  const [time, error, metadata] = [asFields(state.time ?? part.time), asFields(state.error), asFields(state.metadata)];
  return {
    name: asText(part.tool ?? part.name),
    input: asFields(state.input),
    status: asText(state.status),
    output: firstText(state.error, error.message, state.output, contentText(state.content), metadata.output) ?? "",
    errorType: asText(error.type),
    metadata,
    time: asNumber(time.start ?? time.created),
    endedAt: asNumber(time.end ?? time.completed),
  };
}

function errorOf(value: unknown): string | undefined {
  if (!value) return undefined;
  const { name, type, message, data } = asFields(value);
  if (name === "MessageAbortedError" || type === "aborted") return "stopped by the user";
  if (name === "MessageOutputLengthError") return "the reply reached its length limit";
  return firstText(message, asFields(data).message, name, type, value) ?? "an error";
}

function isImage({ mime }: Fields): boolean {
  return asText(mime).startsWith("image/");
}

function textsIn(value: unknown): string[] {
  return Array.isArray(value) ? value.map(asText).filter(Boolean) : [];
}
