import { noPlanMode, TAKE_OVER, writeBeside } from "../prompts.ts";
import type { Launch, Prompt, StartRequest } from "../reader.ts";

const WRITER =
  "-p --no-tools --no-mcp --no-session --no-skills --no-context-files --no-extensions --no-prompt-templates --no-approve";

/**
 * Standard input would end Pi's interactive mode, and `@file` would make the handoff an attachment, which does not
 * speak for the user. So a small extension puts the handoff in the place of a short first prompt.
 */
export function successor(request: StartRequest): Launch {
  const [placeholder, text] = [TAKE_OVER, request.text].map((each) => JSON.stringify(each));
  const extension = `export default (pi) => pi.on("input", ({ text }) => {
  if (text.endsWith(${placeholder})) return { action: "transform", text: text.replace(${placeholder}, () => ${text}) };
});\n`;
  const args = ["-e", writeBeside(request, "handoff.js", extension), ...request.args, "--", TAKE_OVER];
  return { args, remark: request.mode && noPlanMode("Pi") };
}

export function writer({ text }: Prompt): Launch {
  return { args: WRITER.split(" "), input: text };
}
