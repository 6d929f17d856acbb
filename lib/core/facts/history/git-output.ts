import type { Commit } from "../../document/sections/repository.ts";
import { escapeRegExp } from "../../text/text.ts";
import { option, splitArguments } from "../shell/arguments.ts";
import { subcommand } from "../shell/effects.ts";
import type { Run } from "../shell/outcome.ts";
import type { Word } from "../shell/parse.ts";

const COMMITTED = /^\[([^\]\n]{1,200}?) (?:\([^)\n]{1,40}\) )?([0-9a-f]{7,64})\] (.*)$/gm;
const NOT_COMMITTED =
  /^(?:nothing (?:added )?to commit|no changes added|fatal: |error: |Aborting|husky - .*fail)|\.Failed$/m;
const SENT =
  /^ {0,3}[+*= ]? {0,3}(?:([0-9a-f]+)(\.{2,3})([0-9a-f]+)|\[new branch\]|\[up to date\]) +(\S+) +-> (?!origin\/|upstream\/)(\S+)/gm;
const NOTHING_TO_SEND = /^(?:Everything up-to-date|branch '.+' set up to track)/im;
const NOT_SENT = /^(?:fatal: |error: failed to push)|\[(?:new tag|(?:remote )?rejected)\]/m;

/** The commits that git announced, as in `[main 1a2b3c4] Add the parser`. */
export function announcedCommits(output: string): Commit[] {
  return [...output.matchAll(COMMITTED)].map(([, branch = "", hash, subject = ""]) => ({
    hash,
    subject,
    branch: branch.includes(" ") ? undefined : branch,
    push: "no push seen",
  }));
}

/** Whether a `git commit` that announced nothing, because it was quiet or its output was cut, made a commit. */
export function hasCommitted(run: Run, output: string): boolean {
  const { name, args } = subcommand(run);
  if (name !== "git commit" || run.ran !== "yes" || args.some(({ text }) => text === "--dry-run")) return false;
  const isSilenced =
    run.filters.length > 0 ||
    run.writes.length > 0 ||
    args.some(({ text }) => /^(?:-[a-z]*q[a-z]*|--quiet)$/.test(text));
  return (
    run.status === "ok" || (run.status === "unknown" && !run.mayHaveFailed && isSilenced && !NOT_COMMITTED.test(output))
  );
}

/** Such a commit, by the message that it was given. */
export function silentCommits(run: Run, output: string): Commit[] {
  const { args } = subcommand(run);
  const subject = messageOf(args, run.input ?? run.upstream?.input)
    ?.trim()
    .split("\n", 1)[0];
  if (!subject || !hasCommitted(run, output)) return [];
  const listed = new RegExp(`^([0-9a-f]{7,64}) (?:\\(.*\\) )?${escapeRegExp(subject.slice(0, 200))}`, "m");
  return [{ hash: listed.exec(output)?.[1], subject, push: "no push seen" }];
}

function messageOf(args: Word[], input: string | undefined): string | undefined {
  const flag = /^(?:-[aqnsv]*m|--message=?)/;
  const at = args.findIndex(({ text }) => flag.test(text));
  const given = args[at];
  if (!given) return input;
  const attached = given.text.replace(flag, "");
  const message = attached ? { ...given, text: attached } : args[at + 1];
  return message?.kind === "dynamic" ? /^\$\(cat <<.*\n([\s\S]*)/.exec(message.text)?.[1] : message?.text;
}

export interface Push {
  /** "HEAD" stands for the current one. */
  branch: string;
  /** The remote's branch, and the commits that it ended in before and after, where git printed them. */
  to?: string;
  from?: string;
  tip?: string;
  isForced?: boolean;
}

export function pushesOf(run: Run, args: Word[], output: string): Push[] {
  const parsed = splitArguments(args, { valued: "o push-option" });
  if (option(parsed, "n dry-run d delete")) return [];
  const sent = [...output.matchAll(SENT)].map(([, from, dots, tip, branch = "", to]) => ({
    branch,
    to,
    from,
    tip,
    isForced: dots === "...",
  }));
  // A tag that was moved has a range too.
  if (sent.length > 0) return sent.filter(({ to = "" }) => !/^(?:v?\d+(?:\.\d+)*|refs\/.*)$/.test(to));
  const hasWorked = run.ran === "yes" && (run.status === "ok" || NOTHING_TO_SEND.test(output));
  if (!hasWorked || NOT_SENT.test(output)) return [];
  const named = parsed.operands
    .slice(1)
    .map(({ text, kind }) => (kind === "literal" ? text.replace(/^\+|:.*/g, "") : "HEAD"));
  const branches = named.length > 0 || option(parsed, "tags") ? named.filter(Boolean) : ["HEAD"];
  return branches.map((branch) => ({ branch }));
}
