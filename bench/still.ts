// What a whole tick costs beside a great deal of state that does not change.
import { type Rules, defineGame, defineRules, grid, t } from "edgetick";
import { HeadlessMatch } from "./support/headless.ts";
import { Stopwatch, interleaved, times, verdict } from "./support/measure.ts";

const PLAYERS = 8;
const SIDE = 4096;
/** Long enough for the compiler to settle, and for three segments. The figure is the mean over all of it. */
const TICKS = 1800;
const ROUNDS = 3;

interface Scene {
  readonly entities?: number;
  /** Whether one of those entities is replaced on each tick. */
  readonly isEaten?: boolean;
  readonly tiles?: number;
  readonly tileUse?: "read" | "written";
}

/** Eight players walk, each seeing the nine cells around it. */
function rulesOf({ entities = 0, isEaten, tiles = 0, tileUse }: Scene): Rules {
  const place = { x: t.fixed(0, SIDE, 1 / 16), y: t.fixed(0, SIDE, 1 / 16) };
  const state = { players: t.table(place), food: t.table(place), tiles: t.list(t.int(0, 15), 65_536) };
  return defineRules(defineGame({ name: "still", seats: { min: 1, max: PLAYERS }, state }), {
    setup(world, { random }) {
      while (world.food.size < entities) world.food.spawn({ x: random() * SIDE, y: random() * SIDE });
      world.tiles = Array.from({ length: tiles }, () => random.int(0, 15));
    },
    join(world, { seat, random }) {
      world.players.spawn({ x: random() * SIDE, y: random() * SIDE }, { owner: seat });
    },
    step(world, { tick, random }) {
      for (const player of world.players) player.x = (player.x + 1 + (tileUse ? world.tiles[tick]! / 16 : 0)) % SIDE;
      if (tileUse === "written") world.tiles[tick] = (world.tiles[tick]! + 1) % 16;
      if (!isEaten) return;
      const [oldest] = world.food;
      world.food.despawn(oldest!);
      world.food.spawn({ x: random() * SIDE, y: random() * SIDE });
    },
    interest: grid({ cellSize: 32, around: "players" }),
  });
}

function roundOf(scene: Scene): () => number {
  const rules = rulesOf(scene);
  return () => {
    const stopwatch = new Stopwatch();
    new HeadlessMatch(rules, PLAYERS).start().run(TICKS, stopwatch);
    return stopwatch.microseconds(TICKS);
  };
}

export async function run(): Promise<void> {
  const pairs: [name: string, large: Scene, small: Scene, target?: number][] = [
    ["50,000 still entities against 500", { entities: 50_000 }, { entities: 500 }, 2],
    ["The same, one replaced each tick", { entities: 50_000, isEaten: true }, { entities: 500, isEaten: true }],
    ["A 256 by 256 tile map against none", { tiles: 65_536 }, {}],
    ["The same, read each tick", { tiles: 65_536, tileUse: "read" }, {}],
    ["The same, a tile changed each tick", { tiles: 65_536, tileUse: "written" }, {}],
  ];
  console.table(
    pairs.map(([name, largeScene, smallScene, target]) => {
      const { large, small } = interleaved(ROUNDS, { large: roundOf(largeScene), small: roundOf(smallScene) });
      return {
        State: name,
        "Tick and write (µs)": `${Math.round(large)} against ${Math.round(small)}`,
        Ratio: times(large / small),
        Target: target ? verdict(`at most ${target}×`, large <= target * small) : "",
      };
    }),
  );
}
