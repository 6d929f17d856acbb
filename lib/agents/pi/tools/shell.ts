import type { ShellAction } from "../../../core/record/record.ts";
import { asText } from "../../../core/text/fields.ts";
import { firstText, type ToolCall, wordsOf } from "./tool-call.ts";

const RUNS = / (?:bash|z?sh|shell|power ?shell|pwsh|exec|execute|run|command|cmd|terminal|process|job|bg|background) /;
/** What these run does not touch this directory, or is not a shell's command. */
const ELSEWHERE = / (?:ssh|remote|sql|query|db|redis|browser|slash|kill|stop) /;
const STARTS = /^(?:|start|run|spawn|exec|execute)$/;
const POWERSHELL = /(?:^|[\\/ ])(?:power ?shell|pwsh)(?:\.exe)?(?: |$)/i;
const POSIX_SHELL = /^(?:.*[\\/])?(?:shell|(?:ba|z|da)?sh)(?:\.exe)?$/i;
const INTERPRETERS: Record<string, string> = { python: "python3", javascript: "node" };

type Script = Pick<ShellAction, "script" | "dialect">;

/** A tool that runs a command is known by a word in its name together with the shape of its arguments. */
export function shellAction({ name, args }: ToolCall): ShellAction | undefined {
  const words = wordsOf(name);
  if (!RUNS.test(words) || ELSEWHERE.test(words) || !STARTS.test(asText(args.action))) return undefined;
  const command = args.command ?? args.cmd ?? args.argv;
  const found = Array.isArray(command)
    ? fromArgv(command.map((word) => (typeof word === "number" ? String(word) : asText(word))))
    : fromText(firstText(command, args.code, args.script), languageOf(args.language, words, command));
  const cwd = firstText(args.cwd, args.workdir, args.working_directory, args.workingDirectory);
  return found && { kind: "shell", ...found, cwd };
}

function languageOf(stated: unknown, words: string, command: unknown): string {
  if (typeof stated === "string") return stated.toLowerCase();
  if (POWERSHELL.test(words)) return "powershell";
  return command !== undefined || / (?:bash|z?sh|shell) /.test(words) ? "shell" : "";
}

function fromText(script: string | undefined, language: string): Script | undefined {
  if (script === undefined) return undefined;
  if (POSIX_SHELL.test(language)) return { script };
  if (POWERSHELL.test(language)) return { script, dialect: "powershell" };
  if (!Object.hasOwn(INTERPRETERS, language)) return undefined;
  return { script: `${INTERPRETERS[language]} - <<'END_OF_CODE'\n${script}\nEND_OF_CODE` };
}

function fromArgv(argv: string[]): Script {
  const [program = "", flag = "", script] = argv;
  if (POSIX_SHELL.test(program) && /^-[a-z]*c$/.test(flag) && script !== undefined) return { script };
  const commandAt = POWERSHELL.test(program) ? argv.findIndex((word) => /^-c(?:ommand)?$/i.test(word)) : -1;
  if (commandAt > 0) return { script: argv.slice(commandAt + 1).join(" "), dialect: "powershell" };
  return { script: argv.map(quoted).join(" ") };
}

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
