import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { findProgram } from "./support/programs.ts";

test("Chromium is found under another of its names, past a file that cannot be run", () => {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-path-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "chromium"), "", { mode: 0o644 });
  writeFileSync(join(folder, "google-chrome"), "", { mode: 0o755 });
  expect(findProgram("chromium", { PATH: folder })).toBe(join(folder, "google-chrome"));
});

test("a missing program is announced, and under CI it is an error", () => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  expect(findProgram("jsc", { PATH: "" })).toBeUndefined();
  expect(write).toHaveBeenCalledWith(expect.stringContaining("SKIPPED: jsc is not on PATH"));
  expect(() => findProgram("jsc", { PATH: "", CI: "true" })).toThrow("CI allows no skipped test");
});
