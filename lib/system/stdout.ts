import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Pi sends `process.stdout` to standard error in print mode, so this writes to the descriptor itself. */
export async function writeStdout(text: string): Promise<void> {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(1, bytes, written);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "EPIPE") return;
      if (code !== "EAGAIN") throw error;
      await sleep(10);
    }
  }
}
