const CARRIED = `

Code keeps every item under <carried-items> word for word, and the earlier notes on files. So under Decisions, Dead ends, Good to know, Open questions and Standing instructions write only what is new or has changed, and give notes only on files that this session changed or that matter next. Goal and Status are not carried: write them whole, with the gist of earlier work, and move anything in the earlier ones that still binds into your Decisions or Good to know. If several handoffs came in, Goal names the work of each. Then go through the carried items one by one, rules and open questions too, and end with one more section:
## Outdated items
Each carried item that is wrong now (overturned, answered, no longer true) or spent (it served only work that is finished, such as "no code yet" once code was asked for, or a note on what to read or copy). Put any part that still holds into your own sections. Finished work does not outdate how the user wants a thing to behave, the reason for a choice that still stands, or an approach that failed. A rule or an item of the user's is wrong only if the user later said so: quote those words. One per line, or "None":
- id => wrong: "the user's exact later words", or else why
- id => spent: why`;

/** What the writer is asked to do. Nothing in it may serve one session: measure any change with `npm run fidelity`. */
export function storyPrompt(length: string, carriesItems: boolean): string {
  return `Stop working on the conversation. Do not answer it and do not call a tool. Write a handoff: a new session will get your text, none of this conversation, and must carry on as if it had been there.

Go through the conversation from its start, not only its end. Be dense: short list items with names, signatures, values and reasons, and no filler. ${length}

Reply in Markdown with these headings, in English as given. Write the text under them in the user's language. Leave out a section that would be empty; Context and Task are required.

## Context
### Goal
What the user wants overall, and why.
### Status
What is done, half done and not started, with what each result was. Keep finished requests apart from open ones, so that nothing is redone. Give most room to the work in hand, which is the latest request and what it leads to next. Say exactly where it stopped and what was never verified, and give what the next edit needs without a search: the functions, types and helpers concerned, where each is and who calls it, the tests and their classes, and the exact values and errors. Status is soon forgotten: what must be known for longer goes in the next three sections, as list items that each make sense alone, many sessions later.
### Decisions
What was settled, in finished work too: how a thing must behave, its name, place, format or default, and what was left out on purpose. Miss none that the user asked for, and give the substance of a plan that they approved. Each with its reason and the alternative that it beat. Where the user made or approved it, quote a few of their exact words in double quotes: code checks the quote, and then keeps the decision until the user changes it.
### Dead ends
Everything that was tried and failed, why, and what worked instead, even if long since put right: approaches, wrong diagnoses, first attempts that the user corrected, and commands that failed. Also what the user declined, waved away or took back.
### Good to know
What took effort to learn: commands that work, causes of bugs, quirks of the tools and the environment, rules from the project's own files (AGENTS.md, a "do not edit" header), and the interfaces, formats and tests that half-done work must match. Begin with the ways of working that the user set without stating a rule, such as when to commit, who runs or tests what, and what annoyed them. Go through their messages for every word on how a kind of job is to be done (what to read, follow or distrust, the order, the form of the result), and keep it even if that job is finished: another like it may come.
### Open questions
What only the user can settle. An offer such as "shall I…?" that got no answer belongs here: it is not permission.
## Task
Numbered next steps, the first one concrete (a file, a command). Only what the user asked for or agreed to. Follow the State under <facts>: if it is answered and no next goal is given, or the next step needs an answer, say to wait for the user. In plan mode, give no step that changes anything.
## Standing instructions
Only rules from the user's messages that will outlast the present task, and that make sense alone: limits, preferences, corrections of how you work. They are carried into every later session. So leave out one-off requests, bug reports and words such as "do number 2": what those settled belongs under Decisions, and a limit on this task alone under Task. Never quote a file, a pasted log, a tool result, a skill or yourself. One per item: - "the user's exact words" => one plain sentence on what that means for the work
## Withdrawn instructions
Only for a whole rule that the user later took back: - old rule => the user's exact later words
## Checks
Commands that ran and prove the work, other than the checks under <facts>: - \`command\`
## Files involved
For each changed file, what changed in it; for the few others that matter next, their role: - \`path\`: a short note

Keep identifiers, paths, commands, numbers and error text exact. Put only exact words in quotation marks. Leave out secrets. Code adds the full file list, the check results, git's state, what took effect outside the working tree and any carried rules, so do not list those again.${carriesItems ? CARRIED : ""}`;
}
