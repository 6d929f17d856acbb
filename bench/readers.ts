import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { AGENTS } from "../lib/agents/agents.ts";
import { readLog } from "../lib/agents/read.ts";
import { OpenCodeSession } from "../test/support/builders/opencode.ts";
import type { Sandbox } from "../test/support/sandbox.ts";
import { generatedLog } from "./generated-logs.ts";
import { type Figure, ms, sideBySide, timed } from "./measure.ts";

const SIZES = [3_000_000, 30_000_000];

interface Log {
  path: string;
  parse(): unknown;
}

/** Each reader alone, in a process that is warm, against only parsing the same log. */
export async function readerFigures(sandbox: Sandbox): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const agent of AGENTS) {
    const logs = SIZES.map((bytes): Log => {
      const text = generatedLog(agent, bytes, sandbox.project);
      const path = sandbox.file(join(sandbox.root, `${bytes}.${text.includes("\n") ? "jsonl" : "json"}`), text);
      return {
        path,
        parse: () =>
          readFileSync(path, "utf8")
            .trim()
            .split("\n")
            .map((line) => JSON.parse(line)),
      };
    });
    figures.push(...(await compared(agent, logs)));
  }
  for (const generation of [1, 2] as const) {
    const logs = SIZES.map((bytes) => openCodeDatabase(sandbox, generation, bytes));
    figures.push(...(await compared(`opencode ${generation}'s database`, logs)));
  }
  return figures;
}

function openCodeDatabase({ root, project }: Sandbox, generation: 1 | 2, bytes: number): Log {
  const session = new OpenCodeSession(generation, { directory: project });
  for (const { info, parts } of JSON.parse(generatedLog("opencode", bytes, project)).messages) {
    const [{ text, tool, state }] = parts;
    if (tool) session.call(tool, state.input, state.output, { metadata: state.metadata });
    else if (info.role === "user") session.user(text);
    else session.reply(text);
  }
  const file = join(root, `${generation}-${bytes}.db`);
  const parse = (): unknown => {
    const database = new DatabaseSync(file);
    const tables = generation === 1 ? ["message", "part"] : ["session_message"];
    const rows = tables.flatMap((table) => database.prepare(`SELECT data FROM ${table}`).all());
    database.close();
    return rows.map(({ data }) => JSON.parse(String(data)));
  };
  return { path: session.saveTo(file), parse };
}

async function compared(name: string, logs: Log[]): Promise<Figure[]> {
  const tasks = logs.flatMap(({ path, parse }) => [() => timed(async () => parse()), () => timed(() => readLog(path))]);
  const [parsed = 0, read = 0, parsedLarge = 0, readLarge = 0] = await sideBySide(5, ...tasks);
  return [
    {
      name: `reader, ${name}: against parsing`,
      value: read / parsed,
      atMost: 6,
      detail: `${ms(read)} against ${ms(parsed)}`,
    },
    {
      name: `reader, ${name}: the same at ten times the size`,
      value: readLarge / parsedLarge,
      atMost: 6,
      detail: `${ms(readLarge)} against ${ms(parsedLarge)}; ${(readLarge / read).toFixed(1)} times as long`,
    },
  ];
}
