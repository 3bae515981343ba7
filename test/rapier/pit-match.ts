// A lockstep match of a hundred bodies, and a way to run it again that Node, workerd and Chromium can all load.
import { space as flat } from "edgetick/rapier/2d";
import { space as solid } from "edgetick/rapier/3d";
import { simulate } from "edgetick/testing";
import { mix } from "../../src/core/codec/hash.ts";
import { decodeReplay } from "../../src/core/formats/replay-file.ts";
import { recordsOf, shortHash } from "../../src/core/formats/segment.ts";
import { startOf } from "../../src/core/replay/rerun.ts";
import { hashState } from "../../src/core/simulation/state-hash.ts";
import { pit } from "./games.ts";

const ROLL_BACK_EVERY_TICKS = 10;

/** The bot steers anew on every tick, so the player's prediction is always wrong. */
const BOT = {
  bot: (_world, ctx) => ({ move: { x: ctx.random.range(-1, 1), y: ctx.random.range(-1, 1) } }),
  bots: { fillTo: 2, afterSeconds: 0 },
};
const rulesIn = (dimensions) => pit(dimensions === 2 ? flat : solid, undefined, BOT);

/** Plays with a client that rolls back. The server compares that client's hash of each tick with its own. */
export async function record(dimensions, ticks) {
  const problems = [];
  const sim = simulate(rulesIn(dimensions), { seed: 1, log: (line) => problems.push(line) });
  const { match } = await sim.join({ rttMs: 60 });
  match.onDesync(({ tick, field }) => problems.push(`Desync at tick ${tick} in ${field}.`));
  for (let turn = 0; sim.tick < ticks && !sim.result; turn++) {
    match.setInput({ move: { x: (turn % 3) - 1, y: 0.5 } });
    await sim.run(500);
  }
  if (match.roster.length !== 2 || sim.tick - match.tick > 10) problems.push("A player was missing or behind.");
  return { replay: sim.replay(), problems };
}

/** Runs a replay from its first tick, never from a stored state. Now and then it predicts wrongly, and rolls back. */
export function rerun(dimensions, replay) {
  const segments = decodeReplay(replay);
  const simulation = startOf(rulesIn(dimensions), segments[0], undefined);
  const summary = { ticks: 0, unlikeRecorded: 0, digest: 0, contacts: 0 };
  for (const [tickRecord, recorded] of segments.flatMap(recordsOf)) {
    const { state } = simulation;
    if (summary.ticks++ % ROLL_BACK_EVERY_TICKS === 1 && state.engine?.bytes) {
      simulation.advance({ elapsed: 1 });
      simulation.load(state);
    }
    simulation.advance(tickRecord);
    const hash = hashState(simulation.state, segments[0].hashVersion);
    summary.digest = mix(summary.digest, hash);
    if (shortHash(hash) !== recorded) summary.unlikeRecorded++;
  }
  // The hashes cover the fields. This covers all that Rapier holds, to the last bit.
  summary.digest = simulation.state.engine.bytes.reduce((digest, byte) => mix(digest, byte), summary.digest);
  summary.contacts = simulation.live.objects.hits;
  simulation.engine.free();
  return summary;
}
