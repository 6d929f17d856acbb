import { dirname, join, resolve } from "node:path";
import { expandHome, namesIn } from "../../system/files.ts";
import { folderFrom } from "../places.ts";
import type { Logs } from "../reader.ts";

export const logs: Logs = {
  root: () => namedDatabase() ?? dataFolder(),
  near: databases,
  all: databases,
  withId: (start) => (start.startsWith("ses_") ? databases() : []),
  outputs: (path) => join(dirname(path), "tool-output"),
};

/** OpenCode uses the XDG folders on every platform. */
function dataFolder(): string {
  return join(folderFrom("XDG_DATA_HOME", ".local", "share"), "opencode");
}

export function configFolder(): string {
  return join(folderFrom("XDG_CONFIG_HOME", ".config"), "opencode");
}

function namedDatabase(): string | undefined {
  const named = process.env.OPENCODE_DB?.trim();
  return named && named !== ":memory:" ? resolve(dataFolder(), expandHome(named)) : undefined;
}

/** Each release channel has a file of its own. */
function databases(): string[] {
  const [named, folder] = [namedDatabase(), dataFolder()];
  if (named) return [named];
  return namesIn(folder).flatMap((name) => (/^opencode(?:-.+)?\.db$/.test(name) ? join(folder, name) : []));
}
