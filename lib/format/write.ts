import type { BlockContent, PhrasingContent } from "mdast";
import { fileSections } from "./file-list.ts";
import { END_MARK } from "./locate.ts";
import { code, heading, list, parseMarkdown, plainText, startOf, stringifyMarkdown, verbatim } from "./markdown.ts";
import { escapeLineStarts, oneLine } from "./text.ts";
import type { Check, Handoff, Repository, Rule, Skill } from "./types.ts";

const USUAL_SIZE = 16_000;
const MAX_UNCOMMITTED = 40;
const OUTLINE = ["Context", "Files involved", "Task"];

export function writeHandoff(handoff: Handoff): string {
  const withoutReads = stringifyMarkdown(blocksOf(handoff, 0));
  const text = stringifyMarkdown(blocksOf(handoff, USUAL_SIZE - 50 - withoutReads.length));
  const expected = [...OUTLINE, ...(handoff.skills.length > 0 ? ["Suggested skills"] : []), END_MARK];
  const found = outlineOf(text);
  if (found.join("\n") !== expected.join("\n")) {
    throw new Error(`the handoff's outline came out wrong (${found.join(", ")})`);
  }
  return text;
}

/** Rewrites only the Standing instructions, also in a text that the user has edited. */
export function replaceRules(text: string, rules: Rule[]): string {
  const headings = parseMarkdown(text).children.filter((node) => node.type === "heading" && node.depth <= 3);
  const own = headings.find((node) => /^standing instructions$/i.test(plainText(node)));
  const next = own
    ? headings[headings.indexOf(own) + 1]
    : headings.find((node) => /^(?:checks|repository|files involved)$/i.test(plainText(node)));
  const end = next ? startOf(next) : text.length;
  const written = stringifyMarkdown(section(3, "Standing instructions", rules.map(ruleItem)));
  return [text.slice(0, own ? startOf(own) : end).trimEnd(), written, text.slice(end)].filter(Boolean).join("\n\n");
}

function outlineOf(text: string): string[] {
  // Further lines of a file list or a quote cannot touch the outline, and parsing them is most of the cost.
  const blocks = parseMarkdown(text.replace(/^((- `|>).*\n)(?:\2.*\n)+/gm, "$1")).children;
  const titles = blocks.filter((node) => node.type === "heading" && node.depth <= 2);
  return [...titles, ...blocks.slice(-1)].map(plainText);
}

function blocksOf(handoff: Handoff, roomForReads: number): BlockContent[] {
  const { labels, story, goal, rules, checks, repository, files, skills } = handoff;
  return [
    heading(2, "Context"),
    ...[...labels, story.context].filter(Boolean).map(verbatim),
    ...section(3, "Standing instructions", rules.map(ruleItem)),
    ...section(3, "Checks", checks.map(checkItem)),
    verbatim(writeRepository(repository)),
    heading(2, "Files involved"),
    ...fileSections(files, roomForReads),
    heading(2, "Task"),
    ...[escapeLineStarts(goal), story.task].filter(Boolean).map(verbatim),
    ...section(2, "Suggested skills", skills.map(skillItem)),
    verbatim(END_MARK),
  ];
}

function section(depth: 2 | 3, title: string, items: PhrasingContent[][]): BlockContent[] {
  return items.length > 0 ? [heading(depth, title), list(items)] : [];
}

function ruleItem({ text, pinned }: Rule): PhrasingContent[] {
  // A rule that happens to end in "(pinned)" must not be read back as a pin.
  const line = escapeLineStarts(oneLine(text)).replace(/\(pinned\\*(?=\)$)/i, "$&\\");
  return [verbatim(pinned ? `${line} (pinned)` : line)];
}

function checkItem({ command, result, stale, errorLine }: Check): PhrasingContent[] {
  const verdict = verbatim(`: ${result}${stale ? ", stale (files changed since)" : ""}${errorLine ? ": " : ""}`);
  return errorLine ? [code(command), verdict, code(errorLine)] : [code(command), verdict];
}

function skillItem({ name, path }: Skill): PhrasingContent[] {
  return path ? [code(name), verbatim(": "), code(path)] : [code(name)];
}

/** On its own, because a stored handoff gets a new one at each delivery. */
export function writeRepository(repository: Repository): string {
  const { directory, sessionId, branch, commit, uncommitted, unavailable } = repository;
  const git: PhrasingContent[][] = unavailable
    ? [[verbatim(`Git: ${unavailable}`)]]
    : [
        [verbatim("Branch: "), branch ? code(branch) : verbatim("none (detached HEAD)")],
        [verbatim("Commit: "), commit ? code(commit) : verbatim("none yet")],
        [verbatim("Uncommitted: "), ...uncommittedFiles(uncommitted ?? [])],
      ];
  const items = [[verbatim("Directory: "), code(directory)], ...git, [verbatim("Session: "), code(sessionId)]];
  return stringifyMarkdown(section(3, "Repository", items));
}

function uncommittedFiles(files: NonNullable<Repository["uncommitted"]>): PhrasingContent[] {
  if (files.length === 0) return [verbatim("none")];
  const named = files
    .slice(0, MAX_UNCOMMITTED)
    .flatMap(({ path, status }, index) => [
      ...(index > 0 ? [verbatim(", ")] : []),
      code(path),
      verbatim(` (${status})`),
    ]);
  return files.length > MAX_UNCOMMITTED ? [...named, verbatim(`, and ${files.length - MAX_UNCOMMITTED} more`)] : named;
}
