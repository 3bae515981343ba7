// One large match in workerd. A tenth of its players are real clients, and the rest light socket readers.
import { type ChildProcess, type Serializable, fork } from "node:child_process";
import { once } from "node:events";
import { setPriority } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "edgetick/client";
import { LARGE_MATCH_PLAYERS, largeMatch } from "./live/games.ts";
import type { JoinOrder, Observed } from "./live/large-match-players.ts";
import { startEdgetick } from "./live/servers.ts";
import { cpuMs, percentile, sum, verdict } from "./support/measure.ts";

/** The joins start evenly over this long. */
const ARRIVALS_MS = 5000;
const SETTLE_MS = 5000;
const PLAY_MS = 15_000;
/** A busy process would time its own delays, so the real clients have one to themselves. */
const APART_EVERY = 10;
/** Players have machines of their own, so the others must not take the server's core. */
const LOWEST_PRIORITY = 19;

async function answerOf(players: ChildProcess, order?: Serializable): Promise<unknown> {
  if (order !== undefined) players.send(order);
  return (await once(players, "message"))[0];
}

export async function run(): Promise<void> {
  const server = await startEdgetick();
  const groups = [0, 1].map(() => fork(join(import.meta.dirname, "live/large-match-players.ts")));
  // One that has crashed has said why, and will never answer.
  for (const players of groups) players.on("exit", (status) => status && process.exit(status));
  await Promise.all(groups.map((players) => answerOf(players)));

  const startMs = performance.now();
  const host = await createClient(server.url).create(largeMatch);
  const guests = Array.from({ length: LARGE_MATCH_PLAYERS - 1 }, (_, index) => index);
  await Promise.all(
    groups.map((players, group) => {
      const own = guests.filter((index) => (index % APART_EVERY === APART_EVERY - 2) === (group === 0));
      const delaysMs = own.map((index) => (ARRIVALS_MS * index) / LARGE_MATCH_PLAYERS);
      return answerOf(players, {
        url: server.url,
        code: host.code,
        isLight: group === 1,
        delaysMs,
      } satisfies JoinOrder);
    }),
  );
  const joinedMs = performance.now() - startMs;
  setPriority(groups[1]!.pid!, LOWEST_PRIORITY);
  await sleep(SETTLE_MS);

  const cpuBeforeMs = cpuMs(server.pid);
  const observed = (await Promise.all(groups.map((players) => answerOf(players, PLAY_MS)))) as [Observed, Observed];
  const usedMs = cpuMs(server.pid) - cpuBeforeMs;
  const total = (key: Exclude<keyof Observed, "gapTicks">): number => sum(observed.map((group) => group[key]));
  const aSecond = (count: number): number => Math.round((count * 1000) / PLAY_MS);
  const lost = LARGE_MATCH_PLAYERS - total("playing") - Number(host.status === "playing");
  const p99 = percentile(observed[0].gapTicks, 0.99);
  const rate = total("messagesDown") / (PLAY_MS / 1000) / total("playing");
  const rows = [
    ["Failed joins and lost seats", lost, verdict("none", lost === 0)],
    ["Until all were playing (ms)", Math.round(joinedMs), ""],
    ["Snapshots a second, for each", rate.toFixed(1), verdict("30", rate >= 29.8)],
    ["Snapshot gap, p50 (ticks)", percentile(observed[0].gapTicks, 0.5).toFixed(2), ""],
    ["Snapshot gap, p99 (ticks)", p99.toFixed(2), verdict("under 1.5", p99 < 1.5)],
    ["The same for the light readers", percentile(observed[1].gapTicks, 0.99).toFixed(2), ""],
    ["Server CPU (% of a core)", Math.round((100 * usedMs) / PLAY_MS), ""],
    ["Messages in, a second", aSecond(total("messagesUp")), ""],
    ["Messages out, a second", aSecond(total("messagesDown")), ""],
    ["Payload a snapshot (B)", Math.round(total("bytesDown") / total("messagesDown")), ""],
  ];
  host.leave();
  await server.stop();
  for (const players of groups) players.kill();
  console.table(rows.map(([measure, value, target]) => ({ Measure: measure, Value: value, Target: target })));
}
