// What a successor is given: the last handoff of a cut, with a story or without, and what recall adds to it.
import { writeStory } from "../../lib/app/write-story.ts";
import type { HandoffData } from "../../lib/core/ledger/items.ts";
import { buildHandoff } from "../../lib/core/pipeline/build-handoff.ts";
import { search, searchableItem, searchableSteps, writeHits } from "../../lib/core/recall/search.ts";
import type { SessionRecord, Step } from "../../lib/core/record/record.ts";
import { sessionScrubber } from "../../lib/core/record/texts.ts";
import { splitTyped } from "../../lib/core/record/user-message.ts";
import { openDisk } from "../../lib/system/disk.ts";
import type { Cut } from "./cuts.ts";
import type { Models } from "./models.ts";

/** Each part begins with the handoff of the one before. A handoff is kept, since its id is random. */
export async function lastHandoff(
  models: Models,
  name: string,
  { parts }: Cut,
  hasStory: boolean,
): Promise<HandoffData> {
  const stored: HandoffData[] = [];
  for (const [hop, part] of parts.entries()) {
    const label = `${name}.${hasStory ? "story" : "facts"}${hop + 1}`;
    const record = afterHandoff(stored.at(-1)?.text, part);
    const make = async (writer?: (request: string) => Promise<string>): Promise<string> => {
      const { data, draft } = await buildHandoff({
        record,
        disk: openDisk(record.source, record.source.directory),
        lookup: { byId: (id) => stored.find((one) => one.id === id), readFile: () => undefined },
        goal: "",
        brief: false,
        writeStory: (input) => writeStory(input, { writer }),
      });
      return JSON.stringify({ ...data, failure: draft.kind === "failed" ? draft.cause : undefined });
    };
    const request = async (): Promise<string> => {
      const requests: string[] = [];
      await make(async (text) => String(requests.push(text)));
      return requests[0] ?? "";
    };
    const reply = hasStory ? await models.ask(label, request) : undefined;
    const data = JSON.parse(await models.kept(`${label}.json`, () => make(reply ? async () => reply : undefined)));
    if (data.failure) throw new Error(`${label}.out.md was turned down: ${data.failure}`);
    await models.kept(`${label}.handoff.md`, async () => data.text);
    stored.push(data);
  }
  return stored.at(-1) as HandoffData;
}

function afterHandoff(text: string | undefined, part: SessionRecord): SessionRecord {
  const [first] = part.steps;
  if (!text || !first) return part;
  const pasted: Step = {
    kind: "user",
    ...splitTyped(text),
    attached: "",
    images: 0,
    at: first.at - 1,
    time: first.time,
    inContext: true,
  };
  return { ...part, steps: [pasted, ...part.steps] };
}

/** What the recall tool answers to each query. */
export function recalled({ parts }: Cut, { items }: HandoffData, queries: string[]): string {
  const logs = parts
    .toReversed()
    .flatMap(({ steps, source }, at) => searchableSteps(steps, `${at + 1} sessions back`, source.id));
  const scrub = sessionScrubber(parts.flatMap(({ steps }) => steps));
  const sources = [...items.map(searchableItem), ...logs];
  return queries
    .map((query) => `<recall query=${JSON.stringify(query)}>\n${writeHits(search(query, sources, scrub))}\n</recall>`)
    .join("\n\n");
}
