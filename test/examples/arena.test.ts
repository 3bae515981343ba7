import { defineRules, playReplay } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { DAMAGE, FULL_HEALTH, RADIUS, game } from "../../examples/arena/game.ts";
import { CELL_SIZE, PICKUP_SPOTS, SIGHT, SIZE, SPAWNS, bearing, wallAt } from "../../examples/arena/map.ts";
import { rules } from "../../examples/arena/rules.ts";

/** The real rules with no bots, so that a test decides everything that moves. */
const quiet = defineRules(game, { ...rules.hooks, bot: undefined, bots: undefined } as {});

/** Two players in the open middle of the map, 300 apart, with their shields down and no pickups. */
async function duel(rttMs: number, seed = 1, duelRules = quiet) {
  const sim = simulate(duelRules, { seed });
  const ada = await sim.join({ name: "Ada", rttMs, jitterMs: rttMs ? 10 : 0 });
  const bob = await sim.join({ name: "Bob", rttMs: 20 });
  await sim.run(200);
  const ship = (seat: number) => sim.world.ships.of(seat)!;
  for (const pickup of sim.world.pickups) pickup.ready = false;
  Object.assign(ship(0), { x: 1100, y: 1400, shield: 0 });
  Object.assign(ship(1), { x: 1400, y: 1400, shield: 0 });
  await sim.run(2000);
  return { sim, ada, bob, ship };
}

test("every spawn point and pickup is clear of the walls", () => {
  for (const spot of [...SPAWNS, ...Object.values(PICKUP_SPOTS).flat()]) expect(wallAt(spot, RADIUS)).toBeUndefined();
});

test.each([1, 2, 3])("a player who flies, dashes and fires undisturbed is never corrected (seed %i)", async (seed) => {
  const sim = simulate(quiet, { seed });
  for (const pickup of sim.world.pickups) pickup.ready = false;
  const { match } = await sim.join({ rttMs: 150, jitterMs: 10 });
  await sim.run(1500);
  const before = match.stats.corrections;
  let [bullets, wallTouches] = [0, 0];
  for (let step = 0; step < 60; step++) {
    const heading = seed + Math.floor(step / 6) * 2.1;
    match.setInput({ move: { x: Math.cos(heading), y: Math.sin(heading) }, aim: step * 0.7, fire: step % 5 > 0 });
    if (step % 7 === 0) match.press(step % 2 ? "rail" : "dash");
    await sim.run(250);
    const ship = sim.world.ships.of(0)!;
    expect(wallAt(ship, RADIUS)).toBeUndefined();
    wallTouches += wallAt(ship, RADIUS + 1) ? 1 : 0;
    bullets += sim.world.bullets.size;
  }
  expect(Math.min(bullets, wallTouches)).toBeGreaterThan(0);
  expect(sim.world.ships.of(0)!.charges).toBe(0);
  expect(match.stats.corrections).toBe(before);
});

test("every click fires once, however short it is, and even while the blaster reloads", async () => {
  const { sim, ada } = await duel(80);
  const shots = new Set();
  ada.match.onSnapshot(() => [...ada.match.confirmed.bullets].forEach(({ id }) => shots.add(id)));
  for (let click = 0; click < 15; click++) {
    ada.match.setInput({ aim: Math.PI / 2 - 1.2, fire: true });
    ada.match.press("shoot");
    await sim.run(5 * (click % 5));
    ada.match.setInput({ fire: false });
    await sim.run(click % 2 ? 307 : 90);
  }
  await sim.run(500);
  expect(shots.size).toBe(15);
});

test("a bullet is drawn before the server has it, and keeps its key when confirmed", async () => {
  const { sim, ada } = await duel(150);
  ada.match.setInput({ aim: Math.PI / 2 - 1.2, fire: true });
  await sim.run(40);
  ada.match.setInput({ fire: false });
  const [predicted] = ada.match.view().bullets;
  expect(sim.world.bullets.size).toBe(0);
  await sim.run(260);
  expect(ada.match.confirmed.bullets.size).toBe(1);
  expect([...ada.match.view().bullets].map(({ key }) => key)).toEqual([predicted!.key]);
});

async function railHits(seed: number, duelRules = quiet) {
  const { sim, ada, bob, ship } = await duel(150, seed, duelRules);
  let hits = 0;
  bob.match.on("hit", () => hits++);
  for (let shot = 0; shot < 20; shot++) {
    Object.assign(ship(0), { charges: 1 });
    Object.assign(ship(1), { x: 1400, y: shot % 2 ? 1540 : 1260, vy: 0, health: FULL_HEALTH });
    bob.match.setInput({ move: { x: 0, y: shot % 2 ? -1 : 1 } });
    await sim.run(550 + 7 * shot);
    const { ships } = ada.match.view();
    ada.match.setInput({ aim: bearing(ships.of(0)!, ships.of(1)!) });
    ada.match.press("rail");
    await sim.run(400);
  }
  return hits;
}

test.each([1, 2, 3])("at 150 ms, the rail hits a moving ship where it is drawn (seed %i)", async (seed) => {
  expect(await railHits(seed)).toBe(20);
});

test("the same shots miss with no rewinding", async () => {
  expect(await railHits(1, defineRules(game, { ...quiet.hooks, maxRewindMs: 0 } as {}))).toBeLessThan(3);
});

test("a wall stops bullets and the rail", async () => {
  const { sim, ada, ship } = await duel(0);
  Object.assign(ship(0), { x: 1120, y: 1230 });
  Object.assign(ship(1), { x: 1340, y: 1230 });
  await sim.run(500);
  ada.match.setInput({ aim: 0, fire: true });
  ada.match.press("rail");
  await sim.run(1000);
  expect([ship(0).charges, ship(1).health]).toEqual([1, FULL_HEALTH]);
});

test("a predicted hit fires once, and is cancelled when the server disagrees", async () => {
  const { sim, ada, ship } = await duel(150);
  const heard: string[] = [];
  ada.match.on("hit", (_hit, { predicted, onCancel }) => {
    heard.push(predicted ? "predicted" : "late");
    onCancel(() => heard.push("cancelled"));
  });
  ada.match.press("rail");
  await sim.run(1000);
  expect([heard, ship(1).health]).toEqual([["predicted"], FULL_HEALTH - DAMAGE.rail]);

  ship(1).shield = 60;
  ada.match.press("rail");
  await sim.run(1000);
  expect([heard, ship(1).health]).toEqual([["predicted", "predicted", "cancelled"], FULL_HEALTH - DAMAGE.rail]);
});

test("a kill is scored once and told to everyone, and the loser respawns", async () => {
  const { sim, ada, ship } = await duel(60);
  const far = await sim.join();
  await sim.run(100);
  Object.assign(ship(2), { x: SIZE - 120, y: SIZE - 120 });
  await sim.run(100);
  const heard: unknown[] = [];
  far.match.on("kill", (kill) => heard.push(kill));
  far.match.on("explosion", (explosion) => heard.push(explosion));
  ada.match.setInput({ fire: true });
  await sim.run(2000);
  ada.match.setInput({ fire: false });
  expect(ship(1).health).toBe(0);
  expect(heard).toEqual([{ by: 0, victim: 1, weapon: "blaster", streak: 1 }]);
  expect(far.match.confirmed.ships.of(1)).toBeUndefined();
  expect([...far.match.confirmed.scores].map(({ kills, deaths }) => [kills, deaths])).toEqual([
    [1, 0],
    [0, 1],
    [0, 0],
  ]);
  await sim.run(2500);
  expect(ship(1).health).toBe(FULL_HEALTH);
  expect(SPAWNS).toContainEqual({ x: ship(1).x, y: ship(1).y });
});

test("a player who leaves while waiting to respawn leaves nothing behind", async () => {
  const { sim, ada, bob } = await duel(0);
  ada.match.setInput({ fire: true });
  await sim.run(2000);
  bob.match.leave();
  await sim.run(3000);
  expect([ada.match.status, sim.world.ships.size, sim.world.scores.size]).toEqual(["playing", 1, 1]);
});

test("a pickup is taken once and comes back, and only its taker is told the charges", async () => {
  const { sim, ada, bob, ship } = await duel(0);
  const pickup = () => [...sim.world.pickups].find(({ kind }) => kind === "rail")!;
  pickup().ready = true;
  Object.assign(ship(0), { x: pickup().x, y: pickup().y });
  await sim.run(300);
  expect([pickup().ready, ada.match.confirmed.ships.of(0)!.charges]).toEqual([false, 4]);
  expect(bob.match.confirmed.ships.of(0)!).not.toHaveProperty("charges");
  ship(0).x += 60;
  await sim.run(12_000);
  expect(pickup().ready).toBe(true);
});

test("nothing pops in on screen, even for a dashing player at 150 ms", async () => {
  const { sim, ada } = await duel(150);
  for (let x = 0; x < SIZE; x += 10) sim.world.pickups.spawn({ x, y: 1500 });
  await sim.run(500);
  let known = new Set([...ada.match.view().pickups].map(({ id }) => id));
  let nearest = Infinity;
  ada.match.setInput({ move: { x: 1, y: 0 } });
  for (let frame = 0; frame < 120; frame++) {
    const me = ada.match.view().ships.of(0)!;
    if (me.x > 2 * CELL_SIZE - 20) ada.match.press("dash");
    await sim.run(16);
    const { pickups, ships } = ada.match.view();
    for (const { id, x } of pickups) if (!known.has(id)) nearest = Math.min(nearest, Math.abs(x - ships.of(0)!.x));
    known = new Set([...pickups].map(({ id }) => id));
  }
  expect(nearest).toBeGreaterThan(SIGHT + RADIUS);
  expect(nearest).toBeLessThan(CELL_SIZE);
});

test("someone alone gets a round against bots, with ranks and a replay that verifies", async () => {
  const sim = simulate(rules, { seed: 4, options: { roundSeconds: 40 } });
  const { match } = await sim.join({ rttMs: 150, jitterMs: 10 });
  for (let second = 0; second < 41; second++) {
    match.setInput({ move: { x: Math.cos(second), y: Math.sin(second) }, aim: second, fire: true });
    match.press("rail");
    if (second === 20) await sim.restart();
    await sim.run(1100);
  }
  const scores = [...sim.world.scores];
  const total = (field: "kills" | "deaths") => scores.reduce((sum, score) => sum + score[field], 0);
  expect(scores).toHaveLength(12);
  expect(total("kills")).toBeGreaterThan(15);
  expect(total("deaths")).toBe(total("kills"));
  const killsInRankOrder = match.result!.ranks.map(({ seat }) => sim.world.scores.of(seat)!.kills);
  expect(killsInRankOrder).toEqual(scores.map(({ kills }) => kills).sort((a, b) => b - a));

  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
  const player = playReplay(rules, sim.replay());
  player.seek(player.lastTick);
  expect([...player.view(0).scores]).toMatchObject(scores);
});

test("64 people fit, the bots make way, and each is sent every score but only the ships nearby", async () => {
  const sim = simulate(rules, { seed: 5 });
  const first = await sim.join();
  for (let count = 1; count < 64; count++) await sim.join();
  await expect(sim.join()).rejects.toMatchObject({ code: "full" });
  await sim.run(200);
  expect(first.match.roster.filter(({ bot }) => !bot)).toHaveLength(64);
  expect(first.match.confirmed.scores.size).toBe(64);
  expect(first.match.confirmed.ships.size).toBeLessThan(64);
});
