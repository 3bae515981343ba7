// How a match's time and memory grow with its entities and its viewers.
import { HeadlessMatch } from "./support/headless.ts";
import { Stopwatch, interleaved, liveBytes, times, verdict } from "./support/measure.ts";
import { playback } from "./support/playback.ts";
import { crowd } from "./workloads.ts";

const TICKS = 120;
const ROUNDS = 5;
/** Each second has one stored row, so a mean is taken over whole seconds. */
const TICKS_A_SECOND = 30;
/** Several are held at once, so that the heap's own drift is small beside them. */
const HELD_MATCHES = 5;
const CASES = { base: [1000, 10], entities: [10_000, 10], viewers: [1000, 100] } as const;

/** Makes matches, and plays each for the whole workload. */
function playerOf([entities, viewers]: readonly [number, number]): (stopwatch?: Stopwatch) => HeadlessMatch {
  let startTick = Infinity;
  const workload = crowd(2, { count: entities, ticks: TICKS + 1 });
  const rules = playback(workload, (tick) => Math.max(0, tick - startTick), { count: viewers, cellSize: 256 });
  return (stopwatch) => {
    startTick = Infinity;
    const match = new HeadlessMatch(rules, viewers).start();
    startTick = match.tick;
    match.run(TICKS, stopwatch);
    return match;
  };
}

export async function run(): Promise<void> {
  const players = { base: playerOf(CASES.base), entities: playerOf(CASES.entities), viewers: playerOf(CASES.viewers) };
  const round = (name: keyof typeof CASES) => (): number => {
    const stopwatch = new Stopwatch();
    players[name](stopwatch);
    return stopwatch.microseconds(TICKS_A_SECOND);
  };
  const time = interleaved(ROUNDS, { base: round("base"), entities: round("entities"), viewers: round("viewers") });
  const bytesOf = (name: keyof typeof CASES): number => {
    const before = liveBytes();
    const held = Array.from({ length: HELD_MATCHES }, () => players[name]());
    return (liveBytes() - before) / held.length;
  };
  const memory = { base: bytesOf("base"), entities: bytesOf("entities"), viewers: bytesOf("viewers") };
  console.table(
    (["base", "entities", "viewers"] as const).map((name) => {
      const growth = [time[name] / time.base, memory[name] / memory.base];
      return {
        Entities: CASES[name][0],
        Viewers: CASES[name][1],
        "Whole tick (µs)": Math.round(time[name]),
        "Memory (KB)": Math.round(memory[name] / 1000),
        "Growth in time, memory": name === "base" ? "" : growth.map(times).join(", "),
        Target: name === "base" ? "" : verdict("at most 12×", Math.max(...growth) <= 12),
      };
    }),
  );
}
