import type { CallStep, ShellAction } from "../../core/record/record.ts";

const RELATIVE_CD = /(?:^|[\n;&(]\s*)cd +["']?(?![a-z]:)[\w.]/i;

/**
 * Says where a command of the main agent starts. A line's `cwd` can lag behind a `cd`, so while it stands still,
 * the scripts themselves are followed. Whenever the shell may have been put back, the line is believed.
 */
export class Shell {
  private last?: { cwd: string; messageId: string };

  place(action: ShellAction, cwd: string, messageId: string): void {
    const isSameReply = this.last?.messageId === messageId;
    // Some setups return to the project after every call, and then each script has its own `cd`.
    const isFollowed = this.last?.cwd === cwd && (isSameReply || !RELATIVE_CD.test(action.script));
    action.persistentShell = "main";
    if (!isFollowed) action.cwd = cwd || undefined;
    this.last = { cwd, messageId };
  }

  /** A `cd` lasts only if its whole command succeeds in the foreground. */
  after({ result }: CallStep, wasReset: boolean): void {
    if (wasReset || result.kind !== "ok") this.forget();
  }

  forget(): void {
    this.last = undefined;
  }
}
