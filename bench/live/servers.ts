// Servers in processes of their own, on loopback, so that each one's CPU time can be read.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { ENTRY_POINTS } from "../../scripts/entry-points.js";
import { freePort } from "../../test/worker/workerd.ts";

const START_TIMEOUT_MS = 30_000;
const PROBE_EVERY_MS = 5;

export interface Server {
  readonly url: string;
  readonly pid: number;
  /** Sends SIGKILL, and starts it again on the same port and storage after a pause. Resolves once it answers. */
  crash(pauseMs: number): Promise<void>;
  /** A server that is not stopped ends with this process. */
  stop(): Promise<void>;
}

async function answering(child: ChildProcess, url: string): Promise<void> {
  const startMs = performance.now();
  while (!(await fetch(`${url}/health`).catch(() => null))) {
    if (child.exitCode !== null || performance.now() - startMs > START_TIMEOUT_MS)
      throw new Error(`${child.spawnargs.join(" ")} did not start.`);
    await sleep(PROBE_EVERY_MS);
  }
}

async function serving(launch: () => ChildProcess, port: number, cleanUp = (): void => {}): Promise<Server> {
  const url = `http://127.0.0.1:${port}`;
  let child = launch();
  const kill = (): boolean => child.kill("SIGKILL");
  const end = async (): Promise<unknown> => kill() && once(child, "exit");
  process.once("exit", kill);
  await answering(child, url);
  return {
    url,
    get pid() {
      return child.pid!;
    },
    async crash(pauseMs) {
      await end();
      await sleep(pauseMs);
      await answering((child = launch()), url);
    },
    async stop() {
      process.off("exit", kill);
      await end();
      cleanUp();
    },
  };
}

/** workerd alone: Miniflare would add a Worker of its own in front, and with it compression. */
async function startWorkerd(main: string, classes: readonly string[]): Promise<Server> {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-bench-"));
  const port = await freePort();
  await build({
    entryPoints: [join(import.meta.dirname, main)],
    outfile: join(folder, "worker.js"),
    bundle: true,
    format: "esm",
    conditions: ["workerd"],
    external: ["cloudflare:workers"],
    alias: ENTRY_POINTS,
  });
  mkdirSync(join(folder, "storage"));
  const namespaces = classes.map((name) => `(className = "${name}", uniqueKey = "${name}", enableSql = true)`);
  writeFileSync(
    join(folder, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "main")],
      services = [
        (name = "storage", disk = (path = "storage", writable = true)),
        (name = "main", worker = (
          modules = [(name = "worker.js", esModule = embed "worker.js")],
          compatibilityDate = "2026-12-01",
          compatibilityFlags = ["no_web_socket_compression"],
          durableObjectNamespaces = [${namespaces.join(", ")}],
          durableObjectStorage = (localDisk = "storage"),
        )),
      ],
    );`,
  );
  const { default: binary } = createRequire(import.meta.url)("workerd") as { default: string };
  const launch = (): ChildProcess => {
    const child = spawn(binary, ["serve", "config.capnp"], { cwd: folder, stdio: ["ignore", "ignore", "pipe"] });
    createInterface(child.stderr).on("line", (line) => line.startsWith("Listening on") || console.error(line));
    return child;
  };
  return serving(launch, port, () => rmSync(folder, { recursive: true, force: true }));
}

export function startEdgetick(): Promise<Server> {
  return startWorkerd("worker.js", ["Match", "Lobby", "Ledger"]);
}

export function startBareObject(): Promise<Server> {
  return startWorkerd("../peers/bare-worker.js", ["Bare"]);
}

export async function startColyseus(): Promise<Server> {
  const port = await freePort();
  const launch = (): ChildProcess =>
    spawn(process.execPath, [join(import.meta.dirname, "../peers/colyseus-server.ts"), `${port}`], {
      env: { ...process.env, NODE_ENV: "production" },
      stdio: ["ignore", "ignore", "inherit"],
    });
  return serving(launch, port);
}
