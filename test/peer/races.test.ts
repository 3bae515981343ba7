// Orders of events that real browsers and networks produce, and even round trips do not.
import { expect, test } from "vitest";
import { carriedMatch, expectReplayVerifies, watchSnapshots } from "./support.ts";

test("a player who reaches the new authority before it has heard of its term is served", async () => {
  const { sim, players } = await carriedMatch(4, { link: { rttMs: 40, peerRttMs: 10 } });
  const [ada, standby, ...others] = players;
  const watched = others.map((one) => watchSnapshots(sim, one));
  standby.link.rttMs = 300;
  await sim.run(100);
  ada.match.leave();
  await sim.run(2500);
  for (const { longestGapMs } of watched) expect(longestGapMs).toBeLessThan(500);
  for (const { match } of others) expect(match.topology).toEqual({ kind: "player", seat: 1 });
});

test("two players who lose their link go to the edge, and do not take the match from each other in turn", async () => {
  const { sim, players } = await carriedMatch(2);
  const moves = [];
  for (const { match } of players) match.onTopology(({ kind }) => moves.push(kind));
  players[1].link.direct = false;
  await sim.run(3000);
  for (const { match } of players) expect(match).toMatchObject({ status: "playing", topology: { kind: "edge" } });
  expect(moves).toEqual(["player", "edge", "edge"]);
  expectReplayVerifies(sim);
});
