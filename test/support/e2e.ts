import { expect, onTestFinished, type TestContext } from "vitest";
import { Sandbox, type SandboxOptions } from "./sandbox.ts";
import { pathOf } from "./terminal.ts";

export { inTurn, STORY } from "./model-server.ts";
export { dataOf, entriesOf, Rpc } from "./rpc.ts";
export { until } from "./sandbox.ts";
export { session, smallSession } from "./session-builder.ts";
export { startDisplay, Terminal } from "./terminal.ts";

export function sandbox(options?: SandboxOptions): Promise<Sandbox> {
  const box = new Sandbox();
  onTestFinished(async () => {
    await box.tearDown();
    expect(box.model.violations, "requests that the real API would refuse").toEqual([]);
  });
  return box.setUp(options);
}

export function needs({ skip }: TestContext, ...programs: string[]): void {
  const missing = programs.filter((program) => !pathOf(program));
  skip(missing.length > 0, `needs ${missing.join(" and ")}`);
}

/** A reply that the test lets through when it chooses. */
export function gate<T>(): PromiseWithResolvers<T> {
  return Promise.withResolvers<T>();
}

export const NEVER = new Promise<never>(() => undefined);

/** The text under a heading, up to the next heading of its level or above. */
export function section(handoff: string, heading: string): string {
  const level = heading.indexOf(" ");
  return (
    handoff
      .split(`${heading}\n`)[1]
      ?.split(new RegExp(`^#{2,${level}} |^<!-- end`, "m"))[0]
      ?.trim() ?? ""
  );
}
