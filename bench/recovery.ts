// How soon eight real clients are playing again after workerd is killed.
import { setTimeout as sleep } from "node:timers/promises";
import { type Match, createClient } from "edgetick/client";
import { walk } from "./live/games.ts";
import { type Server, startEdgetick } from "./live/servers.ts";
import { verdict } from "./support/measure.ts";

const CLIENTS = 8;
/** The longer a server is away, the further its clients have backed off. */
const PAUSES_MS = [0, 250, 500, 1000, 2000, 3000, 5000, 8000];
const TARGET_MS = 2000;
const GIVE_UP_MS = 30_000;

type Client = Match<typeof walk>;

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

async function crashOnce(
  server: Server,
  matches: readonly Client[],
  pauseMs: number,
): Promise<Record<string, number | string>> {
  const killedAtMs = performance.now();
  const [clients, backAtMs] = await Promise.all([
    Promise.all(matches.map(clientReturn)),
    server.crash(pauseMs).then(() => performance.now()),
  ]);
  const delays = clients.map(({ atMs }) => Math.round(atMs - backAtMs));
  return {
    "Server down (ms)": Math.round(backAtMs - killedAtMs),
    "First client (ms)": Math.min(...delays),
    "Last client (ms)": Math.max(...delays),
    "Ticks lost": Math.max(0, ...clients.map(({ lostTicks }) => lostTicks)),
    Target: verdict("under 2 s", Math.max(...delays) < TARGET_MS),
  };
}

export async function run(): Promise<void> {
  const server = await startEdgetick();
  const matches: Client[] = [];
  try {
    matches.push(await createClient(server.url).create(walk));
    while (matches.length < CLIENTS) matches.push(await createClient(server.url).join(walk, matches[0]!.code));
    for (const match of matches) match.setInput({ move: { x: 1, y: 0 } });
    const rows = [];
    for (const [index, pauseMs] of PAUSES_MS.entries()) {
      // The kills fall at different points between two of the match's writes.
      await sleep(1000 + (1000 * index) / PAUSES_MS.length);
      rows.push(await crashOnce(server, matches, pauseMs));
    }
    console.table(rows);
  } finally {
    for (const match of matches) match.leave();
    await server.stop();
  }
}
