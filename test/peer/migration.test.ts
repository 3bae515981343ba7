// A match moves when its authority goes, and the edge takes it when no page can.
import { expect, test } from "vitest";
import { RIGHT, tagGame, tagRules } from "../support/tag.ts";
import { carriedMatch, carriedRules, expectReplayVerifies, watchSnapshots, watchedSim } from "./support.ts";

const SEEDS = [1, 2, 3, 4, 5];

function jitteryMatch(count, seed) {
  return carriedMatch(count, { seed, link: { rttMs: 80, jitterMs: 10 } });
}

test.each(SEEDS)(
  "when the authority vanishes, all play on within 2 s and at most 6 ticks are lost (%i)",
  async (seed) => {
    const { sim, players } = await jitteryMatch(4, seed);
    const [ada, ...others] = players;
    const watched = others.map((one) => watchSnapshots(sim, one));
    await sim.run(7 * seed);
    const lastTick = sim.tick;
    const resumed = new Promise((resolve) => others[0].match.onTopology(() => resolve(others[0].match.tick)));
    ada.crash();
    expect(lastTick - (await sim.until(resumed))).toBeLessThanOrEqual(6);
    await sim.run(2000);
    for (const { longestGapMs } of watched) expect(longestGapMs).toBeLessThan(2000);
    for (const { match } of others) expect(match).toMatchObject({ status: "playing", topology: { kind: "player" } });
    expectReplayVerifies(sim);
  },
);

test.each(SEEDS)("when the authority leaves, all play on within 300 ms and no tick is lost (%i)", async (seed) => {
  const { sim, players } = await jitteryMatch(4, seed);
  const [ada, ...others] = players;
  const watched = others.map((one) => watchSnapshots(sim, one));
  const statuses = [];
  for (const { match } of others) match.onStatus((status) => statuses.push(status));
  await sim.run(7 * seed);
  ada.match.leave();
  await sim.run(2000);
  for (const { longestGapMs, wentBack } of watched) expect([longestGapMs <= 300, wentBack]).toEqual([true, false]);
  expect(statuses).toEqual([]);
  expect(others[2].match.topology.seat).not.toBe(0);
  expectReplayVerifies(sim);
});

test("a held input carries on through a migration", async () => {
  const { sim, players } = await carriedMatch(3);
  players[2].match.setInput(RIGHT);
  await sim.run(500);
  const [x, tick] = [sim.world.players.of(2).x, sim.tick];
  players[0].match.leave();
  await sim.run(1000);
  expect((sim.world.players.of(2).x - x) / (sim.tick - tick)).toBeGreaterThan(6);
});

test("the match passes from page to page until one is left, and each command runs once", async () => {
  const { sim, players } = await carriedMatch(5);
  const last = players[4];
  const heard = [];
  last.match.on("heard", ({ text }) => heard.push(text));
  for (const [index, one] of players.slice(0, 4).entries()) {
    const answer = last.match.command("say", { text: `${index}` });
    await sim.run(20 * index);
    one.crash();
    await sim.until(answer);
    await sim.run(12_000);
  }
  expect(last.match.confirmed.said).toEqual(["0", "1", "2", "3"]);
  expect(heard).toEqual(["0", "1", "2", "3"]);
  expect(last.match.topology).toEqual({ kind: "player", seat: 4 });
  expectReplayVerifies(sim);
});

test("a lone player's answered command survives the loss of their page", async () => {
  const { sim, players } = await carriedMatch(1);
  await sim.until(players[0].match.command("say", { text: "kept" }));
  players[0].crash();
  const again = await players[0].rejoin();
  expect(again.match.confirmed.said).toEqual(["kept"]);
});

test("when the authority and its standby go together, the edge plays on from the last checkpoint", async () => {
  const { sim, players } = await carriedMatch(4);
  await sim.until(players[3].match.command("say", { text: "old" }));
  await sim.run(16_000);
  const watched = watchSnapshots(sim, players[3]);
  players[0].crash();
  players[1].crash();
  await sim.run(5000);
  expect(players[3].match).toMatchObject({
    status: "playing",
    topology: { kind: "edge" },
    confirmed: { said: ["old"] },
  });
  expect(watched.longestGapMs).toBeLessThan(4000);
  await sim.run(10_000);
  expect(players[3].match.topology.kind).toBe("player");
  expectReplayVerifies(sim);
});

test("a player with no direct link is playing within 5 s, with the match's state kept", async () => {
  const { sim, players } = await carriedMatch(3);
  players[1].match.press("fire");
  await sim.run(200);
  const watched = watchSnapshots(sim, players[1]);
  const startMs = sim.now;
  const blocked = await sim.join({ rttMs: 80, direct: false });
  expect(sim.now - startMs).toBeLessThan(5000);
  expect(blocked.match.confirmed.shots).toBe(1);
  await sim.run(60_000);
  for (const { match } of [...players, blocked]) expect(match.topology).toEqual({ kind: "edge" });
  expect([watched.longestGapMs < 500, watched.wentBack]).toEqual([true, false]);
  blocked.match.leave();
  await sim.run(2000);
  expect(players[1].match.topology.kind).toBe("player");
  expectReplayVerifies(sim);
});

test("a plain client moves the match to the edge at once", async () => {
  const { sim, players } = await carriedMatch(2);
  const startMs = sim.now;
  const plain = await sim.join({ rttMs: 80, definition: tagGame() });
  expect(sim.now - startMs).toBeLessThan(500);
  await sim.until(plain.match.command("say", { text: "hi" }));
  expect(players[0].match).toMatchObject({ topology: { kind: "edge" }, confirmed: { said: ["hi"] } });
});

test("an authority whose tab is hidden hands over, and the edge runs a match of hidden tabs", async () => {
  const { sim, players } = await carriedMatch(2);
  const startTick = sim.tick;
  players[0].setTabHidden(true);
  await sim.run(3000);
  expect(players[1].match.topology).toEqual({ kind: "player", seat: 1 });
  players[1].setTabHidden(true);
  await sim.run(3000);
  expect(players[1].match.topology).toEqual({ kind: "edge" });
  expect(sim.tick - startTick).toBeGreaterThan(5.3 * 30);
  players[0].setTabHidden(false);
  await sim.run(3000);
  expect(players[1].match.topology).toEqual({ kind: "player", seat: 0 });
});

test("an authority that was cut off comes back as a player, and what it ran alone does not count", async () => {
  const { sim, players } = await carriedMatch(3);
  const [ada, bo] = players;
  ada.link.stall(4000);
  const answer = ada.match.command("say", { text: "from ada" });
  await sim.until(bo.match.command("say", { text: "from bo" }));
  await sim.until(answer);
  await sim.run(3000);
  for (const { match } of players) expect(match.confirmed.said).toEqual(["from bo", "from ada"]);
  expect(ada.match.topology).toEqual(bo.match.topology);
  expectReplayVerifies(sim);
});

test("play goes on without a pause while the anchor crashes", async () => {
  const { sim, players } = await carriedMatch(3);
  const watched = watchSnapshots(sim, players[2]);
  await sim.restart();
  await sim.until(players[2].match.command("say", { text: "still here" }));
  await sim.run(20_000);
  expect(watched.longestGapMs).toBeLessThan(100);
  expect(players[2].match.topology).toEqual({ kind: "player", seat: 0 });
  expect(sim.object.simulation.state.tick).toBeGreaterThan(sim.tick - 15 * 30);
});

test("a deploy that drops the topology takes the match back, and its result stays untrusted", async () => {
  const { sim, players } = await carriedMatch(2);
  await sim.until(players[1].match.command("say", { text: "kept" }));
  await sim.restart(tagRules({}, { step: (world, ctx) => (world.shots ? ctx.end({}) : undefined) }));
  await sim.run(3000);
  expect(players[1].match).toMatchObject({ topology: { kind: "edge" }, confirmed: { said: ["kept"] } });
  players[1].match.press("fire");
  await sim.run(1000);
  expect(sim.neighbours.reports).toMatchObject([{ trusted: false }]);
});

test("a deploy of a new version takes the match from its last checkpoint", async () => {
  const { sim, players } = await carriedMatch(2);
  const next = carriedRules({ version: 2 });
  await sim.restart(next);
  await sim.run(3000);
  expect(players[0].match.error.code).toBe("update_needed");
  const again = await players[0].rejoin({ definition: next });
  await sim.run(3000);
  expect(again.match).toMatchObject({ seat: 0, status: "playing", topology: { kind: "player", seat: 0 } });
});

test("a state that outgrows what a page may carry moves to the edge, whole", async () => {
  const step = (world) => {
    if (world.shots > 0 && world.said.length < 2000)
      world.said.push("é".repeat(80), "ü".repeat(80), "ö".repeat(80), "ä".repeat(80));
  };
  const { sim, players } = await carriedMatch(2, { rules: carriedRules({}, { step }) });
  const watched = watchSnapshots(sim, players[1]);
  players[1].match.press("fire");
  await sim.run(25_000);
  expect(players[1].match.topology).toEqual({ kind: "edge" });
  expect([players[1].match.confirmed.said.length, watched.wentBack]).toEqual([2000, false]);
});

test("rules that use Math.random still migrate with their state", async () => {
  const step = (world) => void (world.shots = Math.floor(Math.random() * 1000));
  const { sim, players } = await carriedMatch(3, { rules: carriedRules({}, { step }) });
  await sim.until(players[2].match.command("say", { text: "kept" }));
  players[0].crash();
  await sim.run(3000);
  expect(players[2].match).toMatchObject({ topology: { kind: "player", seat: 1 }, confirmed: { said: ["kept"] } });
});

test("when every page has vanished, the match ends by itself", async () => {
  const sim = watchedSim();
  const ada = await sim.join();
  await sim.run(2000);
  ada.crash();
  await sim.run(300_000);
  expect(sim.result).toMatchObject({ outcome: "abandoned" });
});

test("a player who hears of a move before the authority does is served when it has", async () => {
  const sim = watchedSim(carriedRules({ seats: { min: 2, max: 2, start: "host" } }));
  const [ada, bo] = [await sim.join({ rttMs: 300, peerRttMs: 10 }), await sim.join({ rttMs: 10 })];
  await sim.run(3000);
  await sim.until(ada.match.start());
  await sim.run(1000);
  expect(bo.match.topology).toEqual({ kind: "player", seat: 0 });
});
