import { defineBackend, defineGame, defineRules, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { isSameData } from "../../client/react/same-data.ts";
import { changeBits } from "../../src/core/codec/plan-change.ts";
import { fits } from "../../src/core/replay/check-values.ts";
import { compileField } from "../../src/core/schema/compile.ts";
import { STATE, STRICT, pack, unpack } from "../../src/core/schema/pack.ts";
import { recapture, track } from "../../src/core/world/tracking/tracked-value.ts";
import { wholeOptions } from "../../src/matchmaking/game-options.ts";
import { PLACES } from "../support/threaded.ts";

const SIZE = 65_536;
const bytes = (...values) => Uint8Array.from(values);
const few = t.bytes(4);

function digRules(changes = {}, terrain = t.bytes(SIZE)) {
  const game = defineGame({
    name: "dig",
    seats: { min: 1, max: 2 },
    options: { level: few.default(bytes(1, 200)) },
    state: { terrain, diggers: t.table({ bag: few }, { predict: "owner" }) },
    input: { grab: t.press() },
    commands: { paint: { at: t.int(0, SIZE), paint: few } },
    events: { painted: { paint: few } },
    control(world, { grab }, ctx) {
      if (grab) world.diggers.of(ctx.seat).bag[0] = world.terrain[0] + ctx.options.level.at(-1);
    },
    ...changes,
  });
  return defineRules(game, {
    setup: (world) => void (world.terrain = new Uint8Array(SIZE).map((_, at) => at * 7 + 5)),
    join: (world, ctx) => void world.diggers.spawn({ bag: ctx.options.level }, { owner: ctx.seat }),
    commands: {
      paint(world, { at, paint }, ctx) {
        world.terrain.set(paint, at);
        world.diggers.of(ctx.seat).bag[1] = paint[0];
        if (paint[0] === 13) return ctx.refuse("Unlucky.");
        ctx.emit("painted", { paint });
      },
    },
  });
}

describe.each(PLACES)("%s", (_, open) => {
  test.each(["realtime", "lockstep"])("bytes pass through options, commands, state and events in %s", async (mode) => {
    const { sim, match, other } = await open(digRules({ mode }));
    const heard = [];
    match.on("painted", ({ paint }) => heard.push(paint));
    await sim.until(match.command("paint", { at: 254, paint: bytes(255, 0, 128) }));
    await expect(sim.until(match.command("paint", { at: 255, paint: bytes(13) }))).rejects.toThrow("Unlucky.");
    match.press("grab");
    await sim.run(mode === "realtime" ? 60 : 400);
    expect(match.view().diggers.of(1).bag).toEqual(bytes(205, 255));
    await sim.run(400);

    expect([match.options.level, heard]).toEqual([bytes(1, 200), [bytes(255, 0, 128)]]);
    expect(other.match.view().terrain.subarray(254, 257)).toEqual(bytes(255, 0, 128));
    expect(isSameData(match.view().terrain, sim.world.terrain)).toBe(true);
    expect(match.view().terrain).toBe(match.view().terrain);
  });
});

test("they survive a restart and a deploy that resizes them, and the replay verifies", async () => {
  const [rules, larger] = [digRules(), digRules({}, t.bytes(2 * SIZE))];
  const sim = simulate(rules, { seed: 1, options: { level: bytes(9, 8) } });
  const { match } = await sim.join();
  await sim.until(match.command("paint", { at: SIZE - 1, paint: bytes(77) }));
  await sim.restart();
  await sim.run(1000);
  expect([match.options.level, match.confirmed.terrain.at(-1)]).toEqual([bytes(9, 8), 77]);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
  await sim.restart(larger);
  expect([sim.world.terrain.length, sim.world.terrain.at(-1)]).toEqual([SIZE, 77]);
});

test("they pass to and from the backend", async () => {
  const game = defineGame({
    name: "echo",
    seats: { min: 1, max: 1 },
    state: { got: t.list(few, 4) },
    profile: { skin: few },
    calls: { flip: { send: { data: few }, answer: { data: few } } },
    signals: { note: { data: few } },
  });
  const rules = defineRules(game, {
    join(world, ctx) {
      world.got.push(ctx.profile.skin);
      ctx.call("flip", { data: bytes(1, 255) });
    },
    answers: { flip: (world, { data }) => void world.got.push(data.subarray(0)) },
    signals: { note: (world, { data }) => void world.got.push(data.subarray(1)) },
  });
  const backend = defineBackend(rules, {
    join: async () => ({ profile: { skin: bytes(7) } }),
    calls: { flip: async ({ data }) => ({ data: data.subarray(0).reverse() }) },
  });
  const sim = simulate(rules, { backend });
  await sim.join();
  await sim.run(2500);
  await sim.until(sim.signal("note", { data: bytes(3, 4) }));
  expect(sim.world.got).toEqual([bytes(7), bytes(255, 1), bytes(4)]);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});

test("in JSON they are an array, and what JSON.stringify makes of them is taken too", () => {
  for (const level of [[3, 255], JSON.parse(JSON.stringify(bytes(3, 255)))])
    expect(wholeOptions(digRules().game, { level })).toEqual({ level: [3, 255] });
});

test.each([["ab"], [null], [[256]], [[0.5]], [["1"]], [{ a: 1 }], [new ArrayBuffer(2)], [new Int8Array(2)]])(
  "%o is refused",
  (value) => {
    expect(() => pack(compileField(few), value, STRICT)).toThrow("not a Uint8Array");
  },
);

test("a few changed bytes cost a few pages and a few dozen bytes", () => {
  const type = compileField(t.bytes(SIZE));
  const known = track(type, pack(type, new Uint8Array(SIZE), STATE));
  expect(recapture(type, known.value, known)).toBe(known);
  for (const at of [3, 30_000, SIZE - 1]) known.value[at] = 200;
  const { packed, value } = recapture(type, known.value, known);
  expect(value).toBe(known.value);
  expect(packed.filter((page, index) => page !== known.packed[index])).toHaveLength(3);
  expect(changeBits(type, known.packed, packed, true) / 8).toBeLessThan(32);
});

test("an array of any other length is captured whole, up to the limit", () => {
  const type = compileField(t.bytes(600));
  const lengths = [0, 1, 5, 255, 256, 257, 512, 600];
  for (const [from, to] of lengths.flatMap((one) => lengths.map((other) => [one, other]))) {
    const { packed } = recapture(
      type,
      new Uint8Array(to + 1).subarray(1),
      track(type, pack(type, new Uint8Array(from), STATE)),
    );
    expect([unpack(type, packed).length, fits(type, packed)]).toEqual([to, true]);
  }
  expect(() => pack(type, new Uint8Array(601), STATE)).toThrow("has length 601, over its limit of 600");
  expect(fits(type, [[1], [2]])).toBe(false);
});
