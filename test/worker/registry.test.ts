// Lists and bans in real workerd, through the public API alone.
import { expect, test } from "vitest";
import { createClient } from "../../client/index.ts";
import * as released from "../fixtures/release-1/client.js";
import { goldenRules } from "../release/game.ts";
import { duel, four, tally, walk } from "./games.ts";
import { eventually, hosted } from "./hosted.ts";
import { rawSocket } from "./raw-socket.ts";

const server = hosted({
  source: `
    import * as edgetick from "../../src/index.ts";
    import { createServer } from "../../src/cloudflare/index.ts";
    import { goldenRules } from "../release/game.ts";
    import { duel, four, tally, walk } from "./games.ts";
    const server = createServer({
      games: [duel, four, tally, walk, goldenRules(edgetick, "turns")],
      backends: [edgetick.defineBackend(four, { join: ({ data }) => scheduler.wait(data?.waitMs ?? 0) })],
      queues: { duel: { ranked: {} } },
      authenticate: async (token) => ({ id: token, name: token }),
      limits: { createsPerMinutePerAddress: 1000, requestsPerMinutePerAddress: 100000, requestsPerMinutePerPlayer: 100000 },
    });
    const controls = { ...server, match: (game, code, method, ...args) => server.match(game, code)[method](...args) };
    server.app.post("/control/:name", async (c) => {
      try {
        return c.json({ value: await controls[c.req.param("name")](...(await c.req.json())) });
      } catch (error) {
        return c.json({ error: error.code + ": " + error.message });
      }
    });
    export default server.app;
    export const { Match, Lobby, Ledger } = server;`,
});
const { control, http, keep } = server;
const clientOf = (token: string, region?: "oc" | "weur") => createClient(server.url, { token, region });
const BANNED = { code: "banned", message: "Cheating" };
const ban = (player: string, more = {}) => control("ban", player, { reason: "Cheating", ...more });
const codesOf = ({ items }) => items.map(({ code }) => code);

test("every kind of match is listed, in every region, until it ends", async () => {
  const hidden = await keep(clientOf("Ada", "oc").create(duel));
  const open = await keep(clientOf("Bo", "weur").quickPlay(duel));
  const [queued] = await Promise.all(["Cy", "Di"].map((name) => keep(clientOf(name, "oc").queue(duel))));
  await keep(clientOf("Eve").watch(duel, hidden.code));
  await eventually(async () =>
    expect((await control("matches", "duel")).items).toMatchObject([
      { code: queued.code, kind: "queue", queue: "ranked", phase: "playing", region: "oc", players: 2 },
      { code: open.code, kind: "public", phase: "waiting", region: "weur", hostName: "Bo" },
      { code: hidden.code, kind: "private", players: 1, spectators: 1, ageMs: expect.any(Number) },
    ]),
  );
  expect(codesOf(await control("matches", "duel", { search: "di", phase: "playing" }))).toEqual([queued.code]);
  await queued.command("win");
  await control("match", "duel", open.code, "end");
  await eventually(async () => expect(codesOf(await control("matches", "duel"))).toEqual([hidden.code]));
});

test.each([
  ["matches", ["nothing"], "unknown_game"],
  ["matches", ["duel", { phase: "over" }], "phase must be one of waiting, playing"],
  ["matches", ["duel", { limit: 0 }], "limit must be"],
  ["matches", ["duel", { cursor: "x" }], "cursor must come"],
  ["matches", ["duel", { serach: "x" }], 'has no "serach"'],
  ["ban", [""], "named by their id"],
  ["ban", ["ada", "Cheating"], "must be an object"],
  ["ban", ["ada", { untilMs: 3_600_000 }], "milliseconds since 1970"],
  ["ban", ["x".repeat(129)], "not 129 characters"],
  ["unban", [7], "named by their id"],
])("server.%s refuses %j", async (method, args, message) => {
  await expect(control(method, ...args)).rejects.toThrow(message);
});

test("a player's list is right at once after a join, a leave, a kick and the end", async () => {
  const client = clientOf("Fay");
  const [left, kicked, ended] = [await client.create(four), await client.create(four), await client.create(four)];
  await keep(client.create(walk));
  await keep(clientOf("Gus").watch(four, left.code));
  expect(await clientOf("Gus").matches(four)).toEqual({ items: [], cursor: null });
  const { items } = await client.matches(four);
  expect(codesOf({ items })).toEqual([ended.code, kicked.code, left.code]);
  expect(items[0]).toMatchObject({ seat: 0, isHost: true, options: { laps: 3 }, players: [{ name: "Fay" }] });
  await control("match", "four", kicked.code, "kick", "Fay");
  expect(codesOf(await client.matches(four))).toEqual([ended.code, left.code]);
  await control("match", "four", ended.code, "end");
  expect(codesOf(await client.matches(four))).toEqual([left.code]);
  left.leave();
  expect(codesOf(await client.matches(four))).toEqual([]);
  ended.leave();
  expect((await http("GET", "/v1/games/four/seats")).status).toBe(401);
});

test("a ban closes seats, spectators' places and searches within 5 s, and holds for every way in", async () => {
  const client = clientOf("Hal");
  const other = await keep(clientOf("Ivy").create(walk, { public: true }));
  const over = await keep(client.create(four));
  await over.command("win");
  const places = [await client.create(tally), await client.quickPlay(four), await client.watch(walk, other.code)];
  const { body: pass } = await http("POST", "/v1/games/walk/matches", "Hal", {});
  const statuses = [];
  const search = client.queue(duel, { onStatus: (status) => statuses.push(status) }).catch((error) => error);
  await eventually(() => expect(statuses).not.toEqual([]));

  const startMs = Date.now();
  await ban("Hal");
  await eventually(() => expect(places.map(({ error }) => error)).toMatchObject([BANNED, BANNED, BANNED]));
  expect(await search).toMatchObject(BANNED);
  expect(Date.now() - startMs).toBeLessThan(5000);

  for (const enter of [
    () => client.quickPlay(walk),
    () => client.quickPlay(four),
    () => client.create(walk),
    () => client.create(walk, { seat: false }),
    () => client.join(walk, other.code),
    () => client.join(tally, places[0].code),
    () => client.watch(walk, other.code),
    () => client.queue(duel),
  ])
    await expect(enter(), String(enter)).rejects.toMatchObject(BANNED);
  expect(await http("POST", `/v1/games/four/matches/${over.code}/rematch`, "Hal", {})).toMatchObject({
    status: 403,
    body: { error: BANNED },
  });
  const socket = await rawSocket(server.url, walk.game, pass.code);
  socket.hello(pass.token);
  expect(await socket.closed).toEqual({ code: 4007, reason: "Cheating" });

  await control("unban", "Hal");
  expect((await keep(client.join(tally, places[0].code))).status).not.toBe("closed");
});

test("a reserved seat is in its player's list at once, and a ban from before or after closes it", async () => {
  await ban("Oz");
  const { code } = await control("create", "four", { players: [{ id: "Oz" }, { id: "Pia" }, { id: "Quin" }] });
  expect(codesOf(await clientOf("Pia").matches(four))).toEqual([code]);
  await ban("Pia");
  for (const player of ["Oz", "Pia"]) {
    await expect(clientOf(player).join(four, code)).rejects.toMatchObject(BANNED);
    expect(codesOf(await clientOf(player).matches(four))).toEqual([]);
  }
  await control("unban", "Pia");
  expect((await keep(clientOf("Pia").join(four, code))).seat).toBe(1);
  expect(codesOf(await clientOf("Pia").matches(four))).toEqual([code]);
});

test("the released client is told that it was kicked, and why", async () => {
  const client = released.createClient(server.url, { token: "Jo" });
  const match = await client.create(goldenRules(released, "turns"));
  await ban("Jo");
  await eventually(() => expect(match.error).toMatchObject({ code: "kicked", message: "Cheating" }));
  await expect(client.create(goldenRules(released, "turns"))).rejects.toMatchObject(BANNED);
});

test("no join that races a ban keeps its seat", async () => {
  const { code } = await keep(clientOf("Kim").create(walk));
  for (let round = 0; round < 12; round++) {
    const delayed = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
    const joining = delayed(round % 4).then(() => http("POST", `/v1/games/walk/matches/${code}/join`, `r${round}`, {}));
    await Promise.all([joining, delayed(round).then(() => ban(`r${round}`))]);
    expect((await control("match", "walk", code, "inspect")).roster.map(({ player }) => player)).toEqual(["Kim"]);
  }
});

test("a ban that comes while the backend's join hook runs refuses that join, and makes no match", async () => {
  const { code } = await keep(clientOf("Rae").create(four));
  const data = { waitMs: 3000 };
  const joins = [clientOf("Sam").join(four, code, { data }), clientOf("Sam").create(four, { data })];
  const outcomes = Promise.all(joins.map((joining) => joining.catch((error) => error)));
  await new Promise((resolve) => setTimeout(resolve, 1000));
  await ban("Sam");
  // The second eviction would close a seat that had slipped through, so the ban is lifted before it.
  await control("unban", "Sam");
  expect(await outcomes).toMatchObject([BANNED, BANNED]);
  expect((await control("matches", "four", { search: "Sam" })).items).toEqual([]);
});

test("a ban ends by itself at untilMs", async () => {
  const { code } = await keep(clientOf("Lu").create(walk));
  const untilMs = Date.now() + 2000;
  await ban("Lu", { untilMs });
  await eventually(() => keep(clientOf("Lu").join(walk, code)));
  expect(Date.now()).toBeGreaterThanOrEqual(untilMs);
});

test("bans and both lists survive SIGKILL", async () => {
  const match = await clientOf("Max").create(tally);
  match.disconnect();
  await ban("Ned");
  await server.workerd.kill();
  await eventually(async () =>
    expect(codesOf(await control("matches", "tally", { search: "max" }))).toEqual([match.code]),
  );
  expect(codesOf(await clientOf("Max").matches(tally))).toEqual([match.code]);
  await expect(clientOf("Ned").join(tally, match.code)).rejects.toMatchObject(BANNED);
});
