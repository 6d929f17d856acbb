import { UserFacingError } from "../../../core/text/errors.ts";
import { unquote } from "../../../core/text/text.ts";
import type { CommandRequest } from "../startup/command-request.ts";
import type { CommandHost } from "./command.ts";

export async function run({ chain }: CommandHost, { text }: CommandRequest): Promise<void> {
  const word = unquote(text).toLowerCase();
  if (word !== "on" && word !== "off") {
    throw new UserFacingError(
      `Auto handoff is ${chain.state.on ? "on" : "off"}. Use /handoff auto on or /handoff auto off.`,
    );
  }
  chain.turn(word === "on");
}
