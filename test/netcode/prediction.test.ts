import { defineGame, defineRules, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { sessionOf } from "../../client/session/internals.ts";
import { BULLET_SPEED, RIGHT, plain, tagRules } from "../support/tag.ts";
import { film, ownX, seeds, stepsOf } from "./measure.ts";

async function pair(rules = tagRules(), seed = 1, link = { rttMs: 150, jitterMs: 10 }) {
  const sim = simulate(rules, { seed });
  const [ada, bob] = [await sim.join(link), await sim.join(link)];
  await sim.run(2000);
  return { sim, ada, bob };
}

function logOf({ match }, name) {
  const log = [];
  match.on(name, (_event, { predicted, onCancel }) => {
    log.push(predicted ? "predicted" : "confirmed");
    onCancel(() => log.push("cancelled"));
  });
  return log;
}

describe("a predicted shot", () => {
  test("appears at once, and is one bullet with one key and no jump when confirmed", async () => {
    for (const seed of seeds(10)) {
      const { sim, ada, bob } = await pair(tagRules(), seed);
      const [own, others] = [logOf(ada, "fired"), logOf(bob, "fired")];
      ada.match.press("fire");
      await sim.run(35);
      expect([own, sim.world.shots]).toEqual([["predicted"], 0]);
      const frames = await film(sim, 144, 1000, () => plain(ada.match.view().bullets));
      expect(new Set(frames.map((bullets) => bullets.length))).toEqual(new Set([1]));
      expect(new Set(frames.map(([{ key, y }]) => `${key} ${y}`)).size).toBe(1);
      expect(frames.at(-1)[0].id).toBe(sim.world.bullets.of(0).id);
      const steps = stepsOf(frames.map(([{ x }]) => x));
      expect(Math.min(...steps)).toBeGreaterThanOrEqual(0);
      expect(Math.max(...steps)).toBeLessThan((1.2 * BULLET_SPEED) / 144);
      expect([own, others]).toEqual([["predicted"], ["confirmed"]]);
    }
  });

  test("keeps its key and its random spread when the press arrives late", async () => {
    const { sim, ada } = await pair();
    ada.link.stall(400, "up");
    ada.match.press("fire");
    await sim.run(35);
    const frames = await film(sim, 60, 1200, () =>
      [...ada.match.view().bullets].map(({ key, y }) => `${key} ${y}`).join(),
    );
    expect(new Set(frames).size).toBe(1);
    expect(frames[0]).toMatch(/^-1 /);
  });

  test("vanishes, and its effect is cancelled, when the server refuses it", async () => {
    const { sim, ada, bob } = await pair();
    const [own, others] = [logOf(ada, "fired"), logOf(bob, "fired")];
    ada.match.press("fire");
    await sim.run(35);
    expect(ada.match.view().bullets.size).toBe(1);
    sim.world.players.of(0).ammo = 0;
    await sim.run(500);
    expect([ada.match.view().bullets.size, own, others]).toEqual([0, ["predicted", "cancelled"], []]);
  });

  test("from a held trigger is heard once a shot, even when the trigger arrives late", async () => {
    const control = (world, input, ctx) => {
      const me = world.players.of(ctx.seat);
      if (me.mark > 0) me.mark--;
      else if (input.mark) {
        me.mark = 12;
        world.shots++;
        ctx.emit("fired", { seat: ctx.seat });
      }
    };
    const { sim, ada } = await pair(tagRules({ control }));
    const log = logOf(ada, "fired");
    ada.link.stall(150, "up");
    ada.match.setInput({ mark: 1 });
    await sim.run(2000);
    ada.match.setInput({ mark: 0 });
    await sim.run(1000);
    expect(log).toEqual(Array(sim.world.shots).fill("predicted"));
    expect(sim.world.shots).toBe(5);
  });
});

describe("drawing", () => {
  test("fades a correction, while the simulation takes it at once", async () => {
    const { sim, ada } = await pair();
    sim.world.players.of(0).x += 60;
    const xs = await film(sim, 100, 1500, () => ownX(ada));
    const started = xs.findIndex((x) => x > 100);
    expect(Math.max(...stepsOf(xs))).toBeLessThan(6);
    expect(xs[started + 5]).toBeLessThan(130);
    expect(xs[started + 10]).toBeGreaterThan(130);
    expect(xs.at(-1)).toBe(160);
  });

  test("does not slide a respawn across the map, on its own screen or another's", async () => {
    for (const seed of seeds(5)) {
      const { sim, ada, bob } = await pair(tagRules(), seed);
      ada.match.setInput(RIGHT);
      await sim.run(300 + seed * 7);
      Object.assign(sim.world.players.of(0), { x: 2000, y: 140 });
      const frames = await film(sim, 240, 800, () => [ada, bob].map(({ match }) => match.view().players.of(0)));
      for (const { x, y } of frames.flat()) expect(x < 300 ? y === 100 : x >= 1999 && y === 140).toBe(true);
      expect(frames.at(-1).map(({ y }) => y)).toEqual([140, 140]);
    }
  });

  test("turns an angle the short way round, and steps an integer", async () => {
    const { sim, ada, bob } = await pair();
    ada.match.setInput({ aim: 3 });
    await sim.run(1000);
    ada.match.setInput({ aim: -3, mark: 100 });
    const frames = await film(sim, 240, 600, () => [ada, bob].map(({ match }) => match.view().players.of(0)));
    for (const whose of [0, 1]) {
      const aims = frames.map((frame) => frame[whose].aim);
      expect(Math.min(...aims.map(Math.abs))).toBeGreaterThan(2.99);
      expect(new Set(aims).size).toBeGreaterThan(5);
      expect(new Set(frames.map((frame) => frame[whose].mark))).toEqual(new Set([0, 100]));
    }
  });

  test("shows the server's own positions with prediction and interpolation off", async () => {
    const { sim, ada, bob } = await pair();
    for (const { match } of [ada, bob]) match.setInput(RIGHT);
    const xsOf = (world) => [...world.players].map(({ x }) => x);
    const { predictor, interpolator } = sessionOf(ada.match).netcode;
    predictor.enabled = interpolator.enabled = false;
    await sim.run(1010);
    expect(xsOf(ada.match.view())).toEqual(xsOf(ada.match.confirmed));
    predictor.enabled = interpolator.enabled = true;
    await sim.run(200);
    const [own, other] = xsOf(ada.match.view());
    expect(own).toBeGreaterThan(xsOf(ada.match.confirmed)[0]);
    expect(other).toBeLessThan(xsOf(ada.match.confirmed)[1]);
  });
});

test("predicted code reads hidden fields as defaults, and its writes to unpredicted state are discarded", async () => {
  const seen = new Set();
  const game = defineGame({
    name: "hidden",
    seats: { min: 1, max: 2 },
    state: {
      hits: t.int(0, 999),
      players: t.table(
        { hp: t.int(0, 99).default(50), pin: t.int(0, 99).default(7).ownerOnly() },
        { predict: "owner" },
      ),
    },
    input: { hit: t.press() },
    control(world, input, ctx) {
      if (!input.hit) return;
      const other = world.players.of(1 - ctx.seat);
      seen.add(other.pin);
      other.hp--;
      world.hits++;
      world.players.of(ctx.seat).hp++;
    },
  });
  const { sim, ada } = await pair(
    defineRules(game, { join: (world, ctx) => void world.players.spawn({ pin: 42 }, { owner: ctx.seat }) }),
  );
  ada.match.press("hit");
  await sim.run(50);
  expect([...seen]).toEqual([7]);
  expect(plain(ada.match.view())).toEqual({
    hits: 0,
    players: [
      { id: 1, owner: 0, key: 1, hp: 51, pin: 42 },
      { id: 2, owner: 1, key: 2, hp: 50 },
    ],
  });
  await sim.run(500);
  expect(plain(ada.match.view())).toMatchObject({ hits: 1, players: [{ hp: 51 }, { hp: 49 }] });
});

test('with predict: "all", a ball is drawn in the present, kicked at once, and bounces once', async () => {
  const game = defineGame({
    name: "ball",
    seats: { min: 1, max: 2 },
    state: { balls: t.table({ x: t.fixed(0, 2000, 1 / 16), vx: t.fixed(-300, 300, 1) }, { predict: "all" }) },
    input: { kick: t.press() },
    events: { bounce: {} },
    control: (world, input) => input.kick && (world.balls.get(1).vx = 300),
    move: {
      balls(ball, _world, ctx) {
        ball.x += ball.vx * ctx.dt;
        if (ball.x < 400 || ball.vx < 0) return;
        ball.vx = -150;
        ctx.emit("bounce");
      },
    },
  });
  const { sim, ada, bob } = await pair(defineRules(game, { setup: (world) => void world.balls.spawn() }));
  const logs = [logOf(ada, "bounce"), logOf(bob, "bounce")];
  const drawn = ({ match }) => match.view().balls.get(1).x;
  ada.match.press("kick");
  await sim.run(60);
  expect([drawn(ada) > 0, drawn(bob)]).toEqual([true, 0]);
  await sim.run(1000);
  expect(drawn(bob)).toBeGreaterThan(sim.world.balls.get(1).x);
  expect(Math.abs(drawn(bob) - drawn(ada))).toBeLessThan(5);
  await sim.run(1000);
  expect(logs).toEqual([["predicted"], ["predicted"]]);
  expect([ada.match.stats.corrections, bob.match.stats.corrections]).toEqual([0, 1]);
});

describe("lag compensation", () => {
  const RADIUS = 6;
  const position = () => t.fixed(0, 4096, 1 / 16);
  const game = defineGame({
    name: "range",
    seats: { min: 1, max: 2 },
    state: {
      hits: t.int(0, 9999),
      missedBy: t.float(),
      players: t.table({ x: position(), y: position() }, { predict: "owner" }),
    },
    input: { move: t.stick(), at: { x: position(), y: position() }, fire: t.press() },
    control(world, input, ctx) {
      const me = world.players.of(ctx.seat);
      me.x += input.move.x * 200 * ctx.dt;
      me.y += input.move.y * 200 * ctx.dt;
      if (!input.fire) return;
      const target = ctx.rewind(ctx.seat).players.of(1);
      if (Math.hypot(target.x - input.at.x, target.y - input.at.y) <= RADIUS) world.hits++;
      world.missedBy = me === target ? 0 : world.players.of(1).x - target.x;
    },
  });
  const rules = defineRules(game, {
    join: (world, ctx) => void world.players.spawn({ x: 2000, y: 2000 }, { owner: ctx.seat }),
  });

  test("at a 150 ms round trip, 99% of shots at the centre of a drawn, swerving target hit it", async () => {
    let [hits, shots] = [0, 0];
    for (const seed of seeds(10)) {
      const { sim, ada, bob } = await pair(rules, seed);
      for (let shot = 0; shot < 60; shot++, shots++) {
        if (shot % 3 === 0) bob.match.setInput({ move: { x: Math.cos(shot * seed), y: Math.sin(shot * seed) } });
        const { x, y } = ada.match.view().players.of(1);
        ada.match.setInput({ at: { x, y } });
        ada.match.press("fire");
        await sim.run(113);
      }
      await sim.run(300);
      hits += sim.world.hits;
      expect(verifyReplay(rules, sim.replay()).ok).toBe(true);
    }
    expect(hits / shots).toBeGreaterThanOrEqual(0.99);
  });

  test.each([
    ["far past", -9000, 11 * 6.6875],
    ["future", 9000, 0],
  ])("a view time claimed in the %s is clamped to the window", async (_name, ticks, behind) => {
    const { sim, ada, bob } = await pair(rules);
    bob.match.setInput(RIGHT);
    await sim.run(1500);
    const session = sessionOf(ada.match);
    session.queuePress(session.game.layout.presses.indexOf("fire"), sim.tick + ticks);
    await sim.run(500);
    // The shooter's control runs before the target has moved, so the present is the end of the tick before.
    expect(sim.world.missedBy).toBeCloseTo(behind, 1);
  });

  test("the past cannot be changed", async () => {
    const step = (_world, ctx) => ctx.tick > 9 && (ctx.rewind(0).players.of(0).x = 5);
    const sim = simulate(tagRules({}, { step }), { log: () => {} });
    await sim.join();
    await sim.run(500);
    expect(sim.result.reason).toMatch(/read only property 'x'/);
  });
});

test("a rival's hit on a shared ball fades, however far off the prediction was", async () => {
  const game = defineGame({
    name: "puck",
    seats: { min: 1, max: 2 },
    state: { pucks: t.table({ x: t.fixed(0, 640, 1 / 16), vx: t.fixed(-900, 900, 1) }, { predict: "all" }) },
    input: { hit: t.press() },
    control: (world, input) => input.hit && (world.pucks.get(1).vx = 700),
    move: { pucks: (puck, _world, ctx) => (puck.x += puck.vx * ctx.dt) },
  });
  const rules = defineRules(game, { setup: (world) => world.pucks.spawn() });
  const { sim, ada, bob } = await pair(rules, 1, { rttMs: 200 });
  ada.match.press("hit");
  const steps = stepsOf(await film(sim, 60, 800, () => bob.match.view().pucks.get(1).x));
  // The error is about 190, three times what one tick could move it without being a teleport.
  expect(Math.max(...steps)).toBeLessThan(45);
  expect(bob.match.view().pucks.get(1).x).toBeGreaterThan(400);
});
