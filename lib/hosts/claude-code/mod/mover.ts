// Clears the session and starts the next one from a handoff. What the user sends meanwhile is held, and never lost.
import { messageOf } from "../../../core/text/errors.ts";
import type { Move } from "../protocol.ts";
import type { Claude } from "./api.ts";
import { type Session, say } from "./session.ts";

const ARRIVAL_MS = 8000;

export class Mover {
  /** While it is set, the user's messages are held. */
  isHolding: boolean = false;
  /** The handoff is final, so our own commands wait for the new session too. */
  isSwitching: boolean = false;
  readonly messages: string[] = [];
  readonly commands: (() => Promise<void>)[] = [];
  private readonly claude: Claude;
  /** Sets up the session that is open now, as one that a handoff comes into. */
  private readonly enter: (move: Move) => Promise<Session>;

  constructor(claude: Claude, enter: (move: Move) => Promise<Session>) {
    this.claude = claude;
    this.enter = enter;
  }

  /** Throws if the session was not cleared. After that, a failure leaves the handoff in the editor. */
  async open(from: Session, move: Move): Promise<void> {
    const { claude } = this;
    this.isHolding = this.isSwitching = true;
    try {
      // Claude Code refuses a command from inside a hook.
      await new Promise<void>((resolve) => claude.clock.after(0, resolve));
      await claude.command.run({ command: "clear" });
      if ((await claude.session.id()) === from.id) throw new Error("Claude Code did not clear the session");
      await this.start(move).catch(async (error) => {
        say(claude, `The handoff was not started: ${messageOf(error)}. /handoff:resume has it too.`);
        await this.toEditor(move.text);
      });
    } finally {
      this.isSwitching = false;
    }
  }

  /** The work stays here. `note` tells an agent that we stopped to go on. */
  async release(note?: string): Promise<void> {
    await this.runCommands();
    const text = await this.take();
    try {
      if (text) await this.submit({ text, asUser: true });
      else if (note) await this.submit({ text: note });
    } catch {
      await this.toEditor(text);
    }
  }

  /** Puts `first` and the held messages behind the user's draft. */
  async toEditor(first: string = ""): Promise<void> {
    const { claude } = this;
    const text = [first, await this.take()].filter(Boolean).join("\n\n");
    if (!text) return;
    const gap = (await claude.prompt.read()).text ? "\n\n" : "";
    const { isFilled } = await claude.prompt.fill({ text: gap + text, mode: "append" });
    if (!isFilled) say(claude, `This could not be put into the editor:\n${text}`);
  }

  private async start(move: Move): Promise<void> {
    const { claude } = this;
    const { text, model, readFirst, waits, notes = [] } = move;
    const session = await this.enter(move);
    // Its answer says that this also changes the default, which a plugin cannot avoid.
    if (model && model !== (await claude.session.model()))
      say(claude, (await claude.command.run({ command: "model", args: model })).text ?? "");
    const arrival = await session.attempt(claude, "arrive", move, { limitMs: ARRIVAL_MS });
    if (arrival && move.chain?.on) session.chain = { ...session.chain, on: true };
    this.isSwitching = false;
    await this.runCommands();
    say(claude, [...move.warnings, readFirst?.notice ?? move.notice].join("\n"));
    if (readFirst) {
      // A long text in the editor pushes the notice off the screen.
      claude.ui.status(readFirst.notice);
      return this.toEditor(text);
    }
    for (const note of [...(waits ? [text] : []), ...notes, ...(arrival?.context ?? [])]) {
      const { deny } = await claude.session.append({
        message: { type: "user", content: [{ type: "text", text: note }] },
      });
      if (deny) throw new Error(deny);
    }
    if (waits) return this.release();
    const held = await this.take();
    await this.submit({ text: `${text}\n\n${held}`.trim(), asUser: true }).catch((error) => {
      this.messages.push(held);
      throw error;
    });
  }

  private async submit(prompt: { text: string; asUser?: true }): Promise<void> {
    const { drop } = await this.claude.prompt.submit(prompt);
    if (drop !== undefined) throw new Error(drop);
  }

  private async runCommands(): Promise<void> {
    for (const command of this.commands.splice(0)) await command();
  }

  /** Ends the holding. Claude Code puts a dropped prompt back into the editor, where it must not stay too. */
  private async take(): Promise<string> {
    const { prompt } = this.claude;
    this.isHolding = false;
    const messages = this.messages.splice(0);
    const draft = messages.length > 0 ? (await prompt.read()).text : "";
    const rest = messages.reduce((text, message) => text.replace(message, ""), draft);
    if (rest !== draft) await prompt.fill({ text: rest.trim(), mode: "replace" });
    // Enter on that copy sends it again.
    return [...new Set(messages)].join("\n\n");
  }
}
