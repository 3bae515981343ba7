// Rotations, bytes, `.blend()` and `teleport`. Compiling this file is the test.
import { type View, type World, defineGame, t } from "edgetick";
import type { ListedMatch } from "edgetick/client";
import { is } from "./is.ts";

const game = defineGame({
  name: "fields",
  seats: { min: 1, max: 2 },
  options: { level: t.bytes(9) },
  state: {
    terrain: t.bytes(9),
    cars: t.table({ turn: t.quat(), path: t.list(t.float(), 9).ownerOnly().blend().default([1]) }),
  },
});
declare const world: World<typeof game>;
declare const view: View<typeof game>;
declare const listed: ListedMatch<typeof game>;

const car = world.cars.spawn({ turn: { x: 0, y: 1, z: 0, w: 0 } });
world.cars.teleport(car);
world.terrain = view.terrain;
is<{ x: number; y: number; z: number; w: number }>()(car.turn);
is<Uint8Array>()(world.terrain);
is<readonly number[] | undefined>()(view.cars.get(1)!.path);
is<readonly number[]>()(listed.options.level);
// @ts-expect-error A view is read-only.
view.terrain[0] = 1;
// @ts-expect-error A view cannot teleport.
view.cars.teleport(car);
// @ts-expect-error A number needs no `.blend()`.
t.float().blend();
