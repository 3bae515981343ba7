// `npm run fuzz:peers -- --seeds N --from K` plays the peer simulation's seeds K to K + N - 1. One seed tells its story.
import { playSeeds } from "../play-seeds.ts";
import { readSeedRange } from "../seed-range.ts";
import { playPeerSeed } from "./scenario.ts";

const narrate = readSeedRange("fuzz:peers").seeds === 1 ? console.log : undefined;
await playSeeds("fuzz:peers", (seed, tally) => playPeerSeed(seed, tally, narrate));
