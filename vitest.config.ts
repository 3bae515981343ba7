import { defineConfig } from "vitest/config";
import { ENTRY_POINTS } from "./scripts/entry-points.js";

export default defineConfig({
  resolve: {
    // Anchored, or "edgetick" would also capture "edgetick/client".
    alias: Object.entries(ENTRY_POINTS).map(([name, source]) => ({
      find: new RegExp(`^${name}$`),
      replacement: source,
    })),
  },
  test: {
    // Tests start workerd and Chromium, which need cores of their own.
    maxWorkers: 2,
    // These only catch a hang: no test measures speed.
    testTimeout: 180_000,
    hookTimeout: 60_000,
    include: ["test/**/*.test.{ts,tsx}"],
  },
});
