// One stream of messages, sent over both transports at once.
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { type Path, openPage, setLoss } from "./path.ts";
import type { Transport } from "./probe-page.ts";

const RATE_HZ = 30;
const MESSAGES = 30 * RATE_HZ;
/** Time for the last retransmissions, and for a queue that has built up to empty. */
const DRAIN_MS = 3000;
const MAX_SIGNAL_ROUNDS = 200;

async function link(pages: readonly [Page, Page]): Promise<void> {
  for (let round = 0; round < MAX_SIGNAL_ROUNDS; round++) {
    for (const [from, to] of [pages, pages.toReversed()]) {
      for (const text of await from.evaluate<string[]>("probe.signals.splice(0)"))
        await to.evaluate(`probe.link.signal(${JSON.stringify(text)})`);
    }
    if ((await Promise.all(pages.map((page) => page.evaluate("probe.isReady")))).every(Boolean)) return;
    await sleep(100);
  }
  throw new Error("The two pages did not connect.");
}

/** A percentile's delay, over that of the quickest message. */
function addedMs(delaysMs: readonly number[], share: number): number {
  const sorted = delaysMs.toSorted((a, b) => a - b);
  return Math.round(sorted[Math.ceil(sorted.length * share) - 1]! - sorted[0]!);
}

/** The measured columns of one row. Connections are made afresh, and before the loss starts. */
export async function compareStreams(path: Path, relayUrl: string, percent: number, bytes: number): Promise<object> {
  const [sender, receiver] = await Promise.all([
    openPage(path.near, `${relayUrl}/?sender`),
    openPage(path.far, relayUrl),
  ]);
  await link([sender, receiver]);
  await setLoss(path, percent);
  await sender.evaluate(`probe.send(${MESSAGES}, ${bytes}, ${1000 / RATE_HZ})`);
  await sleep(DRAIN_MS);
  await setLoss(path, 0);
  await receiver.waitForFunction(`probe.delaysMs.socket.length === ${MESSAGES}`);
  const { socket, channel } = await receiver.evaluate<Record<Transport, number[]>>("probe.delaysMs");
  await Promise.all([sender.close(), receiver.close()]);
  return {
    "WebSocket, p50": addedMs(socket, 0.5),
    "WebSocket, p99": addedMs(socket, 0.99),
    "Data channel, p50": addedMs(channel, 0.5),
    "Data channel, p99": addedMs(channel, 0.99),
    "Datagrams lost": `${(100 - (100 * channel.length) / MESSAGES).toFixed(1)}%`,
  };
}
