// A match and its worlds in a framework's reactive store, and copies of those worlds.
import { defineGame, defineRules, t } from "edgetick";
import { describe, expect, test } from "vitest";
import { controlsOf } from "../../client/devtools/tune.ts";
import { RIGHT, plain } from "../support/tag.ts";
import { PLACES } from "../support/threaded.ts";

/** As Vue's: each extensible object is wrapped when it is read, and getters and methods get the proxy as `this`. */
const reactive = (value) =>
  typeof value === "object" && Object.isExtensible(value)
    ? new Proxy(value, { get: (target, key, receiver) => reactive(Reflect.get(target, key, receiver)) })
    : value;

const TILES = Array.from({ length: 5000 }, (_, index) => index % 10);

function farm(changes) {
  const game = defineGame({
    name: "farm",
    seats: { min: 1, max: 2 },
    state: {
      tiles: t.list(t.int(0, 9), 5000),
      prices: t.map(t.int(0, 9), 9),
      players: t.table({ at: { x: t.int(0, 9999) }, bag: t.list({ seed: t.int(0, 9) }, 200) }, { predict: "owner" }),
      seeds: t.table({ x: t.int(0, 9999) }, { predict: "owner" }),
    },
    input: { move: t.stick(), sow: t.press() },
    commands: { plough: { tiles: t.list(t.int(0, 9), 5000) } },
    control(world, { move, sow }, ctx) {
      world.players.of(ctx.seat).at.x += move.x;
      if (sow) world.seeds.spawn({ x: 7 }, { owner: ctx.seat });
    },
    ...changes,
  });
  const bag = TILES.slice(0, 100).map((seed) => ({ seed }));
  return defineRules(game, {
    setup: (world) => void Object.assign(world, { tiles: [...TILES], prices: { corn: 3 } }),
    join: (world, ctx) => void world.players.spawn({ bag }, { owner: ctx.seat }),
    commands: { plough: (world, { tiles }) => void (world.tiles = [...tiles]) },
  });
}

describe.each(PLACES)("%s", (_place, start) => {
  describe.each([
    ["realtime", {}],
    ["rollback", { mode: "lockstep", lockstep: { rollback: true } }],
  ])("in %s", (_mode, changes) => {
    /** Plays through a store until a seed is predicted, and not yet confirmed. */
    async function sowing() {
      const { sim, match } = await start(farm(changes), { rttMs: 200 });
      const store = reactive({ match });
      store.match.setInput(reactive(RIGHT));
      await sim.run(500);
      store.match.press("sow");
      await sim.run(100);
      const worlds = [store.match.confirmed, store.match.view()];
      expect(worlds.map(({ seeds }) => seeds.size)).toEqual([0, 1]);
      return { sim, store, worlds };
    }

    test("confirmed and predicted worlds read the same behind a proxy, whole or in parts", async () => {
      for (const world of (await sowing()).worlds) {
        for (const stored of [reactive({ world }).world, reactive({ ...world })]) {
          const { players, tiles, prices } = stored;
          expect([players.size, players.get(2).owner, players.of(1).bag[99].seed]).toEqual([2, 1, 9]);
          expect([...players].map(({ at }) => at.x)).toEqual([0, world.players.of(1).at.x]);
          expect([tiles.length, tiles.at(-1), tiles.indexOf(4), prices.corn]).toEqual([5000, 9, 4, 3]);
          expect(plain(stored)).toEqual(plain(world));
        }
      }
    });

    test("a structured clone of either has all its data", async () => {
      for (const world of (await sowing()).worlds) {
        const { players, seeds, ...fields } = plain(world);
        expect(fields.tiles).toEqual(TILES);
        const expected = { ...fields, players: { entities: players }, seeds: { entities: seeds } };
        expect(structuredClone(world)).toEqual(expected);
        expect(structuredClone(world.players.of(1))).toEqual(players[1]);
        expect(() => structuredClone(reactive({ ...world }).players)).toThrow("could not be cloned");
      }
    });

    test("a match in a store takes a large list from the store, and works with the dev tools", async () => {
      const { sim, store } = await sowing();
      const tiles = TILES.toReversed();
      await sim.until(store.match.command("plough", reactive({ tiles })));
      expect(store.match.confirmed.tiles).toEqual(tiles);
      expect(store.match.roster.map(({ seat }) => seat)).toEqual([0, 1]);
      expect(controlsOf(store.match).game.name).toBe("farm");
    });
  });
});
