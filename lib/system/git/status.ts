import { readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import type { Uncommitted } from "../../core/document/sections/repository.ts";
import type { Status } from "../../core/facts/disk.ts";
import { entryAt } from "../entries.ts";
import { git, gitProblem } from "../git.ts";

/** Git would read each submodule under that submodule's own config, so we read them ourselves. */
export const STATUS = [
  "status",
  "--porcelain=v2",
  "--branch",
  "--no-ahead-behind",
  "--untracked-files=all",
  "--ignore-submodules=dirty",
  "-z",
];
const MAX_SUBMODULES = 40;
const MAX_SUBMODULE_DEPTH = 2;
const STATUS_WORDS: Record<string, string> = { A: "added", D: "deleted", R: "renamed", C: "added", U: "conflict" };
/** How many fields come before the path in each kind of record. */
const FIELDS_BEFORE_PATH: Record<string, number> = { "1": 8, "2": 9, u: 10, "?": 1 };

/** `spell` makes a path of a name that is relative to the top. The files inside submodules are named too. */
export async function readStatus(top: string, spell: (name: string) => string, depth: number = 0): Promise<Status> {
  try {
    const names = depth < MAX_SUBMODULE_DEPTH ? submodulesIn(top) : [];
    const inner = names.map((name) => readStatus(join(top, name), (file) => spell(`${name}/${file}`), depth + 1));
    const status = parseStatus(await git(top, STATUS, "", await withoutOwnFilters(top)), spell);
    const inSubmodules = (await Promise.all(inner)).flatMap(({ uncommitted }) => uncommitted ?? []);
    return { ...status, uncommitted: [...(status.uncommitted ?? []), ...inSubmodules] };
  } catch (error) {
    return { unavailable: gitProblem(error, top) };
  }
}

/** Those that are checked out. */
function submodulesIn(top: string): string[] {
  const listed = [...(smallFile(join(top, ".gitmodules")) ?? "").matchAll(/^\s*path *= *"?(.+?)"?\s*$/gm)];
  return [...new Set(listed.map(([, name = ""]) => posix.normalize(name.replaceAll("\\", "/"))))]
    .filter(
      (name) =>
        !/^(?:\.\.?(?:\/|$)|\/)/.test(name) && entryAt(join(top, name))?.isFolder && entryAt(join(top, name, ".git")),
    )
    .slice(0, MAX_SUBMODULES);
}

/** To compare a file, git runs its `clean` filter. This environment turns off those that the repository defines. */
async function withoutOwnFilters(top: string): Promise<NodeJS.ProcessEnv> {
  const config = entryAt(join(top, ".git", "commondir")) ? undefined : smallFile(join(top, ".git", "config"));
  if (config !== undefined && !/filter|include|worktreeconfig/i.test(config)) return {};
  const fields = (await git(top, ["config", "--list", "--name-only", "--show-scope", "-z"])).split("\0");
  const isOwn = (at: number): boolean => fields[at - 1] === "local" || fields[at - 1] === "worktree";
  const keys = fields.filter((key, at) => isOwn(at) && /^filter\..*\.(?:clean|process)$/.test(key));
  const settings = keys.flatMap((key) => [key, key.replace(/\w+$/, "required")]);
  const given = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  return Object.fromEntries([
    ["GIT_CONFIG_COUNT", String(given + settings.length)],
    ...settings.flatMap((key, at) => [
      [`GIT_CONFIG_KEY_${given + at}`, key],
      [`GIT_CONFIG_VALUE_${given + at}`, ""],
    ]),
  ]);
}

function smallFile(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size < 1_000_000 ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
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
