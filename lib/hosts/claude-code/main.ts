// The plugin's Node process. It runs one job for the mod, and ends.
import { createInterface } from "node:readline";
import { messageOf } from "../../core/text/errors.ts";
import { runJob } from "./jobs.ts";
import type { Ask, JobMessage, JobRequest } from "./protocol.ts";

const HEARTBEAT_MS = 2000;

/** `afterHandoff` is called once most of the code has run. */
export async function main(_args: string[], afterHandoff?: () => void): Promise<number> {
  const input = createInterface({ input: process.stdin });
  const lines = input[Symbol.asyncIterator]();
  const send = (message: JobMessage): void => void process.stdout.write(`${JSON.stringify(message)}\n`);
  const receive = async (): Promise<unknown> => JSON.parse((await lines.next()).value);
  const ask = ((name, input) => {
    send({ call: { name, input } });
    return receive();
  }) as Ask;
  const heartbeat = setInterval(() => send({}), HEARTBEAT_MS);
  try {
    const request = (await receive()) as JobRequest;
    let hasBuilt = false;
    const onBuilt = (): void => {
      hasBuilt = true;
    };
    const done = await runJob(request, { ask, send, onBuilt });
    // The mod ends the process as soon as it has the result.
    if (hasBuilt) afterHandoff?.();
    send({ done });
    return 0;
  } catch (error) {
    send({ failure: messageOf(error) });
    return 1;
  } finally {
    clearInterval(heartbeat);
    input.close();
  }
}
