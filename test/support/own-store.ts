// Runs before each test file, so that code under test never reaches the store or Pi's folder in the real home.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const folder = mkdtempSync(join(tmpdir(), "handnote-own-"));
process.env.HANDNOTE_HOME = join(folder, "store");
process.env.PI_CODING_AGENT_DIR = join(folder, "pi");
afterAll(() => rmSync(folder, { recursive: true, force: true }));
