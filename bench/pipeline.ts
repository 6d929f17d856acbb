// Measures the pipeline on one session file, in a process of its own. Needs --expose-gc.
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { readPiBranch } from "../lib/agents/pi/record.ts";
import { buildHandoff } from "../lib/core/pipeline/build-handoff.ts";
import { requestWithExcerpts } from "../lib/core/story/requests.ts";
import { openDisk } from "../lib/system/disk.ts";
import { median, timed } from "./measure.ts";

const session = SessionManager.open(process.argv[2] ?? "");

function liveHeap(): number {
  globalThis.gc?.();
  return process.memoryUsage().heapUsed;
}

function run(atPeak: () => void): Promise<unknown> {
  return buildHandoff({
    record: readPiBranch(session.getBranch(), { id: "bench", directory: session.getCwd() }),
    goal: "",
    brief: false,
    async writeStory(storyInput) {
      requestWithExcerpts(storyInput, { contextWindow: 200_000, maxTokens: 8000, digestTokens: 24_000 });
      atPeak();
      return { kind: "skipped" };
    },
    disk: openDisk({ agent: "pi", agentName: "Pi", id: "bench", directory: session.getCwd() }, session.getCwd()),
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
