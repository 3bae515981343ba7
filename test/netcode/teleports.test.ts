import * as current from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { BitReader } from "../../src/core/codec/bits.ts";
import { decodeDelta } from "../../src/core/protocol/decode-delta.ts";
import { emptyBaseline, nextBaseline } from "../../src/core/protocol/delta.ts";
import { encodeDelta } from "../../src/core/protocol/encode-delta.ts";
import { addTeleports, teleportsOf } from "../../src/core/world/teleports.ts";
import * as released from "../fixtures/release-1/client.js";
import { started } from "../lockstep/support.ts";
import { PLACES } from "../support/threaded.ts";
import { film } from "./measure.ts";

/** Each player's x is a whole number, and only a teleport changes it. The first release has no `teleport`. */
function hopRules(gameChanges = {}, changes = {}, { defineGame, defineRules, t } = current) {
  const hop = (world, player, by = 1) => {
    player.x += by;
    world.players.teleport?.(player);
  };
  const game = defineGame({
    name: "hop",
    seats: { min: 1, max: 4 },
    state: {
      players: t.table({ x: t.float(), ammo: t.int(0, 9).ownerOnly() }, { predict: "owner" }),
      seen: t.float(),
      ...(gameChanges.mode === "lockstep" && { players: t.table({ x: t.float() }, { predict: "owner" }) }),
    },
    input: { hop: t.press() },
    commands: { hop: {}, balk: {} },
    control: (world, input, ctx) => input.hop && hop(world, world.players.of(ctx.seat)),
    ...gameChanges,
  });
  return defineRules(game, {
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    commands: {
      hop: (world, _, ctx) => hop(world, world.players.of(ctx.seat), 3),
      balk: (world, _, ctx) => (hop(world, world.players.of(ctx.seat)), ctx.refuse("No.")),
    },
    ...changes,
  });
}

const distinct = (values) => [...new Set(values)].sort((a, b) => a - b);
const xOf = (match, seat) => match.view().players.of(seat).x;

/** Hops in `control` and then in a rule, and gives each x that anyone drew. */
async function drawnHops(sim, match, others) {
  const read = () => [match, ...others].map((viewer) => xOf(viewer, match.seat));
  match.press("hop");
  const frames = await film(sim, 100, 700, read);
  void match.command("hop");
  return distinct([...frames, ...(await film(sim, 100, 900, read))].flat());
}

describe.each(PLACES)("%s", (_, open) => {
  test.each([{}, { sendRate: 5 }, { mode: "lockstep" }, { mode: "lockstep", lockstep: { rollback: true } }])(
    "a short teleport is cut for everyone (%o)",
    async (changes) => {
      const { sim, match, other } = await open(hopRules(changes));
      expect(await drawnHops(sim, match, [other.match])).toEqual([0, 1, 4]);
    },
  );
});

test.each([{ topology: "player" }, {}])("it is cut when snapshots are lost or skipped (%o)", async (changes) => {
  const { sim, players } = await started(hopRules({}, changes), [{ rttMs: 40 }, { rttMs: 80, loss: 0.2 }]);
  await sim.run(3000);
  expect(players[1].match.topology.kind).toBe(changes.topology ?? "edge");
  expect(await drawnHops(sim, players[0].match, [players[1].match])).toEqual([0, 1, 4]);
});

test("a predicted teleport to the wrong place is corrected by a cut, and a refused one is undone", async () => {
  const step = (world) => {
    if (world.players.of(0).x === 1) world.players.of(0).x = 2;
  };
  const { sim, players } = await started(hopRules({}, { step }), [{ rttMs: 150 }]);
  const [{ match }] = players;
  match.press("hop");
  expect(distinct(await film(sim, 100, 600, () => xOf(match, 0)))).toEqual([0, 1, 2]);
  await expect(sim.until(match.command("balk"))).rejects.toThrow("No.");
  sim.world.players.of(0).x = 3;
  expect(distinct(await film(sim, 100, 400, () => xOf(match, 0))).length).toBeGreaterThan(10);
});

/** Hops every third tick, and keeps where the last seat saw that player. */
function rewinding(world, ctx) {
  const player = world.players.of(0);
  if (ctx.tick % 3 === 0) {
    player.x++;
    world.players.teleport?.(player);
  }
  world.seen = ctx.rewind(ctx.roster.at(-1).seat).players.of(0)?.x ?? 0;
}

test.each(["realtime", "lockstep"])("ctx.rewind, a late joiner and the replay cut it too, in %s", async (mode) => {
  const seen = [];
  const rules = hopRules({ mode }, { step: (world, ctx) => (rewinding(world, ctx), void seen.push(world.seen)) });
  const { sim, troubles, watched } = await started(rules, [{ rttMs: 60 }]);
  watched(await sim.join({ rttMs: 130 }));
  await sim.run(1500);
  await sim.restart();
  await sim.run(1500);
  const player = current.playReplay(rules, sim.replay());
  player.play();
  const played = Array.from({ length: 200 }, (_, frame) => player.view(frame * 7).players.of(0)?.x ?? 0);

  expect([...seen, ...played].filter((x) => x % 1)).toEqual([]);
  expect(Math.min(seen.at(-1), played.at(-1))).toBeGreaterThan(5);
  expect([troubles, verifyReplay(rules, sim.replay()).ok]).toEqual([[], true]);
});

test.each(["realtime", "lockstep"])("a released page plays a %s game that teleports", async (mode) => {
  const step = (world) => {
    world.players.of(0).x++;
    world.players.teleport?.(world.players.of(0));
  };
  const { sim, troubles, watched } = await started(hopRules({ mode }, { step }), [{}]);
  sim.openMatch = released.openMatch;
  const { match } = watched(await sim.join({ definition: hopRules({ mode }, { step }, released) }));
  await sim.run(3000);
  expect([match.status, troubles]).toEqual(["playing", []]);
  expect(sim.world.players.of(0).x - match.confirmed.players.of(0).x).toBeLessThan(5);
});

describe("a snapshot", () => {
  const { tables } = hopRules().game.layout;
  const frameOf = (...rows) => [[[0, -1, 0]], rows];
  const hopped = (row, count) => addTeleports(tables[1], row, count);
  const row = [7, 0, 5, 1];
  const encode = (last, next, existing = next) =>
    encodeDelta(tables, nextBaseline(emptyBaseline(2), 1, last), 2, next, existing);

  test("says nothing of teleports out of view, into it or before it", () => {
    expect(encode(frameOf(), frameOf(hopped(row, 3)))).toEqual(encode(frameOf(), frameOf(row)));
    expect(encode(frameOf(row), frameOf(), frameOf(hopped(row, 1)))).toEqual(
      encode(frameOf(row), frameOf(), frameOf(row)),
    );
    expect(encode(frameOf(hopped(row, 3)), frameOf(hopped([7, 1, 6, 1], 3)))).toEqual(
      encode(frameOf(row), frameOf([7, 1, 6, 1])),
    );
  });

  test.each([0, 2])("counts %d teleports of an entity that changes hands", (count) => {
    const bytes = encode(frameOf(hopped(row, 9)), frameOf(hopped([7, 1, 6, 1], 9 + count)));
    const last = nextBaseline(emptyBaseline(2), 1, frameOf(hopped(row, 1)));
    expect(teleportsOf(tables[1], decodeDelta(tables, last, new BitReader(bytes)).frame[1][0])).toBe(1 + count);
  });
});

test("a large state keeps its teleports through patches and a restart", async () => {
  const { defineGame, defineRules, t } = current;
  const game = defineGame({ name: "swarm", seats: { min: 1, max: 1 }, state: { bees: t.table({ x: t.float() }) } });
  const rules = defineRules(game, {
    setup: (world, ctx) => Array.from({ length: 8000 }, () => world.bees.spawn({ x: ctx.random() })),
    step: (world, ctx) => world.bees.teleport(world.bees.get(1 + (ctx.tick % 50))),
  });
  const sim = simulate(rules, { seed: 1 });
  await sim.join();
  await sim.run(3500);
  await sim.restart();
  await sim.run(1500);
  expect([sim.result, verifyReplay(rules, sim.replay()).ok]).toEqual([null, true]);
});
