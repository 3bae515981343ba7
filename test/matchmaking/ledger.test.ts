import { describe, expect, test } from "vitest";
import type { MatchReport } from "../../src/match/ports.ts";
import { Leaderboard } from "../../src/matchmaking/ledger/leaderboard.ts";
import { Ledger } from "../../src/matchmaking/ledger/ledger.ts";
import type { RetentionLimits } from "../../src/matchmaking/ledger/retention.ts";
import type { Sql } from "../../src/matchmaking/storage/sql.ts";
import { nodeSql } from "./node-sql.ts";
import { counting, report } from "./reports.ts";

const DAY_MS = 86_400_000;
const ROOMY = { bytes: Infinity, wholeResults: Infinity, prunedResults: Infinity, ratedPlayers: Infinity };

/** A Ledger whose clock the test moves, and whose alarm never fires, so that its outbox only grows. */
function open(sql: Sql, limits: Partial<RetentionLimits> = {}, onResult?: () => void) {
  const state = { nowMs: 1_800_000_000_000, alarmsSet: [] as number[], logs: [] as string[] };
  const log = (message: string) => void state.logs.push(message);
  const ports = {
    sql,
    clock: { now: () => state.nowMs, setTimer: () => () => {} },
    alarm: {
      get: async () => state.alarmsSet.at(-1) ?? null,
      set: async (atMs: number) => void state.alarmsSet.push(atMs),
    },
    entropy: { uint32: () => 1, uuid: () => "id" },
    log: { warn: log, error: log },
  };
  const start = () => new Ledger(onResult, ports, { ...ROOMY, ...limits });
  const ledger = start();
  let results = 0;
  async function play(afterMs: number, ...players: string[]) {
    const result = { ...report(`M${++results}`.padEnd(36, "-"), ...players), endedAtMs: (state.nowMs += afterMs) };
    await ledger.record(result);
    return result;
  }
  const count = (from: string) => sql.query<{ count: number }>(`SELECT count(*) AS count FROM ${from}`)[0]!.count;
  return { ledger, start, state, play, count };
}

function expectExactRanks(sql: Sql) {
  const expected = sql.query(
    "SELECT rank() OVER (ORDER BY rating DESC) AS rank, name, rating, matches, wins FROM ratings ORDER BY rating DESC, player",
  );
  const leaderboard = new Leaderboard(sql);
  const pages = [];
  for (let cursor: string | null = "0"; cursor !== null;) {
    const page = leaderboard.page(Number(cursor), 97);
    pages.push(...page.items);
    cursor = page.cursor;
  }
  expect(JSON.stringify(pages) === JSON.stringify(expected)).toBe(true);
  expect([leaderboard.playerCount, leaderboard.page(expected.length, 9).items]).toEqual([expected.length, []]);
}

test("ranks and offsets stay exact while players arrive, tie, and drift from one end of the leaderboard to the other", () => {
  const sql = nodeSql("ledger-1.sql");
  // JavaScript and SQLite put the first two of these in opposite orders.
  const idOf = (index: number) => `${["😀", "ｚ", "z"][index % 3]}${index}`;
  sql.query(`${counting(45_000)} INSERT INTO ratings SELECT 'old' || i, i, 0, 0, (i % 700) / 100.0, 1, 0 FROM n`);
  const { count } = open(sql);
  const leaderboard = new Leaderboard(sql);
  function rate(players: number, id: (index: number) => string, mu: (index: number) => number) {
    for (let first = 1; first <= players; first += 250) {
      const indexes = Array.from({ length: 250 }, (_, index) => first + index);
      leaderboard.addMatch(
        indexes.map((i) => ({ player: id(i), name: id(i), rating: { mu: mu(i), sigma: 0 }, won: false })),
      );
    }
    expectExactRanks(sql);
    return count("rank_index");
  }
  expect(rate(25_000, idOf, () => 6)).toBeGreaterThan(2);
  expect(
    rate(
      45_000,
      (index) => `old${index}`,
      (index) => 9 + (index % 5),
    ),
  ).toBeLessThanOrEqual(3);
  expect(count("rank_index, json_each(spans)")).toBeLessThan(70_000 / 100);
});

test("erasing the players at whom spans and groups begin leaves no id, and every other rank exact", () => {
  const sql = nodeSql("ledger-1.sql");
  sql.query(`${counting(45_000)} INSERT INTO ratings SELECT 'old' || i || '!', i, 0, 0, (i % 70) / 10.0, 1, 0 FROM n`);
  const { ledger, count } = open(sql);
  const boundaries = sql.query<{ player: string }>(
    `SELECT value ->> 1 AS player FROM rank_index, json_each(spans) WHERE key IN (0, 1, 159) AND value ->> 1 <> ''`,
  );
  expect(boundaries.length).toBeGreaterThanOrEqual(4);
  // The first has since moved, and its id marks a place where it no longer is.
  new Leaderboard(sql).addMatch([{ ...boundaries[0]!, name: "", rating: { mu: -9, sigma: 0 }, won: false }]);
  for (const { player } of boundaries) {
    ledger.finishForgetting(player);
    expect(count(`rank_index WHERE instr(player || spans, '${player}')`)).toBe(0);
  }
  expect(count("ratings")).toBe(45_002 - boundaries.length);
  expectExactRanks(sql);
});

test("a forgotten player is left out of a late report, and counts again in a match made since", async () => {
  const { ledger, state } = open(nodeSql());
  ledger.beginForgetting("ada");
  await ledger.record({ ...report("OLD", "ada", "bo"), reason: "Ada beat bo." }, state.nowMs - 1);
  await ledger.record(report("RELEASED", "ada", "bo"));
  await ledger.record(report("NEW", "ada", "bo"), state.nowMs + 1);
  expect(ledger.history("ada", 99, 9)).toMatchObject({ items: [{ code: "NEW" }], standing: { matches: 1 } });
  const { items, standing } = ledger.history("bo", 99, 9);
  expect(items.map(({ players }) => players[0]!.name)).toEqual(["ada", "Deleted player", "Deleted player"]);
  expect([items[2]!.reason, standing!.matches, ledger.leaderboard(0, 9).items.length]).toEqual(["? beat bo.", 3, 2]);
});

describe("a full Ledger", () => {
  const BYTES = 400_000;

  test.each([
    ["duels", 2, undefined],
    ["matches of 60", 60, undefined],
    ["duels that onResult never takes", 2, () => {}],
  ])("stays at its size and goes on recording %s", async (_, seats, onResult) => {
    const sql = nodeSql();
    const { ledger, play, state } = open(sql, { bytes: BYTES }, onResult);
    const players = Array.from({ length: seats }, (_, seat) => `player ${seat}`);
    const results = 8_000 / seats;
    let mostBytes = 0;
    let last: MatchReport | undefined;
    for (let result = 0; result < results; result++) {
      last = await play(DAY_MS / 10, ...players);
      mostBytes = Math.max(mostBytes, sql.sizeBytes());
    }
    expect(mostBytes).toBeGreaterThan(BYTES);
    expect(mostBytes).toBeLessThan(BYTES * 1.1);
    const { items, standing } = ledger.history("player 0", Number.MAX_SAFE_INTEGER, 20);
    expect([items.length, items[0]!.code, standing!.matches]).toEqual([20, last!.code, Math.ceil(results)]);
    expect(state.logs.some((line) => line.includes("which onResult never took"))).toBe(onResult !== undefined);
  });

  test("counts no result twice, whether it is whole, pruned or forgotten, and still counts a late one", async () => {
    const { ledger, play, count, state } = open(nodeSql(), { wholeResults: 50 });
    const results = [];
    while (results.length < 300) results.push(await play(DAY_MS / 4, "ada", "bo"));
    expect(count("results")).toBeLessThan(250);
    expect(count("results WHERE report IS NULL")).toBeGreaterThanOrEqual(4 * 30);
    expect(count("history")).toBe(2 * count("results WHERE report IS NOT NULL"));
    for (const result of results) await ledger.record(result);
    await ledger.record({ ...report("LATE", "ada", "bo"), endedAtMs: state.nowMs - 30 * DAY_MS });
    expect(ledger.history("ada", 999, 1).standing!.matches).toBe(301);
  });

  test("forgets ids early when there are too many, and evicts the ratings with the fewest matches", async () => {
    const sql = nodeSql();
    const { ledger, play, count } = open(sql, { bytes: BYTES, prunedResults: 500, ratedPlayers: 600 });
    for (let result = 0; result < 4_000; result++) await play(60_000, "regular", `guest:${result}`.padEnd(42, "-"));
    expect(sql.sizeBytes()).toBeLessThan(BYTES * 1.1);
    expect(count("results WHERE report IS NOT NULL")).toBeGreaterThan(0);
    expect(ledger.history("regular", 9_999, 1).standing!.matches).toBe(4_000);
    expectExactRanks(sql);
  });

  test("prunes the history of named seasons, and evicts from the oldest season first", async () => {
    const { ledger, count } = open(nodeSql(), { bytes: BYTES, prunedResults: 500, ratedPlayers: 600 });
    for (let index = 0; index < 900; index++) {
      const result = report(`M${index}`, "regular", `guest:${index}`.padEnd(42, "-"));
      await ledger.record({ ...result, season: index < 500 ? "old" : "new" });
    }
    expect(count("season_history")).toBe(2 * count("results WHERE report IS NOT NULL"));
    expect([count("results WHERE report IS NULL") > 0, count("ratings_1") < 300, count("ratings_2")]).toEqual([
      true,
      true,
      401,
    ]);
  });

  test("keeps the standings of its last 520 named seasons", async () => {
    const { ledger, count } = open(nodeSql("ledger-1.sql"));
    for (let week = 0; week <= 520; week++)
      await ledger.record({ ...report(`M${week}`, "a", "b"), season: `week ${week}` });
    expect(["", "week 0", "week 1"].map((season) => ledger.leaderboard(0, 9, season).items.length)).toEqual([2, 0, 2]);
    expect(count("sqlite_schema WHERE type = 'table' AND name GLOB 'ratings_*'")).toBe(520);
  });

  test("in format 1 makes room for its migration, and carries on from what it had pruned", async () => {
    const sql = nodeSql("ledger-1.sql");
    sql.query(
      `${counting(3_000)} INSERT INTO results (match_id, report) SELECT i, (SELECT report FROM results) FROM n`,
    );
    sql.query("INSERT INTO history SELECT 'a', seq, 1, 0 FROM results WHERE seq > 700");
    sql.query("UPDATE results SET report = NULL WHERE seq <= 700");
    sql.query(`PRAGMA max_page_count = ${sql.sizeBytes() / 4_096}`);
    const missingBytes = 10e9 - sql.sizeBytes();
    const { ledger, play } = open({ ...sql, sizeBytes: () => sql.sizeBytes() + missingBytes }, { bytes: 8e9 });
    expect(sql.query("SELECT last_seq FROM prunings")).toEqual([{ last_seq: 1_700 }]);
    for (let result = 0; result < 10; result++) await play(1_000, "a", "b");
    await ledger.record({ ...report("fixture", "a", "b") });
    expect(ledger.history("a", 9_999, 1).standing!.matches).toBe(11);
  });
});

test("a Ledger in format 2 knows its whole, pruned and forgotten results", async () => {
  const { ledger } = open(nodeSql("ledger-2.sql"));
  const endings = { fixture: 1.8e12, pruned: 1.79e12, forgotten: 1.7e12, new: 1.7e12 + 1 };
  for (const [id, endedAtMs] of Object.entries(endings)) await ledger.record({ ...report(id, "a", "b"), endedAtMs });
  expect(ledger.history("b", 99, 9)).toMatchObject({
    items: [{ code: "new" }, { code: "DONE01" }],
    standing: { rank: 2, matches: 2 },
  });
});

test("results and restarts do not put off a delivery that is due, and an alarm that is lost is set again", async () => {
  const { start, state, play } = open(nodeSql(), {}, () => {});
  const { endedAtMs } = await play(0, "ada", "bo");
  for (let result = 0; result < 4; result++) {
    await play(500, "ada", "bo");
    await start().record(report(`R${result}`, "ada", "bo"));
  }
  expect(state.alarmsSet).toEqual([endedAtMs + 1]);
  await play(60_000, "ada", "bo");
  expect(state.alarmsSet).toEqual([endedAtMs + 1, state.nowMs + 1]);
});
