import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { expect, it } from "vitest";
import { askForNewerPi, isTooOld } from "../../lib/hosts/pi/startup/commands.ts";
import type { Json } from "../support/json.ts";

it("compares versions by their numbers", () => {
  expect(["0.87.1", "1.0.3", "1.1.9", "1.6.0", "1.10.0", "2.0.0-rc.1"].filter(isTooOld)).toEqual([
    "0.87.1",
    "1.0.3",
    "1.1.9",
  ]);
});

it("says once which Pi is needed, leaves prompts alone, and keeps our commands from the model", async () => {
  const on: Json = {};
  const said: string[] = [];
  const ctx = { hasUI: true, ui: { notify: (message: string) => said.push(message) } };
  const pi = { on: (event: string, handler: unknown) => (on[event] = handler), registerCommand() {} };
  askForNewerPi(pi as unknown as ExtensionAPI, "1.0.3");
  for (const reason of ["startup", "new", "reload"]) on.session_start({ reason }, ctx);
  expect(await on.input({ text: "fix the tests" }, ctx)).toBeUndefined();
  expect(said).toEqual([expect.stringContaining("needs Pi 1.6.0 or newer, and this is Pi 1.0.3")]);
  expect(await on.input({ text: "/handoff:save" }, ctx)).toEqual({ action: "handled" });
});
