import { expect, test } from "vitest";
import { receivedSizes } from "../../bench/support/received.ts";
import { arena, crowd, scatter } from "../../bench/workloads.ts";

const TICKS = 150;

// Colyseus's mean patch on each workload is in docs/performance.md.
test.each([
  ["arena", 3.5, 233.5, arena],
  ["crowd", 20, 943, crowd],
  ["scatter", 2.8, 962.4, scatter],
])(
  "on %s a client receives at least %s times fewer bytes than from Colyseus",
  async (_, ratio, colyseusBytes, make) => {
    const workload = make();
    const { sizes } = await receivedSizes({ ...workload, frames: workload.frames.slice(0, TICKS + 1) });
    expect(sizes.reduce((total, size) => total + size) / TICKS).toBeLessThan(colyseusBytes / ratio);
  },
);
