// A match on a player's page, when nothing goes wrong: it plays as it does on the edge.
import { estimateCost } from "edgetick/testing";
import { expect, test } from "vitest";
import { RIGHT, plain } from "../support/tag.ts";
import { carriedMatch, carriedRules, expectReplayVerifies, watchedSim } from "./support.ts";

test("a match moves to its first player's page, and everyone plays there", async () => {
  const { sim, players } = await carriedMatch(4);
  const heard = [];
  players[3].match.on("heard", ({ text }) => heard.push(text));
  const { messagesIn } = sim.usage;
  players[1].match.setInput(RIGHT);
  players[2].match.press("fire");
  await sim.until(players[1].match.command("say", { text: "hello" }));
  await expect(sim.until(players[0].match.command("say", { text: "rude" }))).rejects.toThrow("Be nice.");
  expect(sim.world.shots).toBe(1);
  expect(sim.world.players.of(1).x).toBeGreaterThan(200);
  expect(heard).toEqual(["hello"]);
  expect(players[3].match.confirmed.said).toEqual(["hello"]);
  expect(players[3].match.roster.map(({ connected }) => connected)).toEqual([true, true, true, true]);
  expect(sim.usage.messagesIn).toBe(messagesIn);
  expect(sim.log).toEqual([]);
  expectReplayVerifies(sim);
});

test("the move shows in onTopology, and neither in the status nor in the roster", async () => {
  const sim = watchedSim(carriedRules({ seats: { min: 2, max: 4, start: "host" } }));
  const [ada, bo] = [await sim.join({ rttMs: 80 }), await sim.join({ rttMs: 80 })];
  await sim.run(20_000);
  expect(bo.match.topology).toEqual({ kind: "edge" });
  const seen = [];
  bo.match.onTopology((topology) => seen.push(topology));
  bo.match.onStatus((status) => seen.push(status));
  bo.match.onRoster((roster) => roster.every(({ connected }) => connected) || seen.push(roster));
  await sim.until(ada.match.start());
  await sim.run(2000);
  expect(seen).toEqual(["playing", { kind: "player", seat: 0 }]);
});

test("the anchor hibernates, and an hour of eight players costs at most $0.0011", async () => {
  const { sim } = await carriedMatch(8, { rules: carriedRules({ tickRate: 5 }) });
  const before = sim.usage;
  await sim.run(300_000);
  const used = Object.entries(sim.usage).map(([key, value]) => [key, 12 * (value - before[key])]);
  const hour = { ...Object.fromEntries(used), storedBytes: sim.usage.storedBytes * 12, matches: 1, joins: 8 };
  expect(hour.awakeMs).toBeLessThan(60_000);
  expect(estimateCost(hour).dollarsPerMatchHour).toBeLessThan(0.0011);
});

test("a result reaches everyone with its last events, and is reported as untrusted", async () => {
  const step = (world, ctx) => {
    if (world.shots === 0) return;
    ctx.emit("heard", { text: "over" });
    ctx.end({ winner: 1 });
  };
  const finish = (world) => void world.said.push("finished");
  const { sim, players } = await carriedMatch(3, { rules: carriedRules({}, { step, finish }) });
  const heard = [];
  for (const { match } of players) match.on("heard", ({ text }) => heard.push(text));
  players[1].match.press("fire");
  const replay = new Promise((resolve) => players[2].match.onStatus(() => resolve(players[2].match.replay())));
  await sim.run(2000);
  for (const { match } of players) {
    expect(match).toMatchObject({ status: "ended", result: { outcome: "finished" } });
    expect(match.confirmed.said).toEqual(["finished"]);
  }
  expect(heard).toEqual(["over", "over", "over"]);
  expect(await replay).toEqual(sim.replay());
  expect(sim.neighbours.reports).toMatchObject([
    { trusted: false, rated: false, players: [{ player: "Player 2" }, {}, {}] },
  ]);
  expectReplayVerifies(sim);
});

test("a rule that throws on a page ends the match, and the Worker's log says so", async () => {
  const step = (world) => {
    if (world.shots > 0) throw new Error("Oops");
  };
  const { sim, players } = await carriedMatch(2, { rules: carriedRules({}, { step }) });
  players[1].match.press("fire");
  await sim.run(1000);
  expect(players[1].match.result.outcome).toBe("error");
  expect(sim.log.at(-1)).toMatch(/the page of seat 0 says that a rule threw: ".*Oops"/);
});

test("bots fill in, give way to a newcomer, and play a dropped seat", async () => {
  const rules = carriedRules({}, { bot: () => RIGHT, bots: { fillTo: 3, afterSeconds: 5 } });
  const { sim, players } = await carriedMatch(1, { rules });
  const bots = () => players[0].match.roster.map(({ bot }) => bot);
  await sim.run(4000);
  expect(bots()).toEqual([false, true, true]);
  const bo = await sim.join({ rttMs: 80 });
  await sim.run(1000);
  expect(bots().filter(Boolean)).toHaveLength(1);
  expect(bo.match.roster.find(({ seat }) => seat === bo.match.seat).bot).toBe(false);
  bo.match.disconnect();
  await sim.run(5000);
  expect(bots().filter(Boolean)).toHaveLength(2);
  expect(players[0].match.topology).toEqual({ kind: "player", seat: 0 });
  expectReplayVerifies(sim);
});

test("a spectator watches over a direct link, and a shared screen locks and kicks", async () => {
  const { sim, players } = await carriedMatch(2);
  const screen = await sim.watch({ rttMs: 80, screen: true });
  await sim.run(1000);
  expect(screen.match).toMatchObject({ topology: { kind: "player", seat: 0 }, isHost: true });
  await sim.until(screen.match.kick(1));
  await sim.until(screen.match.setLocked(true));
  await sim.run(1000);
  expect(players[1].match.error.code).toBe("kicked");
  await expect(sim.join({ player: "Player 2" })).rejects.toMatchObject({ code: "kicked" });
  await expect(sim.join()).rejects.toMatchObject({ code: "locked" });
  expect(screen.match.roster).toHaveLength(1);
});

test("the rules can kick the authority itself", async () => {
  const step = (world, ctx) => {
    if (world.shots === 1 && world.shots++) ctx.kick(0, "Out.");
  };
  const { sim, players } = await carriedMatch(3, { rules: carriedRules({}, { step }) });
  players[1].match.press("fire");
  await sim.run(2000);
  expect(players[0].match.error).toMatchObject({ code: "kicked", message: "Out." });
  expect(players[2].match.topology).toEqual({ kind: "player", seat: 1 });
  expect(players[2].match.roster.map(({ seat }) => seat)).toEqual([1, 2]);
});

test("a leaver's last command runs, whether or not they are the authority", async () => {
  const { sim, players } = await carriedMatch(3);
  for (const seat of [2, 0]) {
    players[seat].match.command("say", { text: `bye ${seat}` }).catch(() => {});
    players[seat].match.leave();
    await sim.run(1500);
  }
  expect(players[1].match.confirmed.said).toEqual(["bye 2", "bye 0"]);
  expect(players[1].match.roster).toMatchObject([{ seat: 1, host: true }]);
  expectReplayVerifies(sim);
});

test("a reloaded page returns to its seat, even the authority's", async () => {
  const { sim, players } = await carriedMatch(3);
  players[0].match.setInput(RIGHT);
  await sim.until(players[0].match.command("say", { text: "one" }));
  const again = await players[0].rejoin();
  await sim.until(again.match.command("say", { text: "two" }));
  expect(players[0].match.error.code).toBe("replaced");
  expect(again.match).toMatchObject({ seat: 0, confirmed: { said: ["one", "two"] } });
});

test("a page that vanishes loses its seat after the grace period, with nobody else disturbed", async () => {
  const { sim, players } = await carriedMatch(3);
  const moves = [];
  players[1].match.onTopology((topology) => moves.push(topology));
  players[2].crash();
  await sim.run(30_000);
  expect(players[1].match.roster.map(({ connected }) => connected)).toEqual([true, true, false]);
  await sim.run(15_000);
  expect(players[1].match.roster).toHaveLength(2);
  expect(moves).toEqual([]);
});

test("no page is sent another's token or id", async () => {
  const sim = watchedSim();
  const ada = await sim.join({ player: "secret-ada", name: "Ada" });
  const seen = [];
  ada.link.tap((bytes) => seen.push(bytes));
  const bo = await sim.join({ player: "secret-bo", name: "Bo" });
  await sim.run(2000);
  bo.link.tap((bytes) => seen.push(bytes));
  ada.match.leave();
  await sim.run(2000);
  const held = sim.object.load().authority.inside.room.seats.map(({ token }) => token);
  // Text in a handover need not start on a byte.
  const bits = (bytes) => [...bytes].map((byte) => byte.toString(2).padStart(8, "0")).join("");
  const all = seen.map(bits).join("");
  const isSeen = (text) => all.includes(bits(new TextEncoder().encode(text)));
  expect(isSeen("Bo")).toBe(true);
  expect([...held, "secret-"].filter(isSeen)).toEqual([]);
});

test("a test's edit to the world reaches the page that runs it, and its standby", async () => {
  const sim = watchedSim();
  const ada = await sim.join();
  sim.world.shots = 7;
  const bo = await sim.join();
  await sim.run(2000);
  sim.world.said.push("edited");
  await sim.run(2000);
  ada.crash();
  await sim.run(2000);
  expect(plain(bo.match.confirmed)).toMatchObject({ shots: 7, said: ["edited"] });
});
