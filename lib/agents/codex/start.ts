import { escaper, promptFromFile } from "../prompts.ts";
import type { Launch, Prompt, StartRequest } from "../reader.ts";

/** Codex loads a skill for `$name` anywhere in a prompt, and a plugin for the link `[@name](…)`. */
const mentions = escaper(/(?<=\$|\[@)\\*(?=[\w:-])/g, "after each dollar sign that a name follows");

export const { restore } = mentions;

export function successor(request: StartRequest): Launch {
  const { text, args } = request;
  if (args.includes("exec") || args[0] === "e") return { args: [...args, "--", "-"], input: mentions.escape(text) };
  return { args: [...args, "--", promptFromFile(request)] };
}

/** Codex has no one switch for its tools. Its patch tool stays, and the sandbox refuses what that tries. */
export function writer({ text }: Prompt): Launch {
  const off = ["shell_tool", "view_image", "apps", "plugins", "hooks"].flatMap((feature) => ["--disable", feature]);
  const settings = ["web_search=disabled", "agents.enabled=false", "project_doc_max_bytes=0"].flatMap((each) => [
    "-c",
    each,
  ]);
  return {
    args: ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", ...off, ...settings, "-"],
    input: mentions.escape(text),
  };
}
