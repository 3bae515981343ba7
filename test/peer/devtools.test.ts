// The dev tools' controls on a match that a player's page runs, and on a local one.
import { simulate } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { controlsOf } from "../../client/devtools/tune.ts";
import * as local from "../local/support.ts";
import { tagRules } from "../support/tag.ts";
import { carriedMatch, expectReplayVerifies, watchSnapshots } from "./support.ts";

const [AUTHORITY, STANDBY, CLIENT] = [0, 1, 2];

async function three(seed = 1) {
  const { sim, players } = await carriedMatch(3, { seed });
  const tune = (seat, ...tuning) => controlsOf(players[seat].match).tune(...tuning);
  const duties = () => players.map(({ match }) => controlsOf(match).duty());
  const topologies = () => players.map(({ match }) => match.topology);
  expect(duties()).toEqual(["authority", "standby", null]);
  return { sim, players, tune, duties, topologies };
}

/** Sends forty commands, and checks that each runs once and in order. */
async function expectCommandsInOrder(sim, match) {
  const heard = [];
  const sent = Array.from({ length: 40 }, (_, index) => String(index));
  match.on("heard", ({ text }) => heard.push(text));
  for (const text of sent) {
    void match.command("say", { text });
    await sim.run(100);
  }
  await sim.run(4000);
  expect(heard).toEqual(sent);
}

test.each([CLIENT, AUTHORITY])("latency that seat %i adds delays the direct link between them", async (seat) => {
  const { sim, players, tune } = await three();
  await tune(seat, "latency", 200);
  await sim.run(10_000);
  expect(Math.abs(players[CLIENT].match.stats.rttMs - 280)).toBeLessThan(20);
  expect(players[CLIENT].match.topology).toEqual({ kind: "player", seat: 0 });
});

test("latency applies to links that open after it was set", async () => {
  const { sim, tune } = await three();
  await tune(AUTHORITY, "latency", 200);
  const { match } = await sim.join({ rttMs: 80 });
  await sim.run(10_000);
  expect(match.topology.kind).toBe("player");
  expect(Math.abs(match.stats.rttMs - 280)).toBeLessThan(20);
});

test("loss drops that share of a direct link's snapshots, and no command", async () => {
  const { sim, players, tune } = await three();
  const { match } = players[CLIENT];
  await tune(CLIENT, "loss", 0.2);
  const before = { tick: match.tick, snapshots: match.stats.snapshots };
  await sim.run(20_000);
  expect((match.stats.snapshots - before.snapshots) / (match.tick - before.tick)).toBeCloseTo(0.8, 1);
  await expectCommandsInOrder(sim, match);
  expect(match.topology).toEqual({ kind: "player", seat: 0 });
});

test("loss stalls a WebSocket for over a round trip, and loses nothing", async () => {
  const sim = simulate(tagRules(), { seed: 1 });
  const player = await sim.join({ rttMs: 150 });
  const { match } = player;
  await sim.run(3000);
  await controlsOf(match).tune("loss", 0.05);
  const seen = watchSnapshots(sim, player);
  const before = { tick: match.tick, snapshots: match.stats.snapshots };
  await expectCommandsInOrder(sim, match);
  expect(seen.longestGapMs).toSatisfy((ms) => ms > 150 && ms < 700);
  expect(match.stats.snapshots - before.snapshots).toBe(match.tick - before.tick);
});

test("a stall holds a direct link, and an outage outlasts it", async () => {
  const { sim, players, tune } = await three();
  const { match } = players[CLIENT];
  await tune(CLIENT, "stall", 1000);
  await sim.run(100);
  const { tick } = match;
  await sim.run(800);
  expect([match.tick, match.status]).toEqual([tick, "playing"]);
  await sim.run(500);
  expect(match.tick).toBeGreaterThan(tick + 30);

  await tune(CLIENT, "disconnect", 3000);
  await sim.run(2900);
  expect(match.status).toBe("reconnecting");
  await sim.run(3000);
  expect(match.status).toBe("playing");
  await expectCommandsInOrder(sim, match);
});

test.each([
  ["endAuthority", AUTHORITY, { kind: "player", seat: 1 }, 300],
  ["endAuthority", STANDBY, { kind: "edge" }, 600],
  ["endAuthority", CLIENT, { kind: "edge" }, 600],
  ["vanish", AUTHORITY, { kind: "player", seat: 1 }, 2000],
  ["vanish", STANDBY, { kind: "player", seat: 1 }, 2000],
  ["vanish", CLIENT, { kind: "edge" }, 2500],
])("%s from seat %i moves the match to %j, and everyone plays on", async (control, seat, next, maxGapMs) => {
  const { sim, players, tune, topologies } = await three();
  const seen = watchSnapshots(sim, players[CLIENT]);
  await sim.run(100);
  await tune(seat, control, 3000);
  await sim.run(5000);
  expect(topologies()).toEqual([next, next, next]);
  expect(seen.longestGapMs).toBeLessThan(maxGapMs);
  if (control === "endAuthority") expect(seen.wentBack).toBe(false);
  await expectCommandsInOrder(sim, players[AUTHORITY].match);
  expect(topologies().map(({ kind }) => kind)).toEqual(["player", "player", "player"]);
  expect(sim.log).toEqual([]);
  expectReplayVerifies(sim);
});

test.each(["endAuthority", "vanish"])("after %s a lone player's match goes to the edge and back", async (control) => {
  const { sim, players } = await carriedMatch(1);
  const kinds = [];
  players[0].match.onTopology(({ kind }) => kinds.push(kind));
  await controlsOf(players[0].match).tune(control, 3000);
  await sim.run(12_000);
  expect(kinds).toEqual(["edge", "player"]);
});

test.each(["endAuthority", "vanish"])("%s does nothing to a match on the edge", async (control) => {
  const { sim, players } = await carriedMatch(1);
  await sim.join({ direct: false });
  await sim.run(6000);
  const seen = watchSnapshots(sim, players[0]);
  await controlsOf(players[0].match).tune(control, 3000);
  await sim.run(4000);
  expect([players[0].match.topology.kind, seen.longestGapMs < 50]).toEqual(["edge", true]);
});

describe("a local match", () => {
  local.useFakeTime();

  test("takes latency, loss and an outage, and has no authority to end", async () => {
    const match = await local.until(local.open(tagRules()).join());
    const controls = controlsOf(match);
    await controls.tune("latency", 200);
    await local.run(10_000);
    expect(match.stats.rttMs).toBeCloseTo(200, -2);
    for (const tuning of [["loss", 0.1], ["endAuthority"], ["vanish", 3000]]) await controls.tune(...tuning);
    await local.until(match.command("say", { text: "through" }));
    await controls.tune("disconnect", 3000);
    await local.run(2900);
    expect(match.status).toBe("reconnecting");
    await local.run(5000);
    expect([match.status, match.confirmed.said, controls.duty()]).toEqual(["playing", ["through"], null]);
  });
});

test("a mesh plays through added loss, and forms again after a member's outage", async () => {
  const sim = simulate(tagRules({ mode: "lockstep" }, { topology: "mesh" }), { seed: 1 });
  const [{ match }, other] = [await sim.join({ rttMs: 40 }), await sim.join({ rttMs: 40 })];
  await sim.run(3000);
  const kinds = [];
  other.match.onTopology(({ kind }) => kinds.push(kind));
  const controls = controlsOf(match);
  for (const tuning of [["loss", 0.1], ["endAuthority"], ["vanish", 3000]]) await controls.tune(...tuning);
  await expectCommandsInOrder(sim, match);
  expect([match.topology.kind, controls.duty(), kinds]).toEqual(["mesh", null, []]);
  await controls.tune("disconnect", 3000);
  await sim.run(20_000);
  expect([match.status, kinds]).toEqual(["playing", ["edge", "mesh"]]);
});
