import { type SessionBuilder, session } from "../test/support/session-builder.ts";

/** A session of about `entries` entries, with the usual mix of reads, edits, shell commands and checks. */
export function generatedSession(entries: number): SessionBuilder {
  const builder = session();
  for (let turn = 0; builder.entries.length < entries; turn++) {
    const path = `src/module${turn % 40}/file${turn}.ts`;
    const source = Array.from(
      { length: 60 },
      (_line, n) => `export const value${n} = compute(${turn}, "field ${n}");`,
    ).join("\n");
    builder
      .user(
        `Step ${turn}: bring ${path} in line with the new API.${turn % 50 === 0 ? ` Never rename value${turn}.` : ""}`,
      )
      .tool("read", { path }, { output: source })
      .tool("edit", { path, edits: [{ oldText: "compute(", newText: "evaluate(" }] })
      .bash(`cd src && sed -i 's/old/new/' index.ts && mv draft${turn}.ts done${turn}.ts`)
      .bash(
        `npm test -- ${path} 2>&1 | tail -20`,
        `${"✓ a passing case\n".repeat(18)}Tests  ${turn % 7 === 0 ? "1 failed" : "18 passed"}`,
      )
      .assistant(`Updated ${path} to call evaluate, and ran its tests.`);
  }
  return builder;
}
