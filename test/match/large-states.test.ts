// A write and a replay cost what changed, however large the state is.
import { defineGame, defineRules, playReplay, t } from "edgetick";
import { checkDeterminism, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { decodeReplay } from "../../src/core/formats/replay-file.ts";
import { replayFromRows } from "../../src/core/formats/replay-writer.ts";
import { rowKey } from "../../src/core/formats/rows.ts";
import { encodeChunk, recordsOf, shortHash } from "../../src/core/formats/segment.ts";
import { startOf } from "../../src/core/replay/rerun.ts";
import { hashState } from "../../src/core/simulation/state-hash.ts";
import * as released from "../fixtures/release-1/client.js";
import { encodeStoredV1 } from "../support/format-1.ts";
import { codeOf, host, segmentsOf, stored } from "./support.ts";

const many = (length, make) => Array.from({ length }, (_, index) => make(index));

/** Its bulk is hidden, so that the test spends no time on sending it. */
function bulky({ setup, step }, gameChanges = {}, library = { defineGame, defineRules, t }) {
  const { int, list, string, table } = library.t;
  const game = library.defineGame({
    name: "bulky",
    tickRate: 2,
    seats: { min: 1, max: 2 },
    state: { units: table({ x: int(0, 1e6) }).ownerOnly() },
    commands: { poke: {} },
    timers: { ring: { n: int(0, 1e6) } },
    ...gameChanges,
  });
  const secret = { tiles: list(int(0, 15), 65_536), text: string(1e6) };
  return library.defineRules(game, { secret, setup, step, commands: { poke() {} }, timers: { ring() {} } });
}

const spawn = (count) => (world) => void many(count, (x) => world.units.spawn({ x }));
const KINDS = {
  entities: { setup: spawn(20_000), step: (world, ctx) => world.units.get(1 + ((ctx.tick * 97) % 9000)).x++ },
  "a list": {
    setup: (_, ctx) => void (ctx.secret.tiles = many(65_536, (index) => (index * 7) % 16)),
    step: (_, ctx) => void (ctx.secret.tiles[(ctx.tick * 997) % 65_536] = ctx.tick % 16),
  },
  "a string": {
    setup: (_, ctx) => void (ctx.secret.text = many(20_000, String).join()),
    step: (_, ctx) => void (ctx.secret.text += "!"),
  },
  timers: {
    setup: (_, ctx) => void many(9000, (n) => ctx.after(1 + n, "ring", { n })),
    step: (_, ctx) => ctx.after(5000, "ring", { n: ctx.tick }),
  },
};

/** Collects the size of each row that is written from now on. */
function watchWrites({ object: { rows } }) {
  const sizes = [];
  rows.set = (key, bytes) => (sizes.push(bytes.length), Map.prototype.set.call(rows, key, bytes));
  return sizes;
}

async function playing(rules) {
  const sim = host(rules);
  const ada = await sim.join();
  await sim.run(2000);
  return { sim, ada };
}

function expectRecoverable(sim) {
  const { state } = stored(sim).simulation;
  expect(JSON.stringify(state)).toBe(JSON.stringify(decodeReplay(replayFromRows(sim.object.rows)).at(-1).state));
  expect(verifyReplay(sim.object.rules, sim.replay())).toEqual({ ok: true, ticks: sim.tick });
}

test.each(Object.keys(KINDS))(
  "with %s lightly edited, a second costs one small row, across a restart",
  async (kind) => {
    const { sim } = await playing(bulky(KINDS[kind]));
    const { storedBytes } = sim;
    const sizes = watchWrites(sim);
    await sim.run(25_000);
    await sim.restart();
    await sim.run(25_000);
    expect(sizes.length).toBeLessThanOrEqual(52);
    expect(Math.max(...sizes)).toBeLessThan(3500);
    expect([segmentsOf(sim).length, sim.object.lastSegmentRows.size]).toEqual([3, 2]);
    expect(sim.replay().length).toBeLessThan(storedBytes + 10_000);
    expectRecoverable(sim);
  },
);

test("a state that keeps changing has one row a second, and one that comes to rest gets a keyframe", async () => {
  const step = (world, ctx) => ctx.tick < 30 && [...world.units].forEach((unit) => unit.x++);
  const { sim } = await playing(bulky({ setup: spawn(6000), step }));
  const sizes = watchWrites(sim);
  await sim.run(10_000);
  expect([sizes.length, [...sim.object.rows.keys()]]).toEqual([10, [rowKey(0, 0)]]);
  await sim.run(10_000);
  expect(sizes.at(-1)).toBeLessThan(2000);
  expectRecoverable(sim);
});

test("patches that keep growing give way to a new keyframe, and a segment keeps only one", async () => {
  const step = (world, ctx) => void many(100, (n) => world.units.get(1 + ((ctx.tick * 100 + n) % 6000)).x++);
  const { sim } = await playing(bulky({ setup: spawn(6000), step }));
  const { storedBytes } = sim;
  const sizes = watchWrites(sim);
  await sim.run(50_000);
  expect(sizes.length).toBeGreaterThan(52);
  expect(sizes.reduce((total, size) => total + size) / 50).toBeLessThan(storedBytes / 3);
  expect(sim.object.rows.size).toBe(2 * segmentsOf(sim).length);
  expectRecoverable(sim);
});

test("a deploy stores the large state that it starts from once", async () => {
  const versions = [1, 2].map((version) => bulky(KINDS.entities, { version }));
  const { sim, ada } = await playing(versions[0]);
  const sizes = watchWrites(sim);
  await sim.restart(versions[1]);
  await ada.rejoin();
  await sim.run(10_000);
  expect(sizes.filter((size) => size > 3000)).toHaveLength(1);
  expect(verifyReplay(versions, sim.replay())).toEqual({ ok: true, ticks: sim.tick });
});

test("a state that grows past the limit by small patches ends its match", async () => {
  const game = defineGame({
    name: "hoard",
    mode: "turns",
    seats: { min: 1, max: 1 },
    state: {},
    commands: { add: {} },
  });
  const add = (_world, _command, ctx) => void ctx.secret.pages.push("€".repeat(200_000));
  const setup = (_world, ctx) => void (ctx.secret.pages = many(25, (page) => `${page}`.padEnd(200_000, "€")));
  const { sim, ada } = await playing(
    defineRules(game, { secret: { pages: t.list(t.string(200_000), 99) }, setup, commands: { add } }),
  );
  await sim.until(ada.match.command("add"));
  expect(sim.object.lastSegmentRows.size).toBe(17);
  await expect(sim.until(ada.match.command("add"))).rejects.toMatchObject({ code: "ended" });
  expect([ada.match.result.reason, sim.secret.pages.length]).toEqual([expect.stringContaining("over the limit"), 26]);
});

test("a match whose keyframe is damaged or missing is refused", async () => {
  const { sim } = await playing(bulky(KINDS.timers));
  const key = rowKey(0, 0, "keyframe:");
  sim.object.rows.get(key)[99] ^= 1;
  expect(codeOf(() => stored(sim))).toBe("cannot_open");
  sim.object.rows.delete(key);
  expect(() => stored(sim)).toThrow("keyframe 0 is missing");
});

test("a large match that the release stored plays on, and its replay verifies with both hashes", async () => {
  const rules = bulky(KINDS.entities);
  const { sim } = await playing(rules);
  await sim.restart();
  const [segment] = segmentsOf(sim);
  const rerun = startOf(rules, segment, undefined);
  const records = recordsOf(segment).map(([one]) => (rerun.advance(one), [one, shortHash(hashState(rerun.state, 1))]));
  expect(records).not.toEqual(recordsOf(segment));
  const row = encodeStoredV1({ ...segment, hashVersion: 1, chunks: [encodeChunk(records)] }, stored(sim).room);
  sim.object.rows.clear();
  sim.object.rows.set(rowKey(0, 0), row);
  await sim.run(5000);
  expect(verifyReplay(rules, sim.replay())).toEqual({ ok: true, ticks: sim.tick });
  // A reconnection rewrote the old segment before the next began. Had it not, the match would have rows of both versions.
  sim.object.rows.set(rowKey(0, 0), row);
  expect(segmentsOf(sim).map(({ hashVersion }) => hashVersion)).toEqual([1, 2]);
  expect(checkDeterminism(rules, sim.replay())).toEqual({ ok: true, ticks: sim.tick });
  expect(verifyReplay(rules, replayFromRows(sim.object.rows, 1))).toMatchObject({ ok: true });
});

test("a version 1 replay of a long, large match keeps every record within its size, and the release plays it", async () => {
  const parts = {
    setup(world, ctx) {
      ctx.secret.text = "€".repeat(300_000);
      spawn(100)(world);
    },
    step: (world) => world.units.get(1).x++,
  };
  const rules = bulky(parts, { mode: "turns", tickRate: 1 });
  const { sim, ada } = await playing(rules);
  for (let move = 0; move < 700; move++) await sim.until(ada.match.command("poke"));
  const bytes = replayFromRows(sim.object.rows, 1);
  expect(segmentsOf(sim).length * 900_000).toBeGreaterThan(30e6);
  expect([bytes[4], bytes.length < 25e6, sim.replay().length < 1e6]).toEqual([1, true, true]);
  expect(verifyReplay(rules, bytes)).toEqual({ ok: true, ticks: sim.tick });
  const oldRules = bulky(parts, { mode: "turns", tickRate: 1 }, released);
  for (const player of [released.playReplay(oldRules, bytes), playReplay(rules, sim.replay())]) {
    player.seek(player.lastTick);
    expect(player.view(0).units.get(1).x).toBe(sim.world.units.get(1).x);
  }
});
