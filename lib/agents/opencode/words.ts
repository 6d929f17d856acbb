// Finds what a person typed. OpenCode stores a command's template, and the text that plugins add, as if it were typed.
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import type { Skill } from "../../core/document/sections/skills.ts";
import type { Step } from "../../core/record/record.ts";
import { APPROVED_PLAN } from "../../core/record/turns.ts";
import { splitTyped } from "../../core/record/user-message.ts";
import { asFields, asText } from "../../core/text/fields.ts";
import { attempt, namesIn } from "../../system/files.ts";
import { injected, isOwnCommand, splitInjected, tagged, userStep } from "../steps.ts";
import { configFolder } from "./logs.ts";
import type { Prompt } from "./messages.ts";
import { settingsIn } from "./settings.ts";

/** A command or a skill, as the fixed texts between its placeholders. */
export interface Template extends Skill {
  pieces: string[];
  /** For each gap between two pieces: `$ARGUMENTS`, `$1`, or a command whose output stands there. */
  gaps: string[];
}

interface Invocation {
  skill: Skill;
  typed: string;
}

const PLACEHOLDER = /(\$ARGUMENTS|\$\d+|!`[^`]+`)/;
/** A person may well type a shorter text without meaning the command. */
const MIN_TEMPLATE = 20;
const MAX_TEMPLATE_BYTES = 500_000;
const SKILL_END = /^Base directory for this skill: (.+)\nRelative paths in this skill .*/m;
const BUILT_IN: [name: string, opening: RegExp, typed: RegExp][] = [
  [
    "init",
    /^Create or update `AGENTS\.md` for this repository\.\s+The goal/,
    /\(honor these\):\n([\s\S]*?)\n## How to/,
  ],
  [
    "init",
    /^Please analyze this codebase and create an AGENTS\.md file containing/,
    /improve it if it's located in .*([\s\S]*)/,
  ],
  ["review", /^You are a code reviewer\. Your job is to review code changes and/, /^Input: ([\s\S]*?)\n---\n/m],
];
/** Whole messages from widely used plugins, and the ones that older releases did not mark. */
const NOTICE =
  /^(?:\[(?:SYSTEM (?:DIRECTIVE|REMINDER)|(?:ALL )?BACKGROUND TASKS?|restore checkpointed session)\b|▣ DCP\b|<(?:pty_exited|task id=|task_result)|Continue if you have next steps|Summarize the task tool output above|Called the Read tool with the following input)|<!-- OMO_INTERNAL_INITIATOR -->/;
/** What such plugins put before the user's words. */
const PREAMBLE =
  /^(?:\[(?:search|analyze)-mode\]\n[\s\S]*?\n---\n\s*(?!\s|\[(?:search|analyze)-mode\])|<(ultrawork-mode|EXTREMELY[_-]IMPORTANT|skill_content|available-skills|session-context)\b[^<>]*>[\s\S]*<\/\1>\s*(?:---\n)?)/;
const PLUGIN_COMMAND = /^<(?:auto-slash-command|command-instruction|skill-instruction)>/;
/** `opencode run` puts quotes around an argument that holds a space, and escapes the quotes in it. */
const QUOTED_ARGUMENT = /^"((?=[^"]* )[^"]*(?:(?<=\\)"[^"]*)*)"$/;

/** One text of a prompt, taken apart. */
interface Piece {
  typed: string;
  skill?: Skill;
  attached?: string;
  notices?: { from: string; text: string }[];
}

/** `templates` is called only if there is a text to compare them with. */
export function promptSteps(prompt: Prompt, time: number | undefined, templates: () => Template[]): Step[] {
  const { texts, invokes, synthetic, images } = prompt;
  const pieces = texts.filter(Boolean).map((text) => pieceOf(unquoted(text.trim()), templates()));
  if (invokes) {
    const known = invocationIn(invokes.text, templates());
    const skill = { name: invokes.name, path: known?.skill.path };
    pieces.unshift({ typed: unquoted(known?.typed ?? ""), skill, attached: invokes.text });
  }
  const notices = pieces.flatMap((piece) => piece.notices ?? []).map(({ from, text }) => injected(time, from, text));
  const words = pieces.flatMap(({ typed }) => typed || []).join("\n\n");
  const skill = pieces.find((piece) => piece.skill)?.skill;
  if (!words && !skill && images === 0) return [...notices, ...synthetic.map((text) => noticeStep(time, text))];
  const attached = [...pieces.flatMap((piece) => piece.attached ?? []), ...synthetic].join("\n");
  const step = userStep(time, words, attached, images);
  if (skill) step.skill = skill;
  if (prompt.isQueued) step.undelivered = true;
  return [...notices, step];
}

function pieceOf(text: string, templates: Template[]): Piece {
  // A handoff may quote any of the marks that are looked for below.
  if (splitTyped(text).handoff) return { typed: text };
  const command = invocationIn(text, templates);
  if (command) return { skill: command.skill, typed: unquoted(command.typed), attached: text };
  const added = NOTICE.test(text) ? text : (PREAMBLE.exec(text)?.[0] ?? "");
  const { typed, blocks } = splitInjected(text.slice(added.length), true);
  const notices = added ? [{ from: "plugin", text: added.trim() }, ...blocks] : blocks;
  return { typed: isOwnCommand(typed) ? "" : typed, notices };
}

export function noticeStep(time: number | undefined, text: string): Step {
  return injected(time, /^The plan at .* has been approved/.test(text) ? APPROVED_PLAN : "OpenCode", text);
}

function unquoted(text: string): string {
  return QUOTED_ARGUMENT.exec(text)?.[1]?.replaceAll('\\"', '"') ?? text;
}

/** The command or skill that a text was made from, and the arguments that the user gave it. */
function invocationIn(text: string, templates: Template[]): Invocation | undefined {
  for (const template of templates) {
    const typed = argumentsIn(text, template);
    if (typed !== undefined) return { skill: { name: template.name, path: template.path }, typed };
  }
  const end = SKILL_END.exec(text);
  if (end?.[1]) {
    const skill = { name: end[1].split(/[\\/]/).at(-1) ?? "", path: `${end[1]}/SKILL.md` };
    const rest = text.slice(end.index + end[0].length);
    return { skill, typed: rest.replace(/^[\s\S]*<\/skill_content>/, "").trim() };
  }
  if (PLUGIN_COMMAND.test(text)) {
    const typed = tagged(text, "user-request") ?? /^\*\*User Arguments\*\*: (.*)/m.exec(text)?.[1] ?? "";
    return { skill: { name: /^# \/(\S+) Command/m.exec(text)?.[1] ?? "command" }, typed: typed.trim() };
  }
  const [name, , typed] = BUILT_IN.find(([, opening]) => opening.test(text)) ?? [];
  return name ? { skill: { name }, typed: typed?.exec(text)?.[1]?.trim() ?? "" } : undefined;
}

/** Undefined if the text is not this template. Without a placeholder, the arguments follow after an empty line. */
function argumentsIn(text: string, { pieces, gaps }: Template): string | undefined {
  if (!text.startsWith(pieces[0] ?? "")) return undefined;
  const given = new Map<string, string>();
  let at = pieces[0]?.length ?? 0;
  for (const [index, gap] of gaps.entries()) {
    const piece = pieces[index + 1] ?? "";
    const isLast = index === gaps.length - 1;
    const found = isLast ? text.lastIndexOf(piece) : text.indexOf(piece, at);
    if (found < at) return undefined;
    if (gap.startsWith("$")) given.set(gap, text.slice(at, found).trim());
    at = found + piece.length;
  }
  const rest = text.slice(at);
  if (rest && !rest.startsWith("\n\n")) return undefined;
  const inOrder = [...given].sort().map(([, value]) => value);
  return `${given.get("$ARGUMENTS") ?? inOrder.join(" ")}${rest.replace(SKILL_END, "")}`.trim();
}

/** The commands and skills that OpenCode has today in this directory, the longest first. */
export function templatesFor(directory: string): Template[] {
  const places = [homedir()];
  for (let place = directory; isAbsolute(place) && !places.includes(place); place = dirname(place)) places.push(place);
  const own = [configFolder(), ...(process.env.OPENCODE_CONFIG_DIR ? [process.env.OPENCODE_CONFIG_DIR] : [])];
  const folders = [
    ...own,
    ...places.flatMap((place) => [".opencode", ".claude", ".agents"].map((name) => join(place, name))),
  ];
  const inFiles = folders.flatMap((folder) => [
    ...["command", "commands"].flatMap((name) => commandsIn(join(folder, name), "")),
    ...["skill", "skills"].flatMap((kind) =>
      namesIn(join(folder, kind)).flatMap((name) => {
        const path = join(folder, kind, name, "SKILL.md");
        return templateOf({ name, path }, bodyOf(path));
      }),
    ),
  ]);
  const inSettings = [...own, ...places, ...places.map((place) => join(place, ".opencode"))]
    .flatMap(settingsIn)
    .flatMap(({ command, commands }) => Object.entries(asFields(command ?? commands)))
    .flatMap(([name, command]) => templateOf({ name }, asText(asFields(command).template)));
  const length = ({ pieces }: Template): number => pieces.join("").length;
  return [...inFiles, ...inSettings].sort((a, b) => length(b) - length(a));
}

function commandsIn(folder: string, prefix: string): Template[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    if (name.endsWith(".md")) return templateOf({ name: `${prefix}${name.slice(0, -3)}` }, bodyOf(path));
    return prefix.split("/").length > 3 ? [] : commandsIn(path, `${prefix}${name}/`);
  });
}

function bodyOf(path: string): string {
  const info = attempt(() => statSync(path));
  const text = info?.isFile() && info.size < MAX_TEMPLATE_BYTES ? attempt(() => readFileSync(path, "utf8")) : "";
  return (text ?? "").replace(/^\uFEFF?---\r?\n[\s\S]*?^---[ \t]*$/m, (front, at) => (at === 0 ? "" : front));
}

function templateOf(skill: Skill, body: string): Template[] {
  const parts = body.trim().split(PLACEHOLDER);
  // OpenCode trims the filled-in text, so the space beside an empty argument may be gone.
  const pieces = parts.filter((_, index) => index % 2 === 0).map((piece) => piece.trim());
  const gaps = parts.filter((_, index) => index % 2 === 1);
  return pieces.join("").length < MIN_TEMPLATE ? [] : [{ ...skill, pieces, gaps }];
}
