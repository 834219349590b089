import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/postgres-setup.ts",
    // Tests spend much of their time waiting for a process that they started, so no core is held back.
    maxWorkers: Math.min(6, availableParallelism()),
    // Generous, since tests start real processes and servers. Speed is for the benchmarks to judge.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Google's clients must never look for credentials on the network.
    env: { METADATA_SERVER_DETECTION: "none" },
  },
});
