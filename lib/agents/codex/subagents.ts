import type { CallStep, Result } from "../../core/record/record.ts";
import { asFields, asList, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import { running } from "./results.ts";

const RESULTS = new Map<string, Result>([
  ["completed", { kind: "ok" }],
  ["errored", { kind: "failed" }],
  ["interrupted", { kind: "interrupted" }],
  ["shutdown", { kind: "interrupted" }],
  ["not_found", { kind: "interrupted" }],
]);

/** Sub-agents. Their reports go to the calls that started them. */
export class Agents {
  /** By thread id, which names a sub-agent's log. */
  readonly threads = new Map<string, CallStep>();
  /** By thread id and by path, such as `/root/docs`. */
  private readonly named = new Map<string, CallStep>();

  takeActivity(
    { kind, agent_thread_id, agent_path }: Fields,
    call: CallStep | undefined,
    time: number | undefined,
  ): void {
    if (kind === "started" && call) this.register(call, asText(agent_thread_id), asText(agent_path));
    else this.update(agent_thread_id, kind, time);
  }

  /** Takes any call once it has its output. */
  takeCall(call: CallStep): void {
    if (!/_agents?$|^(?:wait|send_input|followup_task)$/.test(call.tool)) return;
    const [input, output] = [asFields(call.input), jsonFields(call.output)];
    const target = input.target ?? input.id;
    if (call.tool === "spawn_agent") this.takeSpawn(call, asText(output.agent_id), asText(output.task_name));
    for (const [name, status] of Object.entries(asFields(output.status))) this.update(name, status, call.endedAt);
    for (const agent of asList(output.agents)) this.update(agent.agent_name, agent.agent_status, call.endedAt);
    if (/^(?:close|interrupt)_/.test(call.tool)) {
      this.update(target, output.previous_status ?? output.status, call.endedAt);
      this.update(target, "shutdown", call.endedAt);
    }
    const resumed = /^(?:send_input|followup_task)$/.test(call.tool) && this.find(target);
    if (resumed) resumed.result = running(asText(target));
  }

  /** `status` is a word, or an object such as `{ completed: report }`. */
  update(name: unknown, status: unknown, time: number | undefined): void {
    const [state = "", report] = typeof status === "string" ? [status] : (Object.entries(asFields(status))[0] ?? []);
    const [call, result] = [this.find(name), RESULTS.get(state)];
    if (!call || !result) return;
    call.output = asText(report) || call.output;
    if (call.result.kind === "running") Object.assign(call, { result, endedAt: time });
  }

  private takeSpawn(call: CallStep, id: string, path: string): void {
    if (id || path) this.register(call, id, path);
    else if (call.result.kind === "ok") call.result = { kind: "failed" };
  }

  register(call: CallStep, id: string, path: string): void {
    if (id) this.threads.set(id, call);
    for (const name of [id, path]) if (name) this.named.set(name, call);
    Object.assign(call, { output: "", result: running(path || id) });
  }

  private find(name: unknown): CallStep | undefined {
    return this.named.get(asText(name)) ?? this.named.get(`/root/${asText(name)}`);
  }
}
