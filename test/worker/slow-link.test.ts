// A large welcome from workerd, over a real socket that a proxy on loopback slows to 400 kbit/s.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import * as current from "edgetick";
import { createClient } from "edgetick/client";
import { expect, test } from "vitest";
import { largeRules } from "../support/large-world.ts";
import { eventually, hosted } from "./hosted.ts";

const MODES = ["realtime", "lockstep", "turns"];
/** 22 s of the link: longer than the silence of either end, a receipt's 15 s, and a join's 20 s. */
const PAGES = 1100;
const BYTES_A_MS = 50;

const server = hosted({
  source: `
    import * as edgetick from "../../src/index.ts";
    import { createServer } from "../../src/cloudflare/index.ts";
    import { largeRules } from "../support/large-world.ts";
    const server = createServer({ games: ${JSON.stringify(MODES)}.map((mode) => largeRules(edgetick, mode, ${PAGES})) });
    export default server.app;
    export const { Match, Lobby, Ledger } = server;`,
});

async function slowProxy() {
  const sockets = [];
  const proxy = createServer((near) => {
    const far = connect(Number(new URL(server.url).port), "127.0.0.1");
    sockets.push(near, far);
    near.on("error", () => far.destroy());
    // Miniflare's front door would agree to compress, which a deployed Worker does not.
    near.on("data", (chunk) =>
      far.write(chunk.toString("latin1").replace(/^sec-websocket-extensions:.*\r\n/im, ""), "latin1"),
    );
    const pump = async () => {
      for await (const chunk of far) {
        for (let at = 0; at < chunk.length; at += 5000) {
          near.write(chunk.subarray(at, at + 5000));
          await sleep(Math.min(5000, chunk.length - at) / BYTES_A_MS);
        }
      }
    };
    pump().then(
      () => near.end(),
      () => near.destroy(),
    );
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  const close = () => {
    for (const socket of sockets) socket.destroy();
    proxy.close();
  };
  return { url: `http://127.0.0.1:${proxy.address().port}`, close };
}

test("a world that takes over 20 s to download is joined in every mode", async () => {
  const proxy = await slowProxy();
  async function play(mode) {
    const startMs = Date.now();
    const match = await server.keep(createClient(proxy.url).create(largeRules(current, mode, PAGES)));
    expect(Date.now() - startMs).toBeGreaterThan(20_000);
    await eventually(() => expect(match.status).toBe("playing"));
    await match.command("say", { text: "here" });
    expect([match.confirmed.pages.size, match.confirmed.said]).toEqual([PAGES, 1]);
    expect(match.stats.bytesDown).toBeLessThan(1100 * PAGES);
  }
  try {
    await Promise.all(MODES.map(play));
  } finally {
    proxy.close();
  }
});
