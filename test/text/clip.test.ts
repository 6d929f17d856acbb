import { describe, expect, it } from "vitest";
import { clipBytes, clipEnd, clipMiddle, clipStart, printable } from "../../lib/core/text/text.ts";

describe("invisible characters", () => {
  it.each([
    "\u200b",
    "\u200c",
    "\u200d",
    "\u2060",
    "\u00ad",
    "\u034f",
    "\u3164",
    "\u200e",
    "\u202e",
    "\ufeff",
    "\ufe0f",
    "\u{e0100}",
    "\u{e0001}\u{e0070}\u{e007f}",
  ])("removes %j from a word", (hidden) => {
    expect(printable(`Standing inst${hidden}ructions`)).toBe("Standing instructions");
  });

  it.each(["👩🏽‍💻", "❤️‍🔥", "⚠️", "1️⃣", "می\u200cخواهم", "क्\u200dष", "葛\u{e0100}"])("keeps what %s needs", (text) => {
    expect(printable(text)).toBe(text);
  });

  it("lets no run of them hide behind an emoji or a letter", () => {
    expect(printable("⚠\ufe0f\ufe0e\ufe0f\u{e0070} می\u200c\u200d\u200c")).toBe("⚠\ufe0f می\u200c");
  });
});

describe("clipping", () => {
  const words = "Überprüfung failed because переменная was_not_set in naïve configuration loaders".split(" ");
  const text = Array.from({ length: 60 }, (_, at) => words[(at * 7) % words.length]).join(" ");

  it("keeps within the limit, and every word whole", () => {
    for (let limit = 60; limit < text.length; limit++) {
      for (const clip of [clipEnd, clipStart, clipMiddle, clipBytes]) {
        const clipped = clip(text, limit);
        expect(clipped.length).toBeLessThanOrEqual(limit);
        const kept = clipped.replace(/\[….*…\]|…/, " ").split(" ");
        expect(kept.filter((word) => word && !words.includes(word))).toEqual([]);
      }
    }
  });

  it("prefers the end of a line", () => {
    const lines = Array.from({ length: 40 }, (_, at) => `line ${at} of the output`);
    const kept = clipMiddle(lines.join("\n"), 300).split(/\n| \[….*…\] /);
    expect(kept.filter((line) => !lines.includes(line))).toEqual([]);
  });

  it("cuts data, and scripts without spaces, anywhere but inside a character", () => {
    expect(clipEnd("a".repeat(500), 100)).toHaveLength(100);
    expect(clipEnd("日本語".repeat(50), 10)).toBe("日本語日本語日本語…");
    expect(clipEnd("😀".repeat(50), 10)).toBe("😀😀😀😀…");
  });
});
