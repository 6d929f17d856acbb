import { homedir } from "node:os";
import type { Repository } from "../format/types.ts";
import { readGit } from "../host/git.ts";
import { Paths } from "../observe/paths.ts";
import type { Session } from "./session.ts";

export async function readRepository({ ctx }: Session): Promise<Repository> {
  const paths = new Paths(ctx.cwd, homedir());
  return {
    directory: paths.displayAbsolute(paths.root),
    sessionId: ctx.sessionManager.getSessionId(),
    ...(await readGit(ctx.cwd)),
  };
}
