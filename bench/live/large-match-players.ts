// Some of the large match's players, in a process of their own. It answers each of its parent's two orders once.
// First, because a client library may note the global WebSocket as it loads.
import { WatchedSocket, trafficOf } from "./sockets.ts";

import { createClient } from "edgetick/client";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { seeded } from "../workloads.ts";
import { TICK_RATE, randomSteering } from "./constants.ts";
import { largeMatch } from "./games.ts";
import { LightPlayer } from "./light-player.ts";
import { playEveryTick } from "./ticking.ts";

export interface JoinOrder {
  readonly url: string;
  readonly code: string;
  /** Whether the players are light socket readers, and not real clients. */
  readonly isLight: boolean;
  /** When each player starts to join. */
  readonly delaysMs: readonly number[];
}

export interface Observed {
  readonly playing: number;
  readonly gapTicks: readonly number[];
  readonly messagesUp: number;
  readonly messagesDown: number;
  readonly bytesDown: number;
}

async function ask<Order>(answer: unknown): Promise<Order> {
  process.send!(answer);
  return (await once(process, "message"))[0] as Order;
}

process.on("disconnect", () => process.exit());
const { url, code, isLight, delaysMs } = await ask<JoinOrder>("ready");
const enter = (): Promise<Pick<LightPlayer, "status" | "setInput">> =>
  isLight ? LightPlayer.join(url, largeMatch, code) : createClient(url).join(largeMatch, code);
const joins = await Promise.allSettled(delaysMs.map((ms) => sleep(ms).then(enter)));
const matches = joins.flatMap((join) => (join.status === "fulfilled" ? [join.value] : []));
const random = seeded(delaysMs.length);
playEveryTick(
  matches.map((match) => (changes) => changes && match.setInput(randomSteering(random))),
  4,
);

const observeMs = await ask<number>("joined");
const gapTicks: number[] = [];
for (const socket of WatchedSocket.all) {
  let lastMs: number | undefined;
  socket.prependListener("message", () => {
    const nowMs = performance.now();
    if (lastMs !== undefined) gapTicks.push(((nowMs - lastMs) * TICK_RATE) / 1000);
    lastMs = nowMs;
  });
}
const traffic = Object.assign(trafficOf(url), { messagesUp: 0, messagesDown: 0, bytesDown: 0 });
await sleep(observeMs);
const playing = matches.filter(({ status }) => status === "playing").length;
process.send!({ playing, gapTicks, ...traffic } satisfies Observed);
