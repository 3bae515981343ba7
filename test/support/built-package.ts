import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { builtOnce } from "./built-once.ts";

function build(folder: string): void {
  cpSync(join(ROOT, "package.json"), join(folder, "package.json"));
  execFileSync(process.execPath, [join(ROOT, "scripts/compile.js"), "build", folder], { stdio: "inherit" });
}

/** A copy of the built package, in which "edgetick" means the build. It is deleted after the test file. */
export async function buildPackage(): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-built-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  cpSync(await builtOnce("package", build), folder, { recursive: true });
  return folder;
}
