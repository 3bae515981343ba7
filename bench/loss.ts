// WebSocket against WebRTC data channels, in Chromium, over a line that really delays and drops packets.
import { join } from "node:path";
import { ROOT } from "../scripts/entry-points.js";
import { whyNoNamespace } from "../test/support/network/namespace.ts";
import { Network } from "../test/support/network/network.ts";
import { watchWalker } from "./loss/matches.ts";
import type { Path } from "./loss/path.ts";
import { compareStreams } from "./loss/streams.ts";
import { NOT_RUN } from "./support/settings.ts";

/** The row with no loss shows how much of the added delay is the machine's own. */
const CASES = [
  { roundTripMs: 50, percent: 0, bytes: 100 },
  { roundTripMs: 50, percent: 2, bytes: 100 },
  { roundTripMs: 50, percent: 5, bytes: 100 },
  { roundTripMs: 150, percent: 5, bytes: 100 },
  { roundTripMs: 150, percent: 5, bytes: 1000 },
];

async function compareMatches(path: Path): Promise<void> {
  const tests = join(ROOT, "test");
  const [worker, site] = await Promise.all([
    path.network.serve(join(tests, "webrtc/servers.ts"), "startWorker"),
    path.network.serve(join(tests, "support/network/site.ts"), "startSite", join(tests, "webrtc/match-page.ts")),
  ]);
  const pageUrl = `${site}/?server=${worker}`;
  console.log("A match at a round trip of 150 ms and 5% loss:");
  console.table({
    "On the edge, over WebSocket": await watchWalker(path, pageUrl, "edge", 5),
    "On a player, over data channels": await watchWalker(path, pageUrl, "player", 5),
  });
}

export async function run(): Promise<void> {
  const problem = whyNoNamespace(["chromium", "vde_switch", "wirefilter"]);
  if (problem) return console.log(`${NOT_RUN} ${problem}.`);
  const network = await Network.create();
  try {
    const near = await network.addHost();
    const farHosts = new Map([
      [50, await network.addHost(25)],
      [150, await network.addHost(75)],
    ]);
    const relayUrl = await network.serve(join(import.meta.dirname, "loss/relay.ts"), "startRelay");
    const rows = [];
    for (const { roundTripMs, percent, bytes } of CASES) {
      const path = { network, near, far: farHosts.get(roundTripMs)! };
      const measured = await compareStreams(path, relayUrl, percent, bytes);
      rows.push({ "Round trip (ms)": roundTripMs, Loss: `${percent}%`, Bytes: bytes, ...measured });
    }
    const congestionControl = (await network.shell.run("cat /proc/sys/net/ipv4/tcp_congestion_control")).trim();
    console.log(
      `Added delay in ms, in Chromium ${(await near.browser()).version()}, with TCP on ${congestionControl}:`,
    );
    console.table(rows);
    await compareMatches({ network, near, far: farHosts.get(150)! });
  } finally {
    await network.close();
  }
}
