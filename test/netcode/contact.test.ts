import { defineGame, defineRules, playReplay, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { PLACES } from "../support/threaded.ts";
import { film } from "./measure.ts";

const pixels = t.fixed(0, 8000, 1 / 16);
const DRAWN = { when: "drawn" };
const make = (game, rules = {}) =>
  defineRules(defineGame({ name: "contact", seats: { min: 1, max: 4 }, ...game }), rules);
const first = (table) => [...table][0];

describe.each(PLACES)("a listener that waits for drawing, %s", (_, open) => {
  /** `clock` is the tick, blended. Each tenth tick has a `beat`, and despawns a spark. */
  const beats = (changes = {}, lastTick = Infinity) =>
    make(
      {
        state: {
          clock: t.float(),
          sparks: t.table({ dies: t.int(0, 9999) }),
          shots: t.table({}, { predict: "owner" }),
        },
        input: { fire: t.press() },
        events: { beat: {}, bang: {} },
        control(world, { fire }, ctx) {
          if (!fire) return;
          ctx.emit("bang");
          world.shots.spawn({}, { owner: ctx.seat });
        },
        ...changes,
      },
      {
        step(world, ctx) {
          world.clock = ctx.tick;
          if (ctx.tick % 10) return;
          ctx.emit("beat");
          for (const table of [world.sparks, world.shots]) for (const entity of table) table.despawn(entity);
          world.sparks.spawn({ dies: ctx.tick + 10 });
          if (ctx.tick >= lastTick) ctx.end();
        },
      },
    );

  test.each([
    ["realtime", { sendRate: 15 }],
    ["lockstep", { mode: "lockstep" }],
    ["rollback", { mode: "lockstep", lockstep: { rollback: true } }],
  ])("hears of events and removals as view() reaches them, in %s", async (mode, changes) => {
    const { sim, match } = await open(beats(changes));
    await sim.run(500);
    const lateTicks = [];
    match.onRemove(({ entity }) => lateTicks.push(match.view().clock - entity.dies), DRAWN);
    match.on("beat", (_event, { tick, predicted }) => predicted || lateTicks.push(match.view().clock - tick), DRAWN);
    // Events that were held for their first listener are long past.
    await sim.run(50);
    lateTicks.length = 0;
    await film(sim, 60, 2000, () => match.view());
    expect(lateTicks.length).toBeGreaterThanOrEqual(mode === "rollback" ? 5 : 10);
    expect(Math.min(...lateTicks)).toBeGreaterThanOrEqual(0);
    expect(Math.max(...lateTicks)).toBeLessThan(mode === "rollback" ? 6 : 0.7);
  });

  test("hears each event once and in order, with no drawing, across a reconnection and before the end", async () => {
    const { sim, match, player, page } = await open(beats({}, 200));
    page.hidden = true;
    const [atOnce, drawn] = [[], []];
    match.on("beat", (_event, { tick }) => atOnce.push(tick));
    match.on("beat", (_event, { tick }) => drawn.push(tick), DRAWN);
    await sim.run(1000);
    expect(drawn.length).toBeGreaterThanOrEqual(atOnce.length - 1);
    const stop = match.on("beat", () => (stop(), player.link.cut()));
    let heardAtEnd;
    match.onStatus((status) => status === "ended" && (heardAtEnd = [...drawn]));
    await sim.run(6000);
    expect(heardAtEnd).toEqual(atOnce);
    expect(drawn).toEqual(atOnce);
    expect(drawn.at(-1)).toBe(200);
  });

  test("does not wait for what this client predicts, and is not called once it is removed", async () => {
    const { sim, match } = await open(beats());
    const heard = [];
    for (const options of [undefined, DRAWN]) {
      match.on("bang", () => heard.push(sim.now), options);
      match.onRemove(({ table }, ...rest) => table === "shots" && heard.push(sim.now, ...rest), options);
    }
    const stop = match.on("beat", (_event, { tick }) => tick > 50 && heard.push("late"), DRAWN);
    match.on("beat", (_event, { tick }) => tick > 50 && stop());
    match.press("fire");
    await sim.run(1000);
    expect(heard).toEqual([heard[0], heard[0], heard[2], heard[2]]);
    expect(heard[2]).toBeGreaterThan(heard[0]);
  });
});

test("in turns mode, and in a replay, an event is drawn as it comes", async () => {
  const rules = make(
    { mode: "turns", state: {}, commands: { ring: {} }, events: { rang: {} } },
    { commands: { ring: (_world, _command, ctx) => void ctx.emit("rang") } },
  );
  const sim = simulate(rules);
  const { match } = await sim.join();
  const heard = [];
  match.on("rang", () => heard.push("live"), DRAWN);
  await sim.until(match.command("ring"));
  const player = playReplay(rules, sim.replay());
  player.on("rang", () => heard.push("replay"), DRAWN);
  for (let ms = 0; ms < 9000; ms += 500) player.view(ms);
  expect(heard).toEqual(["live", "replay"]);
});

test("a kart with an optional owner is predicted while it is driven, and stays when its driver leaves", async () => {
  const rules = make(
    {
      state: { karts: t.table({ x: pixels }, { predict: "owner", owner: "optional" }) },
      commands: { take: {}, park: {} },
      move: { karts: (kart) => void (kart.x += 5) },
    },
    {
      setup: (world) => void world.karts.spawn(),
      commands: {
        take: (world, _, ctx) => world.karts.give(first(world.karts), ctx.seat),
        park: (world) => world.karts.give(first(world.karts), null),
      },
    },
  );
  const sim = simulate(rules);
  const [{ match }] = [await sim.join({ rttMs: 100 }), await sim.join()];
  const after = async (command) => {
    await sim.until(match.command(command));
    await sim.run(1000);
    const { owner, x } = first(match.view().karts);
    return [owner, x > first(sim.world.karts).x];
  };
  expect([await after("take"), await after("park"), await after("take")]).toEqual([
    [0, true],
    [null, false],
    [0, true],
  ]);
  match.leave();
  await sim.run(500);
  expect([...sim.world.karts]).toMatchObject([{ owner: null }]);
  expect(verifyReplay(rules, sim.replay()).ok).toBe(true);
});

describe.each(PLACES)("a carried entity, %s", (_, open) => {
  /** Riders stand 10 from the ferry, which sails at 5 a tick. `carrier` is the hook that moves them along. */
  function ferry(predict, carrier, sendRate) {
    const sail = (world) => [...world.riders].forEach((rider) => (rider.x += 5));
    return make(
      {
        sendRate,
        state: {
          ferries: t.table({ x: t.float() }, { predict }),
          riders: t.table({ x: pixels, on: t.ref() }, { predict: "owner", carriedBy: "on" }),
        },
        input: { walk: t.int(0, 9) },
        control(world, { walk }, ctx) {
          const me = world.riders.of(ctx.seat);
          if (me) me.x += walk + (carrier === "control" ? 5 : 0);
        },
        move: {
          ferries: (one, world) => {
            one.x += 5;
            if (carrier === "move") sail(world);
          },
        },
      },
      {
        setup: (world) => void world.ferries.spawn(),
        join(world, ctx) {
          const { x, id } = first(world.ferries);
          world.riders.spawn({ x: x + 10, on: id }, { owner: ctx.seat });
        },
        step: (world) => {
          if (carrier === "step") sail(world);
        },
      },
    );
  }

  test.each([
    ["all", "control", 30],
    ["all", "move", 30],
    [undefined, "control", 30],
    [undefined, "control", 10],
    [undefined, "move", 30],
    [undefined, "step", 10],
  ])("keeps its place, and walks at once, on a ferry with predict %s, moved in %s, at %i Hz", async (...settings) => {
    const { sim, match } = await open(ferry(...settings));
    await sim.run(500);
    const gapOf = (seat) => match.view().riders.of(seat).x - first(match.view().ferries).x;
    const gaps = await film(sim, 60, 1000, () => [gapOf(0), gapOf(1)]);
    expect(Math.max(...gaps.flat().map((gap) => Math.abs(gap - 10)))).toBeLessThan(0.5);
    match.setInput({ walk: 5 });
    const walked = await film(sim, 60, 1000, () => gapOf(1));
    expect(walked[5]).toBeGreaterThan(12);
    expect(Math.max(...walked.slice(6).map((gap, at) => Math.abs(gap - walked[5 + at] - 2.5)))).toBeLessThan(0.5);
  });

  test("follows its player along a chain in three axes, and ignores a missing carrier and survives a cycle", async () => {
    const point = { x: pixels, y: pixels, z: pixels };
    const beside = ({ x, y, z }) => ({ x: x + 1, y: y + 2, z: z + 3 });
    const state = {
      balls: t.table({ vel: point, pos: point, on: t.optional(t.ref()) }, { carriedBy: "on" }),
      players: t.table({ pos: point, vel: point }, { predict: "owner" }),
    };
    const move = { players: ({ pos }) => void Object.assign(pos, beside(pos)) };
    function step(world) {
      const me = world.players.of(1);
      if (!me) return;
      while (world.balls.size < 5) world.balls.spawn();
      const [top, held, lost, a, b] = world.balls;
      Object.assign(held, { on: me.id, pos: beside(me.pos) });
      Object.assign(top, { on: held.id, pos: beside(held.pos) });
      [lost.on, a.on, b.on] = [999, b.id, a.id];
    }
    const join = (world, ctx) => void world.players.spawn({}, { owner: ctx.seat });
    const { match } = await open(make({ state, move }, { join, step }));
    const { balls, players } = match.view();
    const [top, held, ...still] = balls;
    const near = (pos) => Object.fromEntries(Object.entries(pos).map(([axis, at]) => [axis, expect.closeTo(at, 3)]));
    expect([held.pos, top.pos]).toEqual([near(beside(players.of(1).pos)), near(beside(held.pos))]);
    expect([held.vel, ...still.map(({ pos }) => pos)]).toEqual(Array(4).fill({ x: 0, y: 0, z: 0 }));
  });
});

describe("an input with .held()", () => {
  async function aiming(changes = {}, topology?) {
    const seen = [];
    const game = {
      state: { players: t.table({ aim: pixels }, { predict: "owner" }) },
      input: { aim: pixels.held(), speed: t.int(0, 9), look: { zoom: t.float().held(), peek: t.bool() } },
      control(world, { aim }, ctx) {
        const me = world.players.of(ctx.seat);
        if (me) me.aim = aim;
      },
      ...changes,
    };
    const { control } = game;
    game.state.last = t.string(99);
    game.control = (world, input, ctx) => {
      if (ctx.seat === 1) world.last = JSON.stringify(input);
      control(world, input, ctx);
    };
    const join = (world, ctx) => void world.players.spawn({}, { owner: ctx.seat });
    const sim = simulate(make(game, { join, topology }), { seed: 1 });
    const [, ada] = [await sim.join(), await sim.join({ rttMs: 100, player: "ada" })];
    ada.match.setInput({ aim: 7, speed: 3, look: { zoom: 0.1, peek: true } });
    await sim.run(3000);
    const watch = async (ms) => {
      seen.push(...(await film(sim, 60, ms, () => sim.world.last)));
      return [...new Set(seen)].map((text) => JSON.parse(text));
    };
    return { sim, ada, watch };
  }
  const ACTIVE = { aim: 7, speed: 3, look: { zoom: 0.1, peek: true } };
  const RESTING = { aim: 7, speed: 0, look: { zoom: 0.1, peek: false } };

  test.each([
    ["realtime", undefined],
    ["realtime", "player"],
    ["lockstep", undefined],
    ["lockstep", "mesh"],
  ])("outlasts silence and absence, in %s on topology %s", async (mode, topology) => {
    const { sim, ada, watch } = await aiming({ mode }, topology);
    ada.link.stall(1500);
    await watch(3000);
    ada.match.disconnect();
    expect(await watch(3000)).toEqual([ACTIVE, RESTING]);
    expect(JSON.parse(sim.world.last)).toEqual(RESTING);
  });

  test("is drawn and run unchanged through a reconnection, and a reload carries on with it", async () => {
    const { sim, ada, watch } = await aiming();
    ada.link.cut();
    const both = await film(sim, 120, 3000, () => [ada.match.view().players.of(1).aim, sim.world.players.of(1).aim]);
    expect(new Set(both.flat())).toEqual(new Set([7]));
    ada.match.disconnect();
    await sim.run(500);
    const { match } = await sim.join({ player: "ada" });
    expect([match.seat, await watch(1000)]).toEqual([1, [RESTING]]);
  });
});

test.each([
  [{ state: { aim: t.angle().held() } }, "state.aim cannot take .held()"],
  [{ state: { a: t.table({ aim: t.angle().held() }) } }, "state.a.aim cannot take .held()"],
  [{ state: {}, input: { aims: t.list(t.angle().held(), 2) } }, "input.aims[] cannot take .held()"],
  [{ state: {}, input: { fire: t.press().held() } }, "input.fire cannot take .held()"],
  [{ state: { a: t.table({}, { owner: true }) } }, 'state.a takes only "optional"'],
  [{ state: { a: t.table({ x: pixels }, { carriedBy: "x" }) } }, 't.ref() fields, and "x" is not one'],
  [{ state: { a: t.table({ on: t.ref() }, { carriedBy: "on" }) } }, "needs a position"],
  [{ state: { a: t.table({ x: pixels.ownerOnly(), on: t.ref() }, { carriedBy: "on" }) } }, "that is not hidden"],
])("a wrong use is refused with its cause: %#", (game, message) => {
  expect(() => make(game)).toThrow(message);
});
