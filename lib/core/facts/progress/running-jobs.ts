import type { OpenWork } from "../../document/sections/in-progress.ts";
import type { CallStep } from "../../record/record.ts";

/** The commands that a tool runs in the background. */
export function runningJobs({ actions, result }: CallStep): OpenWork[] {
  if (result.kind !== "running") return [];
  const { jobId: id, endsWithSession } = result;
  return actions.flatMap((action) =>
    action.kind === "shell" ? [{ kind: "job", text: action.script, id, endsWithSession }] : [],
  );
}
