import type { FileState } from "../../document/sections/files.ts";
import type { Commit, Opened, Origin, Repository } from "../../document/sections/repository.ts";
import type { CallStep, Source } from "../../record/record.ts";
import { isInside, type Paths } from "../../text/paths.ts";
import { option, splitArguments } from "../shell/arguments.ts";
import { subcommand } from "../shell/effects.ts";
import type { Run } from "../shell/outcome.ts";
import type { Word } from "../shell/parse.ts";
import { announcedCommits, type Push, pushesOf, silentCommits } from "./git-output.ts";
import { openedByCommands, openedByTool } from "./opened.ts";

const COMMITS = /^git (?:commit|cherry-pick|revert|merge)$/;

/** What the log says that a session did with git and with its forge. */
export class History {
  readonly commits: Commit[] = [];
  /** The branch of each worktree that it added, by folder. */
  readonly workTrees = new Map<string, string | undefined>();
  /** The calls whose commands ran in each folder. */
  readonly folders = new Map<string, CallStep[]>();
  private readonly links = new Map<string, Opened>();
  private readonly paths: Paths;

  constructor(paths: Paths) {
    this.paths = paths;
  }

  opened(): Opened[] {
    return [...this.links.values()];
  }

  carry({ commits = [], opened = [] }: Origin): void {
    const isKnown = ({ hash, subject }: Commit): boolean =>
      this.commits.some((known) => known.hash === hash && known.subject === subject);
    this.commits.unshift(
      ...commits.filter((commit) => !isKnown(commit)).map((commit): Commit => ({ ...commit, fromBefore: true })),
    );
    this.open(opened);
  }

  noteTool(call: CallStep): void {
    this.open(openedByTool(call));
  }

  noteScript(runs: Run[], call: CallStep): void {
    const { output } = call;
    const ran = runs.filter((run) => run.ran !== "no");
    this.open(openedByCommands(ran, output));
    for (const run of ran) if (!run.printsOwnErrors) this.noteFolder(this.folderOf(run) ?? this.paths.root, call);
    const committing = ran.filter((run) => COMMITS.test(subcommand(run).name));
    const announced = committing.length > 0 ? announcedCommits(output) : [];
    const madeBy = (run: Run): Commit[] => {
      if (announced.length === 0) return silentCommits(run, output);
      const place = committing.indexOf(run);
      return announced.slice(place, place === committing.length - 1 ? undefined : place + 1);
    };
    for (const run of ran) {
      if (run.name !== "git" || this.isThrowaway(this.folderOf(run))) continue;
      if (committing.includes(run)) this.commit(run.args, madeBy(run));
      else this.noteOther(run, output);
    }
  }

  private noteFolder(folder: string, call: CallStep): void {
    const calls = this.folders.get(folder) ?? [];
    calls.push(call);
    this.folders.set(folder, calls);
  }

  private folderOf(run: Run): string | null {
    const { directory } = subcommand(run);
    if (!directory) return run.cwd;
    return (directory.kind === "literal" && this.paths.resolve(directory.text, run.cwd)) || null;
  }

  private noteOther(run: Run, output: string): void {
    const { name, args } = subcommand(run);
    if (name === "git push") for (const push of pushesOf(run, args, output)) this.push(push);
    if (run.ran !== "yes" || run.status === "failed") return;
    if (name === "git reset") this.reset(args);
    if (name === "git worktree") this.addWorkTree(args, this.folderOf(run));
  }

  /** A repository in a temporary folder is an experiment, unless it is a worktree of the project. */
  private isThrowaway(folder: string | null): boolean {
    if (!folder || !this.paths.isScratch(folder)) return false;
    return ![...this.workTrees.keys()].some((top) => `${folder}/`.startsWith(`${top}/`));
  }

  private open(links: Opened[]): void {
    for (const link of links) this.links.set(link.url, link);
  }

  private commit(args: Word[], commits: Commit[]): void {
    if (commits.length > 0 && args.some(({ text }) => text === "--amend")) {
      const { branch } = commits[0] ?? {};
      const at = this.commits.findLastIndex((known) => !branch || (known.branch ?? branch) === branch);
      if (at >= 0) this.commits.splice(at, 1);
    }
    this.commits.push(...commits);
  }

  private push({ branch, to, tip }: Push): void {
    const { commits } = this;
    const current = commits.find((commit) => to && commit.branch === to) ?? commits.at(-1);
    const sent = branch === "HEAD" ? current?.branch : branch;
    // After a merge, the commit that the remote ends in may have been made on another branch.
    const last = commits.findLastIndex(({ hash }) => hash && tip && (hash.startsWith(tip) || tip.startsWith(hash)));
    commits.forEach((commit, index) => {
      const leadsToTip = index <= last && commit.branch === commits[last]?.branch;
      if (leadsToTip || commit.branch === undefined || commit.branch === sent) commit.push = "pushed";
    });
  }

  private reset(args: Word[]): void {
    const [target, ...files] = splitArguments(args, {}).operands;
    const [, carets, count] = /^(?:HEAD|@)(?:(\^+)|~(\d*))$/.exec(target?.text ?? "") ?? [];
    if (files.length === 0 && (carets ?? count) !== undefined)
      this.commits.length = Math.max(0, this.commits.length - (carets?.length ?? Number(count || 1)));
  }

  private addWorkTree(args: Word[], folder: string | null): void {
    const parsed = splitArguments(args, { valued: "b B reason" });
    const [verb, place, start] = parsed.operands;
    const top = verb?.text === "add" && place?.kind === "literal" && this.paths.resolve(place.text, folder);
    if (!top) return;
    const branch = option(parsed, "d detach") ? undefined : (option(parsed, "b B") ?? start);
    this.workTrees.set(top, branch?.kind === "literal" ? branch.text : undefined);
  }
}

/** The Repository section as far as the log can tell it. */
export function loggedRepository(
  source: Source,
  history: History,
  states: [string, FileState][],
  paths: Paths,
): Repository {
  const changed = states.filter(([, state]) => state === "changed" || state === "deleted");
  const workTrees = [...history.workTrees].map(([top, branch]) => ({
    path: paths.display(top),
    branch,
    files: changed.filter(([path]) => isInside(top, path)).length,
  }));
  return {
    directory: paths.displayAbsolute(paths.root),
    sessionId: source.id,
    logPath: source.logPath && paths.hideHome(source.logPath),
    workTrees: workTrees.filter(({ files }) => files > 0),
    commits: history.commits,
    opened: history.opened(),
  };
}
