import { defineGame, defineRules, playReplay, t } from "edgetick";
import { describe, expect, test } from "vitest";
import { pack, STATE, unpack } from "../../src/core/schema/pack.ts";
import { Timeline } from "../../src/core/world/timeline.ts";
import { started } from "../lockstep/support.ts";
import { PLACES } from "../support/threaded.ts";
import { film, stepsOf } from "./measure.ts";

const pixels = t.fixed(0, 4000, 1 / 16);
const gameOf = (state, changes = {}) => defineGame({ name: "blend", seats: { min: 1, max: 2 }, state, ...changes });
const yaw = (angle) => ({ x: 0, y: Math.sin(angle / 2), z: 0, w: Math.cos(angle / 2) });
const yawOf = ({ y, w }) => 2 * Math.atan2(y, w);
const turnsOf = (quats) => stepsOf(quats.map(yawOf)).map((turn) => Math.atan2(Math.sin(turn), Math.cos(turn)));

/** The field halfway between the last two of these values, which are a tick apart. */
function halfway(field, values, eager = false) {
  const { tables } = gameOf({ field }).layout;
  const [{ type }] = tables[0].columns;
  const timeline = new Timeline(tables);
  values.forEach((value, tick) => timeline.push({ tick, frame: [[[0, -1, pack(type, value, STATE)]]] }));
  return unpack(type, timeline.at(values.length - 1.5, eager)[0][0][2]);
}

describe("a collection", () => {
  test("blends by index, and its other values and its length step", () => {
    const field = t.list({ x: pixels, hp: t.int(0, 9) }, 4).blend();
    const values = [
      [{ x: 10, hp: 1 }],
      [
        { x: 20, hp: 3 },
        { x: 99, hp: 5 },
      ],
    ];
    expect(halfway(field, values)).toEqual([{ x: 15, hp: 1 }]);
    expect(halfway(field, values, true)).toEqual([
      { x: 15, hp: 3 },
      { x: 99, hp: 5 },
    ]);
    expect(halfway(field, values.toReversed())).toEqual([
      { x: 15, hp: 3 },
      { x: 99, hp: 5 },
    ]);
  });

  test("blends by key, and through what it holds", () => {
    const field = t.map(t.list(t.optional(t.float()), 2), 4).blend();
    const values = [
      { b: [2, null], c: [5] },
      { a: [90], b: [4, 8] },
    ];
    expect(halfway(field, values)).toEqual({ b: [3, null], c: [5] });
    expect(halfway(field, values, true)).toEqual({ a: [90], b: [3, 8] });
  });

  test("blends only what is under .blend()", () => {
    const field = t.optional({ plain: pixels, inner: t.list(pixels, 1).blend() });
    expect(
      halfway(field, [
        { plain: 0, inner: [0] },
        { plain: 2, inner: [2] },
      ]),
    ).toEqual({ plain: 0, inner: [1] });
    expect(halfway(t.optional(pixels), [0, 2])).toBe(0);
    expect(
      [
        [0, 2],
        [null, 2],
        [2, null],
        [0, 3000],
      ].map((pair) => halfway(t.optional(pixels).blend(), pair)),
    ).toEqual([1, null, 2, 0]);
  });

  test("cuts an item that jumps, but not its neighbour or one that was already fast", () => {
    const field = t.list({ x: pixels, y: pixels }, 3).blend();
    const itemsAt = (...xs) => xs.map((x) => ({ x, y: x / 100 }));
    const drawn = halfway(field, [itemsAt(0, 0, 0), itemsAt(0, 0, 400), itemsAt(2000, 100, 800)]);
    expect(drawn).toEqual(itemsAt(0, 50, 600));
  });

  test("turns its angles and rotations the short way round", () => {
    const field = t.list({ angle: t.angle(), turn: t.quat() }, 1).blend();
    const [{ angle, turn }] = halfway(
      field,
      [2, -2.4].map((one) => [{ angle: one, turn: yaw(one) }]),
    );
    expect(angle).toBeCloseTo(Math.PI - 0.2, 3);
    expect(yawOf(turn)).toBeCloseTo(Math.PI - 0.2, 3);
  });

  test("keeps its fingerprint, and no other field takes .blend()", () => {
    const list = t.list(pixels, 4);
    expect(gameOf({ list: list.blend() }).fingerprint).toBe(gameOf({ list }).fingerprint);
    for (const odd of [pixels, t.bytes(4), t.table({})])
      expect(() => gameOf({ odd: odd.blend() })).toThrow("state.odd cannot take .blend()");
  });
});

/** A worm crawls at 60 px/s and spins at 3 rad/s. The rules give its rotation the other sign on every tick. */
function wormRules(changes = {}) {
  const worms = t.table({ body: t.list({ x: pixels }, 2).blend(), turn: t.quat() }, { predict: "owner" });
  const crawl = (worm) => {
    for (const part of worm.body) part.x += 2;
    worm.turn = yaw(yawOf(worm.turn) + 0.1);
  };
  return defineRules(gameOf({ worms }, { move: { worms: crawl }, commands: { shove: {} }, ...changes }), {
    join: (world, ctx) => void world.worms.spawn({ body: [{ x: 9 }, { x: 0 }] }, { owner: ctx.seat }),
    step(world) {
      for (const { turn } of world.worms) for (const part of "xyzw") turn[part] *= -1;
    },
    commands: {
      shove(world, _, ctx) {
        const worm = world.worms.of(ctx.seat);
        worm.body[1].x += 40;
        worm.turn = yaw(yawOf(worm.turn) + 1.5);
      },
    },
  });
}

function expectSteps(worms, [leastPx, mostPx], [leastTurn, mostTurn]) {
  const [steps, turns] = [stepsOf(worms.map(({ body }) => body[1].x)), turnsOf(worms.map(({ turn }) => turn))];
  expect(steps.filter((step) => !(step > leastPx && step < mostPx))).toEqual([]);
  expect(turns.filter((turn) => !(turn > leastTurn && turn < mostTurn))).toEqual([]);
  for (const { turn } of worms) expect(Math.hypot(...Object.values(turn))).toBeCloseTo(1, 12);
}

describe.each(PLACES)("%s", (_, open) => {
  test.each(["realtime", "lockstep"])("a worm moves on every frame in %s, for its owner too", async (mode) => {
    const { sim, match } = await open(wormRules({ mode }));
    const views = await film(sim, 60, 2500, () => [...match.view().worms]);
    for (const index of [0, 1])
      expectSteps(
        views.map((worms) => worms[index]),
        [0.4, 1.6],
        [0.02, 0.08],
      );
  });
});

test("a change of sign is no correction, a real one fades, and the replay is smooth", async () => {
  const rules = wormRules();
  const { sim, players } = await started(rules, [{ rttMs: 100 }]);
  const [{ match }] = players;
  await sim.run(2500);
  expect(match.stats.corrections).toBe(0);
  void match.command("shove");
  const worms = await film(sim, 60, 1500, () => match.view().worms.of(0));
  expectSteps(worms, [0.4, 8], [0.02, 0.35]);
  expect(worms.at(-1).body[1].x - worms.at(-1).body[0].x).toBeCloseTo(31, 1);

  const player = playReplay(rules, sim.replay());
  player.seek(10);
  player.play();
  const played = Array.from({ length: 150 }, (_, frame) => player.view((frame * 1000) / 60).worms.of(0));
  expectSteps(played, [0.9, 1.1], [0.045, 0.055]);
});
