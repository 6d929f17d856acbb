// Real Claude Code with the built plugin, as its user drives it.
import { execFileSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../../lib/system/files.ts";
import { PACKAGE, type Sandbox, until } from "./sandbox.ts";
import { Terminal } from "./terminal.ts";

/** Gives the folder that is the plugin and its marketplace. */
export function buildPlugin(folder: string): string {
  execFileSync(process.execPath, [join(PACKAGE, "scripts/build.js"), folder, "claude-code"]);
  return join(folder, "dist/plugins/claude-code");
}

export function setUpClaude(box: Sandbox, settings: object = {}): void {
  const projects = { [box.project]: { hasTrustDialogAccepted: true } };
  box.file("../.claude.json", JSON.stringify({ hasCompletedOnboarding: true, projects }));
  box.file("../.config/handnote/settings.json", JSON.stringify(settings));
}

export function openClaude(box: Sandbox, args: string = ""): Terminal {
  const script = `exec claude --permission-mode acceptEdits --allowedTools Bash ${args}`;
  let pid = 0;
  // Claude Code writes to its home as it ends, and the sandbox is removed after this.
  box.cleanups.push(() => until(() => !isRunning(pid)));
  const terminal = new Terminal(box, { script }, 170, 70);
  pid = Number(terminal.tmux("display-message", "-p", "#{pane_pid}"));
  return terminal;
}

/** The lines of each session's log, the oldest session first. */
export function logsOf(box: Sandbox): { path: string; text: string }[] {
  const started = (text: string): string => /"timestamp":"([^"]+)"/.exec(text)?.[1] ?? "";
  return globSync(join(box.home, ".claude/projects/*/*.jsonl"))
    .map((path) => ({ path, text: readFileSync(path, "utf8") }))
    .sort((a, b) => started(a.text).localeCompare(started(b.text)));
}
