import { posix, win32 } from "node:path";
import { patchActions } from "../../core/record/patches.ts";
import type { Action, CallStep, ShellAction } from "../../core/record/record.ts";
import type { Fields } from "../../core/text/fields.ts";
import { asFields, asList, asText } from "../../core/text/fields.ts";
import { newCall, shellLine, todoOf } from "../steps.ts";

/** Where a turn's calls run. */
export interface Place {
  cwd: string;
  /** As Codex names it to the model, such as `zsh` or `powershell`. */
  shell: string;
}

const SHELL_TOOLS = ["exec_command", "shell", "shell_command", "local_shell", "container.exec"];
const POWERSHELL = /(?:^|[\\/])(?:powershell|pwsh)(?:\.exe)?$/i;
const WINDOWS_PATH = /^(?:[a-z]:[\\/]|\\\\)/i;

export function toolCall(name: string, input: Fields, place: Place, time: number | undefined): CallStep {
  const call = newCall(time, name, input, actionsOf(name, input, place));
  const [action] = call.actions;
  if (action?.kind === "shell") call.subject = action.script;
  else if (isPatch(call)) call.subject = pathsOf(call.actions, place);
  return call;
}

export function isPatch({ tool, actions: [action] }: CallStep): boolean {
  return tool === "apply_patch" || ["write", "delete", "move"].includes(action?.kind ?? "");
}

export function isMcp({ tool }: CallStep): boolean {
  return tool.startsWith("mcp__");
}

function actionsOf(name: string, input: Fields, place: Place): Action[] {
  if (SHELL_TOOLS.includes(name)) return commandActions(input, place);
  switch (name) {
    case "apply_patch":
      return patchIn(asText(input.input ?? input.patch), place.cwd);
    case "update_plan":
      return [
        { kind: "todos", list: "plan", items: asList(input.plan).map(({ step, status }) => todoOf(step, status)) },
      ];
    case "spawn_agent":
      return [{ kind: "delegate", task: taskOf(input) }];
    case "view_image":
    case "read_file":
      return [{ kind: "read", path: located(asText(input.path ?? input.file_path), place.cwd) }];
    case "grep_files":
    case "list_dir":
      return [{ kind: "search" }];
    default:
      return [];
  }
}

/** OpenAI encrypts the message in current versions. */
function taskOf({ task_name, message, items }: Fields): string {
  const text = asText(message ?? asList(items)[0]?.text);
  return [asText(task_name), /\s/.test(text) || !task_name ? text : ""].filter(Boolean).join(": ");
}

function commandActions(input: Fields, place: Place): Action[] {
  const command = input.cmd ?? input.command;
  const cwd = located(asText(input.workdir ?? input.working_directory), place.cwd);
  if (!Array.isArray(command)) {
    const shell = asText(input.shell) || place.shell || (WINDOWS_PATH.test(cwd) ? "powershell" : "");
    return [shellAction(asText(command), shell, cwd)];
  }
  const words = command.map(asText);
  const [program = "", first = ""] = words;
  if (/^apply_?patch$/.test(program)) return patchIn(first, cwd);
  const isWrapped =
    /(?:sh|powershell|cmd)(?:\.exe)?$/i.test(program) && /^(?:-\w*c|-Command|\/c)$/i.test(words.at(-2) ?? "");
  return [shellAction(isWrapped ? (words.at(-1) ?? "") : shellLine(words), program, cwd)];
}

function shellAction(script: string, shell: string, cwd: string): ShellAction {
  return { kind: "shell", script, cwd: cwd || undefined, dialect: POWERSHELL.test(shell) ? "powershell" : undefined };
}

function patchIn(patch: string, cwd: string): Action[] {
  return patchActions(patch).map((action) => {
    if (action.kind === "move") return { ...action, from: located(action.from, cwd), to: located(action.to, cwd) };
    return "path" in action ? { ...action, path: located(action.path, cwd) } : action;
  });
}

/** From the `changes` of a patch's event, which are what Codex really did. */
export function changeActions(changes: unknown, { cwd }: Place): Action[] {
  return Object.entries(asFields(changes)).flatMap(([name, value]): Action[] => {
    const { type, content, unified_diff, move_path } = asFields(value);
    const [path, to] = [located(name, cwd), asText(move_path) && located(asText(move_path), cwd)];
    if (type === "delete") return [{ kind: "delete", path }];
    if (type === "add") return [{ kind: "write", path, content: asText(content) }];
    const write: Action = { kind: "write", path: to || path, diff: asText(unified_diff) };
    return to ? [{ kind: "move", from: path, to }, write] : [write];
  });
}

export function pathsOf(actions: Action[], { cwd }: Place): string {
  const paths = actions.flatMap((action) => (action.kind === "move" ? action.to : "path" in action ? action.path : []));
  return [...new Set(paths)].map((path) => (path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path)).join(", ");
}

/** A turn may run in another directory than the session's first, so relative names are joined to it here. */
export function located(name: string, cwd: string): string {
  if (name.startsWith("file://")) return fromUrl(name);
  if (!name || !cwd) return name || cwd;
  if (/^[/~]/.test(name) || WINDOWS_PATH.test(name)) return name;
  return (WINDOWS_PATH.test(cwd) ? win32 : posix).join(cwd, name);
}

/** Not `fileURLToPath`, which on Node 20 knows only this machine's kind of path. */
function fromUrl(url: string): string {
  const path = url.replace(/^file:(?:\/\/(?=\/))?/, "").replace(/^\/(?=[a-z]:)/i, "");
  return path.replace(/(?:%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString());
}
