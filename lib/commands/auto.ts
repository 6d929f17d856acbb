import { Failure } from "../failure.ts";
import { unquote } from "../format/text.ts";
import type { Order } from "../live/produce.ts";
import type { Runtime } from "../live/runtime.ts";

export async function run({ chain }: Runtime, { text }: Order): Promise<void> {
  const word = unquote(text).toLowerCase();
  if (word !== "on" && word !== "off") {
    throw new Failure(`Auto handoff is ${chain.state.on ? "on" : "off"}. Use /handoff auto on or /handoff auto off.`);
  }
  chain.turn(word === "on");
}
