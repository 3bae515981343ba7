import { defineGame, defineRules, sealed, t } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { host, stored } from "./support.ts";

const deck = (size) => t.list(t.int(0, 999), size);

function cardRules({ step, mode, ...more } = {}) {
  const hides = mode !== "lockstep";
  const game = defineGame({
    name: "cards",
    mode,
    seats: { min: 1, max: 4 },
    teams: ["red", "blue"],
    state: {
      count: t.int(0, 1e6),
      hands: t.table({ x: t.int(0, 1e6), cards: hides ? deck(999).ownerOnly() : deck(999) }),
      ...(hides && { plans: t.table({ to: t.int(0, 9) }).teamOnly() }),
    },
    commands: { do: { what: t.string(20) } },
  });
  const actions = {
    draw: (world, ctx) => world.hands.of(ctx.seat).cards.push(ctx.secret.deck.pop()),
    discard: (world, ctx) => void (world.hands.of(ctx.seat).cards = [7]),
    burn: (_world, ctx) => ctx.secret.deck.pop(),
    wind: (_world, ctx) => ctx.secret.clock++,
    plan: (world, ctx) => world.plans.spawn({ to: 1 }, { owner: ctx.seat }),
    give: (world, ctx) => world.hands.give(world.hands.of(ctx.seat), 3),
    roll: (world, ctx) => (world.count++, ctx.commit()),
    peek: (world, ctx) => void (world.count += ctx.secret.deck.length > 0 ? 1 : 0),
    walk: (world, ctx) => world.hands.of(ctx.seat).x++,
    cheat: (world, ctx) => (actions.draw(world, ctx), ctx.commit(), ctx.refuse("No.")),
  };
  return defineRules(game, {
    ...(hides && { secret: { deck: deck(999), clock: t.int(0, 1e9) } }),
    setup(_world, ctx) {
      if (hides) ctx.secret.deck = ctx.random.shuffle([...Array(999).keys()]);
    },
    join: (world, ctx) => void world.hands.spawn({}, { owner: ctx.seat }),
    commands: { do: (world, { what }, ctx) => void actions[what](world, ctx) },
    step,
    ...more,
  });
}

/** Whether the tick that ran the command was stored by the time that its sender saw it. */
async function isStoredWhenSeen(rules, what) {
  const sim = host(rules);
  const { match } = await sim.join({ rttMs: 20 });
  await sim.run(1100);
  sim.faults.writeMs = 200;
  const { commands } = sim.object.match.inside.room.seats[0];
  match.command("do", { what }).catch(() => {});
  while (commands.lastRun === 0) await sim.run(1);
  const { tick } = sim;
  while (match.tick < tick) await sim.run(1);
  return stored(sim).simulation.state.tick >= tick;
}

test.each(["draw", "discard", "burn", "wind", "plan", "give", "roll"])(
  "%s is stored before it is seen",
  async (what) => {
    expect(await isStoredWhenSeen(cardRules(), what)).toBe(true);
  },
);

test("ctx.commit() holds in lockstep too", async () => {
  expect(await isStoredWhenSeen(cardRules({ mode: "lockstep" }), "roll")).toBe(true);
});

test.each(["peek", "walk", "cheat"])("%s is seen at once, though step changes the secret", async (what) => {
  expect(await isStoredWhenSeen(cardRules({ step: (_world, ctx) => ctx.secret.clock++ }), what)).toBe(false);
});

test("no crash takes back a card that was seen", async () => {
  for (let seed = 0; seed < 20; seed++) {
    const sim = host(cardRules(), { seed });
    sim.faults.writeMs = [0, 40, 500][seed % 3];
    const matches = [(await sim.join({ rttMs: 60 })).match, (await sim.join({ rttMs: 20 })).match];
    const hands = () => matches.map((match) => match.confirmed.hands.of(match.seat).cards);
    await sim.run(2000 + seed * 50);
    for (const match of [...matches, ...matches]) {
      match.command("do", { what: "draw" }).catch(() => {});
      await sim.run(40 + seed * 10);
    }
    const seen = hands();
    await sim.restart();
    await sim.run(6000);
    expect(hands().map((cards, seat) => cards.slice(0, seen[seat].length))).toEqual(seen);
    expect(hands().flat()).toHaveLength(4);
  }
});

test("no crash takes back a card that a sealed round dealt", async () => {
  const game = defineGame({
    name: "auction",
    seats: { min: 1, max: 1 },
    state: { hands: t.table({ card: t.int(0, 1e6).ownerOnly() }) },
    commands: { bid: sealed({ coins: t.int(0, 9) }) },
  });
  const rules = defineRules(game, {
    join: (world, ctx) => void world.hands.spawn({}, { owner: ctx.seat }),
    start: (_world, ctx) => ctx.collect("bid", { seconds: 20 }),
    step: (_world, ctx) => void ctx.random.int(0, 9),
    commands: { bid: (world, _reveal, ctx) => void (world.hands.of(0).card = ctx.random.int(1, 1e6)) },
  });
  const sim = host(rules);
  const { match } = await sim.join({ rttMs: 40 });
  const card = () => match.confirmed.hands.of(0).card;
  await sim.run(1500);
  match.command("bid", { coins: 1 }).catch(() => {});
  while (card() === 0) await sim.run(5);
  const seen = card();
  await sim.restart();
  await sim.run(5000);
  expect(card()).toBe(seen);
});

/** Plays for 10 s after the budgets' bursts are spent. */
async function underLoad(sim, watcher, each = () => {}) {
  const play = async (ms, look) => {
    for (let at = 0; at < ms; at += 20) {
      each();
      await sim.run(20);
      look?.();
    }
  };
  await play(5000);
  const [{ rowsWritten }, { tick }, seen] = [sim.usage, sim, new Set()];
  await play(10_000, () => seen.add(watcher.tick));
  return { rows: (sim.usage.rowsWritten - rowsWritten) / 10, ticks: (sim.tick - tick) / 10, snapshots: seen.size / 10 };
}

test("one player's flood of commits waits and is batched, and the others hardly notice", async () => {
  const sim = host(cardRules());
  const [ada, bo] = [await sim.join({ rttMs: 40 }), await sim.join({ rttMs: 40 })];
  sim.faults.writeMs = 40;
  const sent = [];
  const load = await underLoad(sim, bo.match, () => sent.push(ada.match.command("do", { what: "roll" })));
  expect(load.rows).toBeLessThanOrEqual(2.5);
  expect(load.ticks).toBeCloseTo(30, 0);
  expect(load.snapshots).toBeGreaterThan(26);
  await sim.until(Promise.all(sent));
  expect(sim.world.count).toBe(sent.length);
});

test.each([0, 40, 120])("rules that commit every tick are still shown, with writes of %i ms", async (writeMs) => {
  const rules = cardRules({ step: (world, ctx) => void (world.count++, ctx.commit()) });
  const sim = host(rules);
  const { match } = await sim.join();
  sim.faults.writeMs = writeMs;
  const load = await underLoad(sim, match, () =>
    expect(match.tick).toBeLessThanOrEqual(stored(sim).simulation.state.tick + 1),
  );
  expect(load.rows).toBeLessThanOrEqual(2.5);
  expect(load.ticks).toBeCloseTo(30, 0);
  expect(load.snapshots).toBeGreaterThan(1.8);
  expect(verifyReplay(rules, sim.replay()).ok).toBe(true);
});

test("a bot that changes the secret on every tick does not hold up the snapshots", async () => {
  const bot = (_world, ctx) => ctx.command("do", { what: "wind" });
  const sim = host(cardRules({ bot, bots: { fillTo: 2, afterSeconds: 0 } }));
  const { match } = await sim.join();
  sim.faults.writeMs = 40;
  const load = await underLoad(sim, match);
  expect(load.rows).toBeLessThanOrEqual(2.5);
  expect(load.snapshots).toBeGreaterThan(26);
});

// These writes last a whole number of ticks, so each ends just as the next tick is due.
test.each([
  ["realtime", 100],
  ["realtime", 500],
  ["lockstep", 100],
])("in %s, commits that follow each other are each shown, with writes of %i ms", async (mode, writeMs) => {
  const sim = host(cardRules({ mode }));
  const players = [];
  while (players.length < 4) players.push(await sim.join({ rttMs: 40 }));
  sim.faults.writeMs = writeMs;
  let steps = 0;
  const load = await underLoad(sim, players[0].match, () => {
    if (++steps % 5 === 0) players[(steps / 5) % 4].match.command("do", { what: "roll" }).catch(() => {});
  });
  expect(load.snapshots).toBeGreaterThan(700 / writeMs);
  expect(players.map(({ match }) => match.status)).toEqual(Array(4).fill("playing"));
});
