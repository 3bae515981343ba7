// A replay of hours, downloaded from plain workerd with the heap that an isolate has.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as current from "edgetick";
import { createClient } from "edgetick/client";
import { expect, onTestFinished, test, vi } from "vitest";
import { request } from "../../client/connection/http.ts";
import { unwrap } from "../../src/core/formats/envelope.ts";
import { REPLAY_FORMAT } from "../../src/core/formats/replay-file.ts";
import * as released from "../fixtures/release-1/client.js";
import { eventually } from "./hosted.ts";
import { bundle, freePort } from "./workerd.ts";

/** The Worker gets this function's source, so it uses only its argument. */
function longRules({ defineGame, defineRules, t }) {
  const at = t.fixed(0, 2000, 1 / 8);
  const state = { units: t.table({ x: at, y: at }) };
  return defineRules(defineGame({ name: "long", seats: { min: 1, max: 2 }, commands: { end: {} }, state }), {
    setup(world, ctx) {
      for (let count = 0; count < 2000; count++) world.units.spawn({ x: ctx.random.range(0, 2000), y: count });
    },
    commands: { end: (_world, _command, ctx) => ctx.end() },
  });
}

/** Copies of the match's one segment stand in for hours of play. */
const SOURCE = `
  import * as edgetick from "../../src/index.ts";
  import { createServer } from "../../src/cloudflare/index.ts";
  const server = createServer({ games: [(${String(longRules)})(edgetick)] });
  export class Match extends server.Match {
    age() {
      const row = this.ctx.storage.kv.get("segment:00000000:000");
      for (let n = 1; n * row.length < 23e6; n++) this.ctx.storage.kv.put("segment:" + String(n).padStart(8, "0") + ":000", row);
    }
  }
  export const { Lobby, Ledger } = server;
  server.app.get("/age/:code", async (c) => c.json([await c.executionCtx.exports.Match.getByName("long/" + c.req.param("code")).age()]));
  export default server.app;`;

/** Miniflare cannot pass V8 a flag. */
async function startCappedWorkerd() {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "edgetick-capped-")), await freePort()];
  const classes = ["Match", "Lobby", "Ledger"].map(
    (name) => `(className = "${name}", uniqueKey = "${name}", enableSql = true)`,
  );
  mkdirSync(join(folder, "storage"));
  writeFileSync(join(folder, "worker.js"), await bundle({ source: SOURCE }));
  writeFileSync(
    join(folder, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      v8Flags = ["--max-old-space-size=128"],
      sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "main")],
      services = [
        (name = "storage", disk = (path = "storage", writable = true)),
        (name = "internet", network = (allow = [])),
        (name = "main", worker = (modules = [(name = "worker.js", esModule = embed "worker.js")], compatibilityDate = "2026-12-01",
          durableObjectNamespaces = [${classes.join()}], durableObjectStorage = (localDisk = "storage")))]);`,
  );
  const child = spawn(createRequire(import.meta.url)("workerd").default, ["serve", "config.capnp"], {
    cwd: folder,
    stdio: "ignore",
  });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
    rmSync(folder, { recursive: true, force: true });
  });
  const url = `http://127.0.0.1:${port}`;
  await eventually(async () => expect((await fetch(`${url}/health`)).ok).toBe(true));
  return url;
}

test("a 23 MB replay streams in a 128 MB heap, in the format that each page reads, while another match plays", async () => {
  const url = await startCappedWorkerd();
  const [client, oldClient] = [createClient(url), released.createClient(url)];
  const match = await client.create(longRules(current));
  const old = await oldClient.join(longRules(released), match.code);
  const other = await client.create(longRules(current));
  onTestFinished(() => [match, old, other].forEach((one) => one.leave()));
  await match.command("end");
  await fetch(`${url}/age/${match.code}`);
  const { tick } = other;
  const statuses = [];
  other.onStatus((status) => statuses.push(status));

  const files = [await match.replay(), await old.replay()];
  expect(files.map((bytes) => unwrap(REPLAY_FORMAT, bytes).version)).toEqual([2, 1]);
  for (const { length } of files) expect(length).toBeGreaterThan(20e6);
  expect([other.tick > tick, statuses]).toEqual([true, []]);
});

test("a download may take as long as it keeps arriving, and fails after 30 s of silence", async () => {
  let response;
  const server = createServer((_request, opened) => {
    response = opened.writeHead(200, { "content-type": "application/octet-stream" });
    response.write("a");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => {
    // In this order, or restoring the spy would bring the fake back.
    vi.restoreAllMocks();
    vi.useRealTimers();
    server.close().closeAllConnections();
  });
  /** Waits until the client has read one more part, which starts its timer again. */
  async function read() {
    const count = () => timers.mock.calls.filter(([, ms]) => ms === 30_000).length;
    for (const before = count(); count() === before;) await new Promise((resolve) => setImmediate(resolve));
  }
  const download = () => request("GET", `http://127.0.0.1:${server.address().port}`);

  const slow = download();
  await read();
  for (let part = 0; part < 3; part++) {
    vi.advanceTimersByTime(20_000);
    response.write("a");
    await read();
  }
  response.end();
  expect(await slow).toHaveLength(4);

  const stalled = download();
  await read();
  vi.advanceTimersByTime(30_000);
  await expect(stalled).rejects.toMatchObject({ code: "unreachable" });
});
