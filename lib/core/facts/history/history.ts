import type { FileState } from "../../document/sections/files.ts";
import type { Commit, Opened, Origin, Repository } from "../../document/sections/repository.ts";
import type { CallStep, Source } from "../../record/record.ts";
import { isInside, type Paths } from "../../text/paths.ts";
import { option, splitArguments } from "../shell/arguments.ts";
import { subcommand } from "../shell/effects.ts";
import type { Run } from "../shell/outcome.ts";
import { CommitLog, commitsBack } from "./commit-log.ts";
import { announcedCommits, hasCommitted, pushesOf, silentCommits } from "./git-output.ts";
import { type Closing, closedByCommand, closedByTool, openedByCommands, openedByTool } from "./opened.ts";

const COMMITS = /^git (?:commit|cherry-pick|revert|merge)$/;
const GIT_REFUSED = /^(?:fatal: |error: (?:pathspec|Your local changes|cannot|The following))/m;
const SWITCHED = /^(?:Switched to (?:and reset |a new )?branch|Already on) '(.+)'/m;
const REBASED = /Successfully rebased|^Applying: /m;
/** Stands for a worktree whose path is in a variable. */
const UNNAMED_TREE = "$";
const PUSHED_TO_HOST = /^To (?:\w+:\/\/|[\w.@-]+:)/m;

/** What the log says that a session did with git and with its forge. */
export class History {
  /** The branch of each worktree that it added and did not remove, by folder. */
  readonly workTrees = new Map<string, string | undefined>();
  /** The calls whose commands ran in each folder. */
  readonly folders = new Map<string, CallStep[]>();
  /** A command has checked out another branch in the session's own work tree. */
  hasSwitched: boolean = false;
  private readonly log = new CommitLog();
  private readonly links = new Map<string, Opened>();
  /** The work tree from which each was opened. */
  private readonly linkTrees = new Map<string, string>();
  /** The folders outside the session's own in which git ran. */
  private readonly otherTrees: string[] = [];
  private readonly paths: Paths;

  constructor(paths: Paths) {
    this.paths = paths;
  }

  get commits(): Commit[] {
    return this.log.commits();
  }

  opened(): Opened[] {
    return [...this.links.values()];
  }

  /** The branch that the log last shows in the session's own work tree. */
  branch(): string | undefined {
    return this.log.branchIn(this.paths.root);
  }

  carry({ commits = [], opened = [] }: Origin): void {
    this.log.carry(commits, this.paths.root);
    for (const link of opened) this.links.set(link.url, { ...this.links.get(link.url), ...link });
  }

  noteTool(call: CallStep): void {
    for (const link of openedByTool(call)) this.links.set(link.url, link);
    this.close(closedByTool(call), this.paths.root);
  }

  noteScript(runs: Run[], call: CallStep): void {
    const { output } = call;
    const ran = runs.filter((run) => run.ran !== "no");
    for (const run of ran) if (!run.printsOwnErrors) this.noteFolder(this.folderOf(run) ?? this.paths.root, call);
    this.noteForge(ran, output);
    const committing = ran.filter((run) => COMMITS.test(subcommand(run).name));
    const announced = committing.length > 0 ? announcedCommits(output) : [];
    const madeBy = (run: Run): Commit[] => {
      if (announced.length === 0) return silentCommits(run, output);
      const place = committing.indexOf(run);
      return announced.slice(place, place === committing.length - 1 ? undefined : place + 1);
    };
    for (const run of ran) {
      if (run.name !== "git" || (this.isThrowaway(this.folderOf(run)) && !PUSHED_TO_HOST.test(output))) continue;
      if (committing.includes(run)) this.commit(run, madeBy(run), output);
      this.noteGit(run, output);
    }
  }

  private noteForge(runs: Run[], output: string): void {
    const forge = runs.filter(({ name }) => /^(?:gh|glab|tea|hub)$/.test(name));
    for (const link of openedByCommands(forge, output)) {
      this.links.set(link.url, link);
      if (forge[0]) this.linkTrees.set(link.url, this.treeOf(forge[0]));
    }
    for (const run of forge) {
      this.close(closedByCommand(run, output), this.treeOf(run));
      const line = run.args.map(({ text }) => text).join(" ");
      if (/^(?:pr|mr) (?:checkout|merge.* (?:-d|--delete-branch)\b)/.test(line) && run.status !== "failed")
        this.checkOut(this.treeOf(run), undefined, false);
    }
  }

  /** Marks the one pull request or issue that fits. */
  private close(closing: Closing | undefined, tree: string): void {
    if (!closing) return;
    const { kind, state, number, repository } = closing;
    const fitting = this.opened().filter(
      ({ url, ...link }) =>
        link.kind === kind &&
        (number ? url.endsWith(`/${number}`) : !link.state) &&
        (repository ? url.includes(`/${repository}/`) : (this.linkTrees.get(url) ?? tree) === tree),
    );
    if (fitting[0] && fitting.length === 1) fitting[0].state = state;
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

  /** The work tree that a command ran in, as far as its folder tells. */
  private treeOf(run: Run): string {
    const { root } = this.paths;
    const folder = this.folderOf(run);
    const holds = (top: string): boolean => top === folder || isInside(top, folder ?? "");
    // After `cd "$dir"`, a worktree that was added at a variable's path is the best guess.
    if (folder === null) return this.otherTrees.includes(UNNAMED_TREE) ? UNNAMED_TREE : root;
    const added = [...this.workTrees.keys()].find(holds) ?? /^.*\/\.?worktrees\/[^/]+/.exec(folder)?.[0];
    if (added && !isInside(added, root)) return added;
    if (holds(root) || isInside(folder, root)) return root;
    if (!this.otherTrees.some(holds)) this.otherTrees.push(folder);
    return this.otherTrees.find(holds) ?? folder;
  }

  private noteGit(run: Run, output: string): void {
    const { name, args } = subcommand(run);
    if (name === "git push") for (const push of pushesOf(run, args, output)) this.log.push(this.treeOf(run), push);
    if (name === "git rebase" || name === "git pull") this.rebase(run, output);
    if (run.ran !== "yes" || run.status === "failed" || (run.status !== "ok" && GIT_REFUSED.test(output))) return;
    if (name === "git switch" || name === "git checkout") this.switchBranch(run, output);
    if (name === "git worktree") this.changeWorkTrees(run);
    if (name === "git reset") {
      const [target, ...files] = splitArguments(args, {}).operands;
      if (target && files.length === 0) this.log.reset(this.treeOf(run), target.text);
    }
  }

  /** A repository in a temporary folder is an experiment, unless it is a worktree of the project. */
  private isThrowaway(folder: string | null): boolean {
    if (!folder || !this.paths.isScratch(folder)) return false;
    return ![...this.workTrees.keys()].some((top) => `${folder}/`.startsWith(`${top}/`));
  }

  private commit(run: Run, [first, ...rest]: Commit[], output: string): void {
    const { name, args } = subcommand(run);
    const tree = this.treeOf(run);
    const has = (flag: string): boolean => args.some(({ text }) => text === flag);
    if (name === "git merge" && run.status !== "failed" && !has("--abort") && !has("--squash"))
      this.log.merge(tree, splitArguments(args, { valued: "m s X" }).operands[0]?.text);
    if (has("--amend") && (first || hasCommitted(run, output))) this.log.amend(tree, first);
    else if (first) this.log.add(first, tree);
    for (const commit of rest) this.log.add(commit, tree);
  }

  private rebase(run: Run, output: string): void {
    const { name, args } = subcommand(run);
    const parsed = splitArguments(args, { valued: "onto x exec s X" });
    const isPull = name === "git pull";
    const wasAsked = isPull ? option(parsed, "r rebase") : !option(parsed, "abort quit help");
    const seemsDone = wasAsked && run.ran === "yes" && run.status !== "failed" && !run.mayHaveFailed;
    const didNothing = /up.to.date|^Fast-forward|^CONFLICT/m.test(output) || GIT_REFUSED.test(output);
    const tree = this.treeOf(run);
    if (REBASED.test(output) || (seemsDone && !didNothing))
      this.log.rebase(tree, isPull ? "unpushed" : (commitsBack(parsed.operands[0]?.text ?? "") ?? Infinity));
    else if (isPull && /^(?:Merge made|Fast-forward)/m.test(output)) this.log.merge(tree, undefined);
  }

  private switchBranch(run: Run, output: string): void {
    const { name, args } = subcommand(run);
    const parsed = splitArguments(args, { valued: "b B c C orphan" });
    const created = option(parsed, "b B c C orphan");
    const [named, ...files] = parsed.operands;
    const reported = SWITCHED.exec(output)?.[1];
    const isDetached = option(parsed, "d detach") || /^HEAD is now at/m.test(output);
    const isOfFiles =
      files.length > 0 || args.some(({ text }) => text === "--") || /\.[a-z]{1,5}$|^\.$|\/$/.test(named?.text ?? ".");
    if (!created && !isDetached && name === "git checkout" && isOfFiles) return;
    const word = created ?? named;
    const typed = word?.kind === "literal" && word.text !== "-" ? word.text.replace(/^origin\//, "") : reported;
    this.checkOut(this.treeOf(run), isDetached ? undefined : typed, Boolean(created && !named));
  }

  private checkOut(tree: string, branch: string | undefined, isNew: boolean): void {
    this.log.checkOut(tree, branch, isNew);
    if (tree === this.paths.root) this.hasSwitched = true;
    if (this.workTrees.has(tree)) this.workTrees.set(tree, branch);
  }

  private changeWorkTrees(run: Run): void {
    const parsed = splitArguments(subcommand(run).args, { valued: "b B reason" });
    const [verb, place, start] = parsed.operands;
    const top = place?.kind === "dynamic" ? UNNAMED_TREE : place && this.paths.resolve(place.text, this.folderOf(run));
    if (top && verb?.text === "remove") this.removeWorkTree(top);
    if (!top || verb?.text !== "add") return;
    const named = option(parsed, "d detach") ? undefined : (option(parsed, "b B") ?? start);
    const isBranch = named?.kind === "literal" && !/^(?:HEAD|origin\/|[0-9a-f]{7,}$)/.test(named.text);
    if (top === UNNAMED_TREE) this.otherTrees.push(top);
    else this.workTrees.set(top, undefined);
    this.checkOut(top, isBranch ? named.text : undefined, false);
  }

  /** Also after `rm -r` of its folder. */
  removeWorkTree(top: string): void {
    if (this.workTrees.delete(top) || top === UNNAMED_TREE) this.log.removeTree(top);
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
    // Some agents record the branch only as the session starts.
    branch:
      (history.hasSwitched ? history.branch() : undefined) ??
      (source.branch === "HEAD" ? undefined : source.branch) ??
      history.branch(),
    sessionId: source.id,
    logPath: source.logPath && paths.hideHome(source.logPath),
    workTrees: workTrees.filter(({ files }) => files > 0),
    commits: history.commits,
    opened: history.opened(),
  };
}
