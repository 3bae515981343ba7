// The index of live matches, and each player's list, on virtual time.
import { defineGame, defineRules, t } from "edgetick";
import { estimateCost } from "edgetick/testing";
import { expect, test } from "vitest";
import { UPDATE_BURST, UPDATE_COST_MS } from "../../src/match/registry/summary-publisher.ts";
import { MAX_RECORDS_A_PLAYER } from "../../src/matchmaking/registry/player-records.ts";
import { matchTotals } from "../../src/matchmaking/registry/queries.ts";
import { GAME } from "../faults/service/game.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, host } from "../match/support.ts";
import { asReleased, story } from "./story.ts";

const codesOf = (matches) => matches.map(({ code }) => code);

test("pages give every match once, newest first, and the totals add up", () =>
  story(async ({ run, server, services, create, listed, http }) => {
    const codes = [];
    for (let count = 0; count < 45; count++)
      codes.unshift((await create(`p${count}`, { public: count % 3 === 0, region: count % 5 ? "oc" : "me" })).code);
    await http("fan", "POST", `matches/${codes[0]}/watch`);
    await run.sleep(2000);
    const pages = [await server.matches(GAME, { limit: 15 })];
    while (pages.at(-1).cursor) pages.push(await server.matches(GAME, { limit: 15, cursor: pages.at(-1).cursor }));
    expect(pages.map(({ items }) => codesOf(items))).toEqual([0, 15, 30].map((at) => codes.slice(at, at + 15)));
    expect(await listed({ kind: "public", region: "me" })).toHaveLength(3);
    expect(await listed({ phase: "waiting" })).toEqual([]);
    expect(await matchTotals(services)).toEqual([{ game: GAME, matches: 45, playing: 45, players: 45, spectators: 1 }]);
    for (const code of codes) await server.match(GAME, code).end();
    await run.sleep(2000);
    expect([await listed(), await matchTotals(services)]).toEqual([[], []]);
  }));

test("a search finds a code as it was typed, or part of any player's name, and takes its text as text", () =>
  story(async ({ run, create, join, listed }) => {
    const [first, second] = [await create("Ada_100%"), await create("Bo")];
    await join("Cy O'Neil", second.code);
    await run.sleep(2000);
    const typed = `${first.code.slice(0, 3)}-${first.code.slice(3)}`.toLowerCase();
    for (const search of [typed, first.code.slice(1), "ADA", "ａｄａ", "%", "_"])
      expect(codesOf(await listed({ search })), search).toEqual([first.code]);
    expect(codesOf(await listed({ search: "o'neil" }))).toEqual([second.code]);
    expect(await listed({ search: "' OR 1 --" })).toEqual([]);
  }));

test("updates that an outage lost arrive after it, even if the match crashed meanwhile", () =>
  story(async ({ run, service, server, create, join, listed, matchShard }) => {
    const { code } = await create("ada");
    for (const [change, expected] of [
      [() => join("bo", code), [{ players: 2 }]],
      [() => server.match(GAME, code).end(), []],
    ]) {
      await run.sleep(2000);
      service.crash(matchShard(code), 5 * MINUTE_MS);
      await change();
      service.crash(service.match(code), 0, true);
      await run.sleep(15 * MINUTE_MS);
      expect(await listed()).toMatchObject(expected);
    }
  }));

test("an update that arrives late changes nothing, and does not list an ended match again", () =>
  story(async ({ run, service, server, create, listed, matchShard }) => {
    const { code } = await create("ada");
    await run.sleep(2000);
    const late = { ...service.match(code).object.match.summary, players: 3, revision: 1 };
    await matchShard(code).target().updateMatch(GAME, late);
    expect(await listed()).toMatchObject([{ players: 1 }]);
    await server.match(GAME, code).end();
    await run.sleep(2000);
    await matchShard(code).target().updateMatch(GAME, late);
    expect(await listed()).toEqual([]);
  }));

test("a hibernating match stays listed for months, and nothing wakes it to say so", () =>
  story(async ({ run, service, create, listed, seatsOf }) => {
    const { code } = await create("ada");
    await run.sleep(10 * DAY_MS);
    const { object } = service.match(code);
    const { alarms, rowsRead, rowsWritten, indexUpdates } = object.usage;
    // The platform answers a page's pings, so its socket stays open with the match out of memory.
    await run.sleep(200 * DAY_MS);
    expect(await listed()).toMatchObject([{ code, ageMs: expect.closeTo(210 * DAY_MS, -5) }]);
    expect(object.usage).toMatchObject({ alarms, rowsRead, rowsWritten, indexUpdates });
    expect(await seatsOf("ada")).toEqual([code]);
  }));

test("the entries of a match that vanished without a word go when they are audited", () =>
  story(async ({ run, service, create, listed, playerShard }) => {
    const { code } = await create("ada");
    await run.sleep(MINUTE_MS);
    service.match(code).object.rows.clear();
    await run.sleep(10 * DAY_MS);
    expect(playerShard("ada").target().matchesStoring("ada")).toEqual([]);
    await run.sleep(360 * DAY_MS);
    expect(await listed()).toEqual([]);
  }));

test("a match that the release stored enters both indexes when it next wakes, and once only", () =>
  story(async (scene) => {
    const { run, server, create, join, listed, seatsOf } = scene;
    const { code } = await create("ada");
    await join("bo", code);
    await run.sleep(MINUTE_MS);
    const object = asReleased(scene, code);
    expect([await listed(), await seatsOf("bo")]).toEqual([[], []]);
    await server.match(GAME, code).inspect();
    await run.sleep(MINUTE_MS);
    expect(await listed()).toMatchObject([{ code, players: 2, hostName: "ada" }]);
    const { indexUpdates } = object.usage;
    expect([await seatsOf("bo"), object.usage.indexUpdates]).toEqual([[code], indexUpdates]);
  }));

test("a record lasts for a seat, a spectator and a leaver until the match deletes itself, or it is erased", () =>
  story(async ({ run, service, server, create, join, connect, http, playerShard }) => {
    const { code } = await create("ada");
    await join("bo", code);
    connect(await http("cy", "POST", `matches/${code}/watch`));
    await join("di", code);
    await server.match(GAME, code).kick("bo");
    await server.match(GAME, code).end();
    const counts = () => ["ada", "bo", "cy", "di"].map((id) => playerShard(id).target().matchesStoring(id).length);
    await run.sleep(7 * DAY_MS - HOUR_MS);
    expect(playerShard("bo").target().matchesStoring("bo")).toEqual([{ game: GAME, code, names: ["bo"] }]);
    playerShard("di")
      .target()
      .eraseMatches("di", [{ game: GAME, code }]);
    expect(counts()).toEqual([1, 1, 1, 0]);
    await run.sleep(HOUR_MS + MINUTE_MS);
    expect([service.match(code).exists, ...counts().slice(0, 2)]).toEqual([false, 0, 0]);
    await run.sleep(3 * DAY_MS);
    expect(counts()).toEqual([0, 0, 0, 0]);
  }));

test("a player's list has pages, asks a match that they have left only once, and is never wrong for an outage", () =>
  story(async ({ run, service, server, create, http, seatsOf }) => {
    const codes = [];
    for (let count = 0; count < 40; count++) codes.unshift((await create("ada")).code);
    const [ended] = codes.splice(3, 1);
    await server.match(GAME, ended).kick("ada");
    const first = await http("ada", "GET", "seats?limit=35");
    const second = await http("ada", "GET", `seats?limit=35&cursor=${first.cursor}`);
    expect([codesOf([...first.items, ...second.items]), second.cursor]).toEqual([codes, null]);
    service.crash(service.match(ended), HOUR_MS);
    expect(await seatsOf("ada")).toEqual(codes);
    service.crash(service.match(codes[0]), MINUTE_MS);
    expect(await http("ada", "GET", "seats")).toMatchObject({ code: "busy" });
    await run.sleep(MINUTE_MS);
    expect(await seatsOf("ada")).toEqual(codes);
  }));

test("a list that is read during a join does not lose that seat", async () => {
  for (let seed = 0; seed < 25; seed++) {
    await story(
      async ({ run, create, seatsOf }) => {
        const creating = create("ada");
        await run.sleep(seed * 8);
        const [{ code }] = await Promise.all([creating, seatsOf("ada")]);
        expect(await seatsOf("ada")).toEqual([code]);
      },
      { seed },
    );
  }
});

test("a player's records are bounded, and entering other matches cannot push out a seat", () =>
  story(async ({ create, playerShard, seatsOf }) => {
    const { code } = await create("ada");
    const index = playerShard("ada").target();
    for (let count = 0; count < MAX_RECORDS_A_PLAYER + 40; count++)
      expect(await index.enterMatch("ada", { game: GAME, code: `X${count}` })).toEqual({ value: undefined });
    expect(index.matchesStoring("ada").length).toBeLessThanOrEqual(MAX_RECORDS_A_PLAYER);
    expect(await seatsOf("ada")).toEqual([code]);
  }));

const ticking = defineRules(
  defineGame({ name: "ticking", tickRate: 5, seats: { min: 1, max: 8 }, state: { count: t.int(0, 9) } }),
  {},
);

test("a match in steady play sends the index nothing, and writes no more for it", async () => {
  const sim = host(ticking);
  await sim.join();
  await sim.run(10_000);
  const before = sim.usage;
  await sim.run(5 * MINUTE_MS);
  expect(sim.usage.indexUpdates).toBe(before.indexUpdates);
  // One row a second, and an alarm every ten.
  expect(sim.usage.rowsWritten - before.rowsWritten).toBeLessThanOrEqual(331);
});

test("however often players come and go, updates stay within their budget, and are priced", async () => {
  const sim = host(ticking);
  await sim.join();
  while (sim.now < 5 * MINUTE_MS) {
    const { match } = await sim.join();
    await sim.run(2500);
    match.leave();
    await sim.run(2000);
  }
  const { usage } = sim;
  expect(usage.indexUpdates).toBeGreaterThan(UPDATE_BURST);
  expect(usage.indexUpdates).toBeLessThanOrEqual(UPDATE_BURST + sim.now / UPDATE_COST_MS + 1);
  const dollars = (indexUpdates) => estimateCost({ ...usage, indexUpdates }).dollarsPerMatchHour;
  expect(dollars(usage.indexUpdates)).toBeGreaterThan(dollars(0));
});

test("a rematch is recorded for a player whose seat it only holds, so that forget finds it", () =>
  story(async ({ run, server, create, join, http, playerShard }) => {
    const { code } = await create("ada");
    await join("bo", code);
    await run.sleep(1000);
    await server.match(GAME, code).end();
    const rematch = await http("ada", "POST", `matches/${code}/rematch`);
    const records = playerShard("bo").sql.query("SELECT code FROM records WHERE player = 'bo'");
    expect(records).toContainEqual({ code: rematch.code });
    expect((await http("bo", "GET", "seats")).items).toEqual([]);
  }));
