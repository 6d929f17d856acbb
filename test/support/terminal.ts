import { execFile, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { PI, type Sandbox, until } from "./sandbox.ts";

export function pathOf(program: string): string {
  return spawnSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).stdout.trim();
}

/** Real Pi, or else a shell script, in a tmux server of its own. */
export class Terminal {
  private readonly sandbox: Sandbox;

  constructor(sandbox: Sandbox, args: string[] | { script: string } = [], columns: number = 140, rows: number = 50) {
    this.sandbox = sandbox;
    const config = sandbox.file(
      join(sandbox.root, "tmux.conf"),
      "set -g extended-keys on\nset -g set-clipboard on\nset -s escape-time 0\nset -g default-terminal tmux-256color\n",
    );
    this.tmux(
      "-f",
      config,
      "new-session",
      "-d",
      "-x",
      `${columns}`,
      "-y",
      `${rows}`,
      "-c",
      sandbox.project,
      ...("script" in args ? ["sh", "-c", args.script] : [process.execPath, PI, ...sandbox.load, ...args]),
    );
    sandbox.cleanups.push(() => this.isRunning() && this.tmux("kill-server"));
  }

  tmux(...args: string[]): string {
    const env = { ...this.sandbox.env, COLORTERM: "truecolor" };
    return execFileSync(pathOf("tmux"), ["-u", "-S", join(this.sandbox.root, "tmux.socket"), ...args], {
      env,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  isRunning(): boolean {
    return spawnSync("tmux", ["-S", join(this.sandbox.root, "tmux.socket"), "has-session"]).status === 0;
  }

  screen(...options: string[]): string {
    return this.tmux("capture-pane", "-p", ...options);
  }

  /** Waits for text on the screen, wherever the lines wrap. */
  shows(pattern: RegExp): Promise<string> {
    const flowing = (): string => this.screen().replace(/\s+/g, " ");
    return until(
      () => (pattern.test(flowing()) ? flowing() : undefined),
      () => `${pattern} in\n${this.screen()}`,
    );
  }

  async type(text: string): Promise<void> {
    this.tmux("send-keys", "-l", text);
    await sleep(150);
  }

  async press(key: string): Promise<void> {
    this.tmux("send-keys", key);
    await sleep(100);
  }

  async submit(text: string, key: string = "Enter"): Promise<void> {
    await this.type(text);
    await this.press(key);
  }

  async paste(text: string): Promise<void> {
    this.tmux("load-buffer", this.sandbox.file(join(this.sandbox.root, "paste"), text));
    this.tmux("paste-buffer", "-p");
    await sleep(200);
  }
}

export interface Display {
  pid: number;
  clipboard(): Promise<string>;
  fill(text: string): void;
}

/** Starts an X server for the sandbox. */
export async function startDisplay(sandbox: Sandbox): Promise<Display> {
  const server = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-noreset"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  sandbox.cleanups.push(() => server.kill("SIGCONT") && server.kill());
  const DISPLAY = `:${String((await once(server.stdout, "data"))[0]).trim()}`;
  sandbox.env.DISPLAY = DISPLAY;
  const env = { ...process.env, DISPLAY };
  return {
    pid: server.pid ?? 0,
    clipboard: async () => (await promisify(execFile)("xclip", ["-selection", "clipboard", "-o"], { env })).stdout,
    fill: (input) =>
      void spawnSync("xclip", ["-selection", "clipboard"], { env, input, stdio: ["pipe", "ignore", "ignore"] }),
  };
}
