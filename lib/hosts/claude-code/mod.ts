// What Claude Code loads: the hooks. A hook that throws is skipped, so a prompt, a tool or a compaction goes on
// without us. Only a command needs a `catch`, since its stub would go to the model.
import type { Claude, On } from "./mod/api.ts";
import { Plugin } from "./mod/plugin.ts";
import { meterLine, plainOutput } from "./mod/screen.ts";
import { failureLine, inBackground } from "./mod/session.ts";

const COMMAND = {
  name: "handoff",
  description: "Save a handoff; or copy, continue, save, park, resume, from, status, pin, auto",
  argumentHint: "[copy|continue|help|…]",
};

let plugin: Plugin | undefined;

export function register(on: On): void {
  on("session.start", async ($, event, next) => {
    plugin = new Plugin(bind($), event.isInteractive);
    // A command or skill of the user's own may have the name, and stays theirs.
    plugin.shared.isNameTaken = await $.command.register(COMMAND).then(
      () => false,
      () => true,
    );
    await plugin.begin(true);
    return next(event);
  });
  on("session.load", async (_$, event, next) => {
    const result = await next(event);
    if (!result.skip) await plugin?.begin(false);
    return result;
  });
  on("command.run", { command: /^handoff(?::|$)/ }, ($, event, next) => {
    const { command, args } = event;
    if (!plugin) throw new Error("it has not started");
    if (command === "handoff" && plugin.shared.isNameTaken) return next(event);
    return plugin.command(bind($), command, args, next.signal);
  }).catch((_$, _event, { error }) => ({
    text: failureLine(error.message ?? error.kind),
    isTextDisplayOnly: true,
    exitCode: 1,
  }));
  on("prompt.submit", ($, event, next) => plugin?.prompt(bind($), event, next) ?? next(event));
  on("turn.start", async ($, event, next) => {
    if (!event.agentId) await plugin?.turnStarted(bind($), event.turnId);
    return next(event);
  });
  on("classic.PostToolBatch", async ($, event, next) => {
    const result = await next(event);
    if (!event.agent_id && plugin?.isWatchingSteps()) await plugin.stepEnded(bind($), next.signal);
    return result;
  });
  on("turn.complete", ($, event, next) => {
    if (!event.agentId) inBackground(bind($), plugin?.turnEnded(event.reason));
    return next(event);
  });
  on("classic.StopFailure", async ($, event, next) => {
    const isLimit = event.error === "rate_limit" || event.error === "billing_error";
    if (isLimit && !event.agent_id) await plugin?.session.attempt(bind($), "limit", {});
    return next(event);
  });
  on("session.compact", ($, event, next) =>
    plugin && !event.agentId ? plugin.compact(bind($), event, next) : next(event),
  );
  on("tool.call", { tool: "mcp__handoff__handoff_recall" }, ($, event, next) => {
    return plugin?.recall(bind($), { query: event.query, around: event.around }, next.signal) ?? next(event);
  });
  on("tool.call", { tool: "mcp__handoff__handoff" }, ($, event, next) => {
    if (event.agentId) return { deny: "Only the main agent can hand the session off." };
    return plugin?.agentAsks(bind($), event.action) ?? next(event);
  });
  on("ui.render", { component: "AbovePrompt" }, ($, event, next) => {
    const state = plugin?.session.meter();
    return state ? meterLine($.ui.resolve(event), state, event.props.bodyColumns) : next(event);
  });
  on("ui.render", { component: "CommandOutput", props: { command: /^handoff(?::|$)/ } }, ($, event) => {
    return plainOutput($.ui.resolve(event), event.props.text);
  });
  on("ui.render", { component: "Pane", requestId: "handoff" }, ($, event, next) => {
    return plugin?.shared.pane.draw(bind($), $.ui.resolve(event)) ?? next(event);
  });
  on("ui.focus", { requestId: "handoff" }, ($, event, next) => {
    plugin?.shared.pane.focus(bind($), event.element);
    return next(event);
  });
}

/** Claude Code reads from the source what a mod may call. So `$` cannot be passed on, and each call is spelled out. */
function bind($: Claude): Claude {
  return {
    plugin: { root: $.plugin.root },
    ui: {
      log: (text) => $.ui.log(text),
      status: (text) => $.ui.status(text),
      invalidate: () => $.ui.invalidate("ui.render"),
      resolve: (event) => $.ui.resolve(event),
      copy: (input) => $.ui.copy(input),
      open: (pane) => $.ui.open(pane),
      close: (pane) => $.ui.close(pane),
    },
    model: {
      stream: (request, options) => $.model.stream(request, options),
    },
    session: {
      id: () => $.session.id(),
      root: () => $.session.root(),
      model: () => $.session.model(),
      info: () => $.session.info(),
      usage: () => $.session.usage(),
      messages: (range) => $.session.messages(range),
      append: (row) => $.session.append(row),
    },
    prompt: {
      submit: (prompt) => $.prompt.submit(prompt),
      fill: (draft) => $.prompt.fill(draft),
      read: () => $.prompt.read(),
    },
    turn: { abort: (turn) => $.turn.abort(turn) },
    command: { register: (command) => $.command.register(command), run: (command) => $.command.run(command) },
    tool: { register: (tool) => $.tool.register(tool) },
    clock: { after: (ms, action) => $.clock.after(ms, action) },
    process: {
      open: (child) => $.process.open(child),
      send: (input) => $.process.send(input),
      read: (child) => $.process.read(child),
      close: (child) => $.process.close(child),
    },
  };
}
