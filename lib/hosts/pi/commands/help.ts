import { OPTIONS, VERBS } from "../startup/verbs.ts";
import type { CommandHost } from "./command.ts";

export async function run({ session }: CommandHost): Promise<void> {
  const row = (words: (string | undefined)[], does: string): string =>
    `  ${words.filter(Boolean).join(" ").padEnd(28)} ${does}`;
  await session.print(
    [
      "A handoff is a prompt that lets a fresh session take over this one's work.",
      ...VERBS.map(({ name, takes, does }) => row(["/handoff", name, takes], does)),
      "Options, before or after the goal:",
      ...Object.entries(OPTIONS).map(([name, option]) =>
        row([name, "takes" in option ? option.takes : ""], option.does),
      ),
      "/handoff:copy is the same as /handoff copy, and so for the others.",
    ].join("\n"),
  );
}
