import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    // Most tests wait on a sandbox or a timer, so more files than cores can run at once.
    maxWorkers: 3,
    // Only against a hang. A busy machine takes three times as long as an idle one.
    testTimeout: 180_000,
    hookTimeout: 120_000,
  },
});
