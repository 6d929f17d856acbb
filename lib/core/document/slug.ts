const FILLER = new Set(
  "a an the and or of to in on for with from at by as is are was be it its this that these so now then please can could would should you we i me my our us user users s want wants wanted let lets like need needs first request redacted".split(
    " ",
  ),
);
/** Five such words stay well within a file name of 255 bytes. */
const MAX_LETTERS = { ascii: 24, other: 11 };

/** Two to five words for a file name, from the first text that has any. */
export function slugWords(candidates: (string | undefined)[]): string[] {
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  const options = candidates.map((text = "") =>
    [...segmenter.segment(text.slice(0, 400).normalize("NFKC").toLowerCase())]
      .flatMap(({ segment }) => segment.match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [])
      .filter((word) => !FILLER.has(word))
      .map((word) => [...word].slice(0, /^[ -~]+$/.test(word) ? MAX_LETTERS.ascii : MAX_LETTERS.other).join("")),
  );
  const words = [...new Set(options.find((option) => option.length > 0))].slice(0, 5);
  return words.length >= 2 ? words : [words[0] ?? "session", "handoff"];
}
