// Messages that are larger than a datagram, and links that back up.
import * as library from "edgetick";
import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { FIRST_CHANNEL_ID } from "../../../client/peer/links/frames.ts";
import { largeRules } from "../../support/large-world.ts";
import { plain } from "../../support/tag.ts";
import { joinDirectly } from "./over-channels.ts";

const { defineGame, defineRules, t } = library;

/** Each entity takes over two bytes of every snapshot, until `isStill` is set. */
function swarmRules(count) {
  const game = defineGame({
    name: "swarm",
    seats: { min: 1, max: 2 },
    state: { isStill: t.bool(), length: t.int(0, 1e6), flies: t.table({ x: t.int(0, 65_535) }) },
    commands: { draw: { text: t.string(60_000) } },
  });
  return defineRules(game, {
    commands: { draw: (world, { text }) => void (world.length += text.length) },
    step(world, ctx) {
      while (world.flies.size < count) world.flies.spawn({});
      if (!world.isStill) for (const fly of world.flies) fly.x = ctx.random.int(0, 65_535);
    },
  });
}

function countSent(player) {
  const sent = { message: 0, datagram: 0 };
  player.intercept("down", ({ kind, bytes }) => void (sent[kind] += bytes.length));
  return sent;
}

test.each(["realtime", "lockstep", "turns"])("a large world, large changes and events arrive (%s)", async (mode) => {
  const sim = simulate(largeRules(library, mode, 100));
  const { match, refused } = await joinDirectly(sim, { rttMs: 40, loss: 0.05, reordering: 0.2, duplicates: 0.1 });
  expect(match.confirmed.pages.size).toBe(100);
  let heard = 0;
  match.on("said", () => heard++);
  for (const count of [1, 5, 40]) {
    await sim.until(match.command("grow", { pages: count }));
    await sim.until(match.command("shout", { times: count }));
  }
  await sim.run(1000);
  expect(plain(match.confirmed.pages)).toEqual(plain(sim.world.pages));
  expect([heard, refused]).toEqual([46, []]);
});

test.each([
  [1500, "datagram", "message"],
  [9000, "message", "datagram"],
])("snapshots of %i entities go as %ss, and converge", async (count, used, unused) => {
  const sim = simulate(swarmRules(count));
  const player = await joinDirectly(sim, { rttMs: 10, loss: 0.01, reordering: 0.05, duplicates: 0.05 });
  const sent = countSent(player);
  await sim.run(1000);
  expect(sent[used]).toBeGreaterThan(20 * count);
  expect(sent[unused]).toBeLessThan(count);
  sim.world.isStill = true;
  await sim.run(700);
  expect(plain(player.match.confirmed)).toEqual(plain(sim.world));
});

test("a batch whose fragments never all arrive goes on the reliable side", async () => {
  const sim = simulate(swarmRules(1500));
  const { match, intercept } = await joinDirectly(sim, { rttMs: 40 });
  intercept("down", ({ kind, bytes }) => (kind === "datagram" && bytes.length > 1000 ? [] : undefined));
  await sim.run(200);
  const { tick } = match;
  await sim.run(1500);
  expect(match.tick).toBeGreaterThan(tick + 20);
});

test("commands of any size run once", async () => {
  const sim = simulate(swarmRules(1));
  const { match } = await joinDirectly(sim, { rttMs: 60, loss: 0.05, reordering: 0.2, duplicates: 0.2 });
  const lengths = [1, 1150, 3, 60_000, 7, 5000];
  for (const length of lengths) await sim.until(match.command("draw", { text: "x".repeat(length) }));
  expect(sim.world.length).toBe(lengths.reduce((total, length) => total + length));
});

test("a link that backs up is sent fewer snapshots, which stay fresh", async () => {
  // This is 90 kB a second, and congestion control allows a third of that.
  const sim = simulate(swarmRules(1300));
  const { match, link, bufferedBytes } = await joinDirectly(sim, { rttMs: 150 });
  link.loss = 0.05;
  await sim.run(2000);
  const { snapshots } = match.stats;
  const [queues, lags] = [[], []];
  for (let ms = 0; ms < 6000; ms += 50) {
    await sim.run(50);
    queues.push(bufferedBytes());
    lags.push(sim.tick - match.tick);
  }
  expect(Math.max(...queues)).toBeLessThan(5000);
  expect(Math.max(...lags)).toBeLessThan(30);
  expect((match.stats.snapshots - snapshots) / 6).toBeGreaterThan(4);
  expect((match.stats.snapshots - snapshots) / 6).toBeLessThan(20);
});

test("once all is acknowledged, a match that is not ticking sends no datagrams", async () => {
  const sim = simulate(largeRules(library, "turns", 1));
  const { match, intercept } = await joinDirectly(sim, { rttMs: 60 });
  await sim.until(match.command("say", { text: "hello" }));
  await sim.run(1000);
  const sent = [];
  // A channel's datagrams start with its id, and the link's own heartbeats with a lower number.
  const note = ({ kind, bytes }) => {
    if (kind === "datagram" && bytes[0] >= FIRST_CHANNEL_ID) sent.push(bytes);
  };
  for (const direction of ["up", "down"]) intercept(direction, note);
  await sim.run(20_000);
  expect([sent, match.status]).toEqual([[], "playing"]);
});
