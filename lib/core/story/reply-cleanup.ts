import { endOf, parseMarkdown, plainText, startOf } from "../document/markdown.ts";

const FENCE = /^ {0,3}(`{3,}|~{3,})[\w-]*[ \t]*$/;
const MAX_PASSES = 5;

/** Drops visible reasoning, a preamble, and a code fence around the whole answer with what follows it. */
export function withoutWrapping(reply: string, opensReply: (line: string) => boolean): string {
  const lines = reply
    .replace(/^\s*<(think|thinking)>[\s\S]*?<\/\1>/, "")
    .replace(/^<\/?handoff[\w-]*>$/gm, "")
    .split("\n");
  const first = lines.findIndex(opensReply);
  if (first < 0) return lines.join("\n");
  const opened = lines.slice(0, first).filter((line) => FENCE.test(line));
  const marker = opened.length % 2 === 1 ? FENCE.exec(opened.at(-1) ?? "")?.[1] : undefined;
  const rest = lines.slice(first);
  // Inner fences come in pairs, so an odd one out closes the outer fence.
  const fences = marker ? rest.flatMap((line, at) => (line.trimStart().startsWith(marker) ? [at] : [])) : [];
  return rest.slice(0, fences.length % 2 === 1 ? fences.at(-1) : undefined).join("\n");
}

/**
 * Undoes what Markdown reads into a reply against its writer's intent: a rule under a line of text
 * makes that line a heading, and a tag at the start of a line swallows the headings after it.
 */
export function withoutStrayBlocks(reply: string, isTitle: (text: string) => boolean): string {
  let text = reply;
  for (let pass = 0; pass < MAX_PASSES && /^ {0,3}[<=-](?! )/m.test(text); pass++) {
    const before = text;
    for (const node of parseMarkdown(`${text}\n\n## end`).children.toReversed()) {
      const [start, end] = [startOf(node), endOf(node)];
      if (node.type === "html" && /^#{1,6} /m.test(node.value))
        text = text.slice(0, start) + text.slice(start).replace("<", "\\<");
      if (node.type === "heading" && before.slice(start, end).trim().includes("\n") && !isTitle(plainText(node)))
        text = text.slice(0, text.lastIndexOf("\n", end - 1)) + text.slice(end);
    }
    if (text === before) break;
  }
  return text;
}
