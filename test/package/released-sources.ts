// sources.tar.gz has projects/, which the first release's `init` wrote for each mode, and checkout/, which has that
// release's examples, their tests that need no browser, and its type tests. They run unchanged on the installed package.
import { appendFileSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../scripts/entry-points.js";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { writeFiles } from "../support/folders.ts";
import { PATIENTLY, home, sh, start, withPackages } from "./installation.ts";

const released = join(home, "released");

export function testReleasedSources() {
  beforeAll(async () => {
    mkdirSync(released);
    await sh(released, "tar -xzf", join(ROOT, "test/fixtures/release-1/sources.tar.gz"));
    // One folder of packages serves them all, since Node and npm look upwards.
    withPackages(released);
    for (const name of ["react", "react-dom", "@types/react", "@types/react-dom"]) {
      symlinkSync(join(ROOT, "node_modules", name), join(released, "node_modules", name), "junction");
    }
  });

  test.concurrent.each(["realtime", "lockstep", "turns"])(
    "a %s project passes its checks, and builds",
    async (mode) => {
      const project = join(released, "projects", mode);
      await sh(project, "npm run typecheck");
      expect(await sh(project, "npm test")).toMatch(/Tests +\d passed/);
      expect(await sh(project, "npm run deploy -- --dry-run")).toContain("Total Upload");
    },
  );

  test.concurrent("the examples and the type tests compile, and the examples pass their tests", async () => {
    const checkout = join(released, "checkout");
    writeFiles(checkout, { "package.json": `{ "type": "module" }` });
    for (const config of ["examples", "examples/tsconfig.worker.json", "test/types"]) {
      await sh(checkout, "../node_modules/.bin/tsc -p", config);
    }
    const printed = await sh(
      checkout,
      "../node_modules/.bin/vitest run --maxWorkers=1 --no-isolate --testTimeout=200000",
    );
    expect(printed).toMatch(/Test Files +4 passed/);
  });

  test.runIf(hasChromium)("`edgetick dev` serves a project with wrangler, and reloads it on an edit", async () => {
    const project = join(released, "projects/realtime");
    const { url } = await start(project);
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(url);
    await expect.poll(() => page.textContent("#status"), PATIENTLY).toContain("Collect 15 coins");
    appendFileSync(join(project, "src/main.ts"), `document.title = "new script";`);
    await expect.poll(() => page.title().catch(() => "reloading"), PATIENTLY).toBe("new script");
  });
}
