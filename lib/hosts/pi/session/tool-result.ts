export function toolResult(text: string): { content: [{ type: "text"; text: string }]; details: undefined } {
  return { content: [{ type: "text", text }], details: undefined };
}
