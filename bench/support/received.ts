import { simulate } from "edgetick/testing";
import type { Values, Workload } from "../workloads.ts";
import { checkDecoded, playback } from "./playback.ts";

/** The size of every message that the real client gets while the frames after the first are played, and of all before. */
export async function receivedSizes(workload: Workload): Promise<{ sizes: number[]; joiningBytes: number }> {
  const { frames, tickRate } = workload;
  let startTick = Infinity;
  const frameAt = (tick: number): number => Math.max(0, Math.min(frames.length - 1, tick - startTick));
  const sim = simulate(playback(workload, frameAt));
  const { match, link } = await sim.join();
  await sim.run(500);
  startTick = match.tick;
  const joiningBytes = link.bytesDown;
  const sizes: number[] = [];
  link.tap(({ length }) => {
    if (frameAt(match.tick) < frames.length - 1) sizes.push(length);
  });
  match.onSnapshot(() =>
    checkDecoded(
      "edgetick",
      frames[frameAt(match.tick)]!,
      (match.confirmed as unknown as { things: Iterable<Values> }).things,
    ),
  );
  await sim.run(((frames.length + 1) * 1000) / tickRate);
  if (sizes.length < frames.length - 1) throw new Error("edgetick did not send every frame.");
  return { sizes, joiningBytes };
}
