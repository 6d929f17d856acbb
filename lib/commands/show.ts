import { lastHandoff } from "../live/produce.ts";
import type { Runtime } from "../live/runtime.ts";

export async function run({ session }: Runtime): Promise<void> {
  await session.print(lastHandoff(session).text);
}
