import { win32 } from "node:path";
import type { CallStep, ReplyStep, Step, UserStep } from "../../core/record/record.ts";
import { compaction, injected, interruption, newCall, unplaced, userStep } from "../steps.ts";
import type { Delegation } from "./calls.ts";
import { Calls } from "./calls.ts";
import type { Body, Entry, Said } from "./entries.ts";
import type { Part } from "./words.ts";
import { noticeText, partsOf, summaryText } from "./words.ts";

const SKILL_FOLDER = /^Base directory for this skill: (.+)/;

export function readTranscript(entries: Entry[], isSubagent: boolean): { steps: Step[]; delegations: Delegation[] } {
  const transcript = new Transcript(new Calls(entries, isSubagent));
  for (const entry of entries) transcript.take(entry);
  const steps = transcript.steps.filter((step) => step.kind !== "reply" || step.text || step.end !== "done");
  return { steps: steps.filter(saysSomething), delegations: transcript.calls.delegations };
}

/** Not a bare built-in command, such as `/exit`. */
function saysSomething(step: Step): boolean {
  return step.kind !== "user" || Boolean(step.words || step.skill || step.handoff || step.images);
}

class Transcript {
  readonly steps: Step[] = [];
  readonly calls: Calls;
  private readonly replies = new Map<string, ReplyStep>();
  /** A slash command that nothing has answered yet. */
  private command?: { name: string; step: UserStep };
  private userShell?: CallStep;

  constructor(calls: Calls) {
    this.calls = calls;
  }

  take(entry: Entry): void {
    const { body, time } = entry;
    if (body.kind === "assistant") this.takeReply(body, entry);
    else if (body.kind === "user") this.takeSaid(body, entry);
    else if (body.kind === "summary") this.steps.push(compaction(time, summaryText(body.text)));
    else if (body.kind === "instructions")
      this.steps.push(...body.files.map(({ path, text }) => injected(time, win32.basename(path), text)));
    else if (body.kind === "file") this.attach(body.path, body.text);
  }

  /** A reply comes as one line for each of its blocks. */
  private takeReply({ messageId, text, uses, isError, goesOn }: Body & { kind: "assistant" }, entry: Entry): void {
    if (this.command) delete this.command.step.isAside;
    this.command = undefined;
    if (isError) {
      this.steps.push(interruption(entry.time, text));
      return;
    }
    const reply = this.replies.get(messageId) ?? { kind: "reply", ...unplaced(entry.time), text: "", end: "done" };
    if (!this.replies.has(messageId)) this.steps.push(reply);
    this.replies.set(messageId, reply);
    reply.text = `${reply.text}\n${text}`.trim();
    if (goesOn || uses.length > 0) reply.end = "tools";
    for (const use of uses)
      if (!this.calls.byId.has(use.id)) this.steps.push(...this.calls.stepsOf(use, entry, messageId));
  }

  private takeSaid(said: Said, entry: Entry): void {
    const parts = partsOf(said);
    const hasOnlyImages = said.images > 0 && !said.from && !parts.some((part) => part.kind === "typed");
    if (hasOnlyImages && said.results.length === 0) parts.push({ kind: "typed", text: "", attached: "" });
    if (parts.length > 0 && !said.isQueued && !said.callId) this.calls.shell.forget();
    for (const part of parts) this.steps.push(...this.stepsOf(part, said, entry));
  }

  private stepsOf(part: Part, said: Said, { time, cwd }: Entry): Step[] {
    switch (part.kind) {
      case "typed":
        this.command = undefined;
        return [userStep(time, part.text, part.attached, said.images)];
      case "command":
        this.command = { name: part.name, step: { ...userStep(time, part.text), isAside: true } };
        return [this.command.step];
      case "shell": {
        const call = newCall(time, "Bash", { command: part.text }, [{ kind: "shell", script: part.text, cwd }]);
        this.userShell = { ...call, by: "user", result: { kind: "unknown" } };
        return [this.userShell];
      }
      case "shell output":
        if (this.userShell) Object.assign(this.userShell, { output: part.text, endedAt: time });
        return [];
      case "summary":
        return [compaction(time, summaryText(part.text))];
      case "interruption":
        return [interruption(time)];
      case "injected":
        return this.noticeSteps(part, said, time);
    }
  }

  private noticeSteps({ from, text }: Part & { kind: "injected" }, said: Said, time: number | undefined): Step[] {
    if (from.startsWith("local-command-")) {
      // A built-in command has answered for itself, unless the model goes on.
      if (this.command) this.command.name = "";
      return [];
    }
    const folder = SKILL_FOLDER.exec(text)?.[1]?.trim();
    const path = folder && `${folder}/SKILL.md`;
    const loaded = this.calls.byId.get(said.callId)?.actions[0];
    if (loaded?.kind === "skill") {
      loaded.skill.path = path;
      return [];
    }
    if (from === "Claude Code" && this.command?.name && !text.startsWith("Caveat:")) {
      Object.assign(this.command.step, { skill: { name: this.command.name, path }, attached: text });
      delete this.command.step.isAside;
      this.command = undefined;
      return [];
    }
    this.calls.jobs.takeNotice(text, time);
    return [injected(time, from, noticeText(text))];
  }

  private attach(path: string, text: string): void {
    const step = this.steps.findLast((each) => each.kind !== "injected");
    if (step?.kind === "user" && !step.isAside) step.attached = `${step.attached}\n${path}:\n${text}`.trim();
  }
}
