// The memory of a 16-player match over a simulated hour.
import { setTimeout as sleep } from "node:timers/promises";
import { INPUT, pack } from "../src/core/schema/pack.ts";
import { PLAYERS, TICK_RATE, randomSteering } from "./live/constants.ts";
import { walk, walkRules } from "./live/games.ts";
import { HeadlessMatch } from "./support/headless.ts";
import { liveBytes, verdict } from "./support/measure.ts";
import { seeded } from "./workloads.ts";

const MINUTES = [1, 10, 20, 30, 40, 50, 60];
const TICKS_A_MINUTE = 60 * TICK_RATE;
const WARM_UP_MINUTES = 15;
const TARGET_BYTES = 2_000_000;
/** The heap's own drift is tens of kilobytes. A leak of one number a tick would be over 800 KB in the hour. */
const FLAT_WITHIN_BYTES = 100_000;

function newMatch(): HeadlessMatch {
  const random = seeded(1);
  const match = new HeadlessMatch(walkRules, PLAYERS);
  match.nextInput = () => pack(walk.layout.input, randomSteering(random), INPUT);
  return match.start();
}

export async function run(): Promise<void> {
  // The compiler's own data is on the heap too, and all the matches of a Worker share it.
  newMatch().run(WARM_UP_MINUTES * TICKS_A_MINUTE);
  // Until this function yields, its frame may still hold that match.
  await sleep(100);
  const before = liveBytes();
  const match = newMatch();
  const sizes = MINUTES.map((minute) => {
    match.run(minute * TICKS_A_MINUTE - match.tick);
    return liveBytes() - before;
  });
  const met = Math.max(...sizes) < TARGET_BYTES && sizes.at(-1)! - sizes[1]! < FLAT_WITHIN_BYTES;
  console.table([
    {
      After: "Memory (KB)",
      ...Object.fromEntries(MINUTES.map((minute, index) => [`${minute} min`, Math.round(sizes[index]! / 1000)])),
      Target: verdict("under 2 MB and flat", met),
    },
  ]);
}
