// Pi as a host of the app. What is heavy loads when a verb first needs it.
import { join } from "node:path";
import type { Api, Model, Usage } from "@earendil-works/pi-ai";
import { type ExtensionCommandContext, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { scanHandoffs } from "../../agents/pi/handoffs.ts";
import type { Automation, Dialogs, Host, Row, StoryWriter } from "../../app/host.ts";
import { load } from "../../app/load.ts";
import { slashCommand } from "../../app/verbs.ts";
import { Store } from "../../store/store.ts";
import { attempt, isWithin, namesIn } from "../../system/files.ts";
import { configuredModel, findModel, isSameModel, modelName, sessionModel } from "./model/models.ts";
import type { Session } from "./session/session.ts";
import { PiSessionStore } from "./session/session-store.ts";
import { holdingMessages } from "./switch/messages.ts";

export interface PiHost extends Host {
  readonly session: PiSessionStore;
}

export function piHost(
  session: Session,
  automation: Automation,
  commandContext: () => Promise<ExtensionCommandContext>,
): PiHost {
  const { ctx } = session;
  const store = new Store((remark) => session.say(remark, "warning"));
  let entriesAtStart = 0;
  return {
    cwd: ctx.cwd,
    store,
    session: new PiSessionStore(session, store),
    commandName: slashCommand,
    newSessionCommand: "/new",
    settings: session.loadedSettings,
    notify: (text, level) => session.say(text, level),
    contextUsage: () => session.contextUsage(),
    writer: storyWriter(session),
    dialogs: ctx.hasUI ? dialogs(ctx) : undefined,
    copy: ctx.hasUI ? async (text) => (await load(() => import("./session/clipboard.ts"))).copy(text) : undefined,
    async whileLeaving(leave) {
      if (!ctx.isIdle()) session.say("Waiting for the current turn to finish.");
      await (await commandContext()).waitForIdle();
      entriesAtStart = session.branch().length;
      return holdingMessages(session, leave);
    },
    async openSession(next) {
      const { openSuccessor, successorFor } = await load(() => import("./switch/successor.ts"));
      await openSuccessor(session, await commandContext(), successorFor(session, next, entriesAtStart));
    },
    automation,
    findLog: (id) => session.findLog(id),
    otherLogs() {
      const folder = ctx.sessionManager.getSessionDir();
      const logs = namesIn(folder).flatMap((name) => (name.endsWith(".jsonl") ? join(folder, name) : []));
      const isUsual = isWithin(join(getAgentDir(), "sessions"), folder);
      return isUsual ? [] : logs.filter((log) => attempt(() => scanHandoffs(log, (cwd) => cwd === ctx.cwd)));
    },
  };
}

function dialogs({ ui, mode }: ExtensionContext): Dialogs {
  const pick = async (question: string, rows: Row[]): Promise<number> => {
    const { PickerView } = await load(() => import("./session/picker.ts"));
    return ui.custom<number>((tui, theme, keys, done) => new PickerView({ tui, theme, keys, done }, question, rows));
  };
  return {
    select: (question, choices) => ui.select(question, choices),
    edit: (title, text) => ui.editor(title, text),
    // RPC cannot show a component.
    pick: mode === "tui" ? pick : undefined,
  };
}

function storyWriter(session: Session): StoryWriter {
  const { ctx } = session;
  return {
    name(request) {
      const named = request.model ? findModel(ctx, request.model) : configuredModel(session, "writerModel").model;
      const model = named ?? sessionModel(ctx);
      return model && modelName(model);
    },
    async write(input, request) {
      const { writeWithModel } = await load(() => import("./model/story-writer.ts"));
      const { draft, spent, writer, successorModel, warnings } = await writeWithModel(session, request, input);
      request.signal.throwIfAborted();
      const by = writer && !isSameModel(writer, ctx.model) ? ` by ${modelName(writer)}` : "";
      return {
        draft,
        warnings,
        writer: writer && modelName(writer),
        successorModel: successorModel && modelName(successorModel),
        detail: [by, ...describeCost(ctx, spent, writer ?? ctx.model)].join(", "),
      };
    },
  };
}

function describeCost({ modelRegistry }: ExtensionContext, spent: Usage[], model: Model<Api> | undefined): string[] {
  const sum = (part: (usage: Usage) => number): number => spent.reduce((total, usage) => total + part(usage), 0);
  const input = sum((usage) => usage.input + usage.cacheRead + usage.cacheWrite);
  if (!model || input === 0) return [];
  const dollars = sum((usage) => usage.cost.total);
  const isSubscription =
    modelRegistry.isUsingOAuth(model) && modelRegistry.getProvider(model.provider)?.auth.oauth?.isSubscription;
  const tokens = `${(input + sum((usage) => usage.output)).toLocaleString("en")} tokens`;
  const price = isSubscription || dollars === 0 ? tokens : `$${dollars.toFixed(dollars < 0.1 ? 4 : 2)}`;
  const cached = Math.round((sum((usage) => usage.cacheRead) / input) * 100);
  return cached > 0 ? [`${cached}% from cache`, price] : [price];
}
