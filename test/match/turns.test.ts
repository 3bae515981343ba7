import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { plain } from "../support/tag.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, diceRules, host, stored } from "./support.ts";

async function duel(rules = diceRules()) {
  const sim = host(rules, { seed: 3 });
  const players = [await sim.join({ rttMs: 40 }), await sim.join({ rttMs: 40 })];
  await sim.run(100);
  return { sim, players };
}

test("a move is stored before anyone is told of it", async () => {
  const { sim, players } = await duel();
  sim.faults.writeMs = 500;
  const heard = [];
  players[1].match.on("rolled", () => heard.push(stored(sim).simulation.live.objects.rolls.length));
  const answer = players[0].match.command("roll");
  await sim.run(400);
  expect([sim.world.rolls.length, players[1].match.confirmed.rolls.length]).toEqual([1, 0]);
  await sim.until(answer);
  await sim.run(100);
  expect(heard).toEqual([1]);
});

test("between moves the match hibernates with its sockets open, and the turn's deadline is its alarm", async () => {
  const { sim, players } = await duel();
  const statuses = [];
  players[0].match.onStatus((status) => statuses.push(status));
  const before = sim.usage;
  await sim.run(HOUR_MS - MINUTE_MS);
  expect(sim.object.match).toBeNull();
  expect(sim.usage).toMatchObject({ ...before, awakeMs: expect.any(Number), elapsedMs: sim.now });
  expect(sim.usage.awakeMs).toBeLessThan(11_000);
  expect(Math.round(sim.alarmAt / MINUTE_MS)).toBe(60);
  await sim.run(2 * MINUTE_MS);
  expect(players[0].match.confirmed).toMatchObject({ rolls: [0], turn: 1 });
  expect(sim.usage.alarms).toBe(before.alarms + 1);
  expect(statuses).toEqual([]);
});

test("a deadline that has passed comes before a later move, however late its alarm is", async () => {
  const { sim, players } = await duel();
  sim.faults.alarmDelayMs = MINUTE_MS;
  await sim.run(HOUR_MS + 1000);
  await expect(sim.until(players[0].match.command("roll"))).rejects.toThrow("It is not your turn.");
  expect(sim.world.rolls).toEqual([0]);
});

test("a repeated alarm runs a timer once", async () => {
  const { sim } = await duel();
  sim.faults.repeatAlarms = true;
  await sim.run(HOUR_MS + MINUTE_MS);
  expect(sim.world.rolls).toEqual([0]);
});

test("a timer whose write is lost runs again, with nobody there to wake the match", async () => {
  const { sim, players } = await duel();
  for (const { link } of players) link.cut(Infinity);
  await sim.run(MINUTE_MS);
  sim.faults.failedWrites = 1;
  await sim.run(HOUR_MS);
  expect([sim.faults.failedWrites, sim.world.rolls]).toEqual([0, [0]]);
});

test("a player comes back days later to the same seat and the same hidden hand", async () => {
  const { sim, players } = await duel(diceRules({}, { timers: { tooSlow: () => {} } }));
  await sim.until(players[0].match.command("roll"));
  const { total } = sim.world.players.of(0);
  // Pages of another version close for good, as closed tabs do, and give up no seat.
  await sim.restart(diceRules({ version: 2 }, { timers: { tooSlow: () => {} } }));
  await sim.run(20 * DAY_MS);
  expect(sim.usage.awakeMs).toBeLessThan(MINUTE_MS);
  const { match } = await players[0].rejoin();
  await sim.run(100);
  expect([match.seat, match.status, match.confirmed.players.of(0).total]).toEqual([0, "playing", total]);
  expect(match.confirmed.players.of(1).total).toBeUndefined();
  expect(match.roster.map(({ connected }) => connected)).toEqual([true, false]);
  expect(match.time).toBeCloseTo(sim.now / 1000, -1);
});

const WITH_BOT = {
  bots: { afterSeconds: 0 },
  bot(world, ctx) {
    // How many times it tries is its own dice's choice, and shows in the replay.
    if (world.turn === ctx.seat) for (let tries = ctx.random.int(1, 9); tries > 0; tries--) ctx.command("roll");
  },
};

test.each([
  ["two people", 2, {}],
  ["a person and a bot", 1, WITH_BOT],
])("a match of %s evicted between every two moves plays the same as one that never was", async (_, people, changes) => {
  const rules = diceRules({}, changes);
  async function play(evicts) {
    const sim = host(rules, { seed: 5 });
    const players = [];
    while (players.length < people) players.push(await sim.join());
    const faces = [];
    players[0].match.on("rolled", ({ face }) => faces.push(face));
    for (let move = 0; move < 30; move++) {
      await sim.run((move + 1) * 1000 - sim.now);
      if (evicts) await sim.evict();
      await sim.until(players[sim.world.turn].match.command("roll"));
      if (evicts) await sim.evict();
    }
    await sim.run(1000);
    return {
      faces,
      seen: plain(players[0].match.confirmed),
      replay: sim.replay(),
    };
  }
  const [evicted, resident] = [await play(true), await play(false)];
  expect(resident.faces).toHaveLength(60 / people);
  expect(evicted).toEqual(resident);
  expect(verifyReplay(rules, evicted.replay).ok).toBe(true);
});

test("someone who only watches keeps their socket while others keep the match awake", async () => {
  const { sim, players } = await duel();
  const statuses = [];
  (await sim.watch()).match.onStatus((status) => statuses.push(status));
  for (let move = 0; move < 40; move++) {
    await sim.until(players[move % 2].match.command("roll"));
    await sim.run(5000);
  }
  expect(statuses).toEqual([]);
});

test("a link that died with no close is noticed when the match next wakes", async () => {
  const { sim, players } = await duel();
  players[1].link.stall(DAY_MS);
  await sim.run(5 * MINUTE_MS);
  await sim.until(players[0].match.command("roll"));
  await sim.run(5000);
  expect(players[0].match.roster.map(({ connected }) => connected)).toEqual([true, false]);
});

test("timers stop playing a match that nobody has open, and go on when someone returns", async () => {
  const { sim, players } = await duel();
  await sim.restart(diceRules({ version: 2 }));
  await sim.run(20 * DAY_MS);
  const { length } = sim.world.rolls;
  expect(length).toBeGreaterThan(90);
  expect(length).toBeLessThanOrEqual(100);
  await players[0].rejoin();
  await sim.run(HOUR_MS + MINUTE_MS);
  expect(sim.world.rolls).toHaveLength(length + 1);
});
