// 50 snakes of 400 points among 2,500 pellets: long lists that slide on every tick, and a table that is mostly still.
import { Decoder, Encoder, schema, t as wire } from "@colyseus/schema";
import { type Rules, defineGame, defineRules, t } from "edgetick";
import { HeadlessMatch } from "./support/headless.ts";
import { Stopwatch, interleaved, times, verdict } from "./support/measure.ts";
import { SnapshotReader } from "./support/reader.ts";
import { seeded } from "./workloads.ts";

const SNAKES = 50;
const POINTS = 400;
const PELLETS = 2500;
/** Each tick, this many pellets are eaten and as many appear. */
const EATEN = 3;
const SIDE = 4095;
const TICKS = 150;
const ROUNDS = 5;
const TICKS_A_SECOND = 30;

interface Point {
  readonly x: number;
  readonly y: number;
}

const random = seeded(7);
const anywhere = (): Point => ({ x: Math.floor(random() * SIDE), y: Math.floor(random() * SIDE) });
/** Each snake's way is worked out beforehand, so neither side is charged for steering. */
const paths = Array.from({ length: SNAKES }, () => {
  let { x, y } = anywhere();
  let heading = random() * 7;
  return Array.from({ length: POINTS + TICKS }, (): Point => {
    heading += random() - 0.5;
    [x, y] = [(x + 5 * Math.cos(heading) + SIDE) % SIDE, (y + 5 * Math.sin(heading) + SIDE) % SIDE];
    return { x: Math.round(x), y: Math.round(y) };
  });
});
const pellets = Array.from({ length: PELLETS + EATEN * TICKS }, anywhere);
/** 7 and the number of pellets have no common factor, so none is eaten twice. */
const eatenAt = (step: number, nth: number): number => ((step * EATEN + nth) * 7) % PELLETS;

function checkSeen(who: string, trails: Iterable<Point>[], pelletCount: number): void {
  const text = (points: Iterable<Point>): string => Array.from(points, ({ x, y }) => `${x},${y}`).join();
  if (pelletCount !== PELLETS || trails.map(text).join() !== paths.map((path) => text(path.slice(TICKS))).join())
    throw new Error(`${who} decoded a state that is not the one that was sent.`);
}

function snakeRules(stepAt: (tick: number) => number): Rules {
  const point = { x: t.int(0, SIDE), y: t.int(0, SIDE) };
  const state = { pellets: t.table(point), snakes: t.table({ points: t.list(point, POINTS) }) };
  return defineRules(defineGame({ name: "snakes", seats: { min: 1, max: SNAKES }, state }), {
    setup(world) {
      for (const pellet of pellets.slice(0, PELLETS)) world.pellets.spawn(pellet);
      for (const path of paths) world.snakes.spawn({ points: path.slice(0, POINTS) });
    },
    step(world, ctx) {
      const step = stepAt(ctx.tick);
      if (step < 0) return;
      let index = 0;
      for (const { points } of world.snakes) {
        points.shift();
        const { x, y } = paths[index++]![POINTS + step]!;
        points.push({ x, y });
      }
      for (let nth = 0; nth < EATEN; nth++) {
        world.pellets.despawn(world.pellets.get(eatenAt(step, nth) + 1)!);
        world.pellets.spawn(pellets[PELLETS + step * EATEN + nth]);
      }
    },
  });
}

/** The whole tick of a real match with 50 players: also the hash, each player's header and the stored row. */
function edgetickRound(sizes: Record<string, number>): () => number {
  let firstTick = Infinity;
  const rules = snakeRules((tick) => tick - firstTick);
  return () => {
    firstTick = Infinity;
    const match = new HeadlessMatch(rules, SNAKES);
    const received: Uint8Array[] = [];
    match.onMessage = (seat, bytes) => {
      if (seat === 0) received.push(bytes);
    };
    firstTick = match.start().tick + 1;
    const stopwatch = new Stopwatch();
    match.run(TICKS, stopwatch);
    const reader = new SnapshotReader(rules);
    for (const bytes of received) reader.decode(bytes);
    const seen = reader.world as { snakes: Iterable<{ points: Point[] }>; pellets: { size: number } };
    checkSeen(
      "edgetick",
      Array.from(seen.snakes, ({ points }) => points),
      seen.pellets.size,
    );
    sizes.edgetick = received.at(-1)!.length;
    return stopwatch.microseconds(TICKS_A_SECOND);
  };
}

/** The rules and one encoding for all, with the narrowest types. Colyseus stores nothing. */
function colyseusRound(sizes: Record<string, number>): () => number {
  Encoder.BUFFER_SIZE = 1 << 21;
  const Place = schema({ x: wire.uint16(), y: wire.uint16() }, "Place");
  const Snake = schema({ points: wire.array(Place) }, "Snake");
  const State = schema({ pellets: wire.map(Place), snakes: wire.map(Snake) }, "State");
  const placeOf = ({ x, y }: Point): InstanceType<typeof Place> => {
    const place = new Place();
    [place.x, place.y] = [x, y];
    return place;
  };
  return () => {
    const [state, seen] = [new State(), new State()];
    const [encoder, decoder] = [new Encoder(state), new Decoder(seen)];
    pellets.slice(0, PELLETS).forEach((pellet, index) => state.pellets.set(`${index}`, placeOf(pellet)));
    const trails = paths.map((path, index) => {
      const snake = new Snake();
      state.snakes.set(`${index}`, snake);
      snake.points.push(...path.slice(0, POINTS).map(placeOf));
      return snake.points;
    });
    const encode = (): Uint8Array => {
      const patch = encoder.encode().slice();
      encoder.discardChanges();
      return patch;
    };
    const patches = [encode()];
    const stopwatch = new Stopwatch();
    for (let step = 0; step < TICKS; step++) {
      stopwatch.time(() => {
        trails.forEach((points, index) => {
          points.shift();
          points.push(placeOf(paths[index]![POINTS + step]!));
        });
        for (let nth = 0; nth < EATEN; nth++) {
          const index = PELLETS + step * EATEN + nth;
          state.pellets.delete(`${eatenAt(step, nth)}`);
          state.pellets.set(`${index}`, placeOf(pellets[index]!));
        }
        patches.push(encode());
      });
    }
    for (const patch of patches) decoder.decode(patch);
    checkSeen(
      "Colyseus",
      Array.from(seen.snakes.values(), ({ points }) => points as Iterable<Point>),
      seen.pellets.size,
    );
    sizes.colyseus = patches.at(-1)!.length;
    return stopwatch.microseconds(TICKS_A_SECOND);
  };
}

export async function run(): Promise<void> {
  const sizes: Record<string, number> = {};
  const { edgetick, colyseus } = interleaved(ROUNDS, {
    edgetick: edgetickRound(sizes),
    colyseus: colyseusRound(sizes),
  });
  console.table([
    {
      "edgetick (µs)": Math.round(edgetick),
      "Colyseus (µs)": Math.round(colyseus),
      Ratio: times(edgetick / colyseus),
      "Last snapshot (B)": `${sizes.edgetick} against ${sizes.colyseus}`,
      Target: verdict("at most 1×", edgetick <= colyseus),
    },
  ]);
}
