import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { migrateSessionEntries, SessionManager } from "@earendil-works/pi-coding-agent";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { readPiBranch, readPiLog } from "../../lib/agents/pi/record.ts";
import { session, smallSession } from "../support/session-builder.ts";

const SOURCE = { id: "s", directory: "/home/dev/app" };
const MOVES = {
  user: (builder, n) => builder.user(`said ${n}`),
  reply: (builder, n) => builder.assistant(`said ${n}`),
  hook: (builder, n) => builder.message({ role: "hookMessage", customType: "x", content: `said ${n}` }),
  call: (builder, n) => builder.bash(`touch ${n}`),
  label: (builder) => builder.add({ type: "label" }),
  compact: (builder, n, target) => builder.compact(`said ${n}`, target),
  goBack: (builder, _n, target) => Object.assign(builder, { leaf: target }),
  startOver: (builder) => Object.assign(builder, { leaf: null }),
};

function logs(version, kinds) {
  return fc.array(fc.tuple(fc.constantFrom(...kinds), fc.nat()), { maxLength: 25, size: "max" }).map((moves) => {
    const builder = session();
    moves.forEach(([kind, pick], n) => {
      MOVES[kind](builder, n, builder.entries[pick % builder.entries.length].id);
    });
    const entries = version === 1 ? builder.entries.map(asVersion1) : builder.entries;
    return [{ type: "session", id: "s", cwd: SOURCE.directory, ...(version > 1 && { version }) }, ...entries];
  });
}

function asVersion1({ id: _id, parentId: _parentId, firstKeptEntryId, ...entry }) {
  return firstKeptEntryId ? { ...entry, firstKeptEntryIndex: Number.parseInt(firstKeptEntryId, 16) } : entry;
}

it.each([
  [1, ["user", "reply", "hook", "call", "compact"]],
  [2, Object.keys(MOVES)],
  [3, Object.keys(MOVES).filter((kind) => kind !== "hook")],
])("opens a log of version %i as Pi does", (version, kinds) => {
  const property = fc.property(logs(version, kinds), (lines) => {
    const migrated = structuredClone(lines);
    migrateSessionEntries(migrated);
    const pi = SessionManager.inMemory(SOURCE.directory, undefined, migrated);
    const ours = readPiLog(lines);
    expect(ours).toEqual(readPiBranch(pi.getBranch(), SOURCE));

    const said = (value) => (JSON.stringify(value).match(/said \d+/g) ?? []).sort();
    expect(said(ours.steps.filter(({ inContext }) => inContext))).toEqual(said(pi.buildSessionProjection().messages));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

it("turns a log into a handoff in a process that cannot load Pi", () => {
  const folder = mkdtempSync(join(tmpdir(), "handnote-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const log = join(folder, "log.jsonl");
  writeFileSync(log, smallSession().jsonl(folder, "s"));
  const script = `
    import { registerHooks } from "node:module";
    registerHooks({
      resolve(name, context, next) {
        if (/^@earendil-works|^typebox/.test(name)) throw new Error("loaded " + name);
        return next(name, context);
      },
    });
    const { readSession, makeHandoff } = await import("${pathToFileURL(join(import.meta.dirname, "../../lib/index.ts"))}");
    console.log((await makeHandoff(await readSession(${JSON.stringify(log)}))).text);`;
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script], {
    encoding: "utf8",
    stdio: "pipe",
  });
  expect(printed).toMatch(/^## Context\n.*Add CSV export.*### Changed\n\n- `src\/parser\.ts`.*## Task/s);
}, 60_000);
