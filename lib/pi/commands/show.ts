import { lastHandoff } from "../checkpoint/store.ts";
import type { CommandHost } from "./command.ts";

export async function run({ session }: CommandHost): Promise<void> {
  await session.print(lastHandoff(session).text);
}
