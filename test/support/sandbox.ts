import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { ModelServer } from "./model-server.ts";
import type { SessionBuilder } from "./session-builder.ts";
import { type ApiName, LOOPBACK_ONLY, providerAt } from "./wire.ts";

export const PACKAGE = resolve(import.meta.dirname, "../..");
/** HANDNOTE_TEST_PI names the command of another version. */
export const PI = realpathSync(process.env.HANDNOTE_TEST_PI ?? join(PACKAGE, "node_modules/.bin/pi"));

export interface SandboxOptions {
  api?: ApiName;
  /** Fields of the scripted models, or false for a Pi with no model. */
  model?: object | false;
  settings?: object;
  handoff?: object;
  env?: Record<string, string>;
}

export interface Exit {
  status: number | null;
  stdout: string;
  stderr: string;
}

export async function until<T>(
  probe: () => T | Promise<T>,
  what: () => string = () => String(probe),
): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 40_000; Date.now() < deadline; await sleep(20)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for: ${what()}`);
}

/** A home, a project and a scripted model for real Pi to run in. */
export class Sandbox {
  readonly root: string = realpathSync(mkdtempSync(join(tmpdir(), "handnote-")));
  readonly home: string = join(this.root, "home");
  readonly project: string = join(this.home, "project");
  readonly agentDir: string = join(this.home, ".pi/agent");
  readonly model = new ModelServer();
  readonly env: Record<string, string> = {
    PATH: [dirname(process.execPath), process.env.PATH].join(delimiter),
    HOME: this.home,
    PI_CODING_AGENT_DIR: this.agentDir,
    PI_OFFLINE: "1",
    LANG: "C.UTF-8",
  };
  /** The arguments that load the package. */
  load: string[] = ["-e", PACKAGE];
  readonly cleanups: (() => unknown)[] = [];

  async setUp({ api = "openai-completions", model = {}, settings, handoff, env }: SandboxOptions = {}): Promise<this> {
    mkdirSync(this.project, { recursive: true });
    Object.assign(this.env, /^(?:bedrock|google)/.test(api) && LOOPBACK_ONLY, env);
    const url = await this.model.start();
    const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
    const models = ["main", "other"].map((id) => ({
      id,
      reasoning: true,
      input: ["text", "image"],
      contextWindow: 200_000,
      maxTokens: 32_000,
      cost,
      ...model,
    }));
    const mock = { ...providerAt(url, api), models };
    if (model) this.file(join(this.agentDir, "models.json"), JSON.stringify({ providers: { mock } }));
    const defaults = model && { defaultProvider: "mock", defaultModel: "main", defaultThinkingLevel: "off" };
    const retry = { maxRetries: 1, baseDelayMs: 10, provider: { maxRetries: 0 } };
    this.file(
      join(this.agentDir, "settings.json"),
      JSON.stringify({ ...defaults, retry, transport: "sse", quietStartup: true, handoff, ...settings }),
    );
    return this;
  }

  /** Gives the user a further provider, with the same models on a server of its own. */
  async provider(name: string): Promise<ModelServer> {
    const server = new ModelServer();
    this.cleanups.push(() => server.stop());
    const url = await server.start();
    const file = join(this.agentDir, "models.json");
    const { providers } = JSON.parse(this.read(file));
    const added = { ...providerAt(url, "openai-completions"), models: providers.mock.models };
    this.file(file, JSON.stringify({ providers: { ...providers, [name]: added } }));
    return server;
  }

  /** Writes a file, relative to the project, and gives its path. */
  file(name: string, content: string | Buffer): string {
    const path = resolve(this.project, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  read(name: string): string {
    return readFileSync(resolve(this.project, name), "utf8");
  }

  /** Puts a session in Pi's store, and gives the arguments that open it. */
  session(builder: SessionBuilder): ["--session", string] {
    const id = randomUUID();
    const folder = join(this.agentDir, "sessions", `--${this.project.slice(1).replaceAll("/", "-")}--`);
    return [
      "--session",
      this.file(join(folder, `2026-01-05T09-00-00-000Z_${id}.jsonl`), builder.jsonl(this.project, id)),
    ];
  }

  /** Another extension, given as the body of its factory. */
  extension(body: string): ["-e", string] {
    return [
      "-e",
      this.file(join(this.root, `extension-${randomUUID()}.js`), `export default function (pi) { ${body} }`),
    ];
  }

  git(...args: string[]): string {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "init.defaultBranch=main"];
    return execFileSync("git", [...identity, ...args], {
      cwd: this.project,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  }

  spawn(args: string[]): ChildProcess {
    const child = spawn(process.execPath, [PI, ...args], { cwd: this.project, env: this.env });
    const exited = once(child, "exit");
    this.cleanups.push(() => child.kill("SIGKILL") && exited);
    return child;
  }

  async pi(...args: string[]): Promise<Exit> {
    const child = this.spawn(args);
    child.stdin?.end();
    const [stdout = "", stderr = ""] = await Promise.all(
      [child.stdout, child.stderr].map((stream) => (stream ? text(stream) : "")),
    );
    return { status: child.exitCode ?? (await once(child, "exit"))[0], stdout, stderr };
  }

  print(prompt: string, ...args: string[]): Promise<Exit> {
    return this.pi(...this.load, ...args, "-p", prompt);
  }

  async tearDown(): Promise<void> {
    for (const cleanup of this.cleanups.toReversed()) await cleanup();
    this.model.stop();
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }
}
