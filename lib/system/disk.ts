import { homedir } from "node:os";
import type { Disk } from "../core/facts/disk.ts";
import type { Source } from "../core/record/record.ts";
import { Paths } from "../core/text/paths.ts";
import { readGit } from "./git.ts";

/** `directory` is where the session's work lies on this machine. */
export function openDisk(source: Source, directory: string): Disk {
  const home = homedir();
  const paths = new Paths(directory, home);
  return {
    home,
    repository: async () => ({
      directory: paths.displayAbsolute(paths.root),
      sessionId: source.id,
      ...(await readGit(directory)),
    }),
  };
}
