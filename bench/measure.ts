import { Sandbox } from "../test/support/sandbox.ts";

export const ms = (time: number): string => `${Math.round(time)} ms`;
export const mb = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** Median milliseconds of each task. They take turns, so that a busy moment hits them all alike. */
export async function sideBySide(rounds: number, ...tasks: (() => Promise<number>)[]): Promise<number[]> {
  const times = tasks.map((): number[] => []);
  for (let round = -1; round < rounds; round++) {
    for (const [index, task] of tasks.entries()) {
      const time = await task();
      // The first round fills the caches of the disk and of Pi's loader.
      if (round >= 0) times[index]?.push(time);
    }
  }
  return times.map(median);
}

export async function timed(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

export async function inSandbox<T>(use: (sandbox: Sandbox) => Promise<T>): Promise<T> {
  const sandbox = await new Sandbox().setUp();
  try {
    return await use(sandbox);
  } finally {
    await sandbox.tearDown();
  }
}

export interface Figure {
  name: string;
  value: number;
  /** Absent for a figure that is only reported. */
  atMost?: number;
  detail: string;
}
