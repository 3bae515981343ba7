import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { findProgram } from "../support/programs.ts";
import { mathDigests } from "./math-digests.ts";

for (const engine of ["jsc", "js102"] as const) {
  const shell = findProgram(engine);

  test.runIf(shell)(`math, fixed and sha256 give the same bits in ${engine} as in Node`, () => {
    const folder = mkdtempSync(join(tmpdir(), "edgetick-math-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const outfile = join(folder, "digests.js");
    const contents = `import { mathDigests } from "./math-digests.ts"; print(JSON.stringify(mathDigests()));`;
    buildSync({ stdin: { contents, resolveDir: import.meta.dirname }, bundle: true, outfile });

    const printed = execFileSync(shell!, [outfile], { encoding: "utf8", timeout: 50_000 });
    expect(JSON.parse(printed)).toEqual(mathDigests());
  });
}
