import { defineConfig } from "vitest/config";

const setupFiles = ["test/support/own-store.ts"];
const withPi = { setupFiles, globalSetup: "test/support/build-for-pi.ts", testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/e2e", "test/sessions", "test/agents"],
          setupFiles,
          testTimeout: 60_000,
        },
      },
      { test: { name: "e2e", include: ["test/e2e/*.test.ts"], ...withPi } },
      { test: { name: "agents", include: ["test/agents/*.test.ts"], ...withPi } },
      { test: { name: "sessions", include: ["test/sessions/*.test.ts"], ...withPi } },
    ],
  },
});
