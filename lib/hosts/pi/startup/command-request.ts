export type { CommandRequest, Progress, RunningRequest } from "../../../app/host.ts";
