// What requests cost, in the rows and calls that workerd itself counts.
import { expect, test } from "vitest";
import { createClient } from "../../client/index.ts";
import { MATCH_SHARDS, PLAYER_SHARDS } from "../../src/matchmaking/registry/services.ts";
import { MATCHMAKING, REGISTRY } from "../../src/runtime/cost.ts";
import { counting, report } from "../matchmaking/reports.ts";
import { duel, walk } from "./games.ts";
import { eventually, hosted } from "./hosted.ts";

const server = hosted();
const { http, control, object, load, keep } = server;
const MAX_ROWS_READ = 2_000;
const PLAYERS = 200_000;

async function metered<Value>(work: () => Promise<Value>) {
  await control("readMeters");
  const value = await work();
  const meters = await control("readMeters");
  return { value, ...meters };
}

/** Moves the clock on, and fires a Lobby's alarm. */
async function sweep(name: string, afterMs: number) {
  await control("skip", afterMs);
  await object("Lobby", name).call("ring");
  await new Promise((resolve) => setTimeout(resolve, 300));
}

test("estimateCost's figures for the registry cover a queue's match, from its first ticket to its deletion", async () => {
  // A shard makes its tables once in its life, and sets its alarm once a day.
  const warm = { code: "WARM00", createdAtMs: 0, revision: 0, phase: "waiting", kind: "private", region: "oc" };
  const empty = { queue: null, players: 0, spectators: 0, hostName: null, names: [], endsByMs: null };
  for (let shard = 0; shard < MATCH_SHARDS; shard++)
    await object("Lobby", `/matches/${shard}`).call("updateMatch", "noise", { ...warm, ...empty });
  for (let shard = 0; shard < PLAYER_SHARDS; shard++)
    await object("Lobby", `/players/${shard}`).call("recordMatch", "warm", { game: "noise", code: warm.code });
  const { matchIndex, playerIndex } = await metered(async () => {
    const clients = [0, 1].map(() => createClient(server.url, { region: "me" }));
    const matches = await Promise.all(clients.map((client) => client.queue(duel)));
    await matches[0]!.command("win");
    await eventually(async () => expect(await control("results", matches[0]!.code)).toHaveLength(1));
    for (const match of matches) match.leave();
    await new Promise((resolve) => setTimeout(resolve, 1_200));
    await control("skip", 2 * 86_400_000);
    const stored = object("Match", `duel/${matches[0]!.code}`);
    await stored.call("ring");
    await eventually(async () => expect((await stored.call("inspect")).rows).toEqual({}));
    await new Promise((resolve) => setTimeout(resolve, 300));
  });
  // It is waiting, playing, and ended.
  expect(matchIndex.calls).toBeGreaterThanOrEqual(3);
  expect(playerIndex.calls).toBe(2 * REGISTRY.perJoin.objectRequests);
  for (const meter of ["rowsRead", "rowsWritten"] as const) {
    expect.soft(matchIndex[meter], meter).toBeLessThanOrEqual(matchIndex.calls * REGISTRY.perUpdate[meter]);
    expect.soft(playerIndex[meter], meter).toBeLessThanOrEqual(2 * REGISTRY.perJoin[meter]);
  }
});

test.each([
  ["queue", duel, 2, "oc"],
  ["queue", walk, 8, "oc"],
  ["quickPlay", duel, 2, "sam"],
  ["quickPlay", walk, 8, "sam"],
] as const)("estimateCost's figures for matchmaking cover %s (case %#)", async (way, rules, seats, region) => {
  const { name } = rules.game;
  // An object's tables are made once in its life.
  await Promise.all([
    server.guest(),
    object("Lobby", `${name}/${region}`).call("inspect"),
    object("Ledger", name).call("inspect"),
  ]);
  const used = await metered(async () => {
    const clients = Array.from({ length: seats }, () => createClient(server.url, { region }));
    const [winner] = await Promise.all(clients.map((client) => keep(client[way](rules as typeof walk))));
    await eventually(() => expect(winner!.status).toBe("playing"));
    await winner!.command("win");
    await eventually(async () => expect(await control("results", winner!.code)).toHaveLength(1));
    await new Promise((resolve) => setTimeout(resolve, 1_200));
    for (const hours of [1, 24]) await sweep(`${name}/${region}`, hours * 3_600_000);
  });
  const actual = { ...used, objectRequests: used.calls + used.alarms };
  for (const meter of ["workerRequests", "objectRequests", "rowsRead", "rowsWritten"] as const) {
    const modelled = MATCHMAKING.perMatch[meter] + seats * MATCHMAKING.perJoin[meter];
    // On a busy machine, a search can take a pass or a poll more.
    expect.soft(actual[meter], meter).toBeLessThanOrEqual(modelled * 1.25);
    if (way === "queue") expect.soft(actual[meter], meter).toBeGreaterThan(modelled * 0.85);
  }
});

test("a duel that is found at once costs its Lobby a few alarms and 13 other rows", async () => {
  const tokens = await server.guests(2);
  const lobby = object("Lobby", "duel/afr");
  await lobby.call("inspect");
  const { alarms, rowsWritten } = await metered(async () => {
    await Promise.all(tokens.map((token) => http("PUT", "/v1/games/duel/queue", token, { region: "afr" })));
    await Promise.all(tokens.map((token) => http("GET", "/v1/games/duel/queue?region=afr", token)));
    await new Promise((resolve) => setTimeout(resolve, 3_500));
  });
  // It is two, unless the match takes over a second to answer.
  expect(alarms).toBeLessThanOrEqual(3);
  expect(rowsWritten - alarms).toBeLessThanOrEqual(13);
});

test.each([
  ["all differ", "i / 100.0"],
  ["are mostly the same", "iif(i % 100 = 0, i % 7, 3.44)"],
])("with 200,000 players whose ratings %s, every request reads and writes few rows", async (_, rating) => {
  const ledger = await load(
    "Ledger",
    "four",
    "ledger-1.sql",
    `DELETE FROM outbox;
     ${counting(PLAYERS - 2)} INSERT INTO ratings SELECT 'p' || i, 'p' || i, 25, 8, ${rating}, 1, 0 FROM n;
     ${counting(20_000)} INSERT INTO results SELECT i + 1, i, iif(i < 19995, NULL, (SELECT report FROM results)) FROM n;
     INSERT INTO history SELECT 'p99999', seq, 1, 0 FROM results WHERE seq > 1`,
  );
  expect((await metered(() => ledger.call("skillOf", "a"))).rowsWritten).toBeLessThan(30);
  for (const offset of [0, 990, 39_999, 100_249, 177_777, PLAYERS - 100]) {
    const { value, rowsRead } = await metered(() =>
      http("GET", `/v1/games/four/leaderboard?limit=100&cursor=${offset}`),
    );
    expect(rowsRead).toBeLessThan(MAX_ROWS_READ);
    const [first] = await ledger.call(
      "sql",
      `SELECT name, (SELECT count(*) + 1 FROM ratings WHERE rating > own.rating) AS rank
       FROM (SELECT * FROM ratings ORDER BY rating DESC, player LIMIT 1 OFFSET ${offset}) AS own`,
    );
    expect([value.body.items.length, value.body.items[0]]).toMatchObject([100, first]);
  }
  const history = await metered(() => ledger.call("history", "p99999", 1e9, 100));
  expect([history.value.items.length, history.value.cursor]).toEqual([6, null]);
  expect(history.rowsRead).toBeLessThan(MAX_ROWS_READ);
  const recorded = await metered(() => ledger.call("record", report("NEW", "p5", "p150001")));
  expect(recorded.rowsRead).toBeLessThan(MAX_ROWS_READ);
  expect(recorded.rowsWritten).toBeLessThanOrEqual(18);
});

test("a database's size falls when its rows are deleted, which pruning relies on", async () => {
  const ledger = object("Ledger", "noise");
  await ledger.call("sql", `${counting(1_000)} INSERT INTO results SELECT i, i, hex(zeroblob(200)) FROM n`);
  const bytes = await ledger.call("sizeBytes");
  await ledger.call("sql", "DELETE FROM results");
  expect(await ledger.call("sizeBytes")).toBeLessThan(bytes - 400_000);
});

test("a full Lobby wakes and sweeps in few rows", async () => {
  // However slow the machine, the passes are fresh when one is asked for. A stale one is checked with its match.
  const settledAtMs = Date.now() + 30 * 86_400_000;
  const lobby = await load(
    "Lobby",
    "four/weur",
    "lobby-1.sql",
    `${counting(49_000)} INSERT INTO entries SELECT i, json_set(json, '$.player', '' || i, '$.settledAtMs', ${settledAtMs}) FROM n, entries WHERE key = 'c';
     ${counting(19_000)} INSERT INTO listings SELECT i, json_set(json, '$.notice.code', '' || i) FROM n, listings WHERE key = 'ABC123';
     ${counting(50_000)} INSERT INTO notes SELECT i, 'CODE', 4e12 FROM n;
     DELETE FROM entries WHERE key IN ('a', 'b')`,
  );
  await lobby.call("inspect");
  await lobby.crash();
  await control("skip", 6000);
  const woken = await metered(() => lobby.call("queueNews", "48000", false));
  expect(woken.value.value.state).toBe("matched");
  expect(woken.rowsRead).toBeLessThan(MAX_ROWS_READ);
  const swept = await metered(async () => {
    await sweep("four/weur", 1_800_000_000_000);
    await eventually(async () => expect(await lobby.call("sql", "SELECT 1 FROM entries LIMIT 1")).toEqual([]));
  });
  expect(swept.rowsRead).toBeLessThan(2 * MAX_ROWS_READ);
  expect(swept.rowsWritten).toBeLessThan(MAX_ROWS_READ);
});
