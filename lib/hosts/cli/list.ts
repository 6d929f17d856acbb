import type { Agent } from "../../agents/agents.ts";
import { type LogInfo, listLogs, noSessionMessage } from "../../agents/find.ts";
import { PROGRAMS } from "../../agents/programs.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { plural, printable } from "../../core/text/text.ts";
import { print, say } from "./terminal.ts";

/** Ids that start with their time of creation differ only from here on. */
const UUID_START = /^([\da-f]{8}-[\da-f]{4})-[\da-f-]{22}$/i;
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export async function list(agent: Agent | undefined, asJson: boolean): Promise<void> {
  const directory = process.cwd();
  const logs = await listLogs({ directory, agent });
  if (asJson) await print(JSON.stringify(logs.map(jsonRow), null, 2));
  if (logs.length === 0) throw new UserFacingError(noSessionMessage(directory, agent));
  if (asJson) return;
  await print(table(logs.map((log) => [shortId(log.id), PROGRAMS[log.agent].program, age(log.modified), log.title])));
  if (process.stdout.isTTY) say("To hand one off: handnote <id>");
}

function jsonRow({ agent, id, title, modified, directory, path }: LogInfo): object {
  return { agent, id, title, modified: new Date(modified).toISOString(), directory, path };
}

export function shortId(id: string): string {
  return id.replace(UUID_START, "$1");
}

export function age(time: number): string {
  const passed = Date.now() - time;
  const unit = UNITS.find(([, length]) => passed >= length);
  return unit ? `${plural(Math.floor(passed / unit[1]), unit[0])} ago` : "just now";
}

function table(rows: string[][]): string {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const line = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return printable(rows.map((row) => line(row).trimEnd()).join("\n"));
}
