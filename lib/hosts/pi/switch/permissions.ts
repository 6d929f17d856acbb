import type { SessionManager } from "@earendil-works/pi-coding-agent";
import { arrivalEntry, type EntryData, storedEntries } from "../../../agents/pi/entries.ts";
import { type Entry, messageIn } from "../../../agents/pi/log.ts";
import { isPlanState, PLAN_MODE } from "../../../agents/pi/plan-mode.ts";
import { RECALL_TOOL } from "../../../core/record/calls.ts";
import { asFields, asList, asText, type Fields } from "../../../core/text/fields.ts";
import type { Session } from "../session/session.ts";

const SHELLS = ["bash", "powershell"];
const WRITERS = ["edit", "write"];
const PLAN_MODE_ADDS = ["grep", "find", "ls", "questionnaire"];

/** What a session's agent may do, as far as Pi lets us see it. */
export interface ToolPermissions {
  tools: NonNullable<EntryData<"handoff-arrival">["tools"]>;
  /** The state of Pi's plan-mode example, which also guards the shell. */
  plan?: Fields;
}

export function currentPermissions({ pi, ctx }: Session): ToolPermissions {
  const active = pi.getActiveTools();
  const inactive = pi.getAllTools().flatMap(({ name }) => (active.includes(name) ? [] : name));
  return { tools: { active, inactive }, plan: planStateIn(ctx.sessionManager.getEntries()) };
}

/** For work from another session than the open one: the narrower permissions of the two, and that session's plan. */
export function narrowedBy(source: Entry[], { tools, plan }: ToolPermissions): ToolPermissions {
  const recorded = recordedTools(source);
  const lacksAll = (names: string[]): boolean => recorded !== undefined && !names.some((name) => recorded.has(name));
  const sourcePlan = planStateIn(source);
  // Its other tools may simply have been installed since.
  const lost = [...[SHELLS, WRITERS].filter(lacksAll).flat(), ...(sourcePlan?.enabled ? WRITERS : [])];
  const kept = tools.active.filter((name) => !lost.includes(name));
  const added = sourcePlan?.enabled && kept.includes("bash") ? PLAN_MODE_ADDS : [];
  return {
    tools: { active: [...new Set([...kept, ...added])], inactive: [...tools.inactive, ...lost] },
    plan: plan?.enabled ? { ...plan, todos: [] } : sourcePlan,
  };
}

function planStateIn(entries: Entry[]): Fields | undefined {
  const state = entries.findLast(isPlanState);
  return state && asFields(state.data);
}

/** Pi notes in its system messages which tools each request declared. Older logs have none. */
function recordedTools(branch: Entry[]): Set<string> | undefined {
  const changes = branch.map(messageIn).filter(({ role }) => role === "system");
  const tools = new Set<string>();
  for (const { toolsAdded, toolsRemoved } of changes) {
    for (const { name } of asList(toolsRemoved)) tools.delete(asText(name));
    for (const { name } of asList(toolsAdded)) tools.add(asText(name));
  }
  return changes.length > 0 ? tools : undefined;
}

/** The example reads its state when the session starts, and then restricts it by itself. */
export function carryPlanMode({ plan }: ToolPermissions, next: SessionManager): void {
  if (!plan) return;
  const before = plan.toolsBeforePlanMode;
  const toolsBeforePlanMode = Array.isArray(before) ? [...new Set([...before, RECALL_TOOL])] : undefined;
  next.appendCustomEntry(PLAN_MODE, { ...plan, toolsBeforePlanMode });
}

/**
 * In a successor whose extensions have all started: gives it its predecessor's tools. Returns those that had to be
 * taken away, which shows that some extension did not bring its restrictions along.
 */
export function adoptTools(session: Session): string[] {
  const { pi } = session;
  const tools = arrivalEntry(session.branch())?.tools;
  if (!tools) return [];
  const now = pi.getActiveTools();
  const withheld = now.filter((name) => !tools.active.includes(name) && name !== RECALL_TOOL);
  pi.setActiveTools(tools.active);
  if (withheld.length > 0) session.store("handoff-narrowed", { withheld });
  keepLateToolsOff(session, tools.inactive);
  return withheld;
}

/** A server's tools are registered only once it has connected, and Pi then turns them on. */
function keepLateToolsOff({ pi }: Session, inactive: string[]): void {
  const isRegistered = (name: string): boolean => pi.getAllTools().some((tool) => tool.name === name);
  let awaited = inactive.filter((name) => name !== RECALL_TOOL && !isRegistered(name));
  if (awaited.length === 0) return;
  const turnOff = (): void => {
    const arrived = awaited.filter(isRegistered);
    awaited = awaited.filter((name) => !arrived.includes(name));
    if (arrived.length > 0) pi.setActiveTools(pi.getActiveTools().filter((name) => !arrived.includes(name)));
  };
  pi.on("before_agent_start", turnOff);
  pi.on("turn_end", turnOff);
  pi.on("tool_call", ({ toolName }) =>
    awaited.includes(toolName) && pi.getActiveTools().includes(toolName)
      ? { block: true, reason: "This tool was turned off in the previous session." }
      : undefined,
  );
}

export function wasNarrowed(session: Session): boolean {
  return storedEntries("handoff-narrowed", session.branch()).length > 0;
}

export function narrowingNotice(withheld: string[]): string {
  return `The old session had these tools turned off, and they stay off here: ${withheld.join(", ")}. Whatever turned them off may have blocked more, such as shell commands, and that does not carry over: turn it on again if you need it.`;
}
