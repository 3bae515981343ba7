// Vitest's global setup: a temporary folder for one run, in which test files share what is slow to build.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function setup(): () => void {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-run-"));
  process.env.EDGETICK_RUN_FOLDER = folder;
  // Wrangler, Vite and the edgetick command start many times, and then compile their code only once.
  process.env.NODE_COMPILE_CACHE = join(folder, "compile-cache");
  // esbuild and tsc are Go programs. With a larger heap between collections, esbuild takes a quarter less CPU.
  process.env.GOGC = "400";
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
