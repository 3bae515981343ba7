import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";

/** Builds the package in a folder of its own, in which "edgetick" means the build. It is deleted after the test file. */
export function buildPackage(): string {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-built-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  cpSync(join(ROOT, "package.json"), join(folder, "package.json"));
  execFileSync(process.execPath, [join(ROOT, "scripts/compile.js"), "build", folder], { stdio: "inherit" });
  return folder;
}
