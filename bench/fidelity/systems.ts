import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { asFields, asList, contentText, type Fields } from "../../lib/core/text/fields.ts";
import { type Received, STORY } from "../../test/support/model-server.ts";
import { Rpc } from "../../test/support/rpc.ts";
import { Sandbox, until } from "../../test/support/sandbox.ts";
import { type Cut, logOf, messageText } from "./cuts.ts";
import { each, type Models } from "./models.ts";

export const SYSTEMS = ["compact", "warm", "cold", "facts"] as const;
export type System = (typeof SYSTEMS)[number];

/** Makes Pi send a real request without a word from the user, so that the cache counts as warm. */
const WARM_UP = `pi.registerCommand("warm-up", {
  handler: () => pi.sendMessage({ customType: "warm-up", content: "…", display: false }, { triggerTurn: true }),
});`;

/** What the successor gets. Pi runs twice: once to capture the requests, and once with the model's replies. */
export function successorInput(models: Models, name: string, cut: Cut, system: System): Promise<string> {
  return models.kept(`${name}.${system}.result.md`, async () => {
    const captured = await models.kept(`${name}.${system}.requests.json`, async () =>
      JSON.stringify((await run(cut, system, [])).requests),
    );
    const replies = await each(JSON.parse(captured) as string[], (request, index) =>
      models.ask(`${name}.${system}.write${index + 1}`, async () => request),
    );
    const { result, requests } = await run(cut, system, replies);
    if (requests.length !== replies.length) throw new Error(`${name}: ${system} turned down the model's reply`);
    return result;
  });
}

async function run(cut: Cut, system: System, replies: string[]): Promise<{ requests: string[]; result: string }> {
  const sandbox = await new Sandbox().setUp({
    api: "anthropic-messages",
    model: { contextWindow: 1_000_000 },
    settings: { cacheWarming: "off", compaction: { enabled: false } },
  });
  // Pi needs the session's directory to exist, so the recorded home is moved into the sandbox and back.
  const home = /^\/(?:Users|home)\/[^/]+|^\/root/.exec(cut.cwd)?.[0] ?? cut.cwd;
  const inward = (text: string): string => text.replaceAll(home, sandbox.home);
  const outward = (text: string): string => text.replaceAll(sandbox.home, home);
  const requests: string[] = [];
  const write = (request: Received): string =>
    inward(replies[requests.push(outward(requestText(request))) - 1] ?? STORY);
  try {
    mkdirSync(inward(cut.cwd), { recursive: true });
    const log = sandbox.file(join(sandbox.root, "cut.jsonl"), inward(logOf(cut)));
    sandbox.model.onHandoff = write;
    sandbox.model.onTurn = system === "compact" ? write : () => ({ text: "…", cutOff: true, cached: 1000 });
    const pi = new Rpc(sandbox, "--model", "mock/main", "--session", log, ...sandbox.extension(WARM_UP));
    return { result: outward(await move(pi, system, log)), requests };
  } finally {
    await sandbox.tearDown();
  }
}

async function move(pi: Rpc, system: System, log: string): Promise<string> {
  if (system === "compact") {
    await pi.send("compact");
    const { messages } = SessionManager.open(log).buildSessionProjection();
    return messages
      .flatMap((message) => (message.role === "system" ? [] : [messageText(asFields(message))]))
      .join("\n\n");
  }
  if (system === "warm") {
    await pi.command("/warm-up");
    await until(() => pi.settled > 0);
  }
  await pi.command(system === "facts" ? "/handoff --no-model" : "/handoff");
  return pi.handoff();
}

/** An Anthropic request as text, without its tool definitions and images. */
function requestText({ body, items }: Received): string {
  const blockText = (block: Fields): string => {
    if (block.type === "tool_use") return `[tool call ${block.name}] ${JSON.stringify(block.input)}`;
    return block.type === "tool_result" ? `[tool result] ${contentText(block.content)}` : contentText([block]);
  };
  const turns = items.map(
    ({ role, content }) =>
      `[${role}]\n${typeof content === "string" ? content : asList(content).map(blockText).join("\n")}`,
  );
  return [`[system]\n${contentText(body.system)}`, ...turns].join("\n\n");
}
