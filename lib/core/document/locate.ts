/** Closes every handoff. It versions the format and tells the handoff from what a user types after it. */
export const END_MARK = "<!-- end of handoff (pi-handnote v1) -->";

const ANY_END_MARK = /<!-- end of handoff \(pi-handnote v\d+\) -->/g;
const FILES_HEADING = /^([ \t>]*)## +files involved[ \t]*$/im;
const CODE_OWNED_HEADING = /^### +(?:repository|standing instructions|changed|deleted|attempted|read)[ \t]*$/im;

export interface Located {
  before: string;
  /** Without its end mark. */
  handoff: string;
  after: string;
}

/** Finds one of our handoffs in a message or file, without loading a Markdown parser. */
export function locateHandoff(message: string): Located | undefined {
  const text = message.replace(/\r\n?/g, "\n").replaceAll("\ufeff", "");
  const margin = FILES_HEADING.exec(text)?.[1];
  const start = text.search(/(?<!#)## +context[ \t]*$/im);
  if (margin === undefined || start < 0) return undefined;

  const mark = [...text.matchAll(ANY_END_MARK)].findLast((match) => match.index > start);
  const handoff = withoutMargin(text.slice(start, mark?.index), margin).trimEnd();
  const isOurs = /^## +task[ \t]*$/im.test(handoff) && (mark !== undefined || CODE_OWNED_HEADING.test(handoff));
  if (!isOurs) return undefined;
  return { before: text.slice(0, start), handoff, after: mark ? text.slice(mark.index + mark[0].length) : "" };
}

/** A paste may come indented or quoted. */
function withoutMargin(text: string, margin: string): string {
  if (!margin) return text;
  const strip = (line: string): string =>
    line.startsWith(margin.trimEnd() || margin) ? line.slice(margin.length) : line;
  return text.split("\n").map(strip).join("\n");
}
