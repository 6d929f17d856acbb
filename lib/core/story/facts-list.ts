import { posix } from "node:path";
import { FILE_STATES } from "../document/sections/files.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import { clipBytes, clipEnd, oneLine } from "../text/text.ts";
import { askedExcerpts, LABELS, standingOf, stateLines } from "./standing.ts";

type MayShow = (text: string) => boolean;

/** What code has observed, for the writer, within about `budget` bytes. */
export function listFacts(facts: SessionFacts, mayShow: MayShow, budget: number): string {
  const within = (share: number, lines: string[]): string =>
    clipBytes(facts.clean(lines.join("\n")), budget * share, 0);
  const skills = facts.skills.map(({ name }) => name).filter(mayShow);
  const lists = [
    turnLines(facts, mayShow).join("\n"),
    within(0.3, checkLines(facts, mayShow)),
    within(0.25, historyLines(facts, mayShow)),
    within(
      0.15,
      facts.inProgress
        .filter(({ text }) => mayShow(text))
        .map(({ kind, text }) => `Still open (${kind}): ${oneLine(text)}`),
    ),
    within(0.2, carriedAnswers(facts)),
    within(0.05, skills.length > 0 ? [`Skills used: ${skills.join(", ")}`] : []),
  ].filter(Boolean);
  const files = fileLines(facts, mayShow, Math.max(budget / 4, budget - Buffer.byteLength(lists.join("\n"))));
  return [...files.map(facts.scrub), ...lists].join("\n");
}

/** The same state that code puts at the top of the handoff, so that the story cannot tell another. */
function turnLines(facts: SessionFacts, mayShow: MayShow): string[] {
  const standing = standingOf(facts);
  const { asked, steers, undelivered, cutOff } = standing;
  const quoted = (label: string, text: string): string[] =>
    mayShow(text) ? [`${label}: ${clipEnd(oneLine(facts.clean(text)), 160)}`] : [];
  return [
    ...stateLines({ ...standing, cutOff: cutOff.filter(({ subject }) => mayShow(subject)) }, facts),
    ...askedExcerpts(
      asked.filter(({ role, text }) => role !== "context" && mayShow(text)),
      facts,
      400,
    ).map(({ label, text }) => `${label}: ${oneLine(text)}`),
    ...steers.slice(-2).flatMap(({ text, isOpen }) => quoted(isOpen ? LABELS.openSteer : LABELS.pastSteer, text)),
    ...undelivered.slice(-2).flatMap((text) => quoted(LABELS.undelivered, text)),
  ];
}

function checkLines({ checks, scrub }: SessionFacts, mayShow: MayShow): string[] {
  return checks()
    .filter((check) => mayShow(check.command.split(" && ").at(-1) ?? ""))
    .map(({ command, result, stale, errorLine, failures = [] }) => {
      const errors = [errorLine ?? "", ...failures.map(({ name }) => name)].filter((text) => text && mayShow(text));
      const error = errors.length > 0 ? `: ${clipEnd(scrub(errors.join("; ")), 240)}` : "";
      return `Check \`${clipEnd(scrub(command), 120)}\` ${result}${stale ? " (stale)" : ""}${error}`;
    });
}

function historyLines({ repository }: SessionFacts, mayShow: MayShow): string[] {
  const { commits = [], opened = [], workTrees = [] } = repository;
  return [
    ...commits
      .filter(({ subject }) => mayShow(subject))
      .map(({ hash = "", subject, push }) => `Commit ${hash} (${push}): ${subject}`),
    ...opened.filter(({ url }) => mayShow(url)).map(({ kind, url }) => `Opened the ${kind} ${url}`),
    ...workTrees.map(({ path, branch = "none" }) => `Work is in the worktree ${path}, branch ${branch}`),
  ];
}

/** This session's own answers stand in the conversation. */
function carriedAnswers({ arrival }: SessionFacts): string[] {
  return (arrival?.answers ?? []).map(
    ({ question, chosen, typed = "" }) =>
      `Asked earlier: ${question} Answer: ${[...chosen, typed].join(" ").trim() || "none"}`,
  );
}

function fileLines({ files }: SessionFacts, mayShow: MayShow, budget: number): string[] {
  let left = budget;
  return FILE_STATES.flatMap((state) => {
    const names = files
      .filter((file) => file.state === state && mayShow(posix.basename(file.path)))
      .map((file) => file.path);
    let room = state === "read" ? Math.min(left, budget / 4) : left * 0.7;
    const omitted =
      names.findLastIndex((name) => {
        room -= Buffer.byteLength(name) + 2;
        return room < 0;
      }) + 1;
    const line = `Files ${state}: ${[...names.slice(omitted), ...(omitted > 0 ? [`${omitted} more`] : [])].join(", ")}`;
    left -= Buffer.byteLength(line);
    return names.length > 0 ? [line] : [];
  });
}
