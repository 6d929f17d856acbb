import { escaper } from "../prompts.ts";
import type { Launch, Prompt, StartRequest } from "../reader.ts";

/** Claude Code takes `@` for a mention of a file, an agent or a resource after a space or a CJK full stop or comma. */
const mentions = escaper(/(?<=^|[\s\p{P}\p{S}](?<![!-~]))\\*(?=@\S)/gu, "before each at sign that starts a word");

export const { restore } = mentions;

/** Claude Code reads a first prompt from standard input, and then opens the terminal by itself. */
export function successor({ text, args, mode }: StartRequest): Launch {
  const setsMode = args.some((arg) => /^--(?:permission-mode|dangerously-skip-permissions)\b/.test(arg));
  return { args: [...(mode && !setsMode ? ["--permission-mode", mode] : []), ...args], input: mentions.escape(text) };
}

export function writer({ text }: Prompt): Launch {
  return {
    args: ["-p", "--tools", "", "--strict-mcp-config", "--no-session-persistence", "--setting-sources", "user"],
    input: text,
    env: { CLAUDE_CODE_SAFE_MODE: "1", CLAUDE_CODE_DISABLE_ATTACHMENTS: "1" },
  };
}
