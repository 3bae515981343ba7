// Loads pit-match.ts in Node, workerd and Chromium. The tests play a short match there, and the benchmark a long one.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { createTestHarness } from "wrangler";
import { ENTRY_POINTS } from "../../scripts/entry-points.js";
import { OFFLINE_ENV } from "../../src/cli/launcher/offline.js";
import { launchBrowser } from "../support/browser.ts";

export interface Summary {
  readonly ticks: number;
  readonly unlikeRecorded: number;
  readonly digest: number;
  readonly contacts: number;
}

export interface Recording {
  readonly dimensions: number;
  readonly replay: Uint8Array;
}

const SCRIPT = join(import.meta.dirname, "pit-match.ts");

export const { record, rerun } = (await import(SCRIPT)) as {
  record: (dimensions: number, ticks: number) => Promise<{ replay: Uint8Array; problems: string[] }>;
  rerun: (dimensions: number, replay: Uint8Array) => Summary;
};

/** Bundles `ending`, which can call `summaries()`, and gives the file to `use`. */
async function withBundle(
  recordings: readonly Recording[],
  [ending, options]: [string, BuildOptions],
  use: (file: string) => Promise<unknown>,
): Promise<Summary[]> {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-pit-"));
  const texts = recordings.map(({ dimensions, replay }) => [dimensions, Buffer.from(replay).toString("base64")]);
  const contents = `import { rerun } from "./pit-match.ts";
    const bytesOf = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    const summaries = () => ${JSON.stringify(texts)}.map(([dimensions, text]) => rerun(dimensions, bytesOf(text)));
    ${ending}`;
  const [stdin, outfile] = [{ contents, resolveDir: import.meta.dirname }, join(folder, "main.js")];
  try {
    await build({ ...options, stdin, outfile, bundle: true, alias: ENTRY_POINTS });
    return (await use(outfile)) as Summary[];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function inWorkerd(recordings: readonly Recording[]): Promise<Summary[]> {
  Object.assign(process.env, OFFLINE_ENV);
  const ending = "export default { fetch: () => Response.json(summaries()) };";
  const options: BuildOptions = { format: "esm", conditions: ["workerd"], loader: { ".wasm": "copy" } };
  return withBundle(recordings, [ending, options], async (main) => {
    const config = { name: "pit", main, compatibility_date: "2026-01-01" };
    const harness = createTestHarness({ root: join(main, ".."), workers: [{ config }] });
    try {
      return await (await fetch((await harness.listen()).url)).json();
    } finally {
      await harness.close();
    }
  });
}

export function inChromium(recordings: readonly Recording[]): Promise<Summary[]> {
  return withBundle(recordings, ["globalThis.summaries = summaries;", {}], async (file) => {
    const browser = await launchBrowser();
    try {
      const page = await browser.newPage();
      await page.addScriptTag({ content: readFileSync(file, "utf8") });
      return await page.evaluate("summaries()");
    } finally {
      await browser.close();
    }
  });
}
