// Each host as its user drives it, so that one set of tests (test/e2e/verbs.test.ts) runs on all of them.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { entriesOf, Rpc, STORY, smallSession, until } from "./e2e.ts";
import { run } from "./programs.ts";
import { PACKAGE, type Sandbox } from "./sandbox.ts";
import { activeAgo } from "./stored.ts";

/**
 * A host with one session open, in which the user said "Add CSV export to the report page. Never touch migrations/."
 * and the agent wrote src/parser.ts. Its model answers a request for a story with `STORY`.
 */
export interface Driver {
  /** Runs a verb with what the user types after it, and gives all that the host said. */
  run(verb: string, ...words: string[]): Promise<string>;
  /** The text of a handoff, with a story or with no model. */
  handoff(kind: "story" | "facts"): Promise<string>;
  /** How many stories the model was asked for. */
  stories(): number;
  /** The user sends a message, and the agent answers. */
  talk(message: string): Promise<void>;
  /** Resumes these ids or files, and gives all that the new session starts with. */
  resume(...names: string[]): Promise<string>;
}

export const HOSTS: Record<string, (box: Sandbox) => Promise<Driver>> = { Pi: pi, "the command line": commandLine };

async function pi(box: Sandbox): Promise<Driver> {
  const rpc = new Rpc(box, ...box.session(smallSession()));
  return {
    run: (verb, ...words) => rpc.command(["/handoff", verb, ...words].join(" ")),
    async handoff(kind) {
      await rpc.command(kind === "story" ? "/handoff" : "/handoff --no-model");
      return rpc.handoff();
    },
    stories: () => box.model.handoffs.length,
    talk: (message) => rpc.turn(message),
    async resume(...names) {
      const [turns, drafts] = [box.model.turns.length, rpc.ui("set_editor_text").length];
      const said = await rpc.command(`/handoff resume ${names.join(" ")}`);
      // What Pi wants read first waits in its editor, for Enter.
      if (rpc.ui("set_editor_text").length > drafts && rpc.editor) await rpc.turn(rpc.editor);
      const first = await until(
        () => box.model.turns[turns],
        () => `a first prompt after: ${said}`,
      );
      await rpc.atRest();
      return first.text;
    },
  };
}

async function commandLine(box: Sandbox): Promise<Driver> {
  const builder = activeAgo(smallSession(), 60_000);
  const [, log] = box.session(builder);
  const { id } = entriesOf(log)[0];
  const [story, count] = [box.file(join(box.root, "story.md"), STORY), box.file(join(box.root, "count"), "")];
  box.env.HANDNOTE_WRITER = `printf x >> ${count}; cat ${story}`;
  const handnote = (...args: string[]) => run(box, builtCommand(), ...args);
  return {
    async run(...args) {
      const { stdout, stderr } = await handnote(...args);
      return stdout + stderr;
    },
    handoff: async (kind) => (await handnote(...(kind === "story" ? [] : ["--no-model"]))).stdout,
    stories: () => box.read(count).length,
    async talk(message) {
      const now = { timestamp: new Date().toISOString() };
      for (const entry of builder.user(message).assistant("Done.").entries.slice(-2)) {
        Object.assign(entry, now);
        if (entry.type === "message") entry.message.timestamp = Date.now();
      }
      box.file(log, builder.jsonl(box.project, id));
    },
    resume: async (...names) => (await handnote("resume", ...names)).stdout,
  };
}

let built: string | undefined;
afterAll(() => built && rmSync(built, { recursive: true }));

/** The command as it is installed, built once for each test file. */
export function builtCommand(): string {
  if (!built) {
    built = mkdtempSync(join(tmpdir(), "handnote-built-"));
    copyFileSync(join(PACKAGE, "package.json"), join(built, "package.json"));
    symlinkSync(join(PACKAGE, "node_modules"), join(built, "node_modules"));
    execFileSync(process.execPath, [join(PACKAGE, "scripts/build.js"), built]);
  }
  return join(built, "dist/handnote.cjs");
}
