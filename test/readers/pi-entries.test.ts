import { join } from "node:path";
import { expect, it } from "vitest";
import { parseEntry } from "../../lib/agents/pi/entries.ts";
import { entriesOf } from "../support/rpc.ts";

// Written by the release that added these fields and the name entry to version 1. Never change it.
const entries = entriesOf(join(import.meta.dirname, "../fixtures/v1-additions/taken-over.jsonl"));

it("reads the later additions to version 1 whole", () => {
  const read = entries.map(({ customType, data }) => parseEntry(customType, data));
  expect(read).toEqual(entries.map(({ data }) => data));
  expect(read.flatMap((data) => Object.keys(data ?? {}))).toEqual(
    expect.arrayContaining(["log", "name", "brief", "writer", "insteadOf", "failed", "verb"]),
  );
});

it("reads a successor's tools and a switch's pending messages whole", () => {
  const stored = entriesOf(join(import.meta.dirname, "../fixtures/v1-additions/narrowed-part.jsonl")).filter(
    ({ type }) => type === "custom",
  );
  const read = stored.map(({ customType, data }) => parseEntry(customType, data));
  expect(read).toEqual(stored.map(({ data }) => data));
  expect(read.flatMap((data) => Object.keys(data ?? {}))).toEqual(
    expect.arrayContaining(["tools", "withheld", "messages"]),
  );
});

it("reads a checkpoint that was stored under an id, and made for a compaction, whole", () => {
  const stored = entriesOf(join(import.meta.dirname, "../fixtures/v1-additions/compacted.jsonl"));
  const { data } = stored.find(({ customType }) => customType === "handoff-checkpoint");
  expect(parseEntry("handoff-checkpoint", data)).toEqual({ ...data, id: "e912774e65e5", trigger: "compaction" });
});
