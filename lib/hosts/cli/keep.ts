export { keep, writeTemporary } from "./terminal.ts";
