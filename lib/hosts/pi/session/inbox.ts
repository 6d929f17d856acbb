import type { InputEvent } from "@earendil-works/pi-coding-agent";

export type HeldMessage = Pick<InputEvent, "text" | "images" | "streamingBehavior">;

/** Keeps what is typed while a session is being left, so that each message arrives once and in order. */
export class Inbox {
  /** From the start of a session switch until the new session has had its messages. */
  isMoving: boolean = false;
  private readonly messages: HeldMessage[] = [];
  private state: "open" | "holding" | "replaying" = "open";
  private onHeld?: (message: HeldMessage) => void;

  hold(onHeld?: (message: HeldMessage) => void): void {
    this.state = "holding";
    this.onHeld = onHeld;
  }

  /** True when the message was kept. While replaying, our own sends pass and typed ones queue up behind. */
  intercept({ text, images, streamingBehavior, source }: Omit<InputEvent, "type">): boolean {
    if (this.state === "open" || (this.state === "replaying" && source === "extension")) return false;
    this.messages.push({ text, images, streamingBehavior });
    if (this.state === "holding" && !this.isMoving) this.onHeld?.({ text });
    return true;
  }

  /** Sends `first` and then the held messages, also those that come in meanwhile. Gives back what was refused. */
  async replay(
    send: (message: HeldMessage) => Promise<boolean>,
    first?: () => Promise<boolean>,
  ): Promise<HeldMessage[]> {
    this.state = "replaying";
    let accepted = (await first?.()) ?? true;
    while (accepted && this.messages[0]) {
      const message = this.messages[0];
      accepted = await send(message);
      if (accepted && this.messages[0] === message) this.messages.shift();
    }
    return this.takeAll();
  }

  texts(): string[] {
    return this.messages.map(({ text }) => text);
  }

  startsWithSteering(): boolean {
    return this.messages[0] !== undefined && this.messages[0].streamingBehavior !== "followUp";
  }

  takeAll(): HeldMessage[] {
    this.state = "open";
    return this.messages.splice(0);
  }
}
