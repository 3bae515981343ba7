// An engine of the simplest kind: a body whose exact position only the engine has. The field is its rounded picture.
import { defineGame, defineRules, playReplay, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { plain } from "../support/tag.ts";
import { segmentsOf } from "./support.ts";

function drift(gameChanges = {}, changes = {}, engineChanges = {}) {
  const counts = { alive: 0, saves: 0, resets: 0 };
  const made = (x) => (counts.alive++, { x, isFreed: false });
  const engine = {
    create: ({ options }) => made(options.start),
    save: ({ x }) => (counts.saves++, new Uint8Array(Float64Array.of(x).buffer)),
    restore: (bytes) => made(new Float64Array(bytes.buffer)[0]),
    dispose(one) {
      expect(one.isFreed).toBe(false);
      one.isFreed = true;
      counts.alive--;
    },
    reset(one, world) {
      counts.resets++;
      one.x = [...world.balls][0].x;
    },
    ...engineChanges,
  };
  const game = defineGame({
    name: "drift",
    seats: { min: 1, max: 4 },
    options: { start: t.int(0, 99).default(5) },
    state: { balls: t.table({ x: t.int(0, 1e6) }, { predict: "all" }), last: t.float() },
    input: { push: t.int(0, 9) },
    commands: { shove: { by: t.int(0, 1000) }, boom: {}, stop: {} },
    engine,
    control: (_world, { push }, ctx) => void (ctx.engine.x += push),
    physics(world, ctx) {
      expect(ctx.engine.isFreed).toBe(false);
      for (const ball of world.balls) ball.x = ctx.engine.x += 0.1;
    },
    ...gameChanges,
  });
  const rules = defineRules(game, {
    setup: (world) => void world.balls.spawn(),
    commands: {
      shove(_world, { by }, ctx) {
        ctx.engine.x += by;
        if (by > 100) return ctx.refuse("Too hard.");
      },
      boom(_world, _command, ctx) {
        ctx.engine.x = -1;
        throw new Error("Boom");
      },
      stop: (_world, _command, ctx) => ctx.end({}),
    },
    finish: (world, ctx) => void (world.last = ctx.engine.x),
    ...changes,
  });
  return { rules, counts };
}

const ballOf = (world) => [...world.balls][0].x;
const expected = (sim, more = 0) => 5 + more + 0.1 * sim.object.simulation.state.clock;

test("an engine keeps what fields round away, through a crash, and its replay verifies and seeks", async () => {
  const { rules } = drift();
  const sim = simulate(rules);
  await sim.join();
  await sim.run(25_000);
  await sim.restart();
  await sim.run(3000);
  expect(ballOf(sim.world)).toBe(Math.round(expected(sim)));
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
  const player = playReplay(rules, sim.replay());
  player.seek(sim.tick);
  expect(ballOf(player.view(0))).toBe(ballOf(sim.world));
});

test("an engine is saved once for each write, and not on every tick", async () => {
  const { rules, counts } = drift();
  const sim = simulate(rules);
  await sim.join();
  await sim.run(10_000);
  expect(counts.saves).toBeLessThan(15);
});

test("its bytes reach no realtime client, which predicts with an engine of its own", async () => {
  const marked = {
    save: ({ x }) => Uint8Array.of(...new Uint8Array(Float64Array.of(x).buffer), ...Array(5000).fill(7)),
  };
  const { rules, counts } = drift({}, {}, marked);
  const sim = simulate(rules);
  const ada = await sim.join({ rttMs: 200 });
  await sim.run(2000);
  ada.match.setInput({ push: 9 });
  await sim.run(90);
  expect(ballOf(ada.match.view())).toBeGreaterThan(ballOf(sim.world) + 9);
  expect(counts.resets).toBeGreaterThan(30);
  expect(ada.link.bytesDown).toBeLessThan(5000);
});

test("a refused command's change to the engine is undone, and an accepted one's stays", async () => {
  const { rules } = drift();
  const sim = simulate(rules);
  const { match } = await sim.join();
  await sim.run(500);
  const answers = [7, 500, 20, 900].map((by) => match.command("shove", { by }));
  await sim.until(Promise.allSettled(answers));
  expect(ballOf(sim.world)).toBe(Math.round(expected(sim, 27)));
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});

test.each(["a command", "step"])("after a throw in %s, finish gets the last good engine", async (where) => {
  const step = (_world, ctx) => {
    if (where !== "step" || ctx.tick < 50) return;
    ctx.engine.x = -1;
    throw new Error("Boom");
  };
  const { rules } = drift({}, { step });
  const sim = simulate(rules, { log() {} });
  const { match } = await sim.join();
  await sim.run(1500);
  if (where !== "step") match.command("boom").catch(() => {});
  await sim.run(1000);
  expect(sim.result.outcome).toBe("error");
  expect(sim.world.last).toBeCloseTo(expected(sim));
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});

test.each([
  ["throws as it is saved", { save: () => JSON.parse("{") }, /JSON/],
  ["outgrows its limit", { save: () => new Uint8Array(5_000_000) }, /over the limit of 4000000/],
  ["saves something else", { save: () => [1, 2] }, /must return a Uint8Array/],
  ["cannot be made", { create: () => JSON.parse("{") }, /JSON/],
])("an engine that %s ends its match with the cause", async (_, broken, cause) => {
  const sim = simulate(drift({}, {}, broken).rules, { log() {} });
  const { match } = await sim.join();
  await sim.run(3000);
  expect(match.result).toMatchObject({ outcome: "error", reason: expect.stringMatching(cause) });
});

test("in lockstep with rollback, a late joiner gets the engine and nobody desyncs", async () => {
  const { rules, counts } = drift({ mode: "lockstep", lockstep: { rollback: true } });
  const log = [];
  const sim = simulate(rules, { log: (line) => log.push(line) });
  const ada = await sim.join({ rttMs: 120 });
  await sim.run(1234);
  const bo = await sim.join({ rttMs: 60 });
  for (let push = 0; push < 20; push++) {
    [ada, bo][push % 2].match.setInput({ push: push % 7 });
    await sim.run(170);
  }
  ada.match.command("stop").catch(() => {});
  await sim.run(1000);
  expect(plain(bo.match.confirmed)).toEqual(plain(sim.world));
  expect([log, counts.resets, counts.alive]).toEqual([[], 0, 0]);
});

test("every engine is freed: when nobody is there, at the end, and after a replay is verified", async () => {
  const { rules, counts } = drift();
  const sim = simulate(rules);
  const ada = await sim.join({ rttMs: 50 });
  await sim.run(1000);
  expect(counts.alive).toBe(2);
  ada.match.disconnect();
  await sim.run(2000);
  expect(counts.alive).toBe(0);
  const again = await ada.rejoin();
  await sim.run(1000);
  again.match.command("stop").catch(() => {});
  await sim.run(1000);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
  expect(counts.alive).toBe(0);
});

test("a deploy keeps the engine, or starts a new one if the old bytes do not fit", async () => {
  const sim = simulate(drift().rules);
  const ada = await sim.join();
  await sim.until(ada.match.command("shove", { by: 50 }));
  const refuses = {
    restore: (bytes) => ({ x: bytes.length === 9 ? bytes[0] : JSON.parse("{"), isFreed: false }),
    save: ({ x }) => new Uint8Array(9).fill(x),
  };
  for (const [next, least, most] of [
    [drift({ version: 2 }), 55, 70],
    [drift({ version: 3 }, {}, refuses), 5, 10],
  ]) {
    await sim.restart(next.rules);
    await ada.rejoin({ definition: next.rules });
    await sim.run(500);
    expect(ballOf(sim.world)).toBeGreaterThan(least);
    expect(ballOf(sim.world)).toBeLessThan(most);
  }
});

test("an engine follows a match from page to page", async () => {
  const { rules } = drift({}, { topology: "player" });
  const sim = simulate(rules);
  const [ada, bo] = [await sim.join({ rttMs: 40 }), await sim.join({ rttMs: 40 })];
  await sim.run(3000);
  ada.crash();
  await sim.run(20_000);
  expect(bo.match.topology).toEqual({ kind: "player", seat: 1 });
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});

test("with create alone it is a constant, which bots may read and nothing stores", async () => {
  let made = 0;
  const game = defineGame({
    name: "level",
    seats: { min: 1, max: 2 },
    state: { width: t.int(0, 99) },
    input: { seen: t.int(0, 99) },
    engine: { create: () => (made++, { width: 42 }) },
    control: (world, { seen }) => void (world.width ||= seen),
  });
  const sim = simulate(
    defineRules(game, { bot: (_world, ctx) => ({ seen: ctx.engine.width }), bots: { fillTo: 2, afterSeconds: 0 } }),
  );
  await sim.join();
  await sim.run(3000);
  expect([sim.world.width, made, segmentsOf(sim)[0].state.engine]).toEqual([42, 1, undefined]);
});

test.each([
  [{ engine: {} }, /engine needs a create function/],
  [{ engine: { create() {}, save() {} } }, /both save and restore/],
  [{ engine: { async create() {} } }, /engine.create must be a function that is not async/],
  [{ physics: 3 }, /physics must be a function/],
  [{ mode: "turns", input: {}, control: undefined }, /turns mode cannot have physics/],
])("%o is refused with its cause", (changes, cause) => {
  expect(() => drift(changes)).toThrow(cause);
});
