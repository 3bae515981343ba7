// The corners of rules: odd names, shared objects, undoing and runaway loops.
import { defineGame, defineRules, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { plain } from "../support/tag.ts";

const gameWith = (parts) => defineGame({ name: "edge", seats: { min: 1, max: 2 }, state: {}, ...parts });

test.each(["size", "constructor", "toString", "default", "spec", "isSealed", "0"])(
  'a field, a command, an event and a timer may all be named "%s", and the field left out',
  async (name) => {
    const shape = { [name]: t.int(0, 9).default(2) };
    const messages = { [name]: shape };
    const game = gameWith({ options: shape, state: shape, commands: messages, events: messages, timers: messages });
    const rules = defineRules(game, {
      commands: {
        [name](world, payload, ctx) {
          world[name] += payload[name];
          ctx.emit(name);
          ctx.after(0.1, name);
        },
      },
      timers: { [name]: (world, payload, ctx) => void (world[name] += payload[name] + ctx.options[name]) },
    });
    const sim = simulate(rules);
    const { match } = await sim.join();
    const heard = [];
    match.on(name, (event) => heard.push(event[name]));
    await sim.until(match.command(name));
    await sim.run(200);
    expect([match.view()[name], heard]).toEqual([8, [2]]);
  },
);

test('a field named "__proto__" is refused at start-up', () => {
  expect(() => gameWith({ state: { a: { ["__proto__"]: t.bool() } } })).toThrow("state.a.__proto__ is a reserved name");
});

test("a rule that deals from a list in the options leaves the options as they were", async () => {
  const deck = t.list(t.int(0, 9), 9);
  const game = gameWith({ options: { deck: deck.default([1, 2, 3]) }, state: { deck } });
  const step = (world, ctx) => {
    world.deck = ctx.options.deck;
    world.deck.pop();
  };
  const rules = defineRules(game, { step });
  const sim = simulate(rules);
  await sim.join();
  await sim.run(500);
  const { match } = await sim.join();
  expect([match.confirmed.deck, match.options.deck]).toEqual([
    [1, 2],
    [1, 2, 3],
  ]);
  expect(verifyReplay(rules, sim.replay()).ok).toBe(true);
});

test.each(["realtime", "turns"])("a refused command keeps what a test wrote to sim.world, in %s mode", async (mode) => {
  const game = gameWith({ mode, state: { gold: t.int(0, 99) }, commands: { buy: {} } });
  const buy = (world, _payload, ctx) => ((world.gold -= 10) < 0 ? ctx.refuse("Too dear.") : undefined);
  const sim = simulate(defineRules(game, { commands: { buy } }));
  const { match } = await sim.join();
  await sim.run(110);
  sim.world.gold = 5;
  await expect(sim.until(match.command("buy"))).rejects.toThrow("Too dear.");
  expect(sim.world.gold).toBe(5);
});

test("a refused command changes nothing for the rest of its tick, even where a field holds an entity", async () => {
  const count = { n: t.int(0, 9) };
  const game = gameWith({
    state: { best: count, things: t.table(count) },
    commands: { pick: {}, refused: {}, raise: {} },
  });
  const commands = {
    pick: (world) => void (world.best = world.things.spawn()),
    refused: (world, _payload, ctx) => ctx.refuse(`${++world.best.n}`),
    raise: (world) => world.things.get(1).n++,
  };
  const sim = simulate(defineRules(game, { commands }));
  const { match } = await sim.join();
  await sim.until(Promise.allSettled(Object.keys(commands).map((name) => match.command(name))));
  expect(plain(sim.world)).toMatchObject({ best: { n: 1 }, things: [{ n: 1 }] });
});

async function reasonAfter(step) {
  const game = gameWith({ state: { coins: t.table({}) }, events: { ping: {} } });
  const rules = defineRules(game, { step: (world, ctx) => ctx.tick > 5 && step(world, ctx) });
  const sim = simulate(rules, { log: () => {} });
  await sim.join();
  await sim.run(500);
  return sim.result.reason;
}

test("a loop that replaces each entity that it meets ends its match, and does not hang the server", async () => {
  const reason = await reasonAfter(({ coins }) => {
    coins.spawn();
    for (const coin of coins) {
      if (coin.id > 200_000) return;
      coins.despawn(coin);
      coins.spawn();
    }
  });
  expect(reason).toContain("coins is at its limit of 100000 entities");
});

test("an audience of null is an error that says what an audience is", async () => {
  expect(await reasonAfter((_world, ctx) => ctx.emit("ping", {}, null))).toContain("An audience is { seat }");
});

test.each([
  [(world) => (world.scores = new Map([["a", 1]])), "scores is a Map, not an object"],
  [(world) => world.things.spawn({ owner: 0 }), "things takes an owner as in spawn(values, { owner"],
  [(world) => world.things.spawn({}, 0), "things takes an owner as in spawn(values, { owner"],
  [(world) => world.things.despawn(undefined), "things needs an entity, not undefined"],
  [(_world, ctx) => ctx.rewind(), "ctx.rewind needs a seat"],
  [(world) => world.things.give(world.things.spawn(), "ada"), "things needs a seat as owner"],
  [
    (world) => world.things.teleport(world.others.spawn()),
    "things.teleport was given others[1], an entity of another table. Call others.teleport.",
  ],
])("a value that would be lost is an error: %#", async (setup, reason) => {
  const game = gameWith({ state: { scores: t.map(t.int(0, 9), 9), things: t.table({}), others: t.table({}) } });
  expect(simulate(defineRules(game, { setup }), { log: () => {} }).result.reason).toContain(reason);
});

/** What is logged in a few ticks of play. */
async function logsOf(state, hooks) {
  const logs = [];
  const sim = simulate(defineRules(gameWith({ state }), hooks), { log: (line) => logs.push(line) });
  await sim.join();
  await sim.run(200);
  expect(sim.result).toBeNull();
  return logs;
}

test("to despawn or give another table's entity is logged once, and one that is gone is never a mistake", async () => {
  const step = ({ things, others }) => {
    const other = others.spawn();
    things.despawn(other);
    things.give(other, 0);
    for (const method of ["despawn", "give", "teleport"]) others[method]({ id: other.id - 2 });
    others.despawn(other);
  };
  expect(await logsOf({ things: t.table({}), others: t.table({}) }, { step })).toEqual([
    expect.stringContaining("things.despawn was given others[1], an entity of another table. Call others.despawn."),
    expect.stringContaining("things.give was given others[1]"),
  ]);
});

const cells = t.bytes(9);

test.each([
  ["cells", { setup: (world) => void (world.cells[3] = 1) }],
  ["level.cells", { step: (world) => void world.level.cells.fill(1) }],
  ["things.cells", { step: (world) => void (world.things.spawn().cells[0] = 1) }],
  ["secret.cells", { secret: { cells }, step: (_world, ctx) => void (ctx.secret.cells[0] = 1) }],
])("a write into %s, bytes that were given no length, is logged once", async (path, hooks) => {
  expect(await logsOf({ cells, level: { cells }, things: t.table({ cells }) }, hooks)).toEqual([
    expect.stringContaining(`, ${path} was used while it had no length, and a write into it does nothing.`),
  ]);
});

test("bytes that are unused, sized when first needed, just emptied or declared empty are not logged", async () => {
  const state = { unused: cells, late: cells, declared: cells.default(new Uint8Array()), things: t.table({ cells }) };
  const step = (world) => {
    world.late = new Uint8Array(world.late.length > 0 ? world.declared.length : 9);
    world.things.spawn({ cells: new Uint8Array(2) }).cells[0] = 1;
  };
  expect(await logsOf(state, { step })).toEqual([]);
});

test.each([
  [0.3, 0.9],
  [1e-5, 0.00003],
  [1.1, 3.3],
])("a decimal step of %d keeps %d as it is written", (step, value) => {
  const rules = defineRules(gameWith({ state: { x: t.fixed(0, 9, step) } }), { setup: (world) => (world.x = value) });
  expect(simulate(rules).world.x).toBe(value);
});

test("seeds that are not whole numbers give different matches too", () => {
  const rules = defineRules(gameWith({ state: { x: t.float() } }), { setup: (world, ctx) => (world.x = ctx.random()) });
  expect(new Set([0, 0.1, 0.7].map((seed) => simulate(rules, { seed }).world.x)).size).toBe(3);
});

test("a drawing library's vector will do as an object, although it can be iterated", () => {
  const vector = Object.assign({ x: 1, y: 2 }, { [Symbol.iterator]: () => [1, 2].values() });
  const game = gameWith({ state: { path: t.list({ x: t.float(), y: t.float() }, 5) } });
  const sim = simulate(defineRules(game, { setup: (world) => world.path.push(vector) }));
  expect(plain(sim.world.path)).toEqual([{ x: 1, y: 2 }]);
});
