import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { copyToSystem, copyToTerminal } from "../../lib/system/clipboard.ts";

const TEXT = "## Context\nnaïve … 日本語 🙂";
let folder: string;

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "clipboard-"));
  writeFileSync(join(folder, "clip.exe"), `#!/bin/sh\ncat > "${folder}/copied"\n`, { mode: 0o755 });
  for (const name of ["SSH_CONNECTION", "SSH_CLIENT", "MOSH_CONNECTION", "DISPLAY", "WAYLAND_DISPLAY"])
    vi.stubEnv(name, "");
  vi.stubEnv("PATH", folder + delimiter + process.env.PATH);
  vi.stubEnv("WSL_DISTRO_NAME", "Ubuntu");
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

it("gives clip.exe UTF-16 under WSL, so that every character arrives", async () => {
  expect(await copyToSystem(TEXT)).toBe(true);
  expect(readFileSync(join(folder, "copied"), "utf16le")).toBe(TEXT);
});

it("leaves a remote machine's clipboard alone", async () => {
  vi.stubEnv("SSH_CONNECTION", "a 1 b 22");
  expect(await copyToSystem(TEXT)).toBe(false);
  expect(existsSync(join(folder, "copied"))).toBe(false);
});

it("reports that clip.exe is missing", async () => {
  vi.stubEnv("PATH", join(folder, "empty"));
  expect(await copyToSystem(TEXT)).toBe(false);
});

it("does not offer a terminal more than it takes", () => {
  expect(copyToTerminal("é".repeat(40_000))).toBe("too long");
});
