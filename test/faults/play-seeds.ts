import { readSeedRange } from "./seed-range.ts";

/** One bug fails many seeds, and the first few say all there is to say. */
const MAX_FAILURES = 10;
const PROGRESS_EVERY_SEEDS = 1000;

/** Plays the seeds that the command line names, and prints the failures and a tally. */
export async function playSeeds(script, playSeed) {
  const { seeds, from } = readSeedRange(script);
  const tally = {};
  let [played, failures] = [0, 0];
  while (played < seeds && failures < MAX_FAILURES) {
    try {
      await playSeed(from + played, tally);
    } catch (error) {
      failures++;
      console.error(seeds === 1 ? error : `${error.message}\n`);
    }
    if (++played % PROGRESS_EVERY_SEEDS === 0) console.log(`${played} seeds played`);
  }

  for (const what of Object.keys(tally).sort()) console.log(`${String(tally[what]).padStart(10)}  ${what}`);
  const { user, system } = process.cpuUsage();
  const time = `${process.uptime().toFixed(1)} s, with ${((user + system) / 1000 / played).toFixed(1)} ms of CPU a seed`;
  console.log(`${played - failures} of ${played} seeds from ${from} passed in ${time}.`);
  process.exitCode = failures > 0 ? 1 : 0;
}
