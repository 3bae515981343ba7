// A queue's pass may wait in its Lobby while its player's page is frozen. It must still open a real match.
import { expect, test } from "vitest";
import { rpcResultOf, valueOf } from "../../src/matchmaking/rpc.ts";
import { host, rawSocket } from "../match/support.ts";
import { duel } from "../worker/games.ts";
import { virtualObjects } from "./virtual-objects.ts";

/** Matches two players, of whom Ada connects and Bo does not ask for `awayMs`. */
async function lateAnswer(awayMs) {
  const sim = host(duel, {}, { queue: { name: "default", seats: 2, rated: true } });
  const match = {
    async admit({ entrants, by }) {
      const result = await rpcResultOf(() => sim.object.call((it) => it.admit(entrants, sim.now, { by })));
      return { ...result, listing: sim.object.call((it) => it.refreshListing()) };
    },
  };
  const objects = virtualObjects({ games: [duel] }, match);
  const lobby = (call) => objects.until(objects.lobbyAt("duel", "weur")(call).then(valueOf));
  const request = (player) => ({
    id: player,
    player,
    name: player,
    queue: "default",
    properties: {},
    party: null,
    skill: 25,
    region: "weur",
  });
  for (const player of ["ada", "bo"]) await lobby((it) => it.enter(request(player), false));
  const { pass } = await lobby((it) => it.queueNews("ada", true));
  rawSocket(sim, { reads: true }).hello(pass.token);
  await objects.run(awayMs);
  await sim.run(awayMs);
  const answer = await lobby((it) => it.queueNews("bo", true));
  return { sim, answer, enterAgain: () => lobby((it) => it.enter(request("bo"), true)) };
}

test("a pass that is fetched at the last moment is renewed", async () => {
  const { sim, answer } = await lateAnswer(19_900);
  await sim.run(3000);
  expect(rawSocket(sim).hello(answer.pass.token).closed).toBeNull();
});

test("a pass that has expired is not given, and its player searches again with the time already waited", async () => {
  const { answer, enterAgain } = await lateAnswer(25_000);
  expect(answer.state).toBe("cancelled");
  const again = await enterAgain();
  expect([again.state, again.waitedMs > 25_000]).toEqual(["searching", true]);
});
