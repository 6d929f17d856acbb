import type { CallStep } from "../../core/record/record.ts";
import { asFields, asText, contentText } from "../../core/text/fields.ts";
import { groupBy } from "../../core/text/group.ts";
import type { Related } from "../reader.ts";
import { delegatedCalls } from "../steps.ts";
import type { Delegation } from "./calls.ts";
import type { Entry } from "./entries.ts";
import { readEntries } from "./log.ts";
import { readTranscript } from "./transcript.ts";

/** Finds each sub-agent's lines: in a file of its own, or, from older versions, inside the session's log. */
export class Subagents {
  missing: number = 0;
  private readonly related: Related;
  private readonly opened = new Set<string>();
  private readonly copies: Map<string, { line: Entry }[]>;
  private readonly sidechains: Entry[][];
  private readonly parentCalls: Set<string>;
  private prompts?: { id: string; prompt: string }[];

  constructor(entries: Entry[], related: Related) {
    this.related = related;
    const copies = entries.flatMap(({ body }) => (body.kind === "progress" ? [body] : []));
    this.copies = groupBy(copies, (copy) => copy.callId);
    const uses = entries.flatMap(({ body, isSidechain }) =>
      body.kind === "assistant" && !isSidechain ? body.uses : [],
    );
    this.parentCalls = new Set(uses.map((use) => use.id));
    this.sidechains = sidechainsIn(entries);
  }

  callsOf(delegations: Delegation[]): CallStep[] {
    return delegations.flatMap((delegation) =>
      this.logsOf(delegation).flatMap((entries) => {
        const inner = readTranscript(
          entries.filter((entry) => this.isNew(entry)),
          true,
          this.related.savedOutput,
        );
        return [...delegatedCalls(inner.steps, delegation.call), ...this.callsOf(inner.delegations)];
      }),
    );
  }

  /** A forked sub-agent's log opens with a copy of its parent's calls. */
  private isNew({ body }: Entry): boolean {
    return body.kind !== "assistant" || !body.uses.some((use) => this.parentCalls.has(use.id));
  }

  private logsOf({ call, callId, agentId, runId }: Delegation): Entry[][] {
    if (runId) return this.related.subagents().flatMap(({ id, folder }) => (folder === runId ? this.open(id) : []));
    // A resumed sub-agent goes on in the same file.
    if (agentId && this.opened.has(agentId)) return [];
    const prompt = asText(asFields(call.input).prompt).trim();
    const own = agentId ? this.open(agentId) : [];
    const logs = own.length > 0 ? own : this.inline(callId, prompt);
    // A call that never returned does not name its sub-agent, and a teammate's id is not its file's.
    const found = logs.length > 0 || agentId || call.result.kind === "blocked" ? logs : this.openByPrompt(prompt);
    if (found.length === 0 && (agentId || call.result.kind === "ok")) this.missing++;
    return found;
  }

  private open(id: string): Entry[][] {
    const lines = this.opened.has(id) ? undefined : this.related.open(id);
    if (!lines) return [];
    this.opened.add(id);
    return [readEntries(lines).entries];
  }

  private inline(callId: string, prompt: string): Entry[][] {
    const copies = this.copies.get(callId)?.map((copy) => copy.line);
    this.copies.delete(callId);
    if (copies) return [copies];
    const place = this.sidechains.findIndex(
      ([first]) => first?.body.kind === "user" && first.body.texts[0]?.trim() === prompt,
    );
    return place < 0 ? [] : this.sidechains.splice(place, 1);
  }

  private openByPrompt(prompt: string): Entry[][] {
    this.prompts ??= this.related.subagents().map(({ id }) => ({ id, prompt: this.firstPrompt(id) }));
    const isIt = (log: { id: string; prompt: string }): boolean =>
      log.prompt.includes(prompt) && !this.opened.has(log.id);
    const match = prompt ? this.prompts.find(isIt) : undefined;
    return match ? this.open(match.id) : [];
  }

  private firstPrompt(id: string): string {
    // These are compactions, which repeat the session's own lines.
    if (id.startsWith("acompact-")) return "";
    for (const line of this.related.open(id) ?? [])
      if (line.type === "user") return contentText(asFields(line.message).content);
    return "";
  }
}

function sidechainsIn(entries: Entry[]): Entry[][] {
  const roots = new Map<string | undefined, string>();
  const rootOf = ({ uuid, parent }: Entry): string => {
    const root = roots.get(parent) ?? uuid;
    roots.set(uuid, root);
    return root;
  };
  const sidechained = entries.filter((entry) => entry.isSidechain);
  return [...groupBy(sidechained, rootOf).values()];
}
