// A client's time for one snapshot of crowd, beside Colyseus's.
import { ColyseusPeer, inSteps } from "./peers/colyseus-schema.ts";
import { HeadlessMatch } from "./support/headless.ts";
import { Stopwatch, interleaved, times, verdict } from "./support/measure.ts";
import { checkDecoded, playback, writerOf } from "./support/playback.ts";
import { SnapshotReader } from "./support/reader.ts";
import { type Values, crowd } from "./workloads.ts";

const ROUNDS = 15;
const RUN_LENGTH = 30;
/** The most that a case may take, in times Colyseus. */
const TARGETS: Record<string, number> = { "Decode alone": 1, "Decode, and read all 1,000": 1.5 };

export async function run(): Promise<void> {
  const workload = crowd();
  const { frames } = workload;
  const write = writerOf(workload);
  const scratch = frames[0]!.map((values) => ({ ...values }));
  const changed = frames.map((_, frame) => write((index) => scratch[index]!, frame));
  const keys = frames[0]!.map((_, index) => `${index}`);

  let startTick = Infinity;
  const rules = playback(workload, (tick) => Math.max(0, tick - startTick));
  const messages: Uint8Array[] = [];
  const match = new HeadlessMatch(rules, 1);
  match.onMessage = (_, bytes) => void messages.push(bytes);
  startTick = match.start().tick;
  const opening = messages.splice(0);
  match.run(frames.length - 1);

  const steps = inSteps(workload);
  const peer = new ColyseusPeer(steps);
  const server = peer.server();
  const patches = frames.slice(1).map((_, index) => server.tick(index + 1)[0]!.slice());

  // What is read is added up and looked at, so that the compiler cannot drop the reading.
  let total = 0;
  const ours = (read: (reader: SnapshotReader, frame: number) => void) => (): number => {
    const reader = new SnapshotReader(rules);
    const stopwatch = new Stopwatch();
    for (const bytes of opening) reader.decode(bytes);
    messages.forEach((bytes, index) => stopwatch.time(() => (reader.decode(bytes), read(reader, index + 1))));
    checkDecoded("edgetick", frames.at(-1)!, reader.things);
    return stopwatch.microseconds(RUN_LENGTH);
  };
  const theirs = (read: (reader: ReturnType<typeof peer.reader>, frame: number) => void) => (): number => {
    const reader = peer.reader();
    const stopwatch = new Stopwatch();
    reader.decode(server.first[0]!);
    patches.forEach((bytes, index) => stopwatch.time(() => (reader.decode(bytes), read(reader, index + 1))));
    checkDecoded("Colyseus", steps.frames.at(-1)!, reader.sorted());
    return stopwatch.microseconds(RUN_LENGTH);
  };
  const add = (thing: Values): void => void (total += thing.x! + thing.y!);

  const cases = {
    "Decode alone": { edgetick: ours(() => {}), colyseus: theirs(() => {}) },
    "Decode, and read the entities that changed": {
      edgetick: ours(({ things }, frame) => changed[frame]!.forEach((index) => add(things.get(index + 1)))),
      colyseus: theirs(({ things }, frame) => changed[frame]!.forEach((index) => add(things.get(keys[index]!)!))),
    },
    "Decode, and read all 1,000": {
      edgetick: ours(({ things }) => {
        for (const thing of things) add(thing);
      }),
      colyseus: theirs(({ things }) => things.forEach(add)),
    },
    "Decode, interpolate and read all 1,000 in view(); Colyseus does not interpolate": {
      edgetick: ours(({ thingsInView }) => {
        for (const thing of thingsInView) add(thing);
      }),
      colyseus: theirs(({ things }) => things.forEach(add)),
    },
  };
  console.table(
    Object.entries(cases).map(([name, contestants]) => {
      const { edgetick, colyseus } = interleaved(ROUNDS, contestants);
      const target = TARGETS[name];
      return {
        "A snapshot of crowd": name,
        "edgetick (µs)": edgetick.toFixed(1),
        "Colyseus (µs)": colyseus.toFixed(1),
        Ratio: times(edgetick / colyseus),
        Target: target ? verdict(`at most ${target}×`, edgetick <= target * colyseus) : "",
      };
    }),
  );
  if (!(total > 0)) throw new Error("The entities that were read had no positions.");
}
