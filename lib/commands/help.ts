import type { Runtime } from "../live/runtime.ts";
import { verbList } from "./parse.ts";

export async function run({ session }: Runtime): Promise<void> {
  await session.print(verbList());
}
