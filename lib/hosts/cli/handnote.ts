#!/usr/bin/env node
// Runs the command from its source, on a Node that reads TypeScript. The installed command is launch.ts.
import { main } from "./main.ts";

process.exitCode = await main(process.argv.slice(2));
