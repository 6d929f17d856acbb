import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { PRIVATE, writeAtomically } from "../../../system/files.ts";
import { ownPath } from "./own-path.ts";

/** A file, so that every running Pi sees it. */
export function isPaused(): boolean {
  return existsSync(ownPath("paused"));
}

export async function setPaused(paused: boolean): Promise<void> {
  if (paused) await writeAtomically(ownPath("paused"), "", { replace: true, modes: PRIVATE });
  else await rm(ownPath("paused"), { force: true });
}
