// What `confirmed`, `view()` and the server's read-only worlds share between frames, and what they must not.
import { defineGame, defineRules, playReplay, t } from "edgetick";
import { simulate } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { RIGHT, STILL, plain } from "../support/tag.ts";

const place = { x: t.fixed(0, 4096, 1 / 16), y: t.fixed(0, 4096, 1 / 16) };

/** Five still rocks, with ids 1 to 5, share a table with the players. */
function quarry(mode = "realtime", hooks = {}) {
  const game = defineGame({
    name: "quarry",
    mode,
    seats: { min: 1, max: 4 },
    state: {
      trail: t.list(place, 9),
      things: t.table(place, { predict: "all" }),
      flags: t.table({ at: place }),
    },
    input: { move: t.stick() },
    commands: { dig: { id: t.int(0, 99) }, claim: { id: t.int(0, 99) }, mark: {} },
    control(world, { move }, ctx) {
      const me = world.things.of(ctx.seat);
      if (me) me.x += move.x * 30 * ctx.dt;
    },
  });
  return defineRules(game, {
    setup(world) {
      for (let x = 1; x <= 5; x++) world.things.spawn({ x });
      world.flags.spawn({ at: { x: 7 } });
      world.trail = [1, 2].map((x) => ({ x, y: 0 }));
    },
    join: (world, ctx) => void world.things.spawn({ x: 100 }, { owner: ctx.seat }),
    commands: {
      dig: (world, { id }) => world.things.despawn({ id }),
      claim: (world, { id }, ctx) => world.things.give({ id }, ctx.seat),
      mark: (world) => void world.trail.push({ x: 3, y: 0 }),
    },
    ...hooks,
  });
}

async function playing(rules = quarry()) {
  const sim = simulate(rules, { seed: 1 });
  const { match } = await sim.join({ rttMs: 60 });
  match.setInput(RIGHT);
  await sim.run(1000);
  const command = async (...args) => (await sim.until(match.command(...args)), sim.run(300));
  return { sim, match, command };
}

/** Writes to a view's entities as a page may, reaching them by id first or by iteration first. */
function expectFreshViews(view) {
  for (const rockOf of [({ things }) => things.get(2), ({ things }) => [...things][1]]) {
    const first = view();
    const [rock, [flag]] = [rockOf(first), first.flags];
    Object.assign(rock, { x: -1, sprite: "rock" });
    delete rock.y;
    flag.at.x = -1;
    expect([...first.things][1]).toBe(rock);
    expect(first.things.get(2)).toBe(rock);

    const second = view();
    expect(rockOf(second)).toStrictEqual({ id: 2, owner: null, key: 2, x: 2, y: 0 });
    expect([...second.flags][0].at.x).toBe(7);
    expect(rock.x).toBe(-1);
  }
}

describe.each(["realtime", "lockstep"])("in %s", (mode) => {
  test("confirmed keeps the objects of unchanged entities, and an old world stays as it was", async () => {
    const { match, command } = await playing(quarry(mode));
    const [old, unread] = [match.confirmed, (await command("mark"), match.confirmed)];
    const [before, rocks] = [plain(old), [...old.things].slice(0, 5)];
    await command("dig", { id: 2 });
    const now = [...match.confirmed.things];
    expect(now.map((thing) => rocks.indexOf(thing))).toEqual([0, 2, 3, 4, -1]);
    expect(now.every(Object.isFrozen)).toBe(true);
    expect(now[4].x).toBeGreaterThan(before.things[5].x);
    expect(plain(old)).toEqual(before);
    expect([...unread.things].map(({ id }) => id)).toEqual([1, 2, 3, 4, 5, 7]);
    expect([...match.confirmed.things]).toEqual(now);
  });

  test("what a page writes to a view does not show in the next", async () => {
    const { match } = await playing(quarry(mode));
    expectFreshViews(match.view);
    expect(match.confirmed.things.get(2).x).toBe(2);
  });
});

test("what a page writes to a replay's view does not show in the next", async () => {
  const rules = quarry();
  const { sim } = await playing(rules);
  const player = playReplay(rules, sim.replay());
  player.seek(10);
  expectFreshViews(() => player.view(0));
});

test("a write to a nested object of confirmed does not show in the next world", async () => {
  const { sim, match } = await playing();
  match.confirmed.flags.get(6).at.x = -1;
  await sim.run(100);
  expect(match.confirmed.flags.get(6).at.x).toBe(7);
});

test("a list that grows keeps the frozen objects of its other items", async () => {
  const { match, command } = await playing();
  const before = match.confirmed.trail;
  await command("mark");
  const { trail } = match.confirmed;
  expect(trail.map((point) => before.indexOf(point))).toEqual([0, 1, -1]);
  expect([trail, ...trail].every(Object.isFrozen)).toBe(true);
});

test("of(seat) follows despawns and changes of owner, in new worlds and in old ones", async () => {
  const { match, command } = await playing();
  const worlds = [];
  for (const [name, id] of [
    ["dig", 1],
    ["claim", 4],
    ["claim", 3],
    ["dig", 3],
  ]) {
    match.confirmed.things.of(0);
    await command(name, { id });
    worlds.push(match.confirmed, match.view());
  }
  expect(worlds.map(({ things }) => things.of(0).id)).toEqual([7, 7, 4, 4, 3, 3, 4, 4]);
  expect([null, -1, 1].map((seat) => match.confirmed.things.of(seat))).toEqual([undefined, undefined, undefined]);
});

test("bots, visibility functions and ctx.rewind get one object for a still entity, tick after tick", async () => {
  const seen = { bot: [], interest: [], rewind: [] };
  const rules = quarry("realtime", {
    bot: (world) => void seen.bot.push(world.things.get(2)),
    interest: { things: (thing) => thing.id !== 2 || seen.interest.push(thing) },
    step: (_, ctx) => void seen.rewind.push(ctx.rewind(0).things.get(2)),
  });
  const { sim } = await playing(rules);
  (await sim.join()).match.disconnect();
  await sim.run(5000);
  for (const rocks of Object.values(seen)) {
    expect(rocks.length).toBeGreaterThan(10);
    expect(new Set(rocks.slice(-10)).size).toBe(1);
  }
});

test("a table works behind a deep proxy, as in Vue's reactive", async () => {
  const reactive = (value) =>
    typeof value === "object" && Object.isExtensible(value)
      ? new Proxy(value, { get: (target, key, receiver) => reactive(Reflect.get(target, key, receiver)) })
      : value;
  const { match } = await playing();
  for (const world of [match.confirmed, match.view()]) {
    const { things } = reactive({ things: world.things });
    expect([things.size, things.get(2).x, things.of(0).id, [...things].length]).toEqual([6, 2, 7, 6]);
    expect(plain(things)).toEqual(plain(world.things));
  }
});

test("structuredClone copies each table's entities", async () => {
  const { match } = await playing();
  for (const world of [match.confirmed, match.view()])
    expect(structuredClone(world).things).toEqual({ entities: [...world.things] });
});

test("two worlds are deeply equal when their data is", async () => {
  const { sim, match } = await playing();
  const early = match.confirmed;
  const other = (await sim.join()).match;
  match.setInput(STILL);
  await sim.run(1000);
  expect(other.confirmed).toEqual(match.confirmed);
  expect(early.things).not.toEqual(match.confirmed.things);
});
