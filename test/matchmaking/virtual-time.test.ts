import { expect, test } from "vitest";
import type { Region } from "../../src/matchmaking/regions.ts";
import { valueOf } from "../../src/matchmaking/rpc.ts";
import { duel, walk } from "../worker/games.ts";
import { report } from "./reports.ts";
import { virtualObjects } from "./virtual-objects.ts";

type Objects = ReturnType<typeof virtualObjects>;

const HOUR_MS = 3_600_000;
const DAY_MS = 86_400_000;

/** Enters the duel's queue as the route does, and polls as a client does. */
async function queue({ lobbyAt, ledgerAt }: Objects, player: string, region: Region) {
  const skill = await ledgerAt("duel")((ledger) => ledger.skillOf(player));
  const request = { id: player, player, name: player, queue: "default", properties: {}, party: null, skill, region };
  const call = lobbyAt("duel", region);
  let answer = valueOf(await call((lobby) => lobby.enter(request, false)));
  while (answer.state === "searching") answer = valueOf(await call((lobby) => lobby.queueNews(player, true)));
  if (answer.state !== "matched") throw new Error(`${player}'s search ended as ${answer.state}.`);
  return answer;
}

test("two players queue, are seated together, and are rated once for their result", async () => {
  const objects = virtualObjects({ games: [duel] });
  const { until, ledgerAt } = objects;
  const [ada, bo] = await until(Promise.all([queue(objects, "ada", "weur"), queue(objects, "bo", "weur")]));
  const { code } = ada.pass!;
  expect([bo.pass!.code, ada.pass!.seat! + bo.pass!.seat!]).toEqual([code, 1]);
  // One matching interval, and a round trip to the match.
  expect(ada.waitedMs).toBe(1_100);

  for (let delivery = 0; delivery < 2; delivery++) {
    await until(ledgerAt("duel")((ledger) => ledger.record(report(code, "ada", "bo"))));
  }
  expect(await until(ledgerAt("duel")((ledger) => ledger.history("ada", 99, 9)))).toMatchObject({
    items: [{ code, rank: 1 }],
    standing: { rank: 1, matches: 1, wins: 1 },
  });
  expect(objects.logs).toEqual([]);
});

test("players in two regions meet worldwide after 30 s, in the same way on every run", async () => {
  const play = () => {
    const objects = virtualObjects({ games: [duel] });
    return objects.until(Promise.all([queue(objects, "ada", "weur"), queue(objects, "bo", "oc")]));
  };
  const [ada, bo] = await play();
  expect([ada.worldwide, bo.pass!.code]).toEqual([true, ada.pass!.code]);
  expect(ada.waitedMs).toBeGreaterThan(30_000);
  expect(ada.waitedMs).toBeLessThan(32_000);
  expect(await play()).toEqual([ada, bo]);
});

test("a restarted Lobby keeps its listings and seats, and an idle one ends with no rows and no alarm", async () => {
  const { until, lobbyAt, hosts, run } = virtualObjects({ games: [walk] });
  const call = lobbyAt("walk", "weur");
  const seat = async (player: string) =>
    valueOf(await until(call((lobby) => lobby.quickPlay({ player, name: player }, {}))));
  const ada = await seat("ada");
  const host = hosts.get("walk/weur")!;
  host.evict();
  expect([await seat("bo"), await seat("ada")]).toEqual([{ code: ada.code, seat: 1, token: "bo" }, ada]);
  expect(host.hasAlarm()).toBe(true);

  await run(2 * DAY_MS);
  expect([host.sql.query("SELECT shard FROM listings UNION SELECT key FROM notes"), host.hasAlarm()]).toEqual([
    [],
    false,
  ]);
});

test("a result is delivered after a hook that throws, a hook that hangs and a restart", async () => {
  const calledAtMs: number[] = [];
  const { until, ledgerAt, hosts, run, clock, logs } = virtualObjects({
    games: [duel],
    async onResult() {
      const call = calledAtMs.push(clock.nowMs);
      if (call === 1) throw new Error("the author's database is down");
      if (call === 2) await new Promise(() => {});
    },
  });
  await until(ledgerAt("duel")((ledger) => ledger.record(report("DONE01", "ada", "bo"))));
  await run(500);
  hosts.get("duel")!.evict();
  await run(DAY_MS);
  expect(calledAtMs.map((atMs) => atMs - calledAtMs[0]!)).toEqual([0, 1_000, 1_000 + 30_000 + 2_000]);
  expect([logs.length, hosts.get("duel")!.hasAlarm()]).toEqual([2, false]);
});

test("a Ledger makes one signing key of 256 bits, and keeps it across a restart", async () => {
  const { until, ledgerAt, hosts } = virtualObjects({ games: [duel] });
  const signingKey = () => until(ledgerAt("/identity")((ledger) => ledger.signingKey()));
  const key = await signingKey();
  hosts.get("/identity")!.evict();
  expect(key).toMatch(/^[\da-f]{64}$/);
  expect(await signingKey()).toBe(key);
});

async function duelFoundAtOnce() {
  const objects = virtualObjects({ games: [duel] });
  await objects.until(Promise.all([queue(objects, "ada", "weur"), queue(objects, "bo", "weur")]));
  const status = async () =>
    valueOf(await objects.until(objects.lobbyAt("duel", "weur")((lobby) => lobby.queueNews("ada", false))));
  return { ...objects, status, host: objects.hosts.get("duel/weur")! };
}

test("a Lobby stops ticking once its players are seated, and then wakes only to delete what has expired", async () => {
  const { run, host } = await duelFoundAtOnce();
  await run(40 * DAY_MS);
  expect(host.firedAtMs.map((atMs) => Math.round(atMs / HOUR_MS))).toEqual([0, 0, 1, 25]);
  expect([host.sql.query("SELECT shard FROM entries UNION SELECT key FROM notes"), host.hasAlarm()]).toEqual([
    [],
    false,
  ]);
});

test.each([false, true])(
  "a pass is repeated for 45 s, and then the search is over (restarts: %s)",
  async (restarts) => {
    const { run, host, status } = await duelFoundAtOnce();
    await run(40_000);
    if (restarts) host.evict();
    expect((await status()).state).toBe("matched");
    await run(46_000);
    if (restarts) host.evict();
    expect((await status()).state).toBe("cancelled");
  },
);

test("a Lobby ticks for a player who has gone only until they lose their place", async () => {
  const { until, lobbyAt, hosts, run } = virtualObjects({ games: [duel] });
  const request = { id: "1", player: "ada", name: "", queue: "default", properties: {}, party: null, skill: 25 };
  await until(lobbyAt("duel", "weur")((lobby) => lobby.enter({ ...request, region: "weur" }, false)));
  await run(DAY_MS);
  expect(hosts.get("duel/weur")!.firedAtMs).toHaveLength(46);
});

test("waking a Lobby, however often, does not put off its sweep", async () => {
  const { until, lobbyAt, hosts, run } = virtualObjects({ games: [walk] });
  const call = lobbyAt("walk", "weur");
  await until(call((lobby) => lobby.quickPlay({ player: "ada", name: "Ada" }, {})));
  const host = hosts.get("walk/weur")!;
  const sweepAtMs = host.alarmAtMs();
  for (let wake = 0; wake < 5; wake++) {
    await run(600_000);
    host.evict();
    await until(call((lobby) => lobby.queueNews("bo", false)));
    expect(host.alarmAtMs()).toBe(sweepAtMs);
  }
  await run(601_000);
  expect([host.firedAtMs, host.sql.query("SELECT * FROM listings")]).toEqual([[sweepAtMs], []]);
});
