// Makes projects that use this checkout's sources, and runs `edgetick serve` in them.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { ROOT } from "../../../scripts/entry-points.js";

export const PATIENCE = { timeout: 90_000, interval: 100 };

const sourceOf = (name) => readFileSync(join(import.meta.dirname, name), "utf8");

export const SOURCES = {
  "src/games.ts": sourceOf("games.ts"),
  "src/worker.ts": sourceOf("worker.ts"),
  // Its paths make "edgetick" mean the sources.
  "tsconfig.json": JSON.stringify({ extends: join(ROOT, "tsconfig.base.json") }),
};

export const WRANGLER_TOML = `
name = "served"
main = "src/worker.ts"
compatibility_date = "2026-12-01"
${["Match", "Lobby", "Ledger"].map((name) => `exports.${name} = { type = "durable-object", storage = "sqlite" }`).join("\n")}
durable_objects.code_update_strategy.mode = "immediate"
observability.logs.enabled = true
d1_databases = [{ binding = "DB", database_name = "notes" }]
`;

/** Resolves once the server listens. It rejects with all that the command printed if it ends first. */
export async function startServe(folder, port, args = [], env = {}) {
  const command = [join(ROOT, "src/cli/main.ts"), "serve", "--port", String(port), ...args];
  const child = spawn(process.execPath, command, { cwd: folder, env: { ...process.env, ...env } });
  // Its pipes close only when workerd has gone too.
  const closed = once(child, "close").then(([status]) => status);
  const server = {
    url: `http://127.0.0.1:${port}`,
    pid: child.pid,
    output: "",
    stop: (signal = "SIGTERM") => (child.kill(signal), closed),
  };
  process.once("exit", () => child.kill("SIGKILL"));
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (chunk) => (server.output += chunk).includes("Serving ") && resolve(null));
    void closed.then((status) => reject(new Error(`Exit ${status}:\n${server.output}`)));
  });
  return server;
}

/** The live processes, each as `{ pid, parent, group }`. */
export function processes() {
  return execFileSync("ps", ["-A", "-o", "pid=,ppid=,pgid=,stat="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((row) => row.trim().split(/\s+/))
    .filter((row) => !row[3].startsWith("Z"))
    .map(([pid, parent, group]) => ({ pid: Number(pid), parent: Number(parent), group: Number(group) }));
}

/** workerd is the server's one child that leads a process group. */
export const workerdOf = (server) =>
  processes().find(({ pid, parent, group }) => parent === server.pid && group === pid).pid;

/** A request whose path is sent exactly as it is written, from the loopback address `from`. */
export async function send(server, path, { from = "127.0.0.1", body = "", ...options } = {}) {
  const sent = request(server.url, { path, localAddress: from, agent: false, ...options }).end(body);
  const [response] = await once(sent, "response");
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

export const read = async (...args) => JSON.parse((await send(...args)).text);
