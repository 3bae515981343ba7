import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTestHarness, experimental_readRawConfig } from "wrangler";
import { ENTRY_POINTS, ROOT } from "../../scripts/entry-points.js";
import { OFFLINE_ENV } from "../../src/cli/launcher/offline.js";
import { builtExamples } from "./example-bundles.ts";

export interface ExampleServer {
  /** The origin, with no trailing slash. */
  url: string;
  /** The quiz's D1 database. */
  database(): Promise<D1Database>;
  close(): Promise<void>;
}

/**
 * Serves the examples' Worker and pages from workerd, with the settings of wrangler.toml. Port and storage are its
 * own, so several can run at once. `folder` is another folder with a worker.ts, which is then served with no pages.
 */
export async function startExampleServer(folder?: string): Promise<ExampleServer> {
  Object.assign(process.env, OFFLINE_ENV);
  const root = mkdtempSync(join(tmpdir(), "edgetick-examples-"));
  const { rawConfig } = experimental_readRawConfig({ config: join(ROOT, "wrangler.toml") });
  const config = {
    ...rawConfig,
    main: join(folder ?? join(ROOT, "examples"), "worker.ts"),
    tsconfig: undefined,
    alias: ENTRY_POINTS,
    build: undefined,
    assets: folder ? undefined : { ...rawConfig.assets, directory: (await builtExamples()).pages },
    d1_databases: rawConfig.d1_databases!.map((one) => ({ ...one, migrations_dir: join(ROOT, one.migrations_dir!) })),
  };
  const harness = createTestHarness({ root, workers: [{ config }] });

  async function close(): Promise<void> {
    await harness.close();
    rmSync(root, { recursive: true, force: true });
  }

  try {
    const { url } = await harness.listen();
    const worker = harness.getWorker();
    await worker.applyD1Migrations("DB");
    return { url: url.origin, database: async () => (await worker.getEnv()).DB, close };
  } catch (error) {
    await close();
    throw error;
  }
}
