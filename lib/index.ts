export { makeHandoff, readSession } from "./app/library.ts";
export type { Handoff, HandoffOptions, ReadOptions, Session, Writer } from "./app/library-types.ts";
