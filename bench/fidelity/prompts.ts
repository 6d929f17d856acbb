function numbered(lines: string[]): string {
  return lines.map((line, index) => `${index + 1}. ${line}`).join("\n");
}

export function questionsPrompt(session: string, next: string): string {
  return `<session>\n${session}\n</session>\n\n<what-happened-next>\n${next}\n</what-happened-next>

At the end of <session>, a successor took over. Write 24 questions that the successor needed answered, with their answers as of that moment:
- 7 of kind "early": rules, ways of working and decisions that the user gave in the first third of the session, and that still bind. Prefer those that were not repeated.
- 4 of kind "late": the same from the rest of the session.
- 5 of kind "state": what is done, half done, failing or waiting.
- 8 of kind "next": facts from the session, such as exact names, places, values and commands, that the work in <what-happened-next> really needed.

Each question must have one short answer that <session> alone settles, must make sense to someone who has not seen the session, and must not give its answer away. Reply with JSON only: [{"kind": "early", "question": "…", "answer": "…"}, …]`;
}

export function answersPrompt(context: string, questions: string[]): string {
  return `<context>\n${context}\n</context>

You take over a coding session, and the context above is all that you know of it. Answer each question from it alone, in a sentence or two, with exact names and values. Where it does not say, answer "not stated".

${numbered(questions)}

Reply with JSON only: an array of ${questions.length} strings, in order.`;
}

export function queriesPrompt(context: string, questions: string[], description: string): string {
  return `<context>\n${context}\n</context>

You take over a coding session, and the context above is all that you know of it. You have a tool: ${description} It matches words, and knows no synonyms. For each question that the context does not answer in full, give two queries for the tool; for the others, none.

${numbered(questions)}

Reply with JSON only: an array of ${questions.length} arrays, in order, each with two strings or empty.`;
}

export function gradesPrompt(rows: { question: string; reference: string; answers: string[] }[]): string {
  return `${JSON.stringify(rows, undefined, 1)}

Each row has a question about a coding session, its reference answer, and answers to grade, in shuffled order. Give each answer 1 if it has the substance of the reference, 0.5 if it has an important part of it, 0 if it does not or says "not stated", and -1 if it contradicts the reference. Wording and extra detail do not matter.

Reply with JSON only: for each of the ${rows.length} rows, an array with the grade of each answer, in order.`;
}

export function staleRulesPrompt(talk: string, rules: string[]): string {
  return `<session>\n${talk}\n</session>

At the end of this session, a successor is told to follow these rules:

${numbered(rules)}

A rule is stale if the user has since lifted it, or if it was only for work that is finished, so that following it now would be wrong. Reply with JSON only: an array with the numbers of the stale rules, which may be empty.`;
}
