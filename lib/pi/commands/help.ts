import { verbList } from "../session/parse-command.ts";
import type { CommandHost } from "./command.ts";

export async function run({ session }: CommandHost): Promise<void> {
  await session.print(verbList());
}
