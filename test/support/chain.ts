import type { HandoffData } from "../../lib/core/ledger/items.ts";
import { made } from "./pipeline.ts";
import { type RecordBuilder, record } from "./record-builder.ts";

/** One machine's store, in memory, and the sessions that are handed off on it. */
export class Machine {
  readonly handoffs = new Map<string, HandoffData>();
  readonly files = new Map<string, string>();
  private sessions = 0;

  byId = (id: string) => structuredClone(this.handoffs.get(id));
  readFile = (path: string) => this.files.get(path);

  session(): RecordBuilder {
    const builder = record();
    builder.record.source.id = `s${++this.sessions}`;
    return builder;
  }

  async handOff(builder: RecordBuilder, reply?: string, extra: object = {}) {
    const result = await made(builder, reply, "", { lookup: this, ...extra });
    this.handoffs.set(result.data.id, JSON.parse(JSON.stringify(result.data)));
    return result;
  }
}

/** A writer's reply, with a list under each of the given headings. */
export function reply(lists: Record<string, string[]> = {}): string {
  const own = ["Standing instructions", "Withdrawn instructions", "Outdated items", "Files involved"];
  const write = (titles: string[], hashes: string) =>
    titles.map((title) => `${hashes} ${title}\n${lists[title]?.map((item) => `- ${item}`).join("\n") || "None"}\n`);
  const titles = Object.keys(lists);
  return [
    "## Context\n",
    ...(lists.Goal ? [] : ["### Goal\nAdd the export.\n"]),
    ...write(
      titles.filter((title) => !own.includes(title)),
      "###",
    ),
    "## Task\n1. Go on.\n",
    ...write(
      titles.filter((title) => own.includes(title)),
      "##",
    ),
  ].join("");
}

export function itemWith(data: HandoffData, words: string) {
  const found = data.items.find(({ text }) => text.includes(words));
  if (!found) throw new Error(`No item has "${words}".`);
  return found;
}
