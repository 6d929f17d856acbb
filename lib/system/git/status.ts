import type { Uncommitted } from "../../core/document/sections/repository.ts";
import type { Status } from "../../core/facts/disk.ts";
import { git, gitProblem } from "../git.ts";

export const STATUS = ["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=all", "-z"];
const STATUS_WORDS: Record<string, string> = { A: "added", D: "deleted", R: "renamed", C: "added", U: "conflict" };
/** How many fields come before the path in each kind of record. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, "2": 9, u: 10, "?": 1 };

/** `spell` makes a path of a name that is relative to the top. */
export async function readStatus(top: string, spell: (name: string) => string): Promise<Status> {
  try {
    return parseStatus(await git(top, STATUS), spell);
  } catch (error) {
    return { unavailable: gitProblem(error, top) };
  }
}

function parseStatus(output: string, spell: (name: string) => string): Status {
  const headers = new Map<string | undefined, string | undefined>();
  const uncommitted: Uncommitted[] = [];
  const records = output.split("\0").values();
  for (const record of records) {
    const fields = record.split(" ");
    const [kind = "", flags = "", value] = fields;
    const skipped = FIELDS_BEFORE_PATH[kind];
    if (kind === "#" && value !== "(initial)" && value !== "(detached)") headers.set(flags, value);
    if (skipped) uncommitted.push({ path: spell(fields.slice(skipped).join(" ")), status: statusWord(kind, flags) });
    // A rename is followed by the old name.
    if (kind === "2") records.next();
  }
  return { branch: headers.get("branch.head"), commit: headers.get("branch.oid"), uncommitted };
}

function statusWord(kind: string, flags: string): string {
  if (kind === "?") return "untracked";
  const letter = kind === "u" ? "U" : flags.includes("D") ? "D" : flags.charAt(0);
  return STATUS_WORDS[letter] ?? "modified";
}
