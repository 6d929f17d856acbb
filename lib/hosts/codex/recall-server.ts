// The MCP server, which gives the model its recall tool. It lives as long as the session, so each question is
// answered by a short process that takes the logs' memory with it.
import { execFile } from "node:child_process";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";
import { RECALL } from "../../app/recall-tool.ts";
import { RECALL_TOOL } from "../../core/record/calls.ts";
import type { HookInput, HookOutput } from "./protocol.ts";

const DEADLINE_MS = 50_000;

function ask(input: Partial<HookInput>): Promise<HookOutput> {
  return new Promise((resolve, reject) => {
    const options = { timeout: DEADLINE_MS, windowsHide: true };
    const child = execFile(process.execPath, [`${__dirname}/hook.cjs`, "Recall"], options, (error, stdout) =>
      error ? reject(new Error(`Recall failed: ${error.killed ? "it timed out" : error.message}`)) : resolve(stdout),
    );
    child.stdin?.on("error", () => undefined).end(JSON.stringify(input));
  }).then((stdout) => JSON.parse(stdout as string));
}

serveStdio(() => {
  const server = new McpServer(
    { name: "handoff", version: "1" },
    { instructions: `${RECALL_TOOL} searches earlier sessions.` },
  );
  const inputSchema = z.object({
    query: z.string().describe(RECALL.query).optional(),
    around: z.string().describe(RECALL.around).optional(),
  });
  const annotations = { readOnlyHint: true, openWorldHint: false };
  server.registerTool(
    RECALL_TOOL,
    { description: RECALL.description, inputSchema, annotations },
    async (question, { mcpReq }) => {
      const { hookSpecificOutput, systemMessage = "" } = await ask({
        session_id: String(mcpReq._meta?.threadId),
        question,
      });
      const text = hookSpecificOutput?.additionalContext ?? systemMessage;
      return { content: [{ type: "text", text }], isError: !hookSpecificOutput };
    },
  );
  return server;
});
