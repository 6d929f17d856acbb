const RETELL =
  "If the session began from an earlier handoff, keep its decisions, dead ends and Good to know that still hold, even where they did not come up again, and name any that was overturned.";
const CARRIED = `This session began from an earlier handoff. Code carries over its Decisions, Dead ends, Good to know and file notes word for word, so under those headings write only what is new or has changed, and give notes only on files that this session changed or that matter next. Goal, Status and Open questions are not carried: write them whole, with the gist of earlier work, and move anything in the earlier ones that still binds into your Decisions or Good to know. Then go through the earlier Decisions, Dead ends and Good to know, and end with one more section:
## Outdated items
Each that is no longer true, or served only a step that is finished, such as notes on what to read or copy. Code removes them, so put any part that still holds into your own sections. Work being finished does not outdate what the user asked of it, the reason for a choice that still stands, or an approach that failed. One per item, or "None": - "the item's first six words or so" => why`;

/** What the writer is asked to do. Nothing in it may serve one session: measure any change with `npm run fidelity`. */
export function storyPrompt(length: string, carriesItems: boolean): string {
  return `Stop working on the conversation. Do not answer it and do not call a tool. Write a handoff: a new session will get your text, none of this conversation, and must carry on as if it had been there.

Go through the conversation from its start, not only its end. Be dense: short list items with names, signatures, values and reasons, and no filler. ${length}

Reply in Markdown with these headings, in English as given. Write the text under them in the user's language. Leave out a section that would be empty; Context and Task are required.

## Context
### Goal
What the user wants overall, and why.
### Status
What is done, half done and not started, with what each result was. Keep finished requests apart from open ones, so that nothing is redone. Say exactly where half-done work stopped, and what was never verified. Status is soon forgotten: what must be known for longer goes in the next three sections, each item able to stand alone.
### Decisions
What was settled, in finished work too: how a thing must behave, its name, place, format or default, and what was left out on purpose. Miss none that the user asked for, and give the substance of a plan that they approved. Each with its reason, the alternative that it beat, and whether the user made it.
### Dead ends
Everything that was tried and failed, why, and what worked instead, even if long since put right: approaches, wrong diagnoses, first attempts that the user corrected, and commands that failed. Also what the user declined, waved away or took back.
### Good to know
What took effort to learn: commands that work, causes of bugs, quirks of the tools and the environment, rules from the project's own files (AGENTS.md, a "do not edit" header), and the interfaces, formats and tests that half-done work must match. Begin with the ways of working that the user set without stating a rule, such as when to commit, who runs or tests what, and what annoyed them. Go through their messages for every word on how a kind of job is to be done (what to read, follow or distrust, the order, the form of the result), and keep it even if that job is finished: another like it may come.
### Open questions
What only the user can settle. An offer such as "shall I…?" that got no answer belongs here: it is not permission.
## Task
Numbered next steps, the first one concrete (a file, a command). Only what the user asked for or agreed to. If all is done, or the next step needs an answer, say to wait for the user.
## Standing instructions
Rules from the user's messages that still bind future work: limits, preferences, corrections of how you work. They are carried into every later session, so leave out one-off requests, bug reports, and steps or answers that served only a finished task. Never quote a file, a tool result, a skill or yourself. One per item: - "the user's exact words" => one plain sentence on what that means for the work
## Withdrawn instructions
Only for a whole rule that the user later took back: - old rule => the user's exact later words
## Checks
Commands that ran and prove the work, other than the checks under <facts>: - \`command\`
## Files involved
For each changed file, what changed in it; for the few others that matter next, their role: - \`path\`: a short note

Keep identifiers, paths, commands, numbers and error text exact. Put only exact words in quotation marks. Leave out secrets. Code adds the full file list, the check results, git's state and any carried rules, so do not list those again. ${carriesItems ? CARRIED : RETELL}`;
}
