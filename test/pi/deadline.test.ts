import { expect, it, onTestFinished, vi } from "vitest";
import { deadlineFor } from "../../lib/hosts/pi/model/ask-model.ts";

// The reply streams for ten minutes and then falls silent.
it.each([
  [{}, undefined, 720, "sent nothing for 120 seconds"],
  [{ httpIdleTimeoutMs: 900_000 }, undefined, 1500, "sent nothing for 900 seconds"],
  [{ httpIdleTimeoutMs: 30_000 }, undefined, 630, "sent nothing for 30 seconds"],
  [{ retry: { provider: { timeoutMs: 200_000 } } }, undefined, 800, "sent nothing for 200 seconds"],
  [{ httpIdleTimeoutMs: 0 }, undefined, 10_000, ""],
  [{ httpIdleTimeoutMs: "disabled" }, undefined, 10_000, ""],
  [{}, 120, 120, "no complete reply within 120 seconds"],
  [{}, 3600, 900, "sent nothing for 300 seconds"],
])("with Pi's settings %j and timeoutSeconds %s, stops at second %i", (settings, timeoutSeconds, expected, cause) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const deadline = deadlineFor(settings, timeoutSeconds);
  let second = 0;
  for (; !deadline.signal.aborted && second < 10_000; second++) {
    if (second <= 600) deadline.heard();
    vi.advanceTimersByTime(1000);
  }
  expect([second, deadline.cause]).toEqual([expected, expect.stringContaining(cause)]);
});
