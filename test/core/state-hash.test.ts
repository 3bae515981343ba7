import { defineGame, defineRules, t } from "edgetick";
import { expect, test } from "vitest";
import { hashState } from "../../src/core/simulation/state-hash.ts";
import { newSimulation } from "../../src/match/persistence/opening.ts";

function statesOf(count) {
  const state = {
    trail: t.list({ x: t.int(0, 999) }, 1000),
    tiles: t.list(t.int(0, 99), 1000),
    dots: t.table({ x: t.int(0, 999) }),
  };
  const rules = defineRules(defineGame({ name: "hashed", seats: { min: 1, max: 1 }, state }), {
    setup(world) {
      for (let index = 0; index < count; index++) world.tiles.push(world.dots.spawn({ x: index }).x);
      world.trail = world.tiles.map((x) => ({ x }));
    },
    step({ dots, tiles, trail }, { tick }) {
      if (tick % 3 === 0) tiles[tick % count] = tick;
      if (tick % 2 === 0) tiles.push(tiles.shift());
      if (tick % 7 === 0) trail.push({ x: tick }, trail.shift());
      else trail.unshift({ x: trail.pop().x + 1 });
      // Swapping two values leaves their plain sum as it was.
      const [a, b] = [dots.get(1), dots.get(2)];
      [a.x, b.x] = [b.x, a.x];
      if (tick % 4 === 0) dots.despawn({ id: tick });
      if (tick % 5 === 0) dots.spawn();
    },
  });
  const simulation = newSimulation(rules, { id: "", key: [1] });
  simulation.setUp();
  return Array.from({ length: 30 }, () => {
    // As a match does, so that the next capture has a list's hash to carry over.
    hashState(simulation.state, 2);
    simulation.advance({ elapsed: 1, start: true });
    return simulation.state;
  });
}

test.each([5, 100, 900])("the incremental hash of %i entities is that of the same state seen afresh", (count) => {
  const states = statesOf(count).map((state) => ({ ...state, clock: 0 }));
  const hashes = states.map((state, index) => hashState(state, 2, states[index - 1]));
  expect(hashes).toEqual(states.map((state) => hashState(structuredClone(state), 2)));
  expect(hashes.filter((hash, index) => hash === hashes[index - 1])).toEqual([]);
});

test("the two versions agree on a small state alone", () => {
  const [small, large] = [statesOf(5).at(-1), statesOf(100).at(-1)];
  expect([small, large].map((state) => hashState(state, 2) === hashState(state, 1))).toEqual([true, false]);
});
