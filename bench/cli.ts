import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { AGENTS } from "../lib/agents/agents.ts";
import { Store } from "../lib/store/store.ts";
import { PACKAGE, type Sandbox } from "../test/support/sandbox.ts";
import { smallSession } from "../test/support/session-builder.ts";
import { SESSIONS } from "../test/support/shared-sessions.ts";
import { handoffData } from "../test/support/stored.ts";
import { generatedLog } from "./generated-logs.ts";
import { type Figure, mb, ms, sideBySide, timed } from "./measure.ts";

const HANDNOTE = join(PACKAGE, "dist/handnote.cjs");
const STORED = 10_000;
const BYTES = 3_000_000;
/** The public log of each agent that is nearest to that size. */
const PUBLIC_LOGS = ["before-compaction", "claude-code/windows", "codex-cli/code-mode"];
const PARSE_LINES = `for (const line of require("fs").readFileSync(process.argv[1], "utf8").split("\\n"))
  if (line) JSON.parse(line)`;
const REPORT_PEAK =
  'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS * 1024))';

/** The built `handnote` as a whole process, with no writer. Its first run, which saves bytecode, is not counted. */
export async function commandLineFigures(sandbox: Sandbox): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const name of PUBLIC_LOGS) {
    const path = join(SESSIONS, `${name}.jsonl`);
    if (existsSync(path)) figures.push({ ...(await againstParsing(sandbox, name, path, 11)), atMost: 5 });
  }
  return figures;
}

/** These have several times the calls per megabyte of a real log, so their time is reported without a target. */
export async function generatedLogFigures(sandbox: Sandbox): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const agent of AGENTS) {
    const log = (bytes: number): string =>
      sandbox.file(join(sandbox.root, `${bytes}.jsonl`), generatedLog(agent, bytes, sandbox.project));
    const [name, small] = [`generated ${agent}`, log(BYTES)];
    figures.push(
      await againstParsing(sandbox, name, small, 3),
      ...(await growth(sandbox, name, small, log(BYTES * 10))),
    );
  }
  return figures;
}

/** Gives what the process wrote to standard error. */
function node({ project, env }: Pick<Sandbox, "project" | "env">, ...args: string[]): string {
  const { status, stderr } = spawnSync(process.execPath, args, { cwd: project, env, encoding: "utf8" });
  if (status !== 0) throw new Error(stderr);
  return stderr;
}

function timing(sandbox: Sandbox, ...args: string[]): () => Promise<number> {
  return () => timed(async () => node(sandbox, ...args));
}

async function againstParsing(sandbox: Sandbox, name: string, path: string, rounds: number): Promise<Figure> {
  const [bare = 0, ours = 0] = await sideBySide(
    rounds,
    timing(sandbox, "-e", PARSE_LINES, path),
    timing(sandbox, HANDNOTE, path),
  );
  return {
    name: `handnote, ${name}: against parsing`,
    value: ours / bare,
    detail: `${ms(ours)} against ${ms(bare)}, ${mb(statSync(path).size)}`,
  };
}

/** The worst case: a short session, and all the handoffs of its repository, a tenth of them its own. */
export async function withFullStore(sandbox: Sandbox): Promise<Figure> {
  const [, log] = sandbox.session(smallSession());
  const [empty, full] = [join(sandbox.root, "empty-store"), join(sandbox.root, "full-store")];
  const inStore = (home: string): Promise<number> => {
    const withHome = { project: sandbox.project, env: { ...sandbox.env, HANDNOTE_HOME: home } };
    return timed(async () => node(withHome, HANDNOTE));
  };
  await inStore(full);
  const before = process.env.HANDNOTE_HOME;
  process.env.HANDNOTE_HOME = full;
  const store = new Store(console.error);
  const [first] = store.latest(sandbox.project, 1);
  if (!first) throw new Error("handnote stored nothing");
  for (let count = 1; count < STORED; count++) {
    const session = { ...first.handoff.session, ...(count % 10 > 0 && { id: `session-${count}` }) };
    store.save(handoffData(sandbox.project, { session, text: first.handoff.text.repeat(10) }), first.checkpoint);
  }
  if (before === undefined) delete process.env.HANDNOTE_HOME;
  else process.env.HANDNOTE_HOME = before;

  const fromNothing = (): Promise<number> => {
    rmSync(empty, { recursive: true, force: true });
    return inStore(empty);
  };
  const [none = 0, many = 0] = await sideBySide(21, fromNothing, () => inStore(full));
  rmSync(log);
  return {
    name: `handnote with ${STORED.toLocaleString("en")} stored handoffs: against none`,
    value: many / none,
    atMost: 1.2,
    detail: `${ms(many)} against ${ms(none)}`,
  };
}

/** A bare `handnote` on a short Pi session, against a build whose table of agents lacks the three. */
export async function unusedAgentsFigure(sandbox: Sandbox): Promise<Figure> {
  const copy = join(sandbox.root, "three-agents");
  for (const name of ["lib", "scripts", "package.json"])
    cpSync(join(PACKAGE, name), join(copy, name), { recursive: true });
  symlinkSync(join(PACKAGE, "node_modules"), join(copy, "node_modules"));
  const table = join(copy, "lib/agents/agents.ts");
  const shorter = sandbox.read(table).replace(/^ +(?:opencode|copilot|gemini),\n/gm, "");
  if (shorter === sandbox.read(table)) throw new Error("The table of agents has changed its form.");
  sandbox.file(table, shorter);
  execFileSync(process.execPath, [join(copy, "scripts/build.js"), copy]);
  // Built anew, so that both have the bytecode of the same work.
  const whole = join(sandbox.root, "six-agents");
  execFileSync(process.execPath, [join(PACKAGE, "scripts/build.js"), whole]);
  sandbox.session(smallSession());
  const commands = [copy, whole].map((folder) => timing(sandbox, join(folder, "dist/handnote.cjs")));
  const [without = 0, ours = 0] = await sideBySide(61, ...commands);
  return {
    name: "handnote: against a build without OpenCode, Copilot and Gemini",
    value: ours / without,
    atMost: 1.03,
    detail: `${ms(ours)} against ${ms(without)}`,
  };
}

async function growth(sandbox: Sandbox, name: string, small: string, large: string): Promise<Figure[]> {
  const [short = 0, long = 0] = await sideBySide(1, timing(sandbox, HANDNOTE, small), timing(sandbox, HANDNOTE, large));
  const peak = (path: string): number =>
    Number(/\d+$/.exec(node(sandbox, "--import", REPORT_PEAK, HANDNOTE, path).trim()));
  const [low, high, { size }] = [peak(small), peak(large), statSync(large)];
  return [
    {
      name: `handnote, ${name}: time at ten times the size`,
      value: long / short,
      atMost: 10,
      detail: `${ms(long)} against ${ms(short)}`,
    },
    {
      name: `handnote, ${name}: added peak RSS against the file`,
      value: (high - low) / size,
      atMost: 2,
      detail: `${mb(high)} at ${mb(size)}; ${mb(low)} at a tenth`,
    },
  ];
}
