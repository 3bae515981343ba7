// `npm run fuzz:backend -- --seeds N --from K` plays the backend simulation's seeds K to K + N - 1.
import { playSeeds } from "../play-seeds.ts";
import { playBackendSeed } from "./scenario.ts";

await playSeeds("fuzz:backend", playBackendSeed);
