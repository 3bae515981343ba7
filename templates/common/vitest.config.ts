import { defineConfig } from "vitest/config";

// The tests run in Node. Without this file, vitest would read vite.config.ts and start the Worker.
export default defineConfig({ test: { testTimeout: 60_000 } });
