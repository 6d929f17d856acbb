import { asText, type Fields } from "../../core/text/fields.ts";
import type { LogFile, LogHeader } from "../reader.ts";
import { type Event, eventOf, messageStep, Place } from "./events.ts";

export function readHeaders({ path, start, end, isWanted }: LogFile): LogHeader[] {
  const place = new Place();
  const events: Event[] = [];
  let opening: LogHeader["opening"];
  for (const line of start) {
    const event = eventOf(line);
    place.take(event);
    // Every directory's logs lie together, so most are turned down by their first line.
    if (place.directory && !isWanted(place.directory)) return [];
    if (event.isSubagent) continue;
    events.push(event);
    opening ??= requestIn(event);
    // The system prompt, which says whether a script ran the session, follows the first request.
    if (opening && /^(?:assistant|tool)\./.test(event.type)) break;
  }
  const last = end(isMessage);
  for (const event of last.map(eventOf)) {
    place.take(event);
    if (!event.isSubagent) events.push(event);
  }
  const name = place.complete(path);
  const message = last.findLast(isMessage);
  const { id, directory, branch } = place;
  return [
    {
      id,
      directory,
      name,
      opening,
      branch,
      lastActive: message && eventOf(message).time,
      isOneShot: isOneShot(events),
    },
  ];
}

function requestIn(event: Event): LogHeader["opening"] {
  const step = event.type === "user.message" ? messageStep(event) : undefined;
  return step?.kind === "user" ? { words: step.words, handoff: step.handoff } : undefined;
}

/** As with `copilot -p`, unless a person has resumed it. */
function isOneShot(events: Event[]): boolean {
  const prompts = events.filter(({ type }) => type === "system.message");
  const requests = new Set(events.flatMap(({ type, time }) => (type === "user.message" ? [time] : [])));
  const isUnattended = ({ data }: Event): boolean => asText(data.content).includes("running in non-interactive mode");
  return prompts.length > 0 && prompts.every(isUnattended) && requests.size < 2;
}

/** Not what is written when a session is only opened and closed, nor a `!` command. */
function isMessage({ type }: Fields): boolean {
  return type === "user.message" || type === "assistant.message" || type === "tool.execution_start";
}
