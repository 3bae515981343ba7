import { defineGame, defineRules, t } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { Journal } from "../../src/match/persistence/journal.ts";
import { MAX_STORED_BYTES } from "../../src/match/persistence/keyframes.ts";
import { segmentStarting } from "../../src/match/persistence/segment-writes.ts";
import { RIGHT, plain, tagRules } from "../support/tag.ts";
import { ENDS_ON_REQUEST, admit, codeOf, host, rawSocket, stored } from "./support.ts";

test.each([false, true])("a crash at any moment loses at most 1 s (alarmPerTick %s)", async (alarmPerTick) => {
  const sim = host(tagRules(), { alarmPerTick });
  await sim.join();
  const lostTicks = [];
  for (let ms = 0; ms < 22_000; ms += 170) {
    await sim.run(170);
    lostTicks.push(sim.tick - stored(sim).simulation.state.tick);
  }
  expect(Math.max(...lostTicks)).toBeLessThanOrEqual(30);
  expect(Math.max(...lostTicks)).toBeGreaterThan(25);
});

test("after a restart, players are back in their seats by themselves within a second", async () => {
  const sim = host(tagRules());
  const players = [await sim.join({ rttMs: 80 }), await sim.join({ rttMs: 80 })];
  players[1].match.setInput(RIGHT);
  await sim.run(2500);
  const statuses = [];
  players[1].match.onStatus((status) => statuses.push(status));
  await sim.restart();
  const { x } = sim.world.players.of(1);
  await sim.run(1000);
  expect(statuses).toEqual(["reconnecting", "playing"]);
  expect(players.map(({ match }) => [match.seat, match.confirmed.players.size])).toEqual([
    [0, 2],
    [1, 2],
  ]);
  expect(sim.world.players.of(1).x).toBeGreaterThan(x);
});

test("a slow routine write holds up no snapshot", async () => {
  const sim = host(tagRules());
  const ada = await sim.join();
  await sim.run(500);
  sim.faults.writeMs = 900;
  const arrivals = [];
  ada.link.tap(() => arrivals.push(sim.now));
  await sim.run(5000);
  expect(arrivals.length).toBeGreaterThanOrEqual(149);
  expect(Math.max(...arrivals.slice(1).map((ms, index) => ms - arrivals[index]))).toBeLessThanOrEqual(34);
});

test("a command shows at once, is answered only when stored, and runs once though its first run was lost", async () => {
  const sim = host(tagRules());
  const ada = await sim.join();
  await sim.run(500);
  sim.faults.writeMs = 900;
  let storedWhenAnswered;
  const answer = ada.match
    .command("say", { text: "hi" })
    .then(() => (storedWhenAnswered = plain(stored(sim).simulation.live.objects.said)));
  await sim.run(100);
  expect(ada.match.confirmed.said).toEqual(["hi"]);
  await sim.restart();
  expect(sim.world.said).toEqual([]);
  await sim.until(answer);
  expect(storedWhenAnswered).toEqual(["hi"]);
  expect(sim.world.said).toEqual(["hi"]);
});

test("a command that was stored but never answered does not run again, and keeps its refusal", async () => {
  const sim = host(tagRules());
  const ada = await sim.join();
  await sim.run(500);
  ada.link.stall(2000, "down");
  const answers = Promise.allSettled(["hi", "rude"].map((text) => ada.match.command("say", { text })));
  await sim.run(1500);
  ada.link.cut(100);
  await sim.restart();
  expect(await sim.until(answers)).toMatchObject([{ status: "fulfilled" }, { reason: { message: "Be nice." } }]);
  expect(sim.world.said).toEqual(["hi"]);
});

test("a seat may be announced only once it is stored, even behind a routine write", async () => {
  const sim = host(tagRules());
  await sim.join();
  sim.faults.writeMs = 900;
  await sim.run(1100);
  const [pass] = admit(sim, "Bea");
  let waitedMs = 0;
  for (; !sim.object.match.durable; waitedMs += 10) await sim.run(10);
  expect(waitedMs).toBeGreaterThan(900);
  await sim.restart();
  const socket = rawSocket(sim).hello(pass.token);
  await sim.run(2000);
  expect(socket.notices[0].roster.map(({ name }) => name)).toEqual(["Player 1", "Bea"]);
});

test("a player who has been welcomed has a whole grace period, even if the match crashes at once", async () => {
  const sim = host(tagRules({ tickRate: 5 }));
  await sim.join();
  sim.faults.writeMs = 100;
  const bea = await sim.join();
  await sim.restart();
  bea.link.cut(25_000);
  await sim.run(28_000);
  expect([bea.match.error, bea.match.status]).toEqual([null, "playing"]);
});

test("neither the players nor the Ledger hear a result before it is stored", async () => {
  const sim = host(tagRules({}, ENDS_ON_REQUEST));
  const ada = await sim.join();
  await sim.run(500);
  sim.faults.writeMs = 400;
  const answer = ada.match.command("say", { text: "end" });
  await sim.run(300);
  expect(sim.result).not.toBeNull();
  expect([ada.match.result, sim.neighbours.reports]).toEqual([null, []]);
  expect(codeOf(() => sim.object.match.checkReplayAccess("Player 1"))).toBe("not_ended");
  await sim.restart();
  expect(sim.result).toBeNull();
  await sim.until(answer);
  expect(ada.match.result).toEqual(stored(sim).room.ended.result);
  await sim.run(10);
  expect(sim.neighbours.reports).toHaveLength(1);
});

test("a failed write resets the match to its last good one, and play goes on", async () => {
  const sim = host(tagRules());
  const ada = await sim.join();
  sim.faults.failedWrites = 3;
  await sim.until(ada.match.command("say", { text: "hi" }));
  expect([sim.faults.failedWrites, ada.match.status, sim.world.said]).toEqual([0, "playing", ["hi"]]);
});

const MEGABYTE = 1_000_000;

/** Its bulk is secret, so that the test spends no time on sending it. */
function bulkyRules(gameChanges = {}) {
  const game = defineGame({
    name: "bulky",
    tickRate: 2,
    seats: { min: 1, max: 2 },
    state: { megabytes: t.int(0, 99) },
    commands: { resize: { megabytes: t.int(0, 99) } },
    events: { resized: {} },
    ...gameChanges,
  });
  return defineRules(game, {
    secret: { bulk: t.string(2 ** 24) },
    commands: {
      resize(world, { megabytes }, ctx) {
        world.megabytes = megabytes;
        ctx.secret.bulk = "€".repeat((megabytes * MEGABYTE) / 3);
        ctx.emit("resized");
      },
    },
  });
}

test("a state over 2 MB is split over rows and restored, and its spare rows go when it shrinks", async () => {
  const sim = host(bulkyRules({ mode: "turns" }));
  const ada = await sim.join();
  await sim.until(ada.match.command("resize", { megabytes: 3 }));
  const sizes = [...sim.object.rows.values()].map((row) => row.length);
  expect(sizes).toHaveLength(4);
  expect(Math.max(...sizes)).toBeLessThan(2 * MEGABYTE);
  await sim.restart();
  expect(sim.secret.bulk === "€".repeat(MEGABYTE)).toBe(true);
  await sim.until(ada.match.command("resize", { megabytes: 0 }));
  expect(sim.object.rows.size).toBe(1);
  await sim.restart();
  expect(sim.secret.bulk).toBe("");
});

test("the state that a deploy started from does not count towards the limit", () => {
  const { simulation, room } = stored(host(bulkyRules()));
  simulation.state = { ...simulation.state, secret: [0, -1, "€".repeat(3 * MEGABYTE)] };
  const { put } = new Journal(segmentStarting(simulation, { ...simulation.state }), simulation).write(room);
  expect(put.size * MEGABYTE).toBeGreaterThan(MAX_STORED_BYTES);
});

test.each(["realtime", "turns"])("a %s state over the limit ends on the last one that fitted", async (mode) => {
  const rules = bulkyRules({ mode });
  const sim = host(rules);
  const ada = await sim.join();
  const tooBig = ada.match.command("resize", { megabytes: MAX_STORED_BYTES / MEGABYTE + 1 });
  // The command was taken back, so it must not be answered as if it had run.
  await expect(sim.until(tooBig)).rejects.toMatchObject({ code: "ended" });
  expect(ada.match.result).toMatchObject({ outcome: "error", reason: expect.stringContaining("over the limit") });
  expect([ada.match.confirmed.megabytes, ada.match.tick]).toEqual([0, sim.tick]);
  expect(sim.storedBytes).toBeLessThan(10_000);
  expect(verifyReplay(rules, sim.replay()).ok).toBe(true);
});

test("a game with no grace period keeps its players through restarts, and still frees the seat of one who drops", async () => {
  const sim = host(tagRules({}, { graceSeconds: 0 }));
  const [ada, bob] = [await sim.join({ rttMs: 200 }), await sim.join({ rttMs: 200 })];
  await sim.run(2000);
  await sim.restart();
  bob.link.cut(4000);
  await sim.run(2500);
  await sim.restart();
  await sim.run(15_000);
  expect([ada.match.status, bob.match.status]).toEqual(["playing", "playing"]);
  bob.link.cut(4000);
  await sim.run(500);
  expect(sim.world.players.size).toBe(1);
});
