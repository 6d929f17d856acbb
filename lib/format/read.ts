import { locateHandoff } from "./locate.ts";
import { endOf, type Item, listItems, parseMarkdown, plainText, startOf } from "./markdown.ts";
import { oneLine, unescapeLineStart } from "./text.ts";
import { type Check, FILE_STATES, type FileFact, type FileState, type Rule, type Skill, type Story } from "./types.ts";

export interface ReadHandoff {
  story: Story;
  rules: Rule[];
  checks: Check[];
  files: FileFact[];
  skills: Skill[];
  origin: {
    directory?: string;
    branch?: string;
    commit?: string;
    sessionId?: string;
    inGit: boolean;
    /** Files that git already showed as deleted. */
    deleted: string[];
  };
}

interface Section {
  /** The second-level heading that it falls under, in lower case. */
  part: string;
  /** Its own third-level heading, or "" for the part's opening text. */
  title: string;
  body: string;
  source: string;
}

const CODE_OWNED = ["standing instructions", "checks", "repository"];

/** The facts in a handoff, also after a person has edited it. */
export function readHandoff(text: string): ReadHandoff {
  const sections = sectionsOf(text);
  const within = (part: string): Section[] => sections.filter((section) => section.part === part);
  const items = (part: string, title: string): Item[] =>
    within(part).flatMap((section) => (section.title === title ? listItems(section.body) : []));
  const prose = (chosen: Section[]): string =>
    chosen
      .map((section) => section.source)
      .join("\n\n")
      .trim();

  const repository = items("context", "repository");
  const line = (label: string): Item | undefined =>
    repository.find((item) => item.source.toLowerCase().startsWith(label));
  return {
    story: {
      context: prose(within("context").filter((section) => !CODE_OWNED.includes(section.title))),
      task: prose(within("task")),
    },
    rules: items("context", "standing instructions").map(readRule),
    checks: items("context", "checks").flatMap(readCheck),
    files: FILE_STATES.flatMap((state) => items("files involved", state).flatMap((item) => readFile(item, state))),
    skills: items("suggested skills", "").flatMap(readSkill),
    origin: {
      directory: line("directory")?.codes[0]?.value,
      branch: line("branch")?.codes[0]?.value,
      commit: line("commit")?.codes[0]?.value,
      sessionId: line("session")?.codes[0]?.value,
      inGit: line("branch") !== undefined,
      deleted:
        line("uncommitted")?.codes.flatMap(({ value, after }) => (after.startsWith(" (deleted)") ? [value] : [])) ?? [],
    },
  };
}

/** The same for a stored text, which has its end mark and may have the user's words around it. */
export function readStored(text: string): ReadHandoff {
  return readHandoff(locateHandoff(text)?.handoff ?? "");
}

function sectionsOf(text: string): Section[] {
  const headings = parseMarkdown(text).children.filter((node) => node.type === "heading" && node.depth <= 3);
  let part = "";
  return headings.map((node, index) => {
    const next = headings[index + 1];
    const end = next ? startOf(next) : text.length;
    const name = oneLine(plainText(node)).toLowerCase();
    const body = text.slice(endOf(node), end).trim();
    if (node.type === "heading" && node.depth === 3) {
      return { part, title: name, body, source: text.slice(startOf(node), end).trim() };
    }
    part = name;
    return { part, title: "", body, source: body };
  });
}

function readRule({ source }: Item): Rule {
  const line = oneLine(source);
  const pinned = / \(pinned\)$/i.test(line);
  const escaped = pinned ? line.slice(0, -" (pinned)".length) : line;
  return { text: unescapeLineStart(escaped.replace(/(\(pinned\\*)\\\)$/i, "$1)")), pinned };
}

function readCheck({ codes: [command, error] }: Item): Check[] {
  const verdict = /^: (passed|failed|unknown)(, stale)?/.exec(command?.after ?? "");
  if (!command || !verdict) return [];
  const result = verdict[1] as Check["result"];
  return [{ command: command.value, result, stale: verdict[2] !== undefined, errorLine: error?.value }];
}

function readFile({ codes: [path] }: Item, state: FileState): FileFact[] {
  if (!path) return [];
  const note = oneLine(path.after).replace(/^: ?/, "");
  const count = path.value.endsWith("/") ? /^(\d+) more files?$/.exec(note)?.[1] : undefined;
  return [
    count ? { path: path.value, state, count: Number(count) } : { path: path.value, state, note: note || undefined },
  ];
}

function readSkill({ codes: [name, path] }: Item): Skill[] {
  return name ? [{ name: name.value, path: path?.value }] : [];
}
