// `npm run fuzz:service -- --seeds N --from K` plays the service simulation's seeds K to K + N - 1.
// With `--seeds 1` it also prints that seed's story.
import { readSeedRange } from "../seed-range.ts";
import { playSeed } from "./scenario.ts";

/** One bug fails many seeds, and the first few say all there is to say. */
const SHOWN_PER_CHECK = 5;
const PROGRESS_EVERY_SEEDS = 5000;

const { seeds, from } = readSeedRange("fuzz:service");
// Each refusal is an error, and recording their stacks is slow. Play one seed to see them.
if (seeds > 1) Error.stackTraceLimit = 0;
const tally = {};
let failedSeeds = 0;
for (let played = 1; played <= seeds; played++) {
  const seed = from + played - 1;
  const { failures, trace } = await playSeed(seed, tally);
  if (seeds === 1) console.log(trace.join("\n"));
  if (failures.length > 0) failedSeeds++;
  for (const check of new Set(failures.map((failure) => failure.check))) {
    const times = (tally[`FAILED: ${check}`] = (tally[`FAILED: ${check}`] ?? 0) + 1);
    const { message } = failures.find((failure) => failure.check === check);
    if (times <= SHOWN_PER_CHECK) console.error(`Seed ${seed} fails "${check}". ${message}`);
  }
  if (played % PROGRESS_EVERY_SEEDS === 0)
    console.log(
      `${played} seeds played, ${failedSeeds} failed, ${Math.round(process.memoryUsage.rss() / 1e6)} MB resident`,
    );
}

if (seeds > 1)
  for (const what of Object.keys(tally).sort()) console.log(`${String(tally[what]).padStart(10)}  ${what}`);
const { user, system } = process.cpuUsage();
const time = `${process.uptime().toFixed(1)} s, with ${((user + system) / 1000 / seeds).toFixed(1)} ms of CPU a seed`;
console.log(`${seeds - failedSeeds} of ${seeds} seeds from ${from} passed in ${time}.`);
process.exitCode = failedSeeds > 0 ? 1 : 0;
