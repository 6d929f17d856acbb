// Measures the pipeline on one session file, in a process of its own. Needs --expose-gc.
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { digestRequest } from "../lib/draft/requests.ts";
import { makeHandoff } from "../lib/handoff.ts";
import { Paths } from "../lib/observe/paths.ts";
import { median, timed } from "./measure.ts";

const session = SessionManager.open(process.argv[2] ?? "");

function liveHeap(): number {
  globalThis.gc?.();
  return process.memoryUsage().heapUsed;
}

function run(atPeak: () => void): Promise<unknown> {
  return makeHandoff({
    branch: session.getBranch(),
    paths: new Paths(session.getCwd(), "/home/user"),
    goal: "",
    trigger: "command",
    async draft(observed) {
      digestRequest(observed, "", { contextWindow: 200_000, maxTokens: 8000, digestTokens: 24_000 });
      return { route: "facts", cause: "" };
    },
    async repository() {
      atPeak();
      return { directory: "~", sessionId: "bench", unavailable: "not a repository" };
    },
  });
}

const before = liveHeap();
let memory = 0;
await run(() => {
  memory = liveHeap() - before;
});
const times: number[] = [];
for (let round = 0; round < 5; round++) times.push(await timed(() => run(() => undefined)));
process.stdout.write(JSON.stringify({ time: median(times), memory }));
