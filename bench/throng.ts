// One large match in workerd, with real clients.
import { WatchedSocket, trafficOf } from "./live/sockets.ts";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "edgetick/client";
import { TICK_RATE, randomSteering } from "./live/constants.ts";
import { THRONG_PLAYERS, throng } from "./live/games.ts";
import { startEdgetick } from "./live/servers.ts";
import { playEveryTick } from "./live/ticking.ts";
import { cpuMs, percentile, verdict } from "./support/measure.ts";
import { seeded } from "./workloads.ts";

/** The joins start evenly over this long. */
const ARRIVALS_MS = 2000;
const SETTLE_MS = 3000;
const PLAY_MS = 15_000;

export async function run(): Promise<void> {
  const server = await startEdgetick();
  const startMs = performance.now();
  const host = await createClient(server.url).create(throng);
  const joins = await Promise.allSettled(
    Array.from({ length: THRONG_PLAYERS - 1 }, async (_, index) => {
      await sleep((ARRIVALS_MS * index) / THRONG_PLAYERS);
      return createClient(server.url).join(throng, host.code);
    }),
  );
  const joinedMs = performance.now() - startMs;
  const matches = [host, ...joins.flatMap((join) => (join.status === "fulfilled" ? [join.value] : []))];
  const random = seeded(1);
  const stopPlaying = playEveryTick(
    matches.map((match) => (changes) => changes && match.setInput(randomSteering(random))),
    4,
  );
  await sleep(SETTLE_MS);

  const gapTicks: number[] = [];
  for (const socket of WatchedSocket.all) {
    let lastMs: number | undefined;
    socket.prependListener("message", () => {
      const nowMs = performance.now();
      if (lastMs !== undefined) gapTicks.push(((nowMs - lastMs) * TICK_RATE) / 1000);
      lastMs = nowMs;
    });
  }
  const [before, cpuBeforeMs] = [{ ...trafficOf(server.url) }, cpuMs(server.pid)];
  await sleep(PLAY_MS);
  const [after, usedMs, p99] = [
    { ...trafficOf(server.url) },
    cpuMs(server.pid) - cpuBeforeMs,
    percentile(gapTicks, 0.99),
  ];
  const lost = THRONG_PLAYERS - matches.filter(({ status }) => status === "playing").length;
  const rows = [
    ["Failed joins and lost seats", lost, verdict("none", lost === 0)],
    ["Until all were playing (ms)", Math.round(joinedMs), ""],
    ["Snapshot gap, p50 (ticks)", percentile(gapTicks, 0.5).toFixed(2), ""],
    ["Snapshot gap, p99 (ticks)", p99.toFixed(2), verdict("under 1.5", p99 < 1.5)],
    ["Server CPU (% of a core)", Math.round((100 * usedMs) / PLAY_MS), ""],
    ["Messages in, a second", Math.round(((after.messagesUp - before.messagesUp) * 1000) / PLAY_MS), ""],
    [
      "Payload a snapshot (B)",
      Math.round((after.bytesDown - before.bytesDown) / (after.messagesDown - before.messagesDown)),
      "",
    ],
  ];
  stopPlaying();
  for (const match of matches) match.leave();
  await sleep(200);
  await server.stop();
  console.table(rows.map(([measure, value, target]) => ({ Measure: measure, Value: value, Target: target })));
}
