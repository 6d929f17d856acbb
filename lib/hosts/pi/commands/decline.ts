import { declineNote } from "../switch/note-offer.ts";
import type { CommandHost } from "./command.ts";

export function run({ session }: CommandHost): Promise<void> {
  return declineNote(session);
}
