// The held values that a tick has when it takes a press.
import { defineGame, defineRules, t } from "edgetick";
import { describe, expect, test } from "vitest";
import { DeferredPresses } from "../../client/connection/deferred-presses.ts";
import { PLACES } from "../support/threaded.ts";
import { film, seeds } from "./measure.ts";

function gallery(changes = {}) {
  const aims = () => t.list(t.int(0, 999), 999);
  const game = defineGame({
    name: "gallery",
    seats: { min: 1, max: 64 },
    state: { shots: aims(), jumps: aims(), players: t.table({ aim: t.int(0, 999) }, { predict: "owner" }) },
    input: { aim: t.int(0, 999), fire: t.press(), jump: t.press() },
    control(world, { aim, fire, jump }, ctx) {
      world.players.of(ctx.seat).aim = aim;
      if (fire) world.shots.push(aim);
      if (jump) world.jumps.push(aim);
    },
    ...changes,
  });
  return defineRules(game, { join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }) });
}

const MODES = [
  ["realtime", {}],
  ["lockstep", { mode: "lockstep" }],
  ["rollback", { mode: "lockstep", lockstep: { rollback: true } }],
  ["strict lockstep that sends every third tick", { mode: "lockstep", sendRate: 10, lockstep: { strictMs: 200 } }],
];

const ORDERS = {
  "before the press": (match, aim) => (match.setInput({ aim }), match.press("fire")),
  "after the press": (match, aim) => (match.press("fire"), match.setInput({ aim })),
  "after the press and a view": (match, aim) => (match.press("fire"), match.view(), match.setInput({ aim })),
  "after the press and an await": async (match, aim) => {
    match.press("fire");
    await Promise.resolve();
    match.setInput({ aim });
  },
};

/** Clicks at uneven moments, and moves the aim away a millisecond after each click. */
async function click(sim, match, order, aims) {
  for (const aim of aims) {
    await order(match, aim);
    await sim.run(1);
    match.setInput({ aim: 999 });
    await sim.run(86);
  }
}

describe.each(PLACES)("%s", (_place, start) => {
  describe.each(MODES)("in %s", (_mode, changes) => {
    test.each(Object.entries(ORDERS))("a shot has the aim that its task set %s", async (_name, order) => {
      const { sim, match } = await start(gallery(changes));
      await click(sim, match, order, seeds(20));
      await sim.run(600);
      expect(sim.world.shots).toEqual(seeds(20));
      expect([sim.world.players.of(1).aim, match.stats.corrections]).toEqual([999, 0]);
    });

    test("shots that a stall holds up keep their aims", async () => {
      const { sim, match, player } = await start(gallery(changes));
      player.link.stall(700);
      await click(sim, match, ORDERS["before the press"], seeds(7));
      await sim.run(1000);
      expect([sim.world.shots, sim.world.players.of(1).aim]).toEqual([seeds(7), 999]);
    });
  });

  test("a shot has its aim in a match so large that inputs go every second tick", async () => {
    const { sim, match } = await start(gallery());
    for (const _ of seeds(33)) await sim.join();
    await click(sim, match, ORDERS["after the press"], seeds(10));
    await sim.run(400);
    expect(sim.world.shots).toEqual(seeds(10));
  });

  test("several presses within one tick each have their own aim", async () => {
    const { sim, match } = await start(gallery());
    for (const [aim, name] of ["fire", "jump", "fire", "jump"].entries()) {
      match.press(name);
      match.setInput({ aim });
      await sim.run(3);
    }
    await sim.run(500);
    expect(sim.world).toMatchObject({ shots: [0, 2], jumps: [1, 3] });
  });

  test("a page that presses faster than the ticks still has its held values applied at once", async () => {
    const { sim, match } = await start(gallery());
    await film(sim, 60, 900, () => match.press("fire"));
    match.setInput({ aim: 7 });
    await film(sim, 60, 160, () => match.press("fire"));
    expect(sim.world.players.of(1).aim).toBe(7);
  });
});

test("a press is released before a later task's input, even if the browser runs that before the timer", async () => {
  const [released, timers] = [[], []];
  let nowMs = 0;
  const environment = { now: () => nowMs, setTimer: (callback) => timers.push(callback) };
  const presses = new DeferredPresses(environment, (index) => released.push(index));
  presses.add(1, 0);
  // A slow task is still the same task.
  nowMs = 50;
  presses.releaseIfDue();
  await Promise.resolve();
  presses.releaseIfDue();
  expect(released).toEqual([]);
  nowMs = 54;
  presses.add(2, 0);
  timers[0]();
  expect(released).toEqual([1]);
  timers[1]();
  expect(released).toEqual([1, 2]);
});
