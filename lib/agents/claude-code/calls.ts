import { shellOf } from "../../core/record/calls.ts";
import type { CallStep, Step } from "../../core/record/record.ts";
import { asText } from "../../core/text/fields.ts";
import { newCall } from "../steps.ts";
import type { Entry, ToolResult, ToolUse } from "./entries.ts";
import { Jobs } from "./jobs.ts";
import { agentIdOf, outcomeOf, saidThrough, wasShellReset } from "./results.ts";
import { Shell } from "./shell.ts";
import { actionsOf, TaskList } from "./tools.ts";

/** A call that started sub-agents, and what their logs can be found by. */
export interface Delegation {
  call: CallStep;
  callId: string;
  agentId?: string;
  /** A workflow's run, which names the folder of its agents' logs. */
  runId: string;
}

/** Turns tool calls into steps, each with its result. */
export class Calls {
  readonly jobs = new Jobs();
  readonly shell = new Shell();
  readonly delegations: Delegation[] = [];
  readonly byId = new Map<string | undefined, CallStep>();
  private readonly tasks = new TaskList();
  private readonly results = new Map<string, { found: ToolResult; time?: number }>();
  private readonly isSubagent: boolean;

  constructor(entries: Entry[], isSubagent: boolean) {
    this.isSubagent = isSubagent;
    for (const { body, time } of entries)
      if (body.kind === "user") for (const found of body.results) this.results.set(found.callId, { found, time });
  }

  /** The call, and then whatever the user said through it. */
  stepsOf(use: ToolUse, entry: Entry, messageId: string): Step[] {
    const { found, time: endedAt } = this.results.get(use.id) ?? {};
    const actions = [...actionsOf(use, found), ...this.tasks.actionsOf(use, found)];
    // A sub-agent's todos are its own.
    const kept = this.isSubagent ? actions.filter((action) => action.kind !== "todos") : actions;
    const call = newCall(entry.time, use.name, use.input, kept);
    if (found) Object.assign(call, outcomeOf(call, found), { endedAt });
    this.byId.set(use.id, call);
    this.jobs.takeCall(call, use);
    this.placeShell(call, entry, messageId, found);
    this.noteDelegation(call, use.id, found);
    const said = saidThrough(use, found, endedAt ?? entry.time);
    // The answers tell all that a question's call does.
    return said[0]?.kind === "answer" ? said : [call, ...said];
  }

  private placeShell(call: CallStep, { cwd }: Entry, messageId: string, found: ToolResult | undefined): void {
    const action = shellOf(call);
    if (!action) return;
    // A sub-agent's shell starts afresh for every call.
    if (this.isSubagent) action.cwd = cwd || undefined;
    else this.shell.place(action, cwd, messageId);
    this.shell.after(call, found !== undefined && wasShellReset(found));
  }

  private noteDelegation(call: CallStep, callId: string, found: ToolResult | undefined): void {
    // A skill can run in a sub-agent too.
    if (call.actions[0]?.kind !== "delegate" && !found?.details.agentId) return;
    this.delegations.push({ call, callId, agentId: found && agentIdOf(found), runId: asText(found?.details.runId) });
  }
}
