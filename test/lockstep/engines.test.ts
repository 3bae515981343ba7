import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { simulate } from "edgetick/testing";
import { buildSync } from "esbuild";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createTestHarness } from "wrangler";
import { OFFLINE_ENV } from "../../src/cli/launcher/offline.js";
import { hasChromium, launchBrowser } from "../support/browser.ts";
import { findProgram } from "../support/programs.ts";
import { rerun, rules } from "./orbits.ts";

const TICKS = 10_000;
/** The text coders that these engines have in a browser, and lack in their shells. */
const TEXT_CODERS = `
  globalThis.TextEncoder = class {
    encode = (text) => Uint8Array.from(unescape(encodeURIComponent(text)), (byte) => byte.charCodeAt(0));
  };
  globalThis.TextDecoder = class {
    decode = (bytes) => decodeURIComponent(escape(String.fromCharCode(...bytes)));
  };
`;

async function record() {
  const sim = simulate(rules, { seed: 7 });
  const { match } = await sim.join({ rttMs: 40 });
  for (let round = 0; sim.tick < TICKS; round++) {
    const guest = await sim.join({ rttMs: 90 });
    guest.match.setInput({ push: { x: 0.7, y: 0.2 } });
    await sim.until(guest.match.command("name", { text: ["é", "Z", "10", "9", "😀", "ｚ"][round % 6] }));
    guest.match.leave();
    match.setInput({ push: { x: (round % 3) - 1, y: 0.5 } });
    await sim.run(8000);
  }
  return [...sim.replay()];
}

describe("one recorded match of 10,000 ticks gives the same hashes", () => {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-engines-"));
  let inNode;
  /** A script that defines `summary()`. */
  let script;

  beforeAll(async () => {
    const bytes = await record();
    inNode = rerun(bytes);
    const contents = `import { rerun } from "./orbits.ts"; globalThis.summary = () => JSON.stringify(rerun([${bytes.join()}]));`;
    const stdin = { contents, resolveDir: import.meta.dirname };
    script = buildSync({ stdin, bundle: true, write: false, target: "es2022" }).outputFiles[0].text;
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  function fileOf(name, ending) {
    writeFileSync(join(folder, name), `${script}\n${ending}`);
    return join(folder, name);
  }

  test("in Node as when it was played", () => {
    expect(inNode.ticks).toBeGreaterThanOrEqual(TICKS);
    expect(inNode.unlikeRecorded).toBe(0);
  });

  test("in workerd", async () => {
    Object.assign(process.env, OFFLINE_ENV);
    const main = fileOf("worker.js", "export default { fetch: () => new Response(summary()) };");
    const config = { name: "engines", main, compatibility_date: "2026-01-01" };
    const harness = createTestHarness({ root: folder, workers: [{ config }] });
    onTestFinished(() => harness.close());
    const { url } = await harness.listen();
    expect(await (await fetch(url)).json()).toEqual(inNode);
  });

  test.runIf(hasChromium)("in Chromium", async () => {
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    expect(JSON.parse(await page.evaluate(`${script}; summary()`))).toEqual(inNode);
  });

  for (const [engine, program] of Object.entries({ JavaScriptCore: "jsc", SpiderMonkey: "js102" })) {
    const shell = findProgram(program);
    test.runIf(shell)(`in ${engine}`, () => {
      const file = fileOf(`${program}.js`, `${TEXT_CODERS} print(summary());`);
      expect(JSON.parse(execFileSync(shell, [file], { encoding: "utf8", timeout: 50_000 }))).toEqual(inNode);
    });
  }
});
