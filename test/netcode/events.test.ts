// Who hears an event, and which predicted event a confirmed one stands for.
import { defineGame, defineRules, grid, t } from "edgetick";
import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";

const LINK = { rttMs: 200 };
const place = () => ({ x: t.fixed(0, 4000, 1), y: t.fixed(0, 4000, 1) });

/** A bomb's fuse burns in `move`, and it emits its label as it goes off. */
function bombRules(predict, changes = {}) {
  const game = defineGame({
    name: "bombs",
    seats: { min: 1, max: 4 },
    teams: ["red", "blue"],
    state: {
      players: t.table({ ...place(), trail: t.list(t.int(0, 9), 2) }),
      bombs: t.table({ ...place(), label: t.int(0, 9), fuse: t.int(0, 999) }, { predict }),
    },
    input: { drop: t.press(), fuse: t.int(0, 999) },
    events: { bang: { label: t.int(0, 9) } },
    control(world, { drop, fuse }, ctx) {
      if (drop) world.bombs.spawn({ label: 9, fuse }, { owner: ctx.seat });
    },
    move: {
      bombs(bomb, world, ctx) {
        if (--bomb.fuse > 0) return;
        ctx.emit("bang", { label: bomb.label });
        world.bombs.despawn(bomb);
      },
    },
  });
  return defineRules(game, { join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }), ...changes });
}

async function listener(sim, options = {}) {
  const player = await sim.join({ ...LINK, ...options });
  const heard = [];
  player.match.on("bang", ({ label }, { onCancel }) => {
    heard.push(label);
    onCancel(() => heard.push(-label));
  });
  return { ...player, heard };
}

test.each(["owner", "all"])("an unforeseen event is not taken for another entity's (predict: %s)", async (predict) => {
  const sim = simulate(bombRules(predict));
  const { heard } = await listener(sim);
  sim.world.bombs.spawn({ label: 1, fuse: 60 }, { owner: 0 });
  const { id } = sim.world.bombs.spawn({ label: 2, fuse: 900 }, { owner: 0 });
  while (heard.length === 0) await sim.run(5);
  sim.world.bombs.get(id).fuse = 1;
  await sim.run(2000);
  expect(heard).toEqual([1, 2]);
});

test.each(["owner", "all"])(
  "nor for that of an entity that is itself only predicted (predict: %s)",
  async (predict) => {
    const sim = simulate(bombRules(predict));
    const { match, heard } = await listener(sim);
    const { id } = sim.world.bombs.spawn({ label: 2, fuse: 900 }, { owner: 0 });
    await sim.run(2000);
    match.setInput({ fuse: 2 });
    match.press("drop");
    while (heard.length === 0) await sim.run(5);
    sim.world.bombs.get(id).fuse = 1;
    await sim.run(2000);
    expect(heard).toEqual([9, 2]);
  },
);

test.each([1, 3, 6, 9, 20])("a predicted spawn that goes off after %i ticks is heard once", async (fuse) => {
  const sim = simulate(bombRules("owner"));
  const { match, heard } = await listener(sim);
  await sim.run(2000);
  match.setInput({ fuse });
  match.press("drop");
  await sim.run(3000);
  expect(heard).toEqual([9]);
});

test("an event from a shared entity out of sight is heard, and no byte says which entity it was", async () => {
  async function run(which) {
    const sim = simulate(bombRules("all", { interest: grid({ cellSize: 100, around: "players" }) }));
    const { link, heard } = await listener(sim);
    const bytes = [];
    link.tap((message) => bytes.push([...message]));
    for (const index of [0, 1]) sim.world.bombs.spawn({ x: 3000, label: 5, fuse: index === which ? 10 : 900 });
    await sim.run(2000);
    return { heard, bytes };
  }
  const first = await run(0);
  expect(first.heard).toEqual([5]);
  expect(await run(1)).toEqual(first);
});

test("an audience of several parts takes in those who meet them all", async () => {
  const step = (world, ctx) => {
    if (ctx.tick !== 90) return;
    const seeing = world.players.of(0);
    world.players.of(2).x = 3000;
    ctx.emit("bang", { label: 1 }, { team: "red", seeing });
    ctx.emit("bang", { label: 2 }, { seat: 1, seeing });
    ctx.emit("bang", { label: 3 }, { seat: 0, team: "blue" });
  };
  const sim = simulate(bombRules("all", { step, interest: grid({ cellSize: 100, around: "players" }) }));
  const players = [];
  for (const team of ["red", "blue", "red"]) players.push(await listener(sim, { team }));
  await sim.run(4000);
  expect(players.map(({ heard }) => heard)).toEqual([[1], [2], []]);
});

test("an entity may be an audience while it holds a value that the rule has yet to trim", async () => {
  const step = (world, ctx) => {
    const me = world.players.of(0);
    me.trail.push(1);
    ctx.emit("bang", { label: 1 }, { seeing: me });
    if (me.trail.length > 2) me.trail.shift();
  };
  const sim = simulate(bombRules("all", { step }));
  const { heard } = await listener(sim);
  await sim.run(1000);
  expect(sim.result).toBeNull();
  expect(heard.length).toBeGreaterThan(20);
});

test("an event with no audience asks no visibility function about an entity that has gone", async () => {
  const interest = { bombs: (bomb, world) => world.bombs.get(bomb.id).fuse > 0 };
  const sim = simulate(bombRules("all", { interest }));
  const { heard } = await listener(sim);
  sim.world.bombs.spawn({ label: 1, fuse: 60 });
  await sim.run(3000);
  expect([heard, sim.result]).toEqual([[1], null]);
});
