// An admission waits for other objects, and meanwhile its match and its Lobby go on.
import { expect, test } from "vitest";
import { MatchCalls } from "../../src/matchmaking/match-calls.ts";
import { valueOf } from "../../src/matchmaking/rpc.ts";
import { admit, diceRules, host, rawSocket } from "../match/support.ts";
import { duel } from "../worker/games.ts";
import { virtualObjects } from "./virtual-objects.ts";

/** Ada asks for a seat, and her index answers only after `meanwhile`. */
async function joinSlowly(sim, meanwhile) {
  const { object } = sim;
  const [asked, verdict] = [Promise.withResolvers(), Promise.withResolvers()];
  const calls = new MatchCalls({
    wake: async () => void object.load(),
    held: () => (object.match ? { game: "dice", authority: object.match } : undefined),
    gate: () => object.gate,
    request: (request) => object.request(request),
    registry: () => ({ enter: () => (asked.resolve(), verdict.promise) }),
  });
  const answer = calls.admit({ entrants: [{ player: "ada", name: "Ada" }], by: "code" });
  await sim.until(asked.promise);
  await meanwhile();
  verdict.resolve(null);
  return valueOf(await sim.until(answer));
}

test("a join gets its pass though the match leaves memory while the player's index is asked", async () => {
  const sim = host(diceRules());
  await sim.run(1000);
  const [pass] = await joinSlowly(sim, () => sim.object.hibernate());
  expect(rawSocket(sim).hello(pass.token).closed).toBeNull();
});

test("a player who asks at the end of the grace period keeps the seat, though their index is slow", async () => {
  const sim = host(diceRules({}, { graceSeconds: 8 }));
  const [{ token }] = admit(sim, "ada");
  const socket = rawSocket(sim, { reads: true }).hello(token);
  await sim.join();
  socket.close();
  await sim.run(7900);
  expect(await joinSlowly(sim, () => sim.run(3000))).toEqual([{ seat: 0, token, returning: true }]);
});

test.each([
  [false, { value: { token: "second" } }],
  [true, { refusal: { code: "locked" } }],
])("quickPlay tries again if its new match refuses, unless this call made it (%s)", async (made, expected) => {
  const answers = [{ refusal: { code: "locked", message: "Started." }, made }, { value: [{ token: "second" }] }];
  const listing = { revision: 1, phase: "playing", players: 2, openSeats: 0, options: {} };
  const match = { admit: ({ create }) => ({ ...answers.shift(), listing: { ...listing, code: create.code } }) };
  const objects = virtualObjects({ games: [duel] }, match);
  const answer = objects.lobbyAt("duel", "weur")((lobby) => lobby.quickPlay({ player: "ada", name: "Ada" }, {}));
  expect(await objects.until(answer)).toMatchObject(expected);
});

test("a page that reloads after a deploy is not given the refusal of its earlier search", async () => {
  const [asked, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  const objects = virtualObjects({ games: [duel] }, { admit: () => (asked.resolve(), answer.promise) });
  const lobby = (call) => objects.lobbyAt("duel", "weur")(call).then(valueOf);
  const search = { name: "", queue: "default", properties: {}, party: null, skill: 25, region: "weur" };
  const enter = (player, edition) =>
    lobby((it) => it.enter({ ...search, id: `${player} ${edition}`, player, edition }, false));
  for (const player of ["ada", "bo"]) await objects.until(enter(player, objects.hostedGame("duel").edition));
  await objects.until(asked.promise);
  const reloaded = enter("ada", "2:new");
  await objects.run(500);
  answer.resolve({ refusal: { code: "update_needed", message: "Reload." }, listing: null });
  expect(await objects.until(reloaded)).toMatchObject({ state: "searching", id: "ada 2:new" });
});
