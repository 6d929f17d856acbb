// How every host describes recall to its model. It is apart from recall.ts so that describing it loads nothing.
export const RECALL = {
  description:
    "Search the earlier sessions behind this one, and their ledger of rules, decisions and dead ends, for what a handoff or a summary left out: a reason, an exact error, an old command, a line of code. Returns whole lines, the most relevant first.",
  query: "A question, or a few words that the text would contain",
  around: "Instead of a query: the place that an earlier result gave after `more:`, to read on around it",
};
