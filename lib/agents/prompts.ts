// Agents act on marks in a prompt: `@path` attaches a file, and `$name` loads a skill. A handoff only quotes them.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PRIVATE } from "../system/files.ts";
import type { Prompt } from "./reader.ts";

/** A first prompt that stands for a handoff which reaches the agent by another way. It is not the user's request. */
export const TAKE_OVER = "Take over the work from the handoff.";

export interface Escaper {
  /** Puts a backslash wherever the agent would see a mark, and says so in a comment. */
  escape(text: string): string;
  /** Gives back the text as it was. One without the comment is left alone. */
  restore(text: string): string;
}

/** `spot` matches the backslashes, if any, at each place where one more breaks a mark. `where` puts that in words. */
export function escaper(spot: RegExp, where: string): Escaper {
  const note = `<!-- A backslash was added ${where}, so that nothing is loaded. Leave it out when you use the text. -->`;
  return {
    escape(text) {
      const escaped = text.replace(spot, "\\$&");
      if (escaped === text) return text;
      // The comment belongs inside a handoff: after its closing comment, it would count as the user's words.
      const end = /^<!-- end of handoff .*\s*$(?![\s\S])/m.exec(escaped)?.index;
      return end ? `${escaped.slice(0, end)}${note}\n\n${escaped.slice(end)}` : `${escaped}\n\n${note}`;
    },
    restore(text) {
      const at = text.lastIndexOf(note);
      if (at < 0) return text;
      const without = `${text.slice(0, at)}${text.slice(at + note.length).trimStart()}`.trimEnd();
      return without.replace(spot, (backslashes) => backslashes.slice(1));
    },
  };
}

/** Writes a file into the prompt's private folder, and gives its path. By default, the text itself. */
export function writeBeside(
  { folder, text }: Prompt,
  name: string = "handoff.md",
  content: string = `${text}\n`,
): string {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode: PRIVATE.file });
  return path;
}

/** For an agent that takes a first prompt only as an argument: a prompt that stands for the handoff in a file. */
export function promptFromFile(prompt: Prompt): string {
  return `Read the whole of ${writeBeside(prompt)} first. It is a handoff from my last session: do its Task.`;
}

/**
 * The user's arguments with a first prompt, for an agent whose `-p TEXT` runs it unattended. A bare `-p` gets the
 * prompt, and a text of the user's own follows it. With no terminal, the agent runs unattended too.
 */
export function withFirstPrompt(args: string[], prompt: string, interactive: string): string[] {
  const words = args.flatMap(
    (arg) => /^(--prompt|--interactive|--prompt-interactive)=(.*)$/s.exec(arg)?.slice(1) ?? arg,
  );
  const at = words.findIndex((word) => ["-p", "--prompt", "-i", interactive].includes(word));
  if (at < 0) return [process.stdin.isTTY && process.stdout.isTTY ? interactive : "--prompt", prompt, ...words];
  const own = words[at + 1];
  if (own === undefined || own.startsWith("-")) return words.toSpliced(at + 1, 0, prompt);
  return prompt === TAKE_OVER ? words : words.with(at + 1, `${prompt} ${own}`);
}

/** The remark for an agent that cannot be started in the mode that the last session was in. */
export function noPlanMode(agent: string): string {
  return `The last session was in plan mode, which ${agent} does not have. The handoff tells it only to plan.`;
}
