import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { readStored } from "../../lib/core/document/read.ts";
import { openDisk } from "../../lib/system/disk.ts";
import { made } from "./pipeline.ts";
import { record } from "./record-builder.ts";

/** Before any session of the record builder. */
export const BEFORE = Date.parse("2026-01-01T00:00:00Z");

/** A real git repository with one commit, and a session in it. Files and commits get the times that a test names. */
export class Project {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "handnote-project-")));
  readonly cwd = join(this.root, "app");
  readonly session = record(this.cwd).user("Do the work.");

  constructor(...tracked: string[]) {
    onTestFinished(() => rmSync(this.root, { recursive: true, force: true }));
    for (const name of tracked) this.file(name, BEFORE);
    this.file(".gitignore", BEFORE, "dist/\n");
    this.git("init", "-b", "main");
    this.commit("First", BEFORE);
  }

  /** A moment within the latest call, and one between it and the next. */
  get during(): number {
    return (this.session.record.steps.at(-1)?.time ?? 0) + 250;
  }

  get after(): number {
    return this.during + 500;
  }

  file(name: string, time: number, text = `${name} at ${time}\n`): void {
    const path = resolve(this.cwd, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    for (const stamped of [path, dirname(path)]) utimesSync(stamped, time / 1000, time / 1000);
  }

  remove(name: string, time: number): void {
    rmSync(join(this.cwd, name), { recursive: true });
    utimesSync(dirname(join(this.cwd, name)), time / 1000, time / 1000);
  }

  git(...args: string[]): string {
    return this.gitAt(Date.now(), args);
  }

  /** Gives the short hash. */
  commit(subject: string, time: number, ...options: string[]): string {
    this.git("add", "-A");
    this.gitAt(time, ["commit", "--allow-empty", "-m", subject, ...options]);
    return this.git("rev-parse", "--short", "HEAD");
  }

  disk(directory = this.cwd) {
    return openDisk(this.session.record.source, directory);
  }

  async handoff() {
    const result = await made(this.session, undefined, "", { disk: this.disk() });
    const read = readStored(result.text);
    const groups = Object.entries(Object.groupBy(read.files, (file) => file.state));
    const files = Object.fromEntries(groups.map(([state, group]) => [state, group.map((file) => file.path)]));
    return { ...result, ...read, files, stale: read.checks.map((check) => check.stale) };
  }

  private gitAt(time: number, args: string[]): string {
    const date = new Date(time).toISOString();
    const env = { PATH: process.env.PATH, HOME: this.root, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    return execFileSync("git", [...identity, ...args], { cwd: this.cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
  }
}
