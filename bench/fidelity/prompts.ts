const QUESTION_FORM = `Each question must have one short answer that the session settles, must make sense to someone who has not seen the session, and must not give its answer away. Ask what matters for going on with the work, not trivia. Reply with JSON only: [{"kind": "rule", "question": "…", "answer": "…"}, …]`;

export function questionsPrompt(transcript: string): string {
  return `<session>\n${transcript}\n</session>

This coding session was stopped in the middle of a task, and a successor must take over. Write 20 questions that the successor needs answered, with their answers as of the end of the session: 4 on the user's rules and ways of working (kind "rule"), 4 on decisions ("decision"), 3 on dead ends ("dead end"), 4 on the state of the work ("state"), 2 on next steps ("next"), and 3 on exact details such as names, values and commands ("detail"). Draw on the whole session.

${QUESTION_FORM}`;
}

export function hopQuestionsPrompt(transcripts: string[]): string {
  return `${transcripts.map((text, index) => `<session-${index + 1}>\n${text}\n</session-${index + 1}>`).join("\n\n")}

These coding sessions followed one another, and a successor must take over from the last. Write 12 questions, with their answers, on what was settled in session 1, still holds at the end of the last one, and is worth knowing there: 4 on the user's rules and ways of working (kind "rule"), 5 on decisions ("decision"), and 3 on dead ends ("dead end"). Prefer what the later sessions do not repeat.

${QUESTION_FORM}`;
}

export function answersPrompt(context: string, questions: string[]): string {
  return `<context>\n${context}\n</context>

You take over a coding session, and the context above is all that you know of it. Answer each question from it alone, in a sentence or two, with exact names and values. Where it does not say, answer "not stated".

${questions.map((question, index) => `${index + 1}. ${question}`).join("\n")}

Reply with JSON only: an array of ${questions.length} strings, in order.`;
}

export function gradesPrompt(rows: { question: string; reference: string; answers: string[] }[]): string {
  return `${JSON.stringify(rows, undefined, 1)}

Each row has a question about a coding session, its reference answer, and answers to grade, in shuffled order. Give each answer 1 if it has the substance of the reference, 0.5 if it has an important part of it, 0 if it does not or says "not stated", and -1 if it contradicts the reference. Wording and extra detail do not matter.

Reply with JSON only: for each of the ${rows.length} rows, an array with the grade of each answer, in order.`;
}
