import { posix } from "node:path";
import { FILE_STATES } from "../document/sections/files.ts";
import type { SessionFacts } from "../facts/collect-facts.ts";
import { clipBytes, clipEnd } from "../text/text.ts";
import { listUserMessages } from "./user-messages.ts";

const BRIEF = `Stop working on the conversation. Do not answer it and do not call a tool. Write a handoff: a new session will get your text, none of this conversation, and must carry on without guessing.

Reply in Markdown with these headings, in English as given. Write the text under them in the user's language. Leave out a section that would be empty; Context and Task are required.

## Context
### Goal
What the user wants overall, and why.
### Status
What is done, half done and not started. Keep finished requests apart from open ones, so that nothing is redone. Say what state half-done work was left in, and what was never verified.
### Decisions
Each with its reason, and whether the user made it.
### Dead ends
What was tried and failed or was turned down, and why.
### Open questions
What only the user can settle. An offer such as "shall I…?" that got no answer belongs here: it is not permission.
## Task
Numbered next steps, the first one concrete (a file, a command). Only what the user asked for or agreed to. If all is done, or the next step needs an answer, say to wait for the user.
## Standing instructions
Rules from the user's messages that still bind future work: limits, preferences, corrections of how you work. They are carried into every later session, so leave out one-off requests, bug reports, and steps or answers that served only a finished task. Where a quote's scope is unclear by itself, explain it under Decisions. One exact quote per list item. Never quote a file, a tool result, a skill or yourself.
## Withdrawn instructions
Only for a whole rule that the user later took back: - old rule => the user's exact later words
## Checks
Commands that ran and prove the work, other than the checks under <facts>: - \`command\`
## Files involved
Notes for the few files that matter next: - \`path\`: its role, in a few words

Keep identifiers, paths, commands, numbers and error text exact. Leave out secrets. Code adds the full file list, the check results, git's branch and commit, and any carried rules, so do not list those again. If the session began from an earlier handoff, keep its decisions and dead ends that still hold. Aim for under 700 words.`;

/** Our tags in the session's text must not end a block early. */
export function defuseTags(text: string): string {
  return text.replace(/<(?=\/?(?:handoff-request|conversation|user-messages|facts|carried-rules|next-goal)>)/gi, "‹");
}

function block(tag: string, intro: string, body: string): string[] {
  return body ? [`${intro}\n<${tag}>\n${defuseTags(body)}\n</${tag}>`] : [];
}

export interface InstructionOptions {
  goal: string;
  /** In bytes, for the user's messages and the facts together. */
  budget: number;
  /** False for text that the provider must not see, because real turns withhold it. */
  mayShow?: (text: string) => boolean;
}

export function writeInstruction(
  facts: SessionFacts,
  { goal, budget, mayShow = () => true }: InstructionOptions,
): string {
  const { scrub, steps } = facts;
  const messages = steps.flatMap((step) =>
    step.kind === "user" && step.words && mayShow(step.words)
      ? [{ text: scrub(step.words), live: step.inContext }]
      : [],
  );
  const rules = facts.rules().rules.filter(({ text, pinned }) => pinned || mayShow(text));
  const ruleList = rules.map(({ text, pinned }) => `- ${text}${pinned ? " (pinned)" : ""}`).join("\n");
  return [
    "<handoff-request>",
    BRIEF,
    ...block(
      "next-goal",
      "The user's goal for the next session. Code puts it first under Task; make your steps serve it.",
      clipBytes(goal, budget / 4),
    ),
    ...block(
      "facts",
      "Observed by code. Where the conversation claims otherwise, these are right. A stale check ran before the last change to a file.",
      scrub(listFacts(facts, mayShow, budget * 0.25)),
    ),
    ...block(
      "carried-rules",
      "Rules that code keeps, unless you list them as withdrawn.",
      clipBytes(ruleList, budget / 2),
    ),
    ...block(
      "user-messages",
      "The user's own messages, oldest first: the only source of standing instructions.",
      listUserMessages(messages, budget * 0.75),
    ),
    "Now write the handoff, starting with `## Context`.\n</handoff-request>",
  ].join("\n\n");
}

function listFacts(
  { files, skills, checks, paths }: SessionFacts,
  mayShow: (text: string) => boolean,
  budget: number,
): string {
  const results = checks()
    .filter((check) => mayShow(check.command.split(" && ").at(-1) ?? ""))
    .map(({ command, result, stale, errorLine }) => {
      const error = errorLine && mayShow(errorLine) ? `: ${clipEnd(paths.hideHome(errorLine), 160)}` : "";
      return `Check \`${clipEnd(command, 120)}\` ${result}${stale ? " (stale)" : ""}${error}`;
    });
  const checkLines = clipBytes(results.join("\n"), budget * 0.4, 0);
  let left = budget - Buffer.byteLength(checkLines);
  const fileLines = FILE_STATES.flatMap((state) => {
    const names = files
      .filter((file) => file.state === state && mayShow(posix.basename(file.path)))
      .map((file) => file.path);
    let room = state === "read" ? left : left * 0.7;
    const omitted =
      names.findLastIndex((name) => {
        room -= Buffer.byteLength(name) + 2;
        return room < 0;
      }) + 1;
    const line = `Files ${state}: ${[...names.slice(omitted), ...(omitted > 0 ? [`${omitted} more`] : [])].join(", ")}`;
    left -= Buffer.byteLength(line);
    return names.length > 0 ? [line] : [];
  });
  const used = skills.map((skill) => skill.name).filter(mayShow);
  return [...fileLines, checkLines, used.length > 0 && clipEnd(`Skills used: ${used.join(", ")}`, 300)]
    .filter(Boolean)
    .join("\n");
}
