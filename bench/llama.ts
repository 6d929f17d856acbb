// Real Pi against llama.cpp's server, which counts the tokens that its prompt cache could not supply.
// Usage: node bench/llama.ts LLAMA_SERVER PYTHON, where PYTHON has the package gguf.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inTurn, type Received, type Reply, type Script, STORY } from "../test/support/model-server.ts";
import { Rpc } from "../test/support/rpc.ts";
import { Sandbox, until } from "../test/support/sandbox.ts";
import { session } from "../test/support/session-builder.ts";

const MOST_OF_COMPACT = 0.3;
const [serverPath, python] = process.argv.slice(2);

interface Count {
  prompt: number;
  evaluated: number;
}

/** ChatML. With `dropsThinking`, a new user message removes all earlier thinking, as Qwen3's template does. */
function template(dropsThinking: boolean): string {
  return `{%- set state = namespace(lastUser=-1) -%}
{%- for message in messages %}{% if message.role == "user" %}{% set state.lastUser = loop.index0 %}{% endif %}{% endfor -%}
{%- if tools %}<|im_start|>tools {{ tools | tojson }}<|im_end|>{% endif -%}
{%- for message in messages %}<|im_start|>{{ message.role }}
{% if message.reasoning_content and loop.index0 > ${dropsThinking ? "state.lastUser" : "-1"} %}<think>{{ message.reasoning_content }}</think>{% endif -%}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>{% endfor -%}
<|im_end|>
{% endfor -%}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif -%}`;
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

async function startLlama(box: Sandbox, dropsThinking: boolean): Promise<string> {
  const model = join(box.root, "tiny.gguf");
  execFileSync(python ?? "", [join(import.meta.dirname, "tiny-model.py"), model]);
  const port = await freePort();
  const options = `--jinja --host 127.0.0.1 --port ${port} -t 1 -c 65536 -np 1 --offline`.split(" ");
  const chat = box.file(join(box.root, "chat.jinja"), template(dropsThinking));
  const server = spawn(serverPath ?? "", ["-m", model, "--chat-template-file", chat, ...options], { stdio: "ignore" });
  box.cleanups.push(() => server.kill());
  process.once("exit", () => server.kill());
  const url = `http://127.0.0.1:${port}`;
  await until(() =>
    fetch(`${url}/health`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  return url;
}

/** The model cannot write, so the server only reads the request, and a script gives the reply. */
async function evaluate(url: string, { body }: Received): Promise<Count> {
  // The bias makes its one token a letter, since the server refuses to return half a character.
  const reply = { max_completion_tokens: 1, max_tokens: 1, logit_bias: [["a", 100]] };
  const request = { ...body, ...reply, stream: false, stream_options: undefined };
  const response = await fetch(`${url}/v1/chat/completions`, { method: "POST", body: JSON.stringify(request) });
  if (!response.ok) throw new Error(`llama-server answered ${response.status}: ${await response.text()}`);
  const { timings } = (await response.json()) as { timings: { cache_n: number; prompt_n: number } };
  return { prompt: timings.cache_n + timings.prompt_n, evaluated: timings.prompt_n };
}

function source(name: string, lines: number): string {
  return Array.from({ length: lines }, (_, at) => `export const ${name}${at} = total(rows, "${name}", ${at});`).join(
    "\n",
  );
}

interface Case {
  model: string;
  thinking?: "kept" | "dropped";
  /** How many of the session's eight files the last run reads. The rest were read before it. */
  lastRun: number;
}

/** The tokens that the server evaluated for each request. */
interface Measured {
  route: string;
  ours: number;
  compact?: number;
  excerpts?: number;
}

/** One run in Pi and its handoff; then the rival, which is `/compact` without thinking and our excerpts with it. */
async function measure({ model, thinking, lastRun }: Case, wantsRival = true): Promise<Measured> {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const box = await new Sandbox().setUp({
    model: { id: model, contextWindow: 65_536, cost },
    handoff: { checkpointPercent: 0 },
    settings: { defaultThinkingLevel: thinking ? "low" : "off", compaction: { enabled: false, keepRecentTokens: 1 } },
  });
  try {
    const url = await startLlama(box, thinking === "dropped");
    const counts: Count[] = [];
    const counted =
      (script: Script): Script =>
      async (request) => {
        const count = await evaluate(url, request);
        counts.push(count);
        const reply = await script(request);
        const usage = { input: count.prompt, cached: count.prompt - count.evaluated };
        return { ...(typeof reply === "string" ? { text: reply } : reply), ...usage };
      };
    const names = ["orders", "prices", "refund", "ledger", "export", "report", "totals", "filter"];
    const earlier = session().user("Add CSV export to the report page. Never touch migrations/.");
    for (const name of names.slice(lastRun))
      earlier.bash(`cat ${name}.ts`, source(name, 38)).assistant(`I read ${name}.ts.`);
    const calls = names.slice(0, lastRun).map((name): Reply => {
      box.file(`${name}.ts`, source(name, 38));
      const thought = thinking && `The export may depend on ${name}.ts, so I should read it first. `.repeat(4);
      return { thinking: thought, calls: [{ name: "bash", args: { command: `cat ${name}.ts` } }] };
    });
    box.model.onTurn = counted(inTurn(...calls, "I have read them all."));
    box.model.onHandoff = counted(() => STORY);

    (await box.provider("spare")).onHandoff = box.model.onHandoff;

    const pi = new Rpc(box, "--model", `mock/${model}`, ...box.session(earlier));
    await pi.send("prompt", { message: "Read the rest." });
    while (pi.settled === 0) await sleep(100);
    const during = async (action: () => Promise<unknown>): Promise<number> => {
      counts.length = 0;
      await action();
      return counts.reduce((sum, { evaluated }) => sum + evaluated, 0);
    };
    const ours = await during(() => pi.command("/handoff"));
    const route = box.model.handoffs[0]?.body.tools ? "whole conversation" : "excerpts";
    if (!wantsRival) return { route, ours };
    if (!thinking) return { route, ours, compact: await during(() => pi.send("compact")) };
    const excerpts = route === "excerpts" ? ours : await during(() => pi.command(`/handoff --model spare/${model}`));
    return { route, ours, excerpts };
  } finally {
    await box.tearDown();
  }
}

function report(
  name: string,
  { route, ours }: Measured,
  rival: string,
  theirs: number | undefined,
  atMost: number,
): void {
  const ratio = ours / (theirs ?? 0);
  if (!(ratio <= atMost)) process.exitCode = 1;
  const verdict = `${ratio.toFixed(3)} ${ratio <= atMost ? "within" : "MISSED"} ${atMost}`;
  console.log(`${name.padEnd(34)} ${verdict.padEnd(17)} ${route} ${ours} tokens, ${rival} ${theirs}`);
}

if (!serverPath || !python) throw new Error("Usage: node bench/llama.ts LLAMA_SERVER PYTHON (with the package gguf)");
const plain = await measure({ model: "local", lastRun: 1 });
report("no thinking", plain, "/compact", plain.compact, MOST_OF_COMPACT);
const kept = await measure({ model: "local", thinking: "kept", lastRun: 8 });
report("thinking kept, long last run", kept, "excerpts", kept.excerpts, 1);
const short = await measure({ model: "qwen3", thinking: "dropped", lastRun: 1 });
report("thinking dropped, short last run", short, "excerpts", short.excerpts, 1);
const long = await measure({ model: "qwen3", thinking: "dropped", lastRun: 8 });
// Under a name that we do not know, the same session sends the whole conversation.
const whole = await measure({ model: "local", thinking: "dropped", lastRun: 8 }, false);
report("thinking dropped, long last run", long, "whole conversation", whole.ours, 1);
