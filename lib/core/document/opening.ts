const WITH_STORY = "Handoff: what you need to take over the work of an earlier coding session.";
const FACTS_ONLY =
  "Facts-only handoff, written without a model: it quotes an earlier coding session for whoever takes over its work.";

/** Either line of the opening, or the one line that opened a facts-only handoff of version 1. */
export const OPENING_LINE =
  /^[ \t>]*(?:Handoff: what you need to take over|Facts-only handoff, written without a model|Made by pi-handnote on \d).*/gm;

export interface Opening {
  id: string;
  hasStory: boolean;
  /** Empty for a merge of handoffs, which comes from no one session. */
  agentName: string;
  /** Both in milliseconds since 1970. */
  madeAt: number;
  lastActive?: number;
}

/** Two lines that tell any reader what this is, from which agent, and when. */
export function writeOpening({ id, hasStory, agentName, madeAt, lastActive }: Opening): string {
  const until = lastActive ? `, last active ${minuteOf(lastActive)}` : "";
  const source = agentName ? `${/^[aeio]/i.test(agentName) ? "an" : "a"} ${agentName} session` : "earlier handoffs";
  const origin = `Made by pi-handnote on ${dayOf(madeAt)} from ${source}${until}. Id ${id}.`;
  return `${hasStory ? WITH_STORY : FACTS_ONLY}\n${origin}`;
}

export function minuteOf(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** The day when the session of a handoff was last active, or else when the handoff was made. */
export function dayInOpening(handoff: string): string | undefined {
  const [, made, active] = /handnote on (\d{4}-\d\d-\d\d)(?:.*last active (\d{4}-\d\d-\d\d))?/.exec(handoff) ?? [];
  return active ?? made;
}

export function isFactsOnly(handoff: string): boolean {
  return handoff.slice(0, 400).includes("Facts-only handoff, written without a model");
}
