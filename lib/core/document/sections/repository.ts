import type { BlockContent, ListItem, PhrasingContent } from "mdast";
import type { Scrub } from "../../text/redact.ts";
import { clipEnd, oneLine, plural } from "../../text/text.ts";
import type { Item } from "../markdown.ts";
import { code, list, listItems, verbatim } from "../markdown.ts";

const MAX_UNCOMMITTED = 40;
const MAX_COMMITS = 20;
const MAX_OPENED = 20;

export interface Repository {
  directory: string;
  sessionId: string;
  logPath?: string;
  /** Absent on a detached HEAD. Where git is `unavailable`, it is the one that the log last shows. */
  branch?: string;
  /** Absent before the first commit. */
  commit?: string;
  uncommitted?: Uncommitted[];
  /** Why git's facts are missing. */
  unavailable?: string;
  /** Where work lies that is not in the session's own work tree. */
  workTrees?: OtherTree[];
  /** Those that the session made, oldest first. */
  commits?: Commit[];
  opened?: Opened[];
}

export interface Uncommitted {
  path: string;
  status: string;
}

export interface OtherTree {
  path: string;
  branch?: string;
  /** How many of the changed and deleted files it holds. */
  files: number;
  /** Absent when only the log tells of it. */
  uncommitted?: number;
}

export interface Commit {
  /** Absent when the log does not show it, as for a quiet commit. */
  hash?: string;
  /** Empty when only a push names the commit. */
  subject: string;
  /** The hash that it had before an amend or a rebase, when the log does not show the new one. It is not written. */
  formerHash?: string;
  branch?: string;
  /** "no push seen" is for a commit that only the log shows. */
  push: "pushed" | "not pushed" | "no push seen";
  fromBefore?: true;
}

export interface Opened {
  kind: "pull request" | "issue";
  url: string;
  title?: string;
  /** What the session did with it afterwards. */
  state?: "merged" | "closed";
}

/** Where a handoff says that it was made. */
export interface Origin extends Pick<Repository, "branch" | "commit" | "commits" | "opened"> {
  directory?: string;
  sessionId?: string;
  inGit: boolean;
  uncommitted: Uncommitted[];
  /** Further files were uncommitted, but only counted. */
  hasUnnamed?: boolean;
}

type Line = PhrasingContent[];

const FROM_BEFORE = ", from before this session";
const NO_SUBJECT = "subject unknown";
const labelled = (label: string, value: string | undefined): Line => (value ? [verbatim(label), code(value)] : []);

export function writeRepository(repository: Repository): BlockContent[] {
  const { directory, sessionId, logPath, workTrees = [], commits = [], opened = [] } = repository;
  const items = (...lines: Line[]): ListItem[] => list(lines.filter((line) => line.length > 0)).children;
  const children = [
    ...items(labelled("Directory: ", directory), ...gitLines(repository), ...workTrees.map(treeLine)),
    ...commitsItem(commits, repository.branch),
    ...items(...opened.slice(-MAX_OPENED).map(openedLine)),
    ...items(labelled("Session: ", sessionId), labelled("Log: ", logPath)),
  ];
  return [{ type: "list", spread: false, children }];
}

function gitLines({ branch, commit, uncommitted = [], unavailable }: Repository): Line[] {
  if (unavailable)
    return [
      branch ? [...labelled("Branch: ", branch), verbatim(", as the log last shows it")] : [],
      [verbatim(`Git: ${unavailable}`)],
    ];
  const named = uncommitted
    .slice(0, MAX_UNCOMMITTED)
    .flatMap(({ path, status }, index) => [
      ...(index > 0 ? [verbatim(", ")] : []),
      code(path),
      verbatim(` (${status})`),
    ]);
  if (uncommitted.length > MAX_UNCOMMITTED) named.push(verbatim(`, and ${uncommitted.length - MAX_UNCOMMITTED} more`));
  return [
    [verbatim("Branch: "), branch ? code(branch) : verbatim("none (detached HEAD)")],
    [verbatim("Commit: "), commit ? code(commit) : verbatim("none yet")],
    [verbatim("Uncommitted: "), ...(named.length > 0 ? named : [verbatim("none")])],
  ];
}

function treeLine({ path, branch, files, uncommitted }: OtherTree): Line {
  const state = uncommitted === undefined ? "" : `, ${uncommitted || "none"} uncommitted`;
  const counts = verbatim(` (${plural(files, "file")} changed${state})`);
  return [...labelled("Work is in the worktree ", path), ...labelled(" on branch ", branch), counts];
}

function commitsItem(commits: Commit[], ownBranch: string | undefined): ListItem[] {
  if (commits.length === 0) return [];
  const lines = commits
    .slice(-MAX_COMMITS)
    .map(({ hash, subject, branch, push, fromBefore }) => [
      ...(hash ? [code(hash), verbatim(" ")] : []),
      code(subject || NO_SUBJECT),
      ...labelled(" on ", branch === ownBranch ? undefined : branch),
      verbatim(`: ${push}${fromBefore ? FROM_BEFORE : ""}`),
    ]);
  const which = commits.length > MAX_COMMITS ? `the last ${MAX_COMMITS} of ${commits.length}` : "oldest first";
  const title = { type: "paragraph" as const, children: [verbatim(`Commits made, ${which}:`)] };
  return [{ type: "listItem", spread: false, children: [title, list(lines)] }];
}

function openedLine({ kind, url, title, state }: Opened): Line {
  return [
    ...labelled(`Opened ${kind}: `, url),
    ...labelled(", titled ", title),
    ...(state ? [verbatim(`: ${state}`)] : []),
  ];
}

export function scrubRepository(repository: Repository, scrub: Scrub): Repository {
  const { directory, sessionId, logPath, branch, uncommitted, workTrees, commits, opened } = repository;
  const optional = (text: string | undefined): string | undefined => text && scrub(text);
  const title = (text: string): string => clipEnd(oneLine(scrub(text)), 120);
  return {
    ...repository,
    directory: scrub(directory),
    sessionId: scrub(sessionId),
    logPath: optional(logPath),
    branch: optional(branch),
    uncommitted: uncommitted?.map((file) => ({ ...file, path: scrub(file.path) })),
    workTrees: workTrees?.map((tree) => ({ ...tree, path: scrub(tree.path), branch: optional(tree.branch) })),
    commits: commits?.map((commit) => ({ ...commit, subject: title(commit.subject), branch: optional(commit.branch) })),
    opened: opened?.map((link) => ({ ...link, url: scrub(link.url), title: link.title && title(link.title) })),
  };
}

export function readOrigin(body: string): Origin {
  const items = listItems(body);
  const line = (label: string): Item | undefined =>
    items.find(({ source }) => /^\w+/.exec(source)?.[0].toLowerCase() === label);
  const branch = line("branch")?.codes[0]?.value;
  return {
    directory: line("directory")?.codes[0]?.value,
    branch,
    commit: line("commit")?.codes[0]?.value,
    sessionId: line("session")?.codes[0]?.value,
    inGit: line("branch") !== undefined && line("git") === undefined,
    uncommitted: (line("uncommitted")?.codes ?? []).map(({ value, after }) => ({
      path: value,
      status: /^\s\((\w+)\)/.exec(after)?.[1] ?? "modified",
    })),
    hasUnnamed: /and\s\d+\smore$/.test(line("uncommitted")?.source ?? ""),
    commits: items.flatMap((item) => readCommit(item, branch)),
    opened: items.flatMap(readOpened),
  };
}

function readCommit({ source, codes }: Item, ownBranch: string | undefined): Commit[] {
  const push = /^:\s(pushed|not\spushed|no\spush\sseen)/.exec(codes.at(-1)?.after ?? "")?.[1];
  const [hash, subject, branch] = /^\s`/.test(codes[0]?.after ?? "") ? codes : [undefined, ...codes];
  if (!push || !subject || !source.startsWith("`")) return [];
  return [
    {
      hash: hash?.value,
      subject: subject.value === NO_SUBJECT ? "" : subject.value,
      branch: branch?.value ?? ownBranch,
      push: oneLine(push) as Commit["push"],
    },
  ];
}

function readOpened({ source, codes: [url, title] }: Item): Opened[] {
  const kind = /^opened\s(pull|issue)/i.exec(source)?.[1]?.toLowerCase();
  if (!kind || !url) return [];
  const state = /^:\s(merged|closed)/.exec((title ?? url).after)?.[1] as Opened["state"];
  return [
    { kind: kind === "issue" ? kind : "pull request", url: url.value, title: title?.value, ...(state && { state }) },
  ];
}
