// A Lobby's queues on virtual time: the worldwide queue, parties, limits, and Lobbies that cannot take new code.
import { expect, test } from "vitest";
import { defineGame, defineRules } from "../../src/index.ts";
import type { QueueRequest } from "../../src/matchmaking/queue-entry.ts";
import { valueOf } from "../../src/matchmaking/rpc.ts";
import { duel, four, squad } from "../worker/games.ts";
import { virtualObjects } from "./virtual-objects.ts";

type Objects = ReturnType<typeof virtualObjects>;

/** Enters as the route does and polls as a client does. It gives the last answer, or the refusal. */
async function search(objects: Objects, game: string, player: string, more: Partial<QueueRequest> = {}) {
  const network = more.network ?? player;
  const origin = () => {
    const { edition, deploy } = objects.hostedGame(game);
    return { edition, deploy, network, createsFullAtMs: 0 };
  };
  const { edition } = origin();
  const usual = { id: player, player, name: player, queue: "default", properties: {}, party: null, skill: 25 };
  const request = { ...usual, region: "weur" as const, edition, network, ...more };
  const call = objects.lobbyAt(game, request.region);
  let result = await call((lobby) => lobby.enter(request, false, origin()));
  while (!result.refusal && ["searching", "gathering"].includes(result.value.state))
    result = await call((lobby) => lobby.queueNews(player, true, undefined, origin()));
  if (result.refusal) return { state: result.refusal.code, message: result.refusal.message };
  const answer = valueOf(result);
  return answer.state === "cancelled" ? answer : { ...answer, code: answer.pass!.code };
}

test.each([
  ["duel", duel, 2],
  ["squad", squad, 4],
] as const)(
  "in %s, newcomers are matched at once with a neighbour who has gone worldwide",
  async (game, rules, seats) => {
    const objects = virtualObjects({ games: [rules] });
    const first = search(objects, game, "ada");
    await objects.run(33_000);
    const startMs = objects.clock.nowMs;
    const others = Array.from({ length: seats - 1 }, (_, index) => search(objects, game, `p${index}`));
    const [ada, ...rest] = await objects.until(Promise.all([first, ...others]));
    for (const other of rest) expect(other).toMatchObject({ state: "matched", code: (ada as { code: string }).code });
    expect(objects.clock.nowMs - startMs).toBeLessThan(2_500);
  },
);

test("a newcomer who does not fit the worldwide neighbour stays in the region", async () => {
  const objects = virtualObjects({ games: [duel], queues: { duel: { default: { skillWindowPerSecond: 0 } } } });
  void search(objects, "duel", "expert", { skill: 50 });
  await objects.run(33_000);
  const bo = search(objects, "duel", "bo");
  await objects.run(5_000);
  const [answer] = await objects.until(Promise.all([bo, search(objects, "duel", "cy")]));
  expect(answer).toMatchObject({ state: "matched", worldwide: false });
});

/** Searches until the tab closes. The Lobby is not told, and holds the last poll to its end. */
async function searchAndClose(objects: Objects, player: string, openForMs: number) {
  const closesAtMs = objects.clock.nowMs + openForMs;
  const call = objects.lobbyAt("duel", "weur");
  const usual = { queue: "default", properties: {}, party: null, skill: 25, region: "weur" as const };
  await call((lobby) => lobby.enter({ ...usual, id: player, player, name: player }, false));
  while (objects.clock.nowMs < closesAtMs) await call((lobby) => lobby.queueNews(player, true));
}

test.each([2_000, 3_000, 5_000, 8_000, 12_000])(
  "nobody is matched with a player whose tab closed %i ms before",
  async (sinceMs) => {
    const objects = virtualObjects({ games: [duel] });
    void searchAndClose(objects, "gone", 5_000);
    await objects.run(5_000 + sinceMs);
    const ada = search(objects, "duel", "ada");
    await objects.run(3_000);
    expect(objects.matches.size).toBe(0);
    const startMs = objects.clock.nowMs;
    await objects.until(Promise.all([ada, search(objects, "duel", "bo")]));
    expect([...objects.matches.values()].map(({ players }) => players.toSorted())).toEqual([["ada", "bo"]]);
    expect(objects.clock.nowMs - startMs).toBeLessThan(2_500);
  },
);

test("a player whose tab closes just before they go worldwide is not matched there", async () => {
  const objects = virtualObjects({ games: [duel] });
  void search(objects, "duel", "ada", { region: "oc" });
  await objects.run(5_000);
  void searchAndClose(objects, "gone", 29_500);
  await objects.run(60_000);
  expect(objects.matches.size).toBe(0);
});

test("players on slow links, whose polls never come together, are still matched", async () => {
  const objects = virtualObjects({ games: [duel] });
  const slow = (pauseMs: number) => ({
    ...objects,
    lobbyAt: (game, place) => async (call) => {
      const answer = await objects.lobbyAt(game, place)(call);
      await new Promise<void>((resolve) => objects.clock.at(objects.clock.nowMs + pauseMs, resolve));
      return answer;
    },
  });
  const ada = search(slow(500), "duel", "ada");
  await objects.run(3_500);
  const startMs = objects.clock.nowMs;
  const answers = await objects.until(Promise.all([ada, search(slow(5_000), "duel", "bo")]));
  expect(answers).toMatchObject([{ state: "matched" }, { state: "matched" }]);
  expect(objects.clock.nowMs - startMs).toBeLessThan(12_000);
});

const PARTY_QUEUES = {
  four: { default: { properties: { map: ["ice", "sand"] } }, other: { properties: { map: ["ice"] } } },
};
const agreed = { party: { key: "k", size: 2 }, properties: { map: "ice" } };

test.each([
  ["queues", { queue: "other" }],
  ["properties", { properties: { map: "sand" } }],
  ["sizes", { party: { key: "k", size: 3 } }],
])("members of a party who give different %s are both told, and can then try again", async (what, odd) => {
  const objects = virtualObjects({ games: [four], queues: PARTY_QUEUES });
  const ada = search(objects, "four", "ada", agreed);
  await objects.run(2_000);
  const refusal = { state: "bad_party", message: expect.stringContaining(`different ${what}`) };
  const answers = await objects.until(Promise.all([ada, search(objects, "four", "bo", { ...agreed, ...odd })]));
  expect(answers).toEqual([refusal, refusal]);

  const again = ["ada", "bo", "x", "y"].map((player, index) =>
    search(objects, "four", player, index < 2 ? agreed : { properties: agreed.properties }),
  );
  expect((await objects.until(Promise.all(again))).map(({ state }) => state)).toEqual(Array(4).fill("matched"));
  expect([...objects.matches.values()].map(({ made }) => made!.parties)).toEqual([[["ada", "bo"]]]);
});

test("a party that has gathered is not broken up by another who has its key", async () => {
  const objects = virtualObjects({ games: [four], queues: PARTY_QUEUES });
  const members = ["ada", "bo"].map((player) => search(objects, "four", player, agreed));
  await objects.run(2_000);
  expect((await objects.until(search(objects, "four", "cy", { ...agreed, queue: "other" }))).state).toBe("bad_party");
  for (const player of ["x", "y"]) void search(objects, "four", player, { properties: agreed.properties });
  expect((await objects.until(Promise.all(members))).map(({ state }) => state)).toEqual(["matched", "matched"]);
});

test("a party does not backfill a rated match without teams, where it would be rated against itself", async () => {
  const queues = { four: { default: { backfill: true, startShortAfterSeconds: 0 } } };
  const objects = virtualObjects({ games: [four], queues });
  await objects.until(search(objects, "four", "first"));
  await objects.until(
    Promise.all(["ada", "bo"].map((player) => search(objects, "four", player, { party: agreed.party }))),
  );
  expect([...objects.matches.values()].map(({ players }) => players)).toEqual([["first"], ["ada", "bo"]]);
});

test("a queue makes no more matches for an address than its limit, and still fills those that run", async () => {
  const queues = { four: { default: { seats: 1 }, casual: { rated: false, startShortAfterSeconds: 0 } } };
  const objects = virtualObjects({ games: [four], queues, limits: { createsPerMinutePerAddress: 3 } });
  const states = async (count: number, more: Partial<QueueRequest>) => {
    const searches = Array.from({ length: count }, (_, index) =>
      search(objects, "four", `${JSON.stringify(more)}${index}`, more),
    );
    return (await objects.until(Promise.all(searches))).map(({ state }) => state).sort();
  };
  expect(await states(5, { network: "school" })).toEqual([...Array(3).fill("matched"), "rate_limited", "rate_limited"]);
  expect(await states(1, { network: "school", skill: 24 })).toEqual(["rate_limited"]);
  expect(await states(1, { network: "home", queue: "casual" })).toEqual(["matched"]);
  expect(await states(3, { network: "school", queue: "casual" })).toEqual(Array(3).fill("matched"));
  expect(objects.matches.size).toBe(4);
});

const versioned = (version: number) =>
  defineRules(defineGame({ name: "pair", version, seats: { min: 2, max: 2 }, state: {} }), {});

test("a Lobby that cannot restart keeps a new queue's players, and matches them when it has the new code", async () => {
  const objects = virtualObjects({ games: [versioned(1)] });
  const old = search(objects, "pair", "old page");
  await objects.run(2_000);
  objects.deploy({ games: [versioned(2)], queues: { pair: { default: {}, fresh: {} } } });
  const fresh = ["ada", "bo"].map((player) => search(objects, "pair", player, { queue: "fresh" }));
  void search(objects, "pair", "new page");
  await objects.run(20_000);
  expect(objects.matches.size).toBe(0);

  objects.hosts.get("pair/weur")!.evict();
  const states = (await objects.until(Promise.all([old, ...fresh]))).map(({ state }) => state);
  expect(states).toEqual(["cancelled", "matched", "matched"]);
  expect([...objects.matches.values()].map(({ players }) => players)).toEqual([["ada", "bo"]]);
});

test("a search in a queue that a deploy has removed is cancelled", async () => {
  const objects = virtualObjects({ games: [duel] });
  const ada = search(objects, "duel", "ada");
  await objects.run(2_000);
  objects.deploy({ games: [duel], queues: { duel: { other: {} } } });
  objects.hosts.get("duel/weur")!.evict();
  expect(await objects.until(ada)).toEqual({ state: "cancelled" });
});
