import type { Simulation } from "../core/simulation/simulation.ts";

/** Gives a match that has just been opened whatever a test changed in `sim.world` or `sim.secret` since its last tick. */
export function carryEdits(from: Simulation | null, to: Simulation): void {
  if (!from?.live.isExposed) return;
  const { frame, secret } = from.live.capture();
  // With no edits nothing is carried, so a fault in what was stored still shows.
  if (secret === from.state.secret && frame.every((rows, table) => rows === from.state.frame[table])) return;
  to.live.expose().load({ frame, secret });
  Object.assign(to.state, { nextId: from.state.nextId });
}
