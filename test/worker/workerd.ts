// Runs a Worker in workerd under Miniflare, on a loopback port and storage of its own.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { Miniflare, type MiniflareOptions } from "miniflare";

export interface Deploy {
  /** The source of the main file, with imports relative to this folder. */
  readonly source?: string;
  readonly settings?: object;
  /** The Worker's bindings, as Miniflare takes them. */
  readonly env?: object;
  /** The classes that the configuration declares. */
  readonly classes?: readonly string[];
}

export interface Workerd {
  readonly url: string;
  readonly miniflare: Miniflare;
  readonly logs: string[];
  /** The folder that holds every object's database. */
  readonly storage: string;
  /** Restarts on the same port and storage, with other code. */
  deploy(next: Deploy): Promise<void>;
  /** Sends SIGKILL, and resolves when Miniflare has a new workerd on the same port and storage. */
  kill(): Promise<void>;
  close(): Promise<void>;
}

export async function freePort(): Promise<number> {
  const server = createServer();
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** The workerd processes whose parent is this process. */
function ownWorkerds(): number[] {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,comm="], { encoding: "utf8" }).trim().split("\n");
  const own = rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, parent, name]) => Number(parent) === process.pid && name!.endsWith("workerd"));
  return own.map(([pid]) => Number(pid));
}

export async function bundle({ source, settings = {} }: Deploy): Promise<string> {
  const { outputFiles } = await build({
    ...(source
      ? { stdin: { contents: source, resolveDir: import.meta.dirname } }
      : { entryPoints: [join(import.meta.dirname, "probed-worker.ts")] }),
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd"],
    alias: { edgetick: join(import.meta.dirname, "../../src/index.ts") },
    external: ["cloudflare:workers"],
    define: { SETTINGS: JSON.stringify(settings) },
  });
  return outputFiles[0]!.text;
}

export async function startWorkerd(first: Deploy = {}): Promise<Workerd> {
  const storage = mkdtempSync(join(tmpdir(), "edgetick-workerd-"));
  const port = await freePort();
  const logs: string[] = [];
  let restarted = (): void => {};

  async function optionsOf(deploy: Deploy): Promise<MiniflareOptions> {
    const { classes = ["Match", "Lobby", "Ledger"] } = deploy;
    const config = {
      name: "game",
      compatibilityDate: "2026-12-01",
      compatibilityFlags: ["no_web_socket_compression"],
      env: deploy.env as Record<string, never> | undefined,
      manifest: {
        mainModule: "worker.js",
        modules: { "worker.js": { type: "esm" as const, contents: await bundle(deploy) } },
      },
      exports: Object.fromEntries(
        classes.map((name) => [name, { type: "durable-object" as const, storage: "sqlite" as const }]),
      ),
    };
    return {
      host: "127.0.0.1",
      port,
      cf: false,
      enableDevRegistry: false,
      logRequests: false,
      resourcePersistencePath: storage,
      handleStructuredLogs: ({ message }) => void logs.push(message),
      unsafeHandleRuntimeRestart: () => restarted(),
      workers: [{ config }],
    };
  }

  const miniflare = new Miniflare(await optionsOf(first));
  const close = async (): Promise<void> => {
    await miniflare.dispose().finally(() => rmSync(storage, { recursive: true, force: true }));
  };
  await miniflare.ready.catch(async (error: unknown) => {
    await close().catch(() => {});
    throw new Error(`${String(error)}\n${logs.join("\n")}`);
  });
  return {
    url: `http://127.0.0.1:${port}`,
    miniflare,
    logs,
    storage,
    close,
    deploy: async (next) => miniflare.setOptions(await optionsOf(next)),
    kill() {
      const pids = ownWorkerds();
      if (pids.length !== 1) throw new Error(`Expected this process to have one workerd, and it has ${pids.length}.`);
      process.kill(pids[0]!, "SIGKILL");
      return new Promise((resolve) => (restarted = resolve));
    },
  };
}
