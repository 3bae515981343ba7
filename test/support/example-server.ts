import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTestHarness, experimental_readRawConfig } from "wrangler";
import { buildExamples } from "../../scripts/build-examples.ts";
import { ENTRY_POINTS, ROOT } from "../../scripts/entry-points.js";
import { OFFLINE_ENV } from "../../src/cli/launcher/offline.js";

export interface ExampleServer {
  /** The origin, with no trailing slash. */
  url: string;
  /** The quiz's D1 database. */
  database(): Promise<D1Database>;
  close(): Promise<void>;
}

/**
 * Serves the examples' Worker and pages from workerd, with the settings of wrangler.toml. Port, storage and build are
 * its own, so several can run at once. `folder` is any other folder that is laid out like examples/. Given
 * `pageFolders`, it builds only their pages, which is quicker.
 */
export async function startExampleServer(
  folder = join(ROOT, "examples"),
  pageFolders?: readonly string[],
): Promise<ExampleServer> {
  Object.assign(process.env, OFFLINE_ENV);
  const root = mkdtempSync(join(tmpdir(), "edgetick-examples-"));
  const pages = join(root, "public");
  const { rawConfig } = experimental_readRawConfig({ config: join(ROOT, "wrangler.toml") });
  const config = {
    ...rawConfig,
    main: join(folder, "worker.ts"),
    tsconfig: undefined,
    alias: ENTRY_POINTS,
    build: undefined,
    assets: { ...rawConfig.assets, directory: pages },
    d1_databases: rawConfig.d1_databases!.map((one) => ({ ...one, migrations_dir: join(ROOT, one.migrations_dir!) })),
  };
  const harness = createTestHarness({ root, workers: [{ config }] });

  async function close(): Promise<void> {
    await harness.close();
    rmSync(root, { recursive: true, force: true });
  }

  try {
    mkdirSync(pages);
    await buildExamples(pages, folder, pageFolders);
    const { url } = await harness.listen();
    const worker = harness.getWorker();
    await worker.applyD1Migrations("DB");
    return { url: url.origin, database: async () => (await worker.getEnv()).DB, close };
  } catch (error) {
    await close();
    throw error;
  }
}
