import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { PI } from "../../test/support/sandbox.ts";

/** Thrown where a reply has yet to be put into the folder. */
export class Waiting extends Error {}

/** Every input and reply is a file, so that a run can be read, stopped and taken up again. */
export class Models {
  readonly folder: string;
  private readonly model?: string;

  /** Without a `model`, someone else answers each NAME.in.md with a NAME.out.md. */
  constructor(folder: string, model?: string) {
    this.folder = folder;
    this.model = model;
  }

  /** Keeps the result of a step that needs no model. */
  async kept(name: string, make: () => Promise<string>): Promise<string> {
    const path = join(this.folder, name);
    if (!existsSync(path)) writeFileSync(path, await make());
    return readFileSync(path, "utf8");
  }

  /** Each call is a new conversation that holds only `input`. */
  async ask(name: string, input: () => Promise<string>): Promise<string> {
    const text = await this.kept(`${name}.in.md`, async () => `${await input()}\n`);
    return this.kept(`${name}.out.md`, async () => {
      if (!this.model) throw new Waiting(`${name}.in.md (${text.length} characters)`);
      const alone = ["--no-tools", "--no-extensions", "--no-skills", "--no-context-files", "--no-session"];
      const run = promisify(execFile)(process.execPath, [PI, ...alone, "--model", this.model, "-p"]);
      run.child.stdin?.end(text);
      return (await run).stdout;
    });
  }
}

/** Like `Promise.all`, but one after another, and a reply that is missing does not hold up the rest. */
export async function each<T, R>(items: T[], work: (item: T, index: number) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const waiting: string[] = [];
  for (const [index, item] of items.entries()) {
    try {
      results.push(await work(item, index));
    } catch (error) {
      if (!(error instanceof Waiting)) throw error;
      waiting.push(error.message);
    }
  }
  if (waiting.length > 0) throw new Waiting(waiting.join("\n"));
  return results;
}
