import { expect, test } from "vitest";
import type { Listing } from "../../src/match/ports.ts";
import {
  Directory,
  type DirectoryEntry,
  FULL_LISTING_TTL_MS,
  OPEN_LISTING_TTL_MS,
} from "../../src/matchmaking/lobby/directory.ts";
import { AWAY_MS, GONE_MS, WaitingList } from "../../src/matchmaking/lobby/waiting-list.ts";
import type { QueueEntry, QueueRequest } from "../../src/matchmaking/queue-entry.ts";

function memoryStore<Row>() {
  const rows = new Map<string, string>();
  return {
    rows,
    all: () => [...rows.values()].map((json) => JSON.parse(json) as Row),
    put: (key: string, row: Row) => void rows.set(key, JSON.stringify(row)),
    delete: (key: string) => void rows.delete(key),
    batch: (work: () => void) => work(),
  };
}

function queue(sideSize = 1) {
  const rules = {
    sideCount: 2,
    sideSize,
    minPeople: 2,
    maxUnopposed: 0,
    skillWindow: 3,
    skillWindowPerSecond: 0,
    startShortAfterMs: Infinity,
  };
  const store = memoryStore<QueueEntry>();
  const list = new WaitingList(store, 0);
  let made = 0;
  return {
    store,
    list,
    add: (player: string, more: Partial<QueueRequest> = {}, nowMs = 0) =>
      list.add(
        {
          id: player,
          player,
          name: player,
          queue: "q",
          properties: {},
          party: null,
          skill: 25,
          region: "weur",
          ...more,
        },
        nowMs,
        nowMs,
      ),
    pass: (nowMs: number) =>
      list.runMatching(
        new Map([["q", { ...rules, worldwideAfterMs: 30_000 }]]),
        new Map(),
        () => ({ code: `M${++made}`, id: "id" }),
        nowMs,
      ),
    stages: (...players: string[]) => players.map((player) => list.get(player)?.stage.is),
  };
}

test("a player who enters twice has one entry and does not meet themself", () => {
  const { add, pass, list } = queue();
  add("ada");
  add("ada", { id: "again" });
  pass(0);
  expect([list.size, list.waitingIn("q"), list.placing().size]).toEqual([1, 1, 0]);
});

test("only players with the same properties meet", () => {
  const { add, pass, stages } = queue();
  add("a", { properties: { map: "ice" } });
  add("b", { properties: { map: "sand" } });
  add("c", { properties: { map: "ice" } });
  pass(0);
  expect(stages("a", "b", "c")).toEqual(["placing", "waiting", "placing"]);
});

test("a party waits for all its members, takes no extra one, and shares a side", () => {
  const { add, pass, list } = queue(2);
  const party = { key: "k", size: 2 };
  for (const player of ["x", "y", "a"]) add(player, player === "a" ? { party } : {});
  pass(0);
  expect([list.isGathering(list.get("a")!), list.placing().size]).toEqual([true, 0]);
  add("b", { party });
  expect(() => add("c", { party })).toThrow("already has its 2 players");
  pass(0);
  expect(list.get("a")!.stage).toMatchObject({ is: "placing" });
  expect(list.get("a")!.stage).toEqual(list.get("b")!.stage);
});

test("a match is placed where most of its players are", () => {
  const { add, pass, list } = queue(2);
  (["oc", "sam", "sam", "apac"] as const).forEach((region, index) => add(`p${index}`, { region }));
  pass(0);
  expect(list.get("p0")!.stage).toMatchObject({ target: { region: "sam" } });
});

test("a silent player is passed over, and later dropped", () => {
  const { add, pass, stages, store, list } = queue();
  add("gone");
  add("here", {}, AWAY_MS + 1);
  pass(AWAY_MS + 1);
  expect(stages("gone", "here")).toEqual(["waiting", "waiting"]);
  list.markSeen("here", GONE_MS);
  pass(GONE_MS + 1);
  expect([...store.rows.keys()]).toEqual(["here"]);
});

test("a long wait goes worldwide, and a member who comes back follows the party there", () => {
  const { add, pass, stages, list } = queue(2);
  const party = { key: "k", size: 2 };
  for (const player of ["a", "b"]) add(player, { party });
  for (const player of ["a", "b"]) list.markSeen(player, 29_000);
  pass(29_999);
  expect(stages("a", "b")).toEqual(["waiting", "waiting"]);
  pass(30_000);
  expect(stages("a", "b")).toEqual(["moving", "moving"]);
  list.remove(list.get("b")!);
  add("b", { party }, 31_000);
  pass(31_000);
  expect(stages("b")).toEqual(["moving"]);
});

test("an answer about an earlier wait does not touch the player's next one", () => {
  const { add, list, stages } = queue();
  add("ada");
  const earlier = list.get("ada")!;
  add("ada", { id: "next" });
  list.advance(earlier, { is: "moved" }, 0);
  list.remove(earlier);
  expect(stages("ada")).toEqual(["waiting"]);
});

const listing = (code: string, openSeats: number, more: Partial<Listing> = {}): Listing => ({
  code,
  revision: 1,
  phase: "playing",
  players: 8 - openSeats,
  openSeats,
  openSeatsByTeam: {},
  hostName: null,
  options: { map: "ice" },
  ...more,
});
const NONE = new Set<string>();

test("the fullest match is filled first, and no seat is promised twice", () => {
  const directory = new Directory(memoryStore<DirectoryEntry>());
  directory.update(listing("A", 2), null, 0);
  directory.update(listing("B", 1), null, 0);
  directory.update(listing("C", 1, { options: { map: "sand" } }), null, 0);
  directory.update(listing("Q", 1), { pool: "p", skill: 25 }, 0);
  expect([1, 2, 3, 4].map(() => directory.claim({ map: "ice" }, NONE, 0))).toEqual(["B", "A", "A", null]);
});

test("a listing that overtakes an answer does not count that seat twice", () => {
  const directory = new Directory(memoryStore<DirectoryEntry>());
  directory.update(listing("A", 2), null, 0);
  directory.claim({}, NONE, 0);
  directory.update(listing("A", 1, { revision: 2 }), null, 0);
  expect(directory.claim({}, NONE, 0)).toBe("A");
});

test("a late listing does not bring an ended match back", () => {
  const directory = new Directory(memoryStore<DirectoryEntry>());
  directory.update(listing("A", 0, { phase: "ended", revision: 3 }), null, 0);
  directory.update(listing("A", 2, { revision: 2 }), null, 0);
  expect([directory.claim({}, NONE, 0), directory.page({ options: {} }, "", 9, 0).items]).toEqual([null, []]);
});

test("the listing of a match that fell silent clears", () => {
  const store = memoryStore<DirectoryEntry>();
  const directory = new Directory(store);
  directory.update(listing("OPEN", 2), null, 0);
  directory.update(listing("FULL", 0), null, 0);
  expect(directory.claim({}, NONE, OPEN_LISTING_TTL_MS + 1)).toBeNull();
  directory.sweep(OPEN_LISTING_TTL_MS + 1);
  expect([...store.rows.keys()]).toEqual(["FULL"]);
  directory.sweep(FULL_LISTING_TTL_MS + 1);
  expect(store.rows.size).toBe(0);
});

test("a deserted match is unlisted at once, takes no place on a page, and comes back with its players", () => {
  const store = memoryStore<DirectoryEntry>();
  const directory = new Directory(store);
  const firstPage = () => directory.page({ options: {} }, "", 1, 0).items.map(({ code }) => code);
  directory.update(listing("A", 0, { deserted: true }), null, 0);
  directory.update(listing("B", 2), null, 0);
  expect(firstPage()).toEqual(["B"]);
  directory.update(listing("A", 2, { revision: 2 }), null, 0);
  expect(firstPage()).toEqual(["A"]);

  directory.update(listing("A", 0, { deserted: true, revision: 3 }), null, 0);
  directory.update(listing("Q", 0, { deserted: true }), { pool: "p", skill: 25 }, 0);
  directory.sweep(OPEN_LISTING_TTL_MS + 1);
  expect([...store.rows.keys()]).toEqual(["Q"]);
});
