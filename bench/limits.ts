// The memory and the time of a match at each size limit, and at a tenth of it.
import { type Rules, defineGame, defineRules, t } from "edgetick";
import { HeadlessMatch } from "./support/headless.ts";
import { Stopwatch, liveBytes, times } from "./support/measure.ts";

/** Long enough to fill the history that `ctx.rewind` reads, and for two writes. */
const TICKS = 60;
const seats = { min: 1, max: 256 };
const position = t.fixed(0, 4000, 1 / 16);
const unit = { x: position, y: position, vx: position, vy: position, angle: t.angle(), hp: t.int(0, 100) };

function units(count: number, isMoving: boolean): Rules {
  return defineRules(defineGame({ name: "units", seats, state: { units: t.table(unit) } }), {
    setup(world, { random }) {
      while (world.units.size < count) world.units.spawn({ x: random() * 4000, y: random() * 4000, vx: 1.5 });
    },
    step(world) {
      if (isMoving) for (const one of world.units) one.x = (one.x + one.vx) % 4000;
    },
  });
}

function list(count: number): Rules {
  return defineRules(defineGame({ name: "list", seats, state: { tiles: t.list(t.int(0, 15), count) } }), {
    setup(world, { random }) {
      world.tiles = Array.from({ length: count }, () => random.int(0, 15));
    },
  });
}

function timers(count: number): Rules {
  return defineRules(defineGame({ name: "timers", seats, state: {}, timers: { ring: { n: t.int(0, count) } } }), {
    start(_, ctx) {
      for (let n = 0; n < count; n++) ctx.after(n / count, "ring", { n });
    },
    timers: { ring: (_, payload, ctx) => ctx.after(1, "ring", payload) },
  });
}

function events(count: number): Rules {
  return defineRules(defineGame({ name: "events", seats, state: {}, events: { hit: { n: t.int(0, count) } } }), {
    step(_, ctx) {
      for (let n = 0; n < count; n++) ctx.emit("hit", { n });
    },
  });
}

function players(): Rules {
  return defineRules(defineGame({ name: "players", seats, state: { players: t.table(unit) } }), {
    join: (world, { seat }) => void world.players.spawn({}, { owner: seat }),
    step(world) {
      for (const one of world.players) one.x = (one.x + 1) % 4000;
    },
  });
}

function measure(rules: Rules, seatCount: number): { bytes: number; microseconds: number } {
  const before = liveBytes();
  const match = new HeadlessMatch(rules, seatCount).start();
  const stopwatch = new Stopwatch();
  match.run(TICKS, stopwatch);
  const bytes = liveBytes() - before;
  if (match.tick < TICKS) throw new Error(`${rules.game.name} stopped early.`);
  return { bytes, microseconds: stopwatch.microseconds(TICKS) };
}

export async function run(): Promise<void> {
  const cases: [name: string, limit: number, make: (count: number) => [Rules, number]][] = [
    ["entities of six fields, still", 100_000, (count) => [units(count, false), 1]],
    ["entities of six fields, all moving", 100_000, (count) => [units(count, true), 1]],
    ["integers in a list", 4_000_000, (count) => [list(count), 1]],
    ["timers, each once a second", 10_000, (count) => [timers(count), 1]],
    ["events on every tick", 10_000, (count) => [events(count), 1]],
    ["seats, all moving", 256, (count) => [players(), count]],
  ];
  console.table(
    cases.map(([name, limit, make]) => {
      // The first run only warms up the compiler.
      const [, tenth, whole] = [0.1, 0.1, 1].map((share) => measure(...make(Math.round(limit * share))));
      return {
        "A match with": `${limit.toLocaleString("en")} ${name}`,
        "Memory (MB)": (whole!.bytes / 1e6).toFixed(1),
        "Tick and write (ms)": (whole!.microseconds / 1000).toFixed(2),
        "Against a tenth": `${times(whole!.bytes / tenth!.bytes)}, ${times(whole!.microseconds / tenth!.microseconds)}`,
      };
    }),
  );
}
