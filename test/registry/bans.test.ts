// Bans under races, crashes and outages, on virtual time. test/worker/registry.test.ts tries every way in.
import { expect, test } from "vitest";
import { CLOSE_CODES } from "../../src/core/protocol/close-codes.ts";
import { listBans } from "../../src/matchmaking/registry/queries.ts";
import { GAME } from "../faults/service/game.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../match/support.ts";
import { asReleased, story } from "./story.ts";

const WHY = { reason: "Cheating" };
const BANNED = { code: "banned", message: "Cheating" };
const CLOSED = [CLOSE_CODES.banned, "Cheating"];
const SEEDS = Array.from({ length: 40 }, (_, seed) => seed);

test("a pass from before the ban is refused with the reason, even after a crash", () =>
  story(async ({ run, service, server, create, connect, http }) => {
    const { code } = await create("ada");
    const passes = [
      await http("bo", "POST", `matches/${code}/join`),
      await http("bo", "POST", `matches/${code}/watch`),
    ];
    await server.ban("bo", WHY);
    service.crash(service.match(code), 0, false);
    const sockets = passes.map(connect);
    await run.sleep(1000);
    expect(sockets.map(({ closed }) => closed)).toEqual([CLOSED, CLOSED]);
  }));

test.each([
  ["join", (code) => ["POST", `matches/${code}/join`]],
  ["watch", (code) => ["POST", `matches/${code}/watch`]],
  ["create", () => ["POST", "matches"]],
  ["quickPlay", () => ["POST", "quick-play"]],
])("a %s that races a ban is refused, or its pass is", async (_, requestFor) => {
  const outcomes = new Set();
  for (const seed of SEEDS) {
    await story(
      async ({ run, server, create, connect, http }) => {
        const { code } = await create("ada", { public: true });
        const asking = run.sleep(50).then(() => http("bo", ...requestFor(code)));
        const [answer] = await Promise.all([asking, run.sleep(seed * 10).then(() => server.ban("bo", WHY))]);
        outcomes.add("token" in answer);
        if (!answer.token) return expect(answer).toEqual(BANNED);
        const socket = connect(answer);
        await run.sleep(1000);
        expect(socket.closed).toEqual(CLOSED);
      },
      { seed },
    );
  }
  expect(outcomes.size).toBe(2);
});

test("a queue entry that races a ban is gone within 5 s", async () => {
  for (const seed of SEEDS) {
    await story(
      async ({ run, service, server, http }) => {
        // A restart of the Ledger holds the entry up between its check and its Lobby.
        service.crash(service.ledger, seed * 10);
        await Promise.all([http("bo", "PUT", "queue"), run.sleep(30).then(() => server.ban("bo", WHY))]);
        await run.sleep(4000);
        expect(await http("bo", "GET", "queue?region=weur")).toMatchObject({ state: "cancelled" });
      },
      { seed },
    );
  }
});

test("a ban is finished after its index crashes at any moment, although nobody asks again", async () => {
  const outcomes = new Set();
  for (const seed of SEEDS) {
    await story(
      async ({ run, service, create, playerShard }) => {
        const sockets = [await create("bo"), await create("bo")];
        await run.sleep(1000);
        void playerShard("bo").target().ban("bo", "Cheating", null);
        await run.sleep(seed * 3);
        service.crash(playerShard("bo"), 0, false);
        await run.sleep(5000 - seed * 3);
        const isBanned = playerShard("bo").target().banOf("bo") !== null;
        outcomes.add(isBanned);
        expect(sockets.map(({ closed }) => closed)).toEqual(isBanned ? [CLOSED, CLOSED] : [null, null]);
      },
      { seed },
    );
  }
  expect(outcomes.size).toBe(2);
});

test("a match that is down does not hold up a ban, and loses the seat when it is back", () =>
  story(async ({ run, service, server, create, playerShard }) => {
    const [down, up] = [await create("bo"), await create("bo")];
    await run.sleep(1000);
    service.crash(service.match(down.code), 10 * MINUTE_MS);
    const startMs = run.nowMs;
    await server.ban("bo", WHY);
    expect(run.nowMs - startMs).toBeLessThan(5000);
    expect([up.closed, service.match(down.code).seats("bo")]).toEqual([CLOSED, true]);
    await run.sleep(25 * MINUTE_MS);
    expect(service.match(down.code).seats("bo")).toBe(false);
    expect(playerShard("bo").sql.query("SELECT * FROM evictions")).toEqual([]);
  }));

test("while their index is down players come in, and afterwards they are recorded and the banned are closed", () =>
  story(async ({ run, service, server, create, join, seatsOf, playerShard }) => {
    const { code } = await create("ada");
    await server.ban("bo", WHY);
    await run.sleep(5000);
    for (const player of ["bo", "cy"]) service.crash(playerShard(player), MINUTE_MS);
    const [bo, cy] = await Promise.all([join("bo", code), join("cy", code)]);
    await run.sleep(30_000);
    expect([bo.closed, cy.closed]).toEqual([null, null]);
    await run.sleep(2 * MINUTE_MS);
    expect([bo.closed, cy.closed, await seatsOf("cy")]).toEqual([CLOSED, null, [code]]);
  }));

test("a join costs one call to its player's index, and a return writes nothing there", () =>
  story(async ({ create, join, playerShard }) => {
    const { code } = await create("ada");
    const shard = playerShard("bo");
    const [target, changes] = [shard.target.bind(shard), () => shard.sql.query("SELECT total_changes() AS n")[0].n];
    let calls = 0;
    shard.target = () => (calls++, target());
    await join("bo", code);
    const before = changes();
    await join("bo", code);
    expect([calls, changes()]).toEqual([2, before]);
  }));

test("a seat in a match that the release stored is closed when that match wakes", () =>
  story(async (scene) => {
    const { run, server, create, join } = scene;
    const ada = await create("ada");
    const bo = await join("bo", ada.code);
    await run.sleep(MINUTE_MS);
    asReleased(scene, ada.code);
    await server.ban("bo", WHY);
    await run.sleep(MINUTE_MS);
    expect(bo.closed).toBeNull();
    ada.drop();
    await run.sleep(1000);
    expect(bo.closed).toEqual(CLOSED);
  }));

test("after unban or untilMs a player plays again in the same match, and the old ban does not follow them", () =>
  story(async ({ run, server, create, join, http }) => {
    const { code } = await create("ada");
    await Promise.all([join("bo", code), join("cy", code)]);
    await server.ban("cy", { ...WHY, untilMs: run.nowMs + HOUR_MS });
    await server.ban("bo", WHY);
    await server.unban("bo");
    const bo = await join("bo", code);
    await run.sleep(HOUR_MS - MINUTE_MS);
    expect(await http("cy", "POST", `matches/${code}/join`)).toEqual(BANNED);
    await run.sleep(MINUTE_MS);
    const cy = await join("cy", code);
    await run.sleep(MINUTE_MS);
    expect([bo.closed, cy.closed]).toEqual([null, null]);
    expect((await server.match(GAME, code).inspect()).roster).toHaveLength(3);
  }));

test("a banned spectator is told so when they ask for the rematch", () =>
  story(async ({ server, create, connect, http }) => {
    const { code } = await create("ada");
    connect(await http("bo", "POST", `matches/${code}/watch`));
    await server.match(GAME, code).end();
    await server.ban("bo", WHY);
    expect(await http("bo", "POST", `matches/${code}/rematch`)).toEqual(BANNED);
  }));

test("bans are listed in pages, a second ban replaces the first, and one that is over is deleted", () =>
  story(async ({ run, server, services, playerShard }) => {
    const players = [...Array.from({ length: 20 }, (_, at) => `p${at + 10}`), "\uffff", "😀", "😀😀"];
    for (const player of players) await server.ban(player);
    await server.ban("p10", WHY);
    await server.ban("brief", { untilMs: run.nowMs + 1000 });
    await run.sleep(2 * DAY_MS);
    const pages = [await listBans(services, null, 7)];
    while (pages.at(-1).cursor) pages.push(await listBans(services, pages.at(-1).cursor, 7));
    expect(pages.flatMap(({ items }) => items.map(({ player }) => player))).toEqual(players);
    expect(pages[0].items.slice(0, 2)).toMatchObject([
      { reason: "Cheating", untilMs: null },
      { reason: "You are banned from this server." },
    ]);
    expect(playerShard("brief").sql.query("SELECT * FROM bans WHERE player = 'brief'")).toEqual([]);
  }));
