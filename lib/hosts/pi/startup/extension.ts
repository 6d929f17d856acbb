import { type ExtensionAPI, type ExtensionContext, type SessionEntry, VERSION } from "@earendil-works/pi-coding-agent";
import { VERBS } from "../../../app/verbs.ts";
import type { Runtime } from "../runtime.ts";
import {
  askForNewerPi,
  completeCommand,
  completeOptions,
  DESCRIPTIONS,
  FLAGS,
  isTooOld,
  LOOKS_LIKE_OURS,
} from "./commands.ts";
import { registerEntryViews } from "./entry-views.ts";
import { watchRequests } from "./last-request.ts";

/** Lets Pi finish starting before the meter and the triggers load. */
const WAKE_DELAY_MS = 100;

export function handoff(pi: ExtensionAPI): void {
  for (const { name, description } of FLAGS) pi.registerFlag(name, { type: "string", description });
  if (isTooOld(VERSION)) askForNewerPi(pi, VERSION);
  else register(pi);
}

function register(pi: ExtensionAPI): void {
  const requests = watchRequests(pi);
  let runtime: Promise<Runtime> | undefined;
  let timer: NodeJS.Timeout | undefined;
  const wake = (ctx: ExtensionContext): Promise<Runtime> => {
    runtime ??= import("../runtime.ts").then(({ start }) => start({ pi, ctx, requests }));
    return runtime;
  };

  registerEntryViews(pi);
  // Pi's menu keeps this order.
  for (const { name, does, makes } of VERBS.toSorted((a, b) => Number(b.name === "copy") - Number(a.name === "copy"))) {
    pi.registerCommand(name ? `handoff:${name}` : "handoff", {
      description: name ? does : DESCRIPTIONS.handoff,
      getArgumentCompletions: name ? makes && completeOptions : completeCommand,
      handler: async (args, ctx) => (await wake(ctx)).command(name ? `${name} ${args}` : args, ctx),
    });
  }
  pi.registerShortcut("alt+h", {
    description: "Turn this session's automatic handoff on or off",
    handler: async (ctx) => (await wake(ctx)).toggleAuto(),
  });

  pi.on("session_start", async ({ reason }, ctx) => {
    const isSuccessor = reason === "new" && ctx.sessionManager.getEntries().some((entry) => entry.type === "custom");
    if (isSuccessor || (reason === "new" && ctx.hasUI)) await (await wake(ctx)).arrive();
    else if (ctx.hasUI) timer = setTimeout(() => wake(ctx).catch(() => undefined), WAKE_DELAY_MS).unref();
  });
  pi.on("session_shutdown", async () => {
    clearTimeout(timer);
    (await runtime)?.close();
  });
  pi.on("input", async (event, ctx) => {
    // During a switch `ctx` may be stale, so it is not touched once the runtime is there.
    const awake = await (runtime ?? (ctx.hasUI || LOOKS_LIKE_OURS.test(event.text) ? wake(ctx) : undefined));
    return (await awake?.takesInput(event)) ? { action: "handled" } : undefined;
  });
  pi.on("session_before_compact", async (event, ctx) => (await wake(ctx)).beforeCompaction(event));
  pi.on("session_compact", async (event, ctx) => (await wake(ctx)).afterCompaction(event));
  pi.on("before_agent_start", async (event, ctx) => {
    const prompt = event.messageType === "user" ? event.prompt : undefined;
    // A sub-agent's or a script's run pays for loading only if a handoff may be in it.
    const isRelevant = ctx.hasUI || mayHoldHandoff(prompt) || ctx.sessionManager.getBranch().some(mayBringHandoff);
    return isRelevant ? (await wake(ctx)).beforeRun(prompt) : undefined;
  });
}

function mayHoldHandoff(content: unknown): boolean {
  return /files\sinvolved|pi-handnote (?:v|on )\d/i.test(JSON.stringify(content ?? ""));
}

function mayBringHandoff(entry: SessionEntry): boolean {
  if (entry.type === "compaction") return true;
  if (entry.type === "custom_message") return mayHoldHandoff(entry.content);
  return entry.type === "message" && entry.message?.role === "user" && mayHoldHandoff(entry.message.content);
}
