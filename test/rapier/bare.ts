import { newSimulation } from "../../src/match/persistence/opening.ts";

/** A simulation after its `setup` and the start of play, with no network. */
export function started(rules) {
  const simulation = newSimulation(rules, { id: "rapier", code: "RAPIER", key: [1, 2, 3, 4, 5, 6, 7, 8], options: {} });
  simulation.setUp();
  simulation.advance({ elapsed: 0, start: true });
  return simulation;
}

export function advance(simulation, ticks) {
  for (let tick = 0; tick < ticks; tick++) simulation.advance({ elapsed: 1 });
  return simulation.live.objects;
}
