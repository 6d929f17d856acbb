import { UserFacingError } from "../core/text/errors.ts";
import { unquote } from "../core/text/text.ts";
import { inPrivateFolder, runWriter } from "../system/command-writer.ts";
import { AGENT_TABLE, agentNamed } from "./agents.ts";

/**
 * The writer for what follows `--writer`. An agent's name stands for a run of it in an empty folder, in which only
 * the request takes part. Anything else is a line for the shell.
 */
export function writerNamed(typed: string): (request: string, options: { signal: AbortSignal }) => Promise<string> {
  const agent = agentNamed(unquote(typed));
  return async (text, { signal }) => {
    if (!agent) return runWriter({ line: typed }, text, signal);
    const { name, label, start } = AGENT_TABLE[agent];
    const { writer } = await start();
    if (!writer)
      throw new UserFacingError(`${label} cannot be kept from loading files, so it is not offered as a writer`);
    return inPrivateFolder(async (folder) => {
      const { args, env, input = "", cleanUp } = await writer({ text, folder });
      return runWriter({ name, args, env, cwd: folder }, input, signal).finally(cleanUp);
    });
  };
}
