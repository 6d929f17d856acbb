import { checkpointsOf, noHandoffYet } from "../checkpoint/store.ts";
import type { CommandHost } from "./command.ts";

export async function run({ session }: CommandHost): Promise<void> {
  const last = checkpointsOf(session).at(-1);
  if (!last) throw noHandoffYet();
  await session.print(last.text);
}
