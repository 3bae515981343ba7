// How soon eight real clients are playing again after workerd is killed.
import { setTimeout as sleep } from "node:timers/promises";
import { type Match, createClient } from "../client/index.ts";
import { walk } from "../test/worker/games.ts";
import { type Workerd, startWorkerd } from "../test/worker/workerd.ts";

const CLIENTS = 8;
const KILLS = 8;
const PROBE_EVERY_MS = 5;
const GIVE_UP_MS = 30_000;

type Client = Match<typeof walk>;

/** The moment that the port first answers again. */
async function serverReturn(url: string): Promise<number> {
  for (const startMs = performance.now(); performance.now() - startMs < GIVE_UP_MS; await sleep(PROBE_EVERY_MS)) {
    if ((await fetch(`${url}/health`).catch(() => null))?.ok) return performance.now();
  }
  throw new Error("workerd did not come back.");
}

/** The moment and tick of a client's first snapshot after it has lost the server. */
function clientReturn(match: Client): Promise<{ atMs: number; lostTicks: number }> {
  return new Promise((resolve, reject) => {
    let lastTick: number | undefined;
    const timer = setTimeout(() => reject(new Error(`Seat ${match.seat} did not come back.`)), GIVE_UP_MS);
    const stop = match.onStatus((status) => {
      if (status === "reconnecting") lastTick ??= match.tick;
      if (status !== "playing" || lastTick === undefined) return;
      stop();
      clearTimeout(timer);
      resolve({ atMs: performance.now(), lostTicks: lastTick - match.tick });
    });
  });
}

async function killOnce(workerd: Workerd, matches: readonly Client[]): Promise<Record<string, number>> {
  const returns = Promise.all(matches.map(clientReturn));
  const killedAtMs = performance.now();
  const [, backAtMs, clients] = await Promise.all([
    workerd.kill(),
    sleep(20).then(() => serverReturn(workerd.url)),
    returns,
  ]);
  const delays = clients.map(({ atMs }) => Math.round(atMs - backAtMs));
  return {
    "server down (ms)": Math.round(backAtMs - killedAtMs),
    "first client (ms)": Math.min(...delays),
    "last client (ms)": Math.max(...delays),
    "ticks lost": Math.max(0, ...clients.map(({ lostTicks }) => lostTicks)),
  };
}

export async function run(): Promise<void> {
  const workerd = await startWorkerd();
  const matches: Client[] = [];
  try {
    matches.push(await createClient(workerd.url).create(walk));
    while (matches.length < CLIENTS) matches.push(await createClient(workerd.url).join(walk, matches[0]!.code));
    for (const match of matches) match.setInput({ move: { x: 1, y: 0 } });
    const rows = [];
    for (let kill = 0; kill < KILLS; kill++) {
      // The kills fall at different points between two of the match's writes.
      await sleep(1_000 + (1_000 * kill) / KILLS);
      rows.push(await killOnce(workerd, matches));
    }
    console.log(
      `SIGKILL in mid-match, ${CLIENTS} clients at 30 Hz, in local workerd. Clients are timed from the server's return`,
    );
    console.log("to their first snapshot. The target is under 2,000 ms.");
    console.table(rows);
  } finally {
    for (const match of matches) match.leave();
    await workerd.close();
  }
}

if (import.meta.main) await run();
