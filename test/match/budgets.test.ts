// No player can run up a match's writes, or crowd the others out of its replay.
import { defineGame, defineRules, t } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { recordsOf } from "../../src/core/formats/segment.ts";
import { admit, host, rawSocket, segmentsOf, stored } from "./support.ts";

function rulesFor(mode, gameChanges = {}) {
  const game = defineGame({
    name: "flood",
    mode,
    tickRate: 5,
    seats: { min: 1, max: 4 },
    teams: ["red", "blue"],
    state: { moves: t.int(0, 1e9) },
    commands: { move: { text: t.string(100_000) }, foul: { text: t.string(100_000) }, end: {} },
    timers: { late: {} },
    ...gameChanges,
  });
  return defineRules(game, {
    commands: {
      move(world, _command, ctx) {
        world.moves++;
        ctx.cancel("late");
        ctx.after(3600, "late");
      },
      foul: (_world, _command, ctx) => ctx.refuse("No."),
      end: (_world, _command, ctx) => ctx.end(),
    },
    timers: { late() {} },
  });
}

const outcomeOf = (promise) =>
  promise.then(
    () => "ok",
    ({ code }) => code,
  );
const send = ({ match }, name, length = 0) => outcomeOf(match.command(name, { text: "x".repeat(length) }));

const PLACES = {
  "a waiting room": () => rulesFor("realtime", { start: "host" }),
  "realtime play": () => rulesFor("realtime"),
  "turn-based play": () => rulesFor("turns"),
};

describe.each(Object.keys(PLACES))("in %s", (place) => {
  /** Does it 25 times a second for 30 s. Returns the rows a second, alarms included, and each distinct outcome. */
  async function flood(act) {
    const sim = host(PLACES[place]());
    const ada = await sim.join();
    await sim.run(20_000);
    const before = sim.usage.rowsWritten;
    const outcomes = [];
    for (let count = 0; count < 750; count++) {
      outcomes.push(Promise.resolve(act(ada, count, sim)));
      await sim.run(40);
    }
    const rate = (sim.usage.rowsWritten - before) / 30;
    return { sim, ada, rate, outcomes: [...new Set(await sim.until(Promise.all(outcomes)))] };
  }

  test("room actions that change nothing are answered, and cost no write of their own", async () => {
    const { rate, outcomes } = await flood(({ match }) =>
      outcomeOf(Promise.all([match.setReady(false), match.setTeam("red"), match.setLocked(false)])),
    );
    expect(outcomes).toEqual(["ok"]);
    // A waiting room moves its alarm for the deadline by which a silent player is dropped.
    expect(rate).toBeLessThan({ "a waiting room": 0.6, "realtime play": 1.2, "turn-based play": 0.05 }[place]);
  });

  test.each([
    ["changes of mind", ({ match }, count) => outcomeOf(match.setReady(count % 2 === 0)), "ok"],
    ["refused room actions", ({ match }) => outcomeOf(match.kick(3)), "refused"],
    ["refused moves", (ada) => send(ada, "foul"), "refused"],
    ["moves", (ada) => send(ada, "move"), "ok"],
    ["requests to watch", (_ada, _count, sim) => sim.object.call((one) => one.watch("Wat", sim.now).seat), null],
  ])("a flood of %s shares writes, and each gets its answer", async (_, act, outcome) => {
    const { rate, outcomes } = await flood(act);
    expect(outcomes).toEqual([outcome]);
    expect(rate).toBeLessThan(3.5);
  });

  test("reconnecting in a loop shares writes, and the last state is stored", async () => {
    const sim = host(PLACES[place]());
    const [{ token }] = admit(sim, "Ada");
    for (let count = 0; count < 75; count++) {
      const socket = rawSocket(sim).hello(token);
      await sim.run(100);
      socket.close();
      await sim.run(300);
    }
    expect(sim.usage.rowsWritten / 30).toBeLessThan(3.5);
    await sim.run(5000);
    expect(stored(sim).simulation.state.roster).toMatchObject([{ connected: false }]);
    expect(sim.object.canHibernate).toBe(true);
  });
});

test.each(Object.keys(PLACES))("in %s, leaving and joining again does not refill a player's budget", async (place) => {
  const sim = host(PLACES[place]());
  let [, ada] = [await sim.join(), await sim.join()];
  while (sim.now < 60_000) {
    ada.match.leave();
    await sim.run(100);
    ada = await ada.rejoin();
  }
  // A departure has a write of its own besides.
  expect(sim.usage.rowsWritten / 60).toBeLessThan(4);
});

test("asking for a rematch again costs no write", async () => {
  const sim = host(rulesFor("turns"));
  await sim.until((await sim.join()).match.command("end"));
  const ask = () => sim.object.call((match) => match.rematch("Player 1", "AAAAAA", sim.now));
  ask();
  await sim.run(100);
  const before = sim.usage.rowsWritten;
  expect([ask().code, sim.object.match.durable]).toEqual(["AAAAAA", true]);
  await sim.run(2000);
  expect(sim.usage.rowsWritten).toBe(before);
});

test("a flooding seat's moves each run once through crashes, and another's moves stay immediate", async () => {
  const sim = host(rulesFor("turns"));
  const [loud, calm] = [await sim.join({ rttMs: 0 }), await sim.join({ rttMs: 0 })];
  const outcomes = [];
  const waitsMs = [];
  for (let round = 0; round < 100; round++) {
    for (let count = 0; count < 10; count++) {
      outcomes.push(send(loud, "move"), outcomeOf(loud.match.setReady(false)));
      await sim.run(50);
    }
    const askedMs = sim.now;
    await sim.until(send(calm, "move"));
    waitsMs.push(sim.now - askedMs);
    if (round % 30 !== 29) continue;
    await sim.restart();
    await sim.until(send(calm, "foul"));
  }
  expect(new Set(await sim.until(Promise.all(outcomes)))).toEqual(new Set(["ok"]));
  expect(sim.world.moves).toBe(1100);
  expect(Math.max(...waitsMs)).toBeLessThanOrEqual(1);
});

test.each(["realtime", "lockstep", "turns"])(
  "a refused command is not recorded or passed on in %s mode",
  async (mode) => {
    const rules = rulesFor(mode);
    const sim = host(rules);
    const [ada, bo] = [await sim.join(), await sim.join()];
    const outcomes = await sim.until(Promise.all([send(ada, "foul", 50_000), send(ada, "move", 3)]));
    await sim.run(2000);
    const commands = segmentsOf(sim)
      .flatMap(recordsOf)
      .flatMap(([record]) => record.commands ?? []);
    expect([outcomes, commands.map(([, , payload]) => payload)]).toEqual([["refused", "ok"], [["xxx"]]]);
    expect([bo.match.confirmed.moves, bo.link.bytesDown < 5000, sim.logs]).toEqual([1, true, []]);
    expect(verifyReplay(rules, sim.replay())).toEqual({ ok: true, ticks: sim.tick });
  },
);

/** Sends 5 MB of moves, which is 1 MB past the seat's budget. */
async function overspend(mode) {
  const sim = host(rulesFor(mode));
  const [loud, calm] = [await sim.join(), await sim.join()];
  const outcomes = [];
  for (let count = 0; count < 50; count++) {
    outcomes.push(send(loud, "move", 100_000));
    await sim.run(1000);
  }
  return { sim, loud, calm, outcomes };
}

test.each(["realtime", "turns"])(
  "in %s mode large commands wait past a seat's budget, restart or not",
  async (mode) => {
    const { sim, calm, outcomes } = await overspend(mode);
    await sim.restart();
    await sim.run(5000);
    expect(sim.world.moves).toBeLessThanOrEqual(42);
    expect(await sim.until(send(calm, "move", 100_000))).toBe("ok");
    await sim.run(450_000);
    expect([new Set(await sim.until(Promise.all(outcomes))), sim.world.moves]).toEqual([new Set(["ok"]), 51]);
  },
);

test.each(["realtime", "turns"])("in %s mode a leaver's waiting commands do not hold the seat", async (mode) => {
  const { sim, loud, calm } = await overspend(mode);
  loud.match.leave();
  await sim.run(2000);
  expect(calm.match.roster).toHaveLength(1);
});

test("a seat's waiting commands are bounded in bytes, and those that do not fit are refused in their turn", async () => {
  const { sim, loud, outcomes } = await overspend("turns");
  for (let count = 0; count < 20; count++) {
    outcomes.push(send(loud, "move", 100_000));
    await sim.run(1000);
  }
  await sim.run(1_500_000);
  const settled = await sim.until(Promise.all(outcomes));
  expect(new Set(settled)).toEqual(new Set(["ok", "queue_full"]));
  expect(settled.filter((one) => one === "ok")).toHaveLength(sim.world.moves);
});

test("a large input that changes on every tick is recorded within the budget, and its last value arrives", async () => {
  const control = (world, { text }) => void (world.moves = parseInt(text) || 0);
  const sim = host(rulesFor("realtime", { input: { text: t.string(30_000) }, control }));
  const { match } = await sim.join();
  for (let count = 1; count <= 250; count++) {
    match.setInput({ text: `${count} `.padEnd(30_000, "x") });
    await sim.run(200);
  }
  await sim.run(20_000);
  const inputs = segmentsOf(sim)
    .flatMap(recordsOf)
    .flatMap(([record]) => record.inputs ?? []);
  expect([inputs.length < 145, sim.world.moves]).toEqual([true, 250]);
});

test("hibernation does not change the count towards the replay's limit", async () => {
  const counts = [];
  for (const evicts of [false, true]) {
    const sim = host(rulesFor("turns", { tickRate: 1 }));
    const ada = await sim.join();
    for (let move = 0; move < 45; move++) {
      await sim.until(send(ada, "move"));
      await sim.run(1000);
      if (evicts) await sim.evict();
    }
    const finished = [...sim.object.rows.values()].slice(0, -1);
    counts.push([finished.length, stored(sim).room.replayBytes - finished.reduce((sum, row) => sum + row.length, 0)]);
  }
  expect(counts).toEqual([
    [2, 0],
    [2, 0],
  ]);
});
