import type { Simulation } from "../core/simulation/simulation.ts";
import { captureRow } from "../core/world/entity.ts";
import { captureWorld } from "../core/world/live-world.ts";

/** Gives a match that has just been opened whatever a test changed in `sim.world` or `sim.secret` since its last tick. */
export function carryEdits(from: Simulation | null, to: Simulation): void {
  if (!from?.isExposed) return;
  const frame = captureWorld(from.rules.game.layout.tables, from.live);
  const secret = captureRow(from.rules.secret, from.secret, from.state.secret);
  // With no edits nothing is carried, so a fault in what was stored still shows.
  if (secret === from.state.secret && frame.every((rows, table) => rows === from.state.frame[table])) return;
  to.live.load(frame);
  Object.assign(to.secret, from.secret);
  Object.assign(to.state, { nextId: from.state.nextId });
  to.isExposed = true;
}
