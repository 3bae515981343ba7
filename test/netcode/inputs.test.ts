import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { sessionOf } from "../../client/session/internals.ts";
import { admit, host, rawSocket } from "../match/support.ts";
import { RIGHT, SPEED, STILL, plain, tagRules } from "../support/tag.ts";
import { film, ownX, seeds } from "./measure.ts";

async function settled(options = {}, seed = 1) {
  const sim = simulate(tagRules(), { seed });
  const ada = await sim.join({ rttMs: 80, ...options });
  await sim.run(1000);
  return { sim, ada };
}

test("presses between two ticks each count exactly once", async () => {
  const { sim, ada } = await settled();
  ada.match.press("fire");
  await sim.run(500);
  expect(sim.world.shots).toBe(1);
  for (const _ of seeds(3)) ada.match.press("fire");
  await sim.run(500);
  expect(sim.world.shots).toBe(4);
});

test("presses made during a stall each fire once, and are each heard once", async () => {
  for (const seed of seeds(10)) {
    const { sim, ada } = await settled({ jitterMs: 10 }, seed);
    const heard = [];
    ada.match.on("fired", (_event, { onCancel }) => (heard.push("fired"), onCancel(() => heard.push("cancelled"))));
    ada.link.stall(700, [undefined, "up", "down"][seed % 3]);
    await film(sim, 10, 600, () => ada.match.press("fire"));
    await sim.run(1000);
    expect(sim.world.shots).toBe(6);
    expect(heard).toEqual(Array(6).fill("fired"));
  }
});

test("a press over a second late is dropped, and its effect is cancelled", async () => {
  const { sim, ada } = await settled();
  let cancelled = 0;
  ada.match.on("fired", (_event, { onCancel }) => onCancel(() => cancelled++));
  ada.link.stall(2000);
  ada.match.press("fire");
  await sim.run(1500);
  ada.match.press("fire");
  await sim.run(2000);
  expect([sim.world.shots, cancelled]).toEqual([1, 1]);
});

test("a backlog of presses never delays movement", async () => {
  const { sim, ada } = await settled();
  ada.link.stall(600);
  await film(sim, 30, 1500, () => ada.match.press("fire"));
  ada.match.setInput(RIGHT);
  await film(sim, 30, 160, () => ada.match.press("fire"));
  expect(sim.world.players.of(0).x).toBeGreaterThan(100);
});

test("a partial input changes only what it names", async () => {
  const { sim, ada } = await settled();
  ada.match.setInput({ ...RIGHT, mark: 7 });
  ada.match.setInput({ mark: 8 });
  await sim.run(500);
  expect(sim.world.players.of(0).mark).toBe(8);
  expect(sim.world.players.of(0).x).toBeGreaterThan(150);
});

test("after a second of silence a held input goes neutral, and the next message restores it", async () => {
  const { sim, ada } = await settled();
  ada.match.setInput(RIGHT);
  await sim.run(500);
  ada.link.stall(3000);
  const xAfter = async (ms) => (await sim.run(ms), sim.world.players.of(0).x);
  const stopped = await xAfter(1200);
  expect(await xAfter(1700)).toBe(stopped);
  expect(await xAfter(1100)).toBeGreaterThan(stopped + 0.9 * SPEED);
  expect(ada.match.status).toBe("playing");
});

test("a stall of five seconds at the full message rate is never a kick", async () => {
  const { sim, ada } = await settled();
  const statuses = [];
  ada.match.onStatus((status) => statuses.push(status));
  ada.link.stall(5000);
  await film(sim, 60, 7000, () => ada.match.setInput({ aim: sim.now }));
  expect(statuses).toEqual([]);
});

test("movement given while offline is not replayed, and what is held at the return applies", async () => {
  const { sim, ada } = await settled();
  ada.link.cut(2000);
  ada.match.setInput(RIGHT);
  ada.match.press("fire");
  await sim.run(1000);
  ada.match.setInput({ ...STILL, mark: 5 });
  await sim.run(4000);
  expect(plain(sim.world)).toMatchObject({ shots: 0, players: [{ x: 100, mark: 5 }] });
});

test("a hidden tab, with no frames and a timer a minute, keeps its seat and returns to the present", async () => {
  const { sim, ada } = await settled();
  const bob = await sim.join();
  const { environment, netcode } = sessionOf(ada.match);
  const setTimer = environment.setTimer.bind(environment);
  environment.setTimer = (callback) => setTimer(callback, 60_000);
  await sim.run(90_000);
  bob.match.setInput(RIGHT);
  await sim.run(5000);
  expect(ada.match.roster.map(({ connected }) => connected)).toEqual([true, true]);
  expect(netcode.replica.timeline.frames.length).toBeLessThan(40);
  expect(sim.world.players.of(1).x - ada.match.view().players.of(1).x).toBeLessThan(SPEED * 0.15);
});

test.each([
  ["runs on", 20_000],
  ["stands still", 0],
])("a laptop whose clock %s while it sleeps takes its time from the server again", async (_name, seenMs) => {
  const { sim, ada } = await settled();
  const bob = await sim.join();
  const { environment } = sessionOf(ada.match);
  const now = environment.now.bind(environment);
  const sleptAt = now();
  environment.now = () => sleptAt;
  ada.link.stall(20_000);
  await sim.run(20_000);
  environment.now = () => now() - 20_000 + seenMs;
  await sim.run(3000);

  const { corrections } = ada.match.stats;
  ada.match.setInput(RIGHT);
  bob.match.setInput(RIGHT);
  await sim.run(1000);
  expect([ada.match.status, ada.match.seat, ada.match.stats.corrections]).toEqual(["playing", 0, corrections]);
  expect(ownX(ada) - sim.world.players.of(0).x).toBeLessThan(SPEED * 0.15);
  expect(sim.world.players.of(0).x).toBeGreaterThan(250);
  expect(sim.world.players.of(1).x - ada.match.view().players.of(1).x).toBeLessThan(SPEED * 0.15);
});

test("a recorded trace holds messages until it has capacity", async () => {
  // Capacity every 10 ms, but for a hole from 2 s to 2.6 s.
  const slots = seeds(400)
    .map((slot) => slot * 10)
    .filter((ms) => ms <= 2000 || ms >= 2600);
  const sim = simulate(tagRules());
  const ada = await sim.join({ rttMs: 60, trace: { up: slots, down: slots } });
  const arrivals = [];
  ada.link.tap(() => arrivals.push(sim.now));
  await sim.run(8000);
  const longGaps = arrivals.filter((at, index) => at - arrivals[index - 1] > 500);
  expect(longGaps).toEqual([2630, 6630]);
});

test("one seed gives the same bytes every time, and another gives others", async () => {
  async function bytesOf(seed) {
    const { sim, ada } = await settled({ jitterMs: 30 }, seed);
    const bytes = [];
    ada.link.tap((message) => bytes.push(...message));
    await film(sim, 7, 2000, () => (ada.match.press("fire"), ada.match.setInput({ aim: sim.now })));
    return [bytes, sim.replay()];
  }
  expect(await bytesOf(1)).toEqual(await bytesOf(1));
  expect(await bytesOf(1)).not.toEqual(await bytesOf(2));
});

test("spectators do not slow the players' inputs, and many players do", async () => {
  async function inputEvery(players, spectators) {
    const sim = host(tagRules({ seats: { min: 1, max: 64 } }));
    const socket = rawSocket(sim, { reads: true }).hello(admit(sim, "Ada")[0].token);
    for (let index = 1; index < players; index++) await sim.join();
    for (let index = 0; index < spectators; index++) await sim.watch();
    await sim.run(200);
    return socket.notices.findLast((notice) => notice.inputEvery)?.inputEvery ?? 1;
  }
  expect([await inputEvery(4, 60), await inputEvery(34, 0)]).toEqual([1, 2]);
});
