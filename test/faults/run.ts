// `npm run fuzz -- --seeds N --from K` plays the fault simulation's seeds K to K + N - 1.
import { playSeed } from "./fault-injection.ts";
import { playSeeds } from "./play-seeds.ts";

await playSeeds("fuzz", playSeed);
