/** The sentence that closed the task of a facts-only handoff of version 1. */
const CLOSING_SENTENCE = /^Read Status(?: and the failed checks)?, and look at the files.*/m;
const NUMBERED = /^(\d{1,3})[.)] /;

/** How much of `text` is a task: up to the end of its first numbered list, or else its first block. */
export function taskLength(text: string): number {
  const closing = CLOSING_SENTENCE.exec(text);
  if (closing) return closing.index + closing[0].length;
  const start = text.search(/^\d{1,3}[.)] /m);
  if (start < 0) return /^\s*(?:.+\n?)*/.exec(text)?.[0].trimEnd().length ?? 0;

  let length = start;
  let previous: number | undefined;
  for (const { 0: line, index } of text.slice(start).matchAll(/^.*\S.*$/gm)) {
    const number = Number(NUMBERED.exec(line)?.[1]);
    if (previous === undefined || number === previous + 1) previous = number;
    else if (!/^\s/.test(line)) break;
    length = start + index + line.length;
  }
  return length;
}

/**
 * The model's task in a shape whose end can be found when a chat tool has dropped the end mark.
 * Otherwise its last lines would pass for words that the user typed below the handoff.
 */
export function closedTask(task: string, followsGoal: boolean): string {
  const hasList = /^\d{1,3}[.)] /m.test(task);
  const indented = (text: string): string => text.replace(/\n(?=.)/g, "\n   ");
  const length = taskLength(task);
  if (hasList) return task.slice(0, length) + indented(task.slice(length));
  return length === task.length && !followsGoal ? task : `1. ${indented(task)}`;
}
