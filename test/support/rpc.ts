import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Json } from "./json.ts";
import { type Sandbox, until } from "./sandbox.ts";

export type { Json };

export function entriesOf(file: string): Json[] {
  return readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function dataOf(entries: Json[], customType: string): Json[] {
  return entries.filter((entry) => entry.customType === customType).map((entry) => entry.data ?? entry.content);
}

/** Real Pi in RPC mode. */
export class Rpc {
  readonly records: Json[] = [];
  stderr: string = "";
  /** Answers a dialog; undefined cancels it. */
  onDialog: (request: Json) => string | undefined = () => undefined;
  readonly exited: Promise<unknown>;
  private readonly child: ChildProcess;
  private readonly waiting = new Map<string, (response: Json) => void>();

  constructor(sandbox: Sandbox, ...args: string[]) {
    this.child = sandbox.spawn(["--mode", "rpc", ...sandbox.load, ...args]);
    this.exited = once(this.child, "exit");
    let partial = "";
    this.child.stderr?.on("data", (chunk) => (this.stderr += chunk));
    this.child.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
      const lines = (partial + chunk).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) this.receive(JSON.parse(line));
    });
  }

  private receive(record: Json): void {
    this.records.push(record);
    if (record.type === "response") this.waiting.get(record.id)?.(record);
    if (record.method !== "editor" && record.method !== "select") return;
    const value = this.onDialog(record);
    this.write({
      type: "extension_ui_response",
      id: record.id,
      ...(value === undefined ? { cancelled: true } : { value }),
    });
  }

  private write(record: object): void {
    this.child.stdin?.write(`${JSON.stringify(record)}\n`);
  }

  async send(type: string, fields: object = {}): Promise<Json> {
    const id = String(this.waiting.size);
    const response = await new Promise<Json>((resolve) => {
      this.waiting.set(id, resolve);
      this.write({ id, type, ...fields });
    });
    if (!response.success) throw new Error(`${type}: ${response.error}`);
    return response.data;
  }

  /** Runs a slash command, and gives what it said. */
  async command(message: string): Promise<string> {
    const before = this.notices.length;
    await this.send("prompt", { message });
    return this.notices.slice(before).join("\n");
  }

  /** Sends a prompt and waits for its run to end. */
  async turn(message: string, fields: object = {}): Promise<void> {
    const before = this.settled;
    await this.send("prompt", { message, ...fields });
    await until(() => this.settled > before);
  }

  /** Waits until Pi and the status both show that nothing runs or is about to, so that what has not happened will not. */
  async atRest(): Promise<void> {
    const { length } = this.records;
    await until(async () => {
      const status = await this.command("/handoff status");
      const { isStreaming, isCompacting } = await this.send("get_state");
      return !isStreaming && !isCompacting && !/next in \d+ seconds?|running now|under way/.test(status);
    });
    const rest = this.records.splice(length).filter(({ message }) => !/^Checkpoint: /.test(String(message)));
    this.records.push(...rest);
  }

  get settled(): number {
    return this.records.filter((record) => record.type === "agent_settled").length;
  }

  get notices(): string[] {
    return this.ui("notify").map((record) => record.message);
  }

  get editor(): string | undefined {
    return this.ui("set_editor_text").at(-1)?.text;
  }

  get meter(): string | undefined {
    return this.ui("setWidget").at(-1)?.widgetLines?.[0];
  }

  ui(method: string): Json[] {
    return this.records.filter((record) => record.method === method);
  }

  said(pattern: RegExp): Promise<string> {
    return until(
      () => this.notices.find((notice) => pattern.test(notice)),
      () => `${pattern} in ${this.notices.join("\n")}\n${this.stderr}`,
    );
  }

  async file(): Promise<string> {
    return (await this.send("get_state")).sessionFile;
  }

  async stored(customType: string): Promise<Json[]> {
    return dataOf((await this.send("get_entries")).entries, customType);
  }

  async handoff(): Promise<string> {
    return (await this.stored("handoff-checkpoint")).at(-1)?.text;
  }

  async kill(): Promise<void> {
    this.child.kill("SIGKILL");
    await this.exited;
  }

  async quit(): Promise<number | null> {
    this.child.stdin?.end();
    return this.child.exitCode ?? (await once(this.child, "exit"))[0];
  }
}
