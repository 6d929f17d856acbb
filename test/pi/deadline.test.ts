import { expect, it, onTestFinished, vi } from "vitest";
import { Deadline } from "../../lib/hosts/pi/model/deadline.ts";

/** Streams for ten minutes and then falls silent. Gives the second at which the request is stopped. */
function stoppedAt(timeoutSeconds?: number) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const deadline = new Deadline(timeoutSeconds);
  let second = 0;
  for (; !deadline.signal.aborted && second < 10_000; second++) {
    if (second <= 600) deadline.heard();
    vi.advanceTimersByTime(1000);
  }
  return [second, deadline.cause];
}

it("lets a reply stream, and stops it after two silent minutes", () => {
  expect(stoppedAt()).toEqual([720, expect.stringContaining("sent nothing for 120 seconds")]);
});

it("holds to timeoutSeconds, also when that is 120", () => {
  expect(stoppedAt(120)).toEqual([120, expect.stringContaining("no complete reply within 120 seconds")]);
});
