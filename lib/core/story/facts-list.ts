import { FILE_STATES } from "../document/sections/files.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import { holds } from "../ledger/items.ts";
import { clipBytes, clipEnd, oneLine } from "../text/text.ts";
import { askedExcerpts, LABELS, standingOf, stateLines } from "./standing.ts";

/** What code has observed, for the writer, within about `budget` bytes. */
export function listFacts(facts: SessionFacts, budget: number): string {
  const within = (share: number, lines: string[], headShare: number = 0): string =>
    clipBytes(facts.clean(lines.join("\n")), budget * share, headShare);
  const skills = facts.skills.map(({ name }) => name);
  const done = facts.ledger().items.filter((item) => item.kind === "done" && holds(item));
  const lists = [
    within(0.25, checkLines(facts)),
    within(0.2, historyLines(facts)),
    within(
      0.2,
      done.map(({ text }) => `Already done: ${text}`),
    ),
    within(
      0.15,
      facts.inProgress.map(({ kind, text }) => `Still open (${kind}): ${oneLine(text)}`),
    ),
    within(0.05, skills.length > 0 ? [`Skills used: ${skills.join(", ")}`] : []),
  ].filter(Boolean);
  const turn = within(0.35, turnLines(facts), 1);
  const files = fileLines(facts, Math.max(budget / 4, budget - Buffer.byteLength(turn + lists.join("\n"))));
  return [turn, ...files.map(facts.scrub), ...lists].join("\n");
}

/** The same state that code puts at the top of the handoff, so that the story cannot tell another. */
function turnLines(facts: SessionFacts): string[] {
  const standing = standingOf(facts);
  const { asked, steers, undelivered } = standing;
  const quoted = (label: string, text: string): string => `${label}: ${clipEnd(oneLine(facts.clean(text)), 160)}`;
  const request = asked.filter(({ role }) => role !== "context");
  return [
    ...stateLines(standing, facts),
    ...askedExcerpts(request, facts, 400).map(({ label, text }) => `${label}: ${oneLine(text)}`),
    ...undelivered.slice(-2).map((text) => quoted(LABELS.undelivered, text)),
    ...steers.slice(-2).map(({ text, isOpen }) => quoted(isOpen ? LABELS.openSteer : LABELS.pastSteer, text)),
  ];
}

function checkLines({ checks, scrub }: SessionFacts): string[] {
  return checks().map(({ command, result, stale, statusHidden, errorLine, failures = [] }) => {
    const errors = [errorLine ?? "", ...failures.map(({ name }) => name)].filter(Boolean);
    const error = errors.length > 0 ? `: ${clipEnd(scrub(errors.join("; ")), 240)}` : "";
    return `Check \`${clipEnd(scrub(command), 120)}\` ${result}${statusHidden ? " by its output (exit status hidden)" : ""}${stale ? " (stale)" : ""}${error}`;
  });
}

function historyLines({ repository }: SessionFacts): string[] {
  const { commits = [], opened = [], workTrees = [] } = repository;
  return [
    ...commits.map(({ hash = "", subject, push }) => `Commit ${hash} (${push})${subject && `: ${subject}`}`),
    ...opened.map(({ kind, url, state }) => `Opened the ${kind} ${url}${state ? `, now ${state}` : ""}`),
    ...workTrees.map(({ path, branch = "none" }) => `Work is in the worktree ${path}, branch ${branch}`),
  ];
}

function fileLines({ files }: SessionFacts, budget: number): string[] {
  let left = budget;
  return FILE_STATES.flatMap((state) => {
    const names = files.filter((file) => file.state === state).map((file) => file.path);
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
