// The one event log that all participants share.
import { defineGame, defineRules, t } from "edgetick";
import { expect, test } from "vitest";
import { MAX_EVENT_LOG_BYTES } from "../../src/match/replication/event-log.ts";
import { host } from "../match/support.ts";

const events = { hit: { n: t.int(0, 1e6), text: t.string(1000) } };
const rulesOf = (step, more = {}) =>
  defineRules(defineGame({ name: "log", tickRate: 10, seats: { min: 1, max: 40 }, state: {}, events, ...more }), {
    step,
  });
const logBytes = (sim) => sim.object.match.inside.broadcaster.eventLogBytes;

function listen({ match }) {
  const heard = [];
  match.on("hit", ({ n }) => heard.push(n));
  return heard;
}

test("absent players share one copy of each event, get them all on return, and then it is freed", async () => {
  async function play(absent) {
    let [count, isOn] = [0, false];
    const sim = host(
      rulesOf((_world, ctx) => {
        for (let left = isOn ? 25 : 0; left > 0; left--) ctx.emit("hit", { n: count++, text: "" });
      }),
    );
    const players = [];
    for (let seat = 0; seat <= absent; seat++) players.push(await sim.join());
    const heard = players.map(listen);
    for (const { link } of players.slice(1)) link.cut(10_000);
    isOn = true;
    await sim.run(9000);
    const held = logBytes(sim);
    isOn = false;
    await sim.run(4000);
    for (const one of heard) expect(one).toEqual(Array.from({ length: count }, (_, n) => n));
    expect(logBytes(sim)).toBe(0);
    return held;
  }
  expect(await play(35)).toBe(await play(1));
});

test("the log stays within its bytes, and only the absent player loses events: the oldest", async () => {
  let count = 0;
  const sim = host(
    rulesOf((_world, ctx) => {
      for (let left = ctx.tick > 10 && ctx.tick < 200 ? 40 : 0; left > 0; left--)
        ctx.emit("hit", { n: count++, text: "x".repeat(1000) });
    }),
  );
  const [here, away] = [await sim.join(), await sim.join()];
  const [all, some] = [listen(here), listen(away)];
  away.link.cut(22_000);
  await sim.run(21_000);
  expect(logBytes(sim)).toBeGreaterThan(0.9 * MAX_EVENT_LOG_BYTES);
  expect(logBytes(sim)).toBeLessThanOrEqual(MAX_EVENT_LOG_BYTES);
  await sim.run(4000);
  expect([all.length, away.match.status]).toEqual([count, "playing"]);
  expect(some.length).toBeGreaterThan(1000);
  expect(some).toEqual(all.slice(-some.length));
});

test("one tick's events reach a client that keeps up, even if they are more than the log holds", async () => {
  const sim = host(
    rulesOf((_world, ctx) => {
      for (let n = 0; n < (ctx.tick === 10 ? 4500 : 0); n++) ctx.emit("hit", { n, text: "x".repeat(1000) });
    }),
  );
  const heard = listen(await sim.join({ rttMs: 50 }));
  await sim.run(2000);
  expect(heard).toHaveLength(4500);
});

test("each seat gets the events for everyone and its own, and a seat's next occupant gets none of the last one's", async () => {
  const sim = host(
    rulesOf((_world, ctx) => {
      for (let n = 0; n < 5; n++) ctx.emit("hit", { n: 100, text: "" });
      ctx.emit("hit", { n: ctx.tick % 34, text: "" }, { seat: ctx.tick % 34 });
    }),
  );
  const players = [];
  for (let seat = 0; seat < 34; seat++) players.push(await sim.join());
  players.push(await sim.watch());
  const heard = players.map(listen);
  await sim.run(4000);
  expect(heard.map((one) => new Set(one))).toEqual(players.map((_, seat) => new Set(seat < 34 ? [100, seat] : [100])));

  players[1].link.cut(20_000);
  await sim.run(4000);
  players[33].match.leave();
  await sim.run(500);
  const { tick } = sim;
  const { match } = await sim.join();
  const ticks = [];
  match.on("hit", (_hit, info) => ticks.push(info.tick));
  await sim.run(500);
  expect([match.seat, Math.min(...ticks)]).toEqual([33, tick + 1]);
});
