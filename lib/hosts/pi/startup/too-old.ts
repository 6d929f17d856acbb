import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

/** The oldest that the tests have passed on. 1.3.0 lacks the cache's lifetime and what our entries need to be drawn. */
const OLDEST_PI = "1.6.0";

export function isTooOld(version: string): boolean {
  return version.localeCompare(OLDEST_PI, "en", { numeric: true }) < 0;
}

/** Takes the place of the whole extension. The commands exist so that they do not go to the model as a prompt. */
export function askForNewerPi(pi: ExtensionAPI, version: string): void {
  const message = `pi-handnote needs Pi ${OLDEST_PI} or newer, and this is Pi ${version}. Run "pi update" to use it.`;
  const refuse = async (_args: string, ctx: ExtensionContext): Promise<void> => {
    if (ctx.hasUI) return ctx.ui.notify(message, "error");
    process.stderr.write(`${message}\n`);
    process.exitCode = 1;
  };
  for (const name of ["handoff", "handoff:copy"])
    pi.registerCommand(name, { description: `Needs Pi ${OLDEST_PI} or newer`, handler: refuse });
  pi.on("input", async ({ text }, ctx) => {
    if (!/^\s*\/handoff:\w/i.test(text)) return undefined;
    await refuse(text, ctx);
    return { action: "handled" };
  });
  pi.on("session_start", ({ reason }, ctx) => {
    if (reason === "startup" && ctx.hasUI) ctx.ui.notify(message, "warning");
  });
}
