import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { LongFirst } from "./test/support/sequencer.ts";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/temporary-setup.ts", "test/support/postgres-setup.ts"],
    setupFiles: "test/support/environment.ts",
    // A worker loads the source once, and not again for each file. So a test puts back whatever it changes.
    isolate: false,
    restoreMocks: true,
    unstubEnvs: true,
    // Tests spend much of their time waiting: for a lease, the disk or a process that they started.
    maxWorkers: Math.min(8, availableParallelism() + 2),
    sequence: { sequencer: LongFirst },
    // Generous, since tests start real processes and servers. Speed is for the benchmarks to judge.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
