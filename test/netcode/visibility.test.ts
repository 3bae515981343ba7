import { defineGame, defineRules, grid, t } from "edgetick";
import { simulate } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { sessionOf } from "../../client/session/internals.ts";
import { tagRules } from "../support/tag.ts";
import { film, seeds } from "./measure.ts";

const coordinate = () => t.fixed(0, 2000, 1 / 16);
const game = (changes = {}) =>
  defineGame({
    name: "fog",
    seats: { min: 1, max: 4 },
    teams: ["red", "blue"],
    state: {
      players: t.table({
        x: coordinate(),
        y: coordinate(),
        ammo: t.int(0, 9999).ownerOnly(),
        plan: t.list(t.string(9), 9).teamOnly(),
      }),
      rocks: t.table({ x: coordinate(), y: coordinate(), size: t.int(0, 9999) }),
      cards: t.table({ face: t.int(0, 9999) }).ownerOnly(),
      scores: t.table({ points: t.int(0, 99) }),
    },
    events: { ping: { n: t.int(0, 9999) } },
    ...changes,
  });
const NINE_CELLS = grid({ cellSize: 100, around: "players" });

/** Seats 0 and 2 are red and 1 is blue, all in the cell from 500 to 600. `act` runs within the next tick. */
async function match(changes = {}, gameChanges = {}, seed = 1, log?) {
  const pending = [];
  const rules = defineRules(game(gameChanges), {
    join(world, ctx) {
      world.players.spawn({ x: 550, y: 550, ammo: 9, plan: ["go"] }, { owner: ctx.seat });
      world.cards.spawn({ face: 1 }, { owner: ctx.seat });
    },
    step: (world, ctx) => pending.splice(0).forEach((work) => work(world, ctx)),
    interest: NINE_CELLS,
    ...changes,
  });
  const sim = simulate(rules, { seed, log });
  const players = [];
  for (const team of ["red", "blue", "red"]) players.push(await sim.join({ team }));
  const act = async (work) => (pending.push(work), sim.run(120));
  return { sim, players, spectator: await sim.watch(), act };
}

describe("changes no byte", () => {
  async function bytesSeen(variant, tamper, seed = 1, interest = NINE_CELLS) {
    const step = (world, ctx) => {
      if (ctx.tick === 2) for (const x of [560, 1500]) world.rocks.spawn({ x, y: 550 });
      for (const player of world.players) player.x += 0.25;
      if (world.players.size === 3) tamper(world, ctx, variant * ctx.tick * ctx.tick);
    };
    const { sim, players, spectator } = await match({ step, interest, secret: { roll: t.float() } }, {}, seed);
    const tapped = [players[0], players[1], spectator].map(({ link }) => {
      const bytes = [];
      link.tap((message) => bytes.push(...message));
      return bytes;
    });
    await sim.run(1000);
    // A resumed connection's first snapshot passes through the same filter.
    for (const { link } of [players[0], spectator]) link.cut();
    await sim.run(1000);
    return { red: tapped[0], blue: tapped[1], spectator: tapped[2] };
  }

  test.each([
    ["an owner-only field", (world, _ctx, n) => (world.players.of(1).ammo = n % 9999), true],
    ["a team-only field", (world, _ctx, n) => (world.players.of(1).plan = Array(n % 9).fill(`${n % 99}`)), true],
    ["an entity of an owner-only table", (world, _ctx, n) => (world.cards.of(1).face = n % 9999), true],
    ["an event for another seat", (_world, ctx, n) => n && ctx.emit("ping", { n: 5 }, { seat: 1 }), true],
    [
      "an entity outside the nine cells",
      (world, _ctx, n) => Object.assign([...world.rocks][1], { size: n % 9999, x: 1000 + (n % 999) }),
      false,
    ],
    ["secret state", (_world, ctx, n) => (ctx.secret.roll = n), false],
  ])("for %s", async (_name, tamper, blueSeesIt) => {
    const [calm, busy] = [await bytesSeen(0, tamper), await bytesSeen(1, tamper)];
    expect(busy.red.length).toBeGreaterThan(300);
    expect(busy.red).toEqual(calm.red);
    expect(busy.spectator).toEqual(calm.spectator);
    expect(busy.blue.join() !== calm.blue.join()).toBe(blueSeesIt);
  });

  test("for a long entity that stays out of reach, though one whose end is in reach is seen", async () => {
    const rocks = ({ x, y, size }) => ({ min: [x - size, y], max: [x, y] });
    const interest = grid({ cellSize: 100, around: "players", bounds: { rocks } });
    const stretch = (longest) => (world, _ctx, n) => ([...world.rocks][1].size = n && longest - (n % 700));
    const [calm, far, near] = [
      await bytesSeen(0, stretch(0), 1, interest),
      await bytesSeen(1, stretch(800), 1, interest),
      await bytesSeen(1, stretch(1500), 1, interest),
    ];
    expect(far).toEqual(calm);
    expect(near.red).not.toEqual(calm.red);
    expect(near.spectator).toEqual(calm.spectator);
  });

  test("for the seed", async () => {
    const roll = (_world, ctx) => (ctx.secret.roll = ctx.random());
    // The others reconnect after a random pause, so only the time before that can be compared.
    const early = async (seed) => (await bytesSeen(0, roll, seed)).blue.slice(0, 80);
    expect(await early(1)).toEqual(await early(2));
  });
});

test("hidden fields go to their owner or team, and a spectator gets none", async () => {
  const { players, spectator } = await match({
    interest: grid({ cellSize: 100, around: "players", spectators: "all" }),
  });
  const known = ({ match: { confirmed } }) =>
    [...confirmed.players].map((player) => ["ammo", "plan"].filter((name) => name in player).join());
  expect(players.map(known)).toEqual([
    ["ammo,plan", "", "plan"],
    ["", "ammo,plan", ""],
    ["plan", "", "ammo,plan"],
  ]);
  expect(known(spectator)).toEqual(["", "", ""]);
  expect([...players, spectator].map(({ match: { confirmed } }) => confirmed.cards.size)).toEqual([1, 1, 1, 0]);
});

test("a seat sees the nine cells, what it owns, and tables with no position", async () => {
  const { players, spectator, act } = await match();
  await act((world) => {
    for (const [x, y] of [
      [400, 400],
      [699.9, 699.9],
      [399.9, 550],
      [550, 700],
    ])
      world.rocks.spawn({ x, y });
    world.rocks.spawn({ x: 1900, y: 0 }, { owner: 0 });
    world.scores.spawn();
  });
  const xsOf = ({ match: { confirmed } }) => [...confirmed.rocks].map(({ x }) => Math.floor(x));
  expect([players[0], players[1], spectator].map(xsOf)).toEqual([[400, 699, 1900], [400, 699], []]);
  expect(spectator.match.confirmed.scores.size).toBe(1);
});

test("a client can tell leaving its view from despawning, even when only the viewer moved", async () => {
  const { players, act } = await match();
  const [{ match: ada }] = players;
  const removals = [];
  ada.onRemove(({ table, entity, reason }) => table === "rocks" && removals.push([entity.size, reason]));
  await act((world) => [1, 2].forEach((size) => world.rocks.spawn({ x: 450, y: 550, size })));
  await act((world) => world.rocks.despawn([...world.rocks][0]));
  await act((world) => (world.players.of(0).x = 650));
  await act((world) => ([...world.rocks][0].size = 3));
  expect([removals, ada.confirmed.rocks.size]).toEqual([
    [
      [1, "despawned"],
      [2, "hidden"],
    ],
    0,
  ]);
  await act((world) => (world.players.of(0).x = 550));
  expect([...ada.confirmed.rocks]).toMatchObject([{ x: 450, y: 550, size: 3 }]);
});

test("an author's visibility function narrows the grid", async () => {
  const behindNoWall = (rock, world, { seat }) => seat !== null && rock.x < world.players.of(seat).x + 10;
  const { players, act } = await match({ interest: [NINE_CELLS, { rocks: behindNoWall }] });
  await act((world) => [100, 500, 600].forEach((x) => world.rocks.spawn({ x, y: 550 })));
  expect([...players[0].match.confirmed.rocks].map(({ x }) => x)).toEqual([500]);
});

test("bounds of the wrong shape end the match, with the cause", async () => {
  const interest = grid({ cellSize: 100, around: "players", bounds: { rocks: ({ x, y }) => [x, y, x, y] } });
  const { sim, players, act } = await match({ interest }, {}, 1, () => {});
  await act((world) => world.rocks.spawn());
  await sim.run(500);
  expect(players[0].match.status).toBe("ended");
  expect(sim.result.reason).toContain("interest.bounds.rocks must return { min, max }");
});

test("a bounds function that throws is named, and its stack is logged", async () => {
  const logs = [];
  const bounds = { rocks: ({ corners }) => corners[0] };
  const interest = grid({ cellSize: 100, around: "players", bounds });
  const { sim, act } = await match({ interest }, {}, 1, (line) => logs.push(line));
  await act((world) => world.rocks.spawn());
  await sim.run(500);
  expect(sim.result.reason).toContain("in interest.bounds.rocks(): Cannot read properties of undefined");
  expect(logs[0].split("\n")[2]).toContain("visibility.test.ts");
});

test("a visibility function that throws ends the match, and its players are told", async () => {
  const rules = tagRules({}, { interest: { bullets: () => JSON.parse("{") } });
  const sim = simulate(rules, { log: () => {} });
  const [ada, bob] = [await sim.join(), await sim.join()];
  await sim.run(200);
  ada.match.press("fire");
  await sim.run(500);
  expect([ada, bob].map(({ match: { status, result } }) => [status, result.outcome])).toEqual([
    ["ended", "error"],
    ["ended", "error"],
  ]);
  expect(sim.result.reason).toContain("in interest.bullets(): ");
});

describe("an event", () => {
  test("goes to everyone, a seat, a team, or whoever sees an entity", async () => {
    const { players, spectator, act } = await match();
    const heard = [...players, spectator].map(({ match: one }) => {
      const numbers = [];
      one.on("ping", ({ n }) => numbers.push(n));
      return numbers;
    });
    await act((world) => (world.players.of(2).x = 1500));
    await act((world, ctx) => {
      ctx.emit("ping", { n: 1 });
      ctx.emit("ping", { n: 2 }, { seat: 1 });
      ctx.emit("ping", { n: 3 }, { team: "red" });
      const rock = world.rocks.spawn({ x: 1450, y: 550 });
      world.rocks.despawn(rock);
      ctx.emit("ping", { n: 4 }, { seeing: rock });
    });
    expect(heard).toEqual([[1, 3], [1, 2], [1, 3, 4], [1]]);
  });

  test("of an entity that was born and gone between two sends arrives, and the entity does not", async () => {
    const step = (world, ctx) => {
      if (ctx.tick === 61) ctx.emit("ping", { n: 7 }, { seeing: world.rocks.spawn({ x: 550, y: 550 }) });
      if (ctx.tick === 63) world.rocks.despawn([...world.rocks][0]);
    };
    const { sim, players } = await match({ step }, { sendRate: 5 });
    const log = [];
    players[0].match.on("ping", ({ n }, { tick }) => log.push([n, tick]));
    players[0].match.onRemove((removal) => log.push(removal));
    await sim.run(2500);
    expect(log).toEqual([[7, 61]]);
  });

  test("fires after its tick's state, and is held until there is a listener", async () => {
    const join = (world, ctx) => {
      world.shots = 5;
      ctx.emit("fired", { seat: ctx.seat });
    };
    const sim = simulate(tagRules({}, { join }));
    const { match: ada } = await sim.join({ rttMs: 50 });
    await sim.run(500);
    const log = [];
    ada.on("fired", () => log.push(ada.confirmed.shots));
    ada.on("heard", ({ text }) => log.push(ada.confirmed.said.includes(text)));
    await sim.until(ada.command("say", { text: "hi" }));
    expect(log).toEqual([5, true]);
  });

  test.each([
    ["a stall, whose snapshots are dropped", (link) => link.stall(4000)],
    ["a cut", (link) => link.cut(3000)],
  ])("arrives once and in order after %s", async (_name, disturb) => {
    const step = (_world, ctx) => ctx.emit("heard", { text: `${ctx.tick}` });
    const sim = simulate(tagRules({}, { step }), { seed: 1 });
    const [ada] = [await sim.join({ rttMs: 100, jitterMs: 10 }), await sim.join()];
    const ticks = [];
    ada.match.on("heard", ({ text }) => ticks.push(Number(text)));
    await sim.run(1000);
    const [{ snapshots }, from] = [ada.match.stats, sim.tick];
    disturb(ada.link);
    await sim.run(6000);
    expect(ticks).toEqual(seeds(ada.match.tick - ticks[0] + 1).map((nth) => ticks[0] + nth - 1));
    expect(sim.tick - ada.match.tick).toBeLessThan(4);
    expect(ada.match.stats.snapshots - snapshots).toBeLessThan(sim.tick - from - 60);
  });
});

test("a client that talks but never reads is sent a bounded amount, and is then closed", async () => {
  const sim = simulate(tagRules(), { seed: 1 });
  const [ada, bob] = [await sim.join({ rttMs: 50 }), await sim.join()];
  const { environment, link } = sessionOf(ada.match);
  await sim.run(1000);
  // Its own silence timer would reconnect it, so that is held off.
  link.poll = () => Infinity;
  await sim.run(100);
  const closes = [];
  const [{ snapshots }, startedAt] = [ada.match.stats, environment.now()];
  bob.match.onRoster(([first]) => first.connected || closes.push(environment.now() - startedAt));
  ada.link.stall(17_000, "down");
  const lags = await film(sim, 10, 17_000, () => sim.tick - bob.match.tick);
  await sim.run(10);
  expect(Math.max(...lags)).toBeLessThanOrEqual(1);
  expect(ada.match.stats.snapshots - snapshots).toBeLessThan(50);
  expect(closes[0]).toBeGreaterThan(14_000);
});

test("the join hook's changes to other entities are in the newcomer's first snapshot", async () => {
  const join = (world, ctx) => {
    for (const player of world.players) player.mark++;
    world.players.spawn({}, { owner: ctx.seat });
  };
  const sim = simulate(tagRules({ control() {} }, { join }));
  await sim.join();
  const { match: bob } = await sim.join({ rttMs: 80 });
  expect([...bob.confirmed.players].map(({ mark }) => mark)).toEqual([1, 0]);
});
