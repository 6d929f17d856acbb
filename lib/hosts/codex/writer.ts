// Has Codex write the story: in a fork of the session while the provider has that cached, and else from excerpts.
import { once } from "node:events";
import { readFileSync, watch } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { asArguments, disabledSkills, writer as excerptsWriter, withServer } from "../../agents/codex/start.ts";
import type { Host, RunningRequest, StoryWriter } from "../../app/host.ts";
import { Deadline } from "../../app/waiting.ts";
import { type Answer, type Draft, draftStory, type Fault } from "../../core/story/attempts.ts";
import { type ModelRequest, requestText, type StoryInput } from "../../core/story/requests.ts";
import { UserFacingError } from "../../core/text/errors.ts";
import { asFields, asList, asNumber, asText, type Fields, jsonFields } from "../../core/text/fields.ts";
import { clipEnd, oneLine } from "../../core/text/text.ts";
import { inPrivateFolder, startProblem, startProgram } from "../../system/command-writer.ts";
import { attempt } from "../../system/files.ts";
import type { CodexSession } from "./session.ts";

/** Codex does not say when the cache expires. This is the most that OpenAI's shorter retention gives. */
const CACHE_MS = 60 * 60_000;
/** After this, a usage limit may well have been lifted. */
const LIMIT_REMEMBERED_MS = 30 * 60_000;
/** A fork that passes this share of the window would first be compacted. */
const USABLE_SHARE = 0.94;
/** `codex exec` shows no progress, and a model at high effort thinks for minutes. */
const TIMEOUT_SECONDS = 300;
const BUILT_IN_PROVIDERS = ["openai", "ollama", "lmstudio"];

const REFUSAL = "No tool runs while a handoff is written. Reply with the handoff";
/** A model that goes on calling tools is stopped, since each request is the whole conversation again. */
const FORK_REQUESTS = 3;
const NOT_ABORTED = "If a note above says that the last turn was aborted, that was only the command for this handoff.";

/** The first that fits an error's text is its kind. */
const FAULTS: [RegExp, Fault][] = [
  [/context window|context.length|too (?:long|large)/i, "overflow"],
  [/usage limit|spend limit|quota|credit/i, "exhausted"],
  [/\b429\b|rate.?limit/i, "busy"],
  [/\b40[13]\b|unauthori[sz]ed|log ?in|api.?key/i, "login"],
  [/\b5\d\d\b|high demand|overloaded|disconnected|connection/i, "down"],
];

interface Model {
  provider: string;
  id: string;
  /** As the user gave it. */
  name: string;
}

interface Job {
  host: Host;
  session: CodexSession;
  input: StoryInput;
  request: RunningRequest;
  /** Sums the input tokens of its requests. */
  spent: { input: number; cached: number };
  warnings: string[];
}

export function storyWriter(host: Host, session: CodexSession): StoryWriter {
  return {
    name: ({ model }) => model ?? host.settings().values.writerModel ?? session.input.model,
    async write(input, request) {
      const job: Job = { host, session, input, request, spent: { input: 0, cached: 0 }, warnings: [] };
      const own: Model = { provider: session.provider(), id: session.input.model, name: session.input.model };
      const wanted = request.model ? namedModel(session, request.model) : configuredModel("writerModel", job);
      const [draft, { name: writer }] = await draftOrFallBack((await wanted) ?? own, job);
      const { spent, warnings } = job;
      if (draft.kind !== "written") return { draft, warnings };
      const cached = spent.cached > 0 ? `, ${Math.round((spent.cached / spent.input) * 100)}% from cache` : "";
      return { draft, writer, warnings, detail: `${writer === own.name ? "" : ` by ${writer}`}${cached}` };
    },
  };
}

async function draftOrFallBack(model: Model, job: Job): Promise<[Draft, Model]> {
  const first = await draftWith(model, job);
  if (first.kind !== "failed") return [first, model];
  const fallback = await configuredModel("fallbackModel", job);
  if (!fallback || fallback.name === model.name) return [first, model];
  const second = await draftWith(fallback, job);
  if (second.kind === "failed") second.cause = `${first.cause}. Your fallback model failed too: ${second.cause}`;
  else job.warnings.push(`${first.cause}. Your fallback model, ${fallback.name}, wrote the story instead.`);
  return [second, fallback];
}

/** The settings file is shared with other agents, whose models Codex may not have. */
async function configuredModel(key: "writerModel" | "fallbackModel", job: Job): Promise<Model | undefined> {
  const name = job.host.settings().values[key];
  const model = name ? await findModel(job.session, name) : undefined;
  if (name && !model)
    job.warnings.push(`The setting ${key} names ${name}, which Codex cannot ask. It is ignored here.`);
  return model;
}

/** `id` is a model of the session's provider. `provider/id` may name any provider that Codex is configured for. */
async function findModel(session: CodexSession, typed: string): Promise<Model | undefined> {
  const [first = "", ...rest] = typed.split("/");
  const own = session.provider();
  if (rest.length === 0 || typed === session.input.model) return { provider: own, id: typed, name: typed };
  const named = (providers: string[] = []): string | undefined =>
    providers.find((provider) => provider.toLowerCase() === first.toLowerCase());
  const provider =
    named([own, ...BUILT_IN_PROVIDERS]) ??
    named(
      await withServer([], undefined, async (call) =>
        Object.keys(asFields(asFields((await call("config/read", {})).config).model_providers)),
      ),
    );
  return provider ? { provider, id: rest.join("/"), name: typed } : undefined;
}

async function namedModel(session: CodexSession, typed: string): Promise<Model> {
  const model = await findModel(session, typed);
  if (model) return model;
  throw new UserFacingError(
    `Codex has no provider "${typed.split("/")[0]}". Name a model as /model does, or as ${session.provider()}/${typed}.`,
  );
}

async function draftWith(model: Model, job: Job): Promise<Draft> {
  const { host, session, input, request } = job;
  const isOwn = model.id === session.input.model && model.provider === session.provider();
  if (isOwn && !request.redo && !request.model && Date.now() - (session.limitedAt() ?? 0) < LIMIT_REMEMBERED_MS)
    return { kind: "failed", cause: `${model.id} is at a usage limit, so it was not asked (--redo asks anyway)` };
  const { digestTokens } = host.settings().values;
  const usage = isOwn ? session.usage() : undefined;
  const isWarm = usage && (Date.now() - usage.time < CACHE_MS || usage.tokens <= digestTokens);
  const unknown = Number.POSITIVE_INFINITY;
  const draft = await draftStory(input, {
    limits: { contextWindow: (usage?.contextWindow ?? unknown) * USABLE_SHARE, maxTokens: unknown, digestTokens },
    cached: isWarm && !request.foreign ? { tokens: usage.tokens } : undefined,
    retryOnlyTimeouts: request.trigger !== "command",
    ask: (asked) => ask(asked, model, isOwn, job),
    pause: async () => undefined,
    mayRetry: () => false,
  });
  return draft.kind === "failed" ? { ...draft, cause: input.facts.scrub(draft.cause) } : draft;
}

/** `codex exec` takes its model from the configuration, not from the session, so everything is named. */
async function ask(asked: ModelRequest, model: Model, isOwn: boolean, job: Job): Promise<Answer> {
  const { session_id, cwd } = job.session.input;
  const own = isOwn && { model_reasoning_effort: job.session.effort(), service_tier: job.session.serviceTier() };
  const named = Object.entries({ model: model.id, model_provider: model.provider, ...own });
  const chosen = asArguments(named.flatMap(([key, value]) => (value ? `${key}=${JSON.stringify(value)}` : [])));
  if (asked.route === "digest")
    return inPrivateFolder(async (folder) => {
      const { args, input = "" } = await excerptsWriter({ text: requestText(asked), folder });
      return runCodex({ args: ["exec", "--json", ...chosen, ...args.slice(1)], input, cwd: folder }, model, job);
    });
  return inPrivateFolder(async (folder) => {
    const input = `${NOT_ABORTED}\n\n${asked.instruction}`;
    const tally = join(folder, "requests");
    const settings = await forkSettings(input, cwd, tally);
    if (!settings) return { kind: "unsent" };
    const safe = ["--sandbox", "read-only", "--skip-git-repo-check", ...asArguments(settings)];
    const args = ["exec", ...safe, ...chosen, "fork", "--ephemeral", "--json", session_id, "-"];
    const looping = new AbortController();
    const count = (): number => attempt(() => readFileSync(tally, "latin1").match(/x/g)?.length) ?? 0;
    const watcher = watch(folder, () => count() > FORK_REQUESTS && looping.abort());
    const fork = { spent: asFields(job.session.usage()?.spent), looping: looping.signal };
    return runCodex({ args, input, cwd, fork }, model, job).finally(() => watcher.close());
  });
}

/**
 * A fork is a whole agent turn, and taking its tools away would change the cached prefix. So for this one run, one
 * hook refuses each tool call, another counts requests in `tally`, and all others are off: the user's, and our own.
 * Undefined unless Codex confirms the two.
 */
function forkSettings(request: string, cwd: string, tally: string): Promise<string[] | undefined> {
  const commands = [`echo ${REFUSAL} >&2; exit 2`, `echo x >> "${tally}"`];
  const [refuse, count] = commands.map((line) => `type="command",command=${JSON.stringify(line)}`);
  const settings = [
    `hooks.PreToolUse=[{hooks=[{${refuse},onFailure="block"}]}]`,
    `hooks.PreModelRequest=[{hooks=[{${count}}]}]`,
    ...["features.hooks=true", "features.memories=false", "approval_policy=never", "notify=[]"],
  ];
  return withServer(asArguments(settings), cwd, async (call) => {
    const hooks = asList((await call("hooks/list", {})).data).flatMap((place) => asList(place.hooks));
    const ours = hooks.filter(({ command }) => commands.includes(asText(command)));
    if (ours.length < commands.length) return undefined;
    const states = hooks.map((hook) => {
      const state = ours.includes(hook)
        ? `enabled=true,trusted_hash=${JSON.stringify(hook.currentHash)}`
        : "enabled=false";
      return `${JSON.stringify(hook.key)}={${state}}`;
    });
    return [...settings, `hooks.state={${states}}`, await disabledSkills(call, request)];
  });
}

interface Run {
  args: string[];
  input: string;
  cwd: string;
  /** `spent` has the token counts that it starts with. */
  fork?: { spent: Fields; looping: AbortSignal };
}

/** Not `runWriter`, whose child has a process group of its own: on Escape, Codex kills only the hook's group. */
async function runCodex({ args, input, cwd, fork }: Run, { id }: Model, job: Job): Promise<Answer> {
  const { signal } = job.request;
  signal.throwIfAborted();
  const deadline = new Deadline({ totalSeconds: job.host.settings().values.timeoutSeconds ?? TIMEOUT_SECONDS });
  const child = startProgram({ name: "codex", args, cwd }, { windowsHide: true });
  const stop = (): void => {
    for (const stream of child.stdio) stream?.destroy();
    child.kill();
    child.unref();
  };
  const seen = { text: "", error: "", stderr: "", hasStarted: false, isDone: false };
  child.stdin?.on("error", () => undefined).end(input);
  child.stderr?.on("data", (chunk) => {
    seen.stderr = `${seen.stderr}${chunk}`.slice(-2000);
  });
  createInterface({ input: child.stdout as NodeJS.ReadableStream }).on("line", (line) => {
    const { type, item, error, usage } = jsonFields(line);
    const added = (key: string): number =>
      Math.max(0, (asNumber(asFields(usage)[key]) ?? 0) - (asNumber(fork?.spent[key]) ?? 0));
    if (asFields(item).type === "agent_message") seen.text = asText(asFields(item).text);
    else if (type === "turn.started") seen.hasStarted = true;
    else if (type === "turn.failed") seen.error = asText(asFields(error).message);
    else if (type === "turn.completed") {
      seen.isDone = true;
      job.spent.input += added("input_tokens");
      job.spent.cached += added("cached_input_tokens");
    }
  });
  try {
    await once(child, "close", { signal: AbortSignal.any([signal, deadline.signal, fork?.looping ?? signal]) });
  } catch (error) {
    stop();
    signal.throwIfAborted();
    if (fork?.looping.aborted) return { kind: "reply", reply: { text: "", end: "toolCall" } };
    if (deadline.signal.aborted) return { kind: "timeout", cause: `${id} ${deadline.cause}`, wasSilent: true };
    return { kind: "error", of: "refused", cause: `Codex could not be started: ${startProblem(error)}` };
  } finally {
    deadline.clear();
  }
  if (seen.isDone) return { kind: "reply", reply: { text: seen.text, end: "done" } };
  if (fork && !seen.hasStarted) return { kind: "unsent" };
  const said =
    asText(asFields(jsonFields(seen.error).error).message) || seen.error || seen.stderr.trim().split("\n").at(-1);
  const of = FAULTS.find(([pattern]) => pattern.test(seen.error))?.[1] ?? "refused";
  return {
    kind: "error",
    of,
    cause: `${id} did not answer: ${clipEnd(oneLine(said || "Codex gave no reason"), 300).replace(/\.$/, "")}`,
  };
}
