// What the operator's routes show and do, in real workerd.
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { MAX_SHOWN_VALUES } from "../../src/admin/routes/match-routes.ts";
import { eventually } from "../worker/hosted.ts";
import { bazaar, duel } from "./games.ts";
import { consoleServer, workerWith } from "./support.ts";

/** The hook hangs on one kind of event and throws on the others, so every test here also shows that this harms nothing. */
const ON_EVENT = `onEvent(event, { env }) {
  events.push({ ...event, hasEnv: "ADMIN_SECRET" in env });
  if (event.type === "joined") return new Promise(() => {});
  throw new Error("planted in onEvent");
}`;
const server = consoleServer(workerWith(`admin: createAdmin(), ${ON_EVENT}`));
const { get, post, keep, as } = server;
const pathOf = (game, { code }) => `games/${game}/matches/${code}`;
const codesOf = ({ items }) => items.map(({ code }) => code);
const queued = (...players) => Promise.all(players.map((player) => keep(as(...player).queue(duel))));

test("the list has every game, region and kind, a page at a time, with search", async () => {
  const hidden = await keep(as("a1", "Ada", "oc").create(bazaar));
  const [ranked] = await queued(["a2", "Bo"], ["a3", "Cy"]);
  const open = await keep(as("a4", "Zoë", "weur").quickPlay(bazaar));
  await eventually(async () =>
    expect((await get("matches")).items).toMatchObject([
      { game: "bazaar", code: open.code, kind: "public", region: "weur", players: 1 },
      { game: "duel", code: ranked.code, kind: "queue", queue: "ranked", players: 2 },
      { game: "bazaar", code: hidden.code, kind: "private", region: "oc", hostName: "Ada" },
    ]),
  );
  const first = await get("matches?limit=2");
  const second = await get(`matches?limit=2&cursor=${first.cursor}`);
  expect([codesOf(first), codesOf(second), second.cursor]).toEqual([[open.code, ranked.code], [hidden.code], null]);
  for (const [query, { code }] of [
    ["search=ZO%C3%8B", open],
    ["game=duel", ranked],
    ["region=oc", hidden],
    ["kind=public", open],
  ] as const)
    expect(codesOf(await get(`matches?${query}`))).toEqual([code]);
  await expect(get("matches?game=chess")).rejects.toMatchObject({ code: "unknown_game" });
});

test("the graphs have the players, the matches, the queue's waits and a cost", async () => {
  await queued(["g1"], ["g2"]);
  await eventually(async () => {
    const { now, points, stepMs } = await get("metrics?game=duel");
    expect([points.length, stepMs]).toEqual([60, 60_000]);
    expect(Math.min(now.players, points.at(-1).players)).toBeGreaterThanOrEqual(2);
    expect(points.findLast(({ meanWaitMs }) => meanWaitMs !== null).meanWaitMs).toBeGreaterThan(0);
    expect(points.reduce((total, { dollars }) => total + dollars, 0)).toBeGreaterThan(0);
  });
  expect((await get("metrics?game=bazaar&range=month")).points.map(({ meanWaitMs }) => meanWaitMs)).toEqual(
    new Array(120).fill(null),
  );
});

test("a match shows its roster, round trips and hidden state, even from hibernation", async () => {
  const ada = await keep(as("m1", "Ada").create(bazaar));
  await ada.command("say", { text: "hello" });
  expect(await get(pathOf("bazaar", { code: ada.code.toLowerCase() }))).toMatchObject({
    phase: "playing",
    roster: [{ seat: 0, player: "m1", name: "Ada", connected: true, rttMs: expect.any(Number) }],
    world: { said: ["hello"], traders: [{ coins: 250 }] },
    secret: { bargain: "saffron" },
    cuts: [],
  });
  const waiting = await keep(as("m2").create(duel));
  await server.object("Match", `duel/${waiting.code}`).evict();
  expect((await get(pathOf("duel", waiting))).roster).toMatchObject([{ connected: true, rttMs: expect.any(Number) }]);
  await expect(get("games/duel/matches/ZZZZZZ")).rejects.toMatchObject({ code: "not_found" });
});

test("a huge state is cut short, unless all of it is asked for", async () => {
  const path = pathOf("bazaar", await keep(as("h1").create(bazaar, { options: { stalls: 8000 } })));
  const { world, cuts } = await get(path);
  expect(cuts).toEqual([{ path: "world.stalls", shown: world.stalls.length, total: 8000 }]);
  expect(world.stalls.length).toBeLessThan(MAX_SHOWN_VALUES / 2);
  expect((await get(`${path}?whole=true`)).world.stalls).toHaveLength(8000);
});

test("each action is done, and is in the audit log with its outcome", async () => {
  const ada = await keep(as("k1").create(bazaar));
  const [bo, cy] = [await keep(as("k2").join(bazaar, ada.code)), await keep(as("k3").join(bazaar, ada.code))];
  const path = pathOf("bazaar", ada);
  await post(`${path}/signal`, { name: "announce", payload: { text: "Closing soon" } });
  await expect(post(`${path}/signal`, { name: "announce", payload: { text: 3 } })).rejects.toThrow("announce.text");
  await post(`${path}/kick`, { player: "k2", reason: "Spam" });
  await post("player/ban", { player: "k3", reason: "Cheating", untilMs: 4e12 });
  await eventually(() =>
    expect([bo.error?.code, bo.error?.message, cy.error?.code]).toEqual(["kicked", "Spam", "banned"]),
  );
  expect((await get("bans")).items).toMatchObject([{ player: "k3", reason: "Cheating", untilMs: 4e12 }]);
  await post("player/unban", { player: "k3" });
  await post(`${path}/end`, { reason: "Maintenance" });
  await eventually(() => expect([ada.confirmed.said, ada.result?.reason]).toEqual([["Closing soon"], "Maintenance"]));
  expect(verifyReplay(bazaar, await server.replay("bazaar", ada.code))).toMatchObject({ ok: true });

  const first = await get("audit?limit=4");
  const entries = [...first.items, ...(await get(`audit?cursor=${first.cursor}`)).items].reverse();
  expect(entries.map(({ action, code, player, detail, outcome }) => [action, code, player, detail, outcome])).toEqual([
    ["signal", ada.code, null, 'announce {"text":"Closing soon"}', "done"],
    ["signal", ada.code, null, 'announce {"text":3}', "bad_value"],
    ["kick", ada.code, "k2", "Spam", "done"],
    ["ban", null, "k3", "Cheating (until 2096-10-02T07:06:40.000Z)", "done"],
    ["unban", null, "k3", "", "done"],
    ["end", ada.code, null, "Maintenance", "done"],
    ["replay", ada.code, null, "", "done"],
  ]);
  expect((await get("audit?player=k3")).items).toHaveLength(2);
});

test.each([
  ["matches?cursor=x", undefined, "cursor: Not a cursor"],
  [`player?player=${"x".repeat(129)}`, undefined, "player: "],
  ["player/ban", { player: "b1", untilMs: 3600 }, "untilMs: Must be in milliseconds since 1970"],
  ["player/ban", { player: "b1", untilMs: 1e300 }, "untilMs: "],
])("a wrong value (case %#) is a bad_request that names its field", async (path, body, start) => {
  const error = await (body ? post(path, body) : get(path)).catch((thrown) => thrown);
  expect([error.code, error.message.slice(0, start.length)]).toEqual(["bad_request", start]);
});

test("errors are grouped, hold no player's name or id, and each has a replay that reproduces it", async () => {
  for (const number of [1, 2, 3]) {
    const match = await keep(as(`id-${number}x`, "Mallory").create(bazaar));
    if (number === 1) await match.command("pay");
    await match.command("trip", { text: "Mallory" }).catch(() => {});
  }
  const groups = await eventually(async () => {
    const { items } = await get("errors");
    expect(items.map(({ call, count }) => `${call} ${count}`).sort()).toEqual(["null 3", "reward 1"]);
    return items;
  });
  expect(JSON.stringify(groups)).not.toMatch(/Mallory|id-\dx/);
  const [rule, call] = [null, "reward"].map((name) => groups.find((group) => group.call === name));
  expect([rule.stack, call.stack, call.message]).toEqual([
    expect.stringContaining("tripOver"),
    expect.stringContaining("payOut"),
    "No wallet for [player]",
  ]);
  expect(rule.recent).toHaveLength(3);
  const { code, matchId } = rule.recent[0];
  const replay = await server.replay("bazaar", code, `?matchId=${matchId}`);
  expect(verifyReplay(bazaar, replay)).toMatchObject({ ok: true, error: expect.stringContaining("Tripped over") });
  await expect(get(`${pathOf("bazaar", { code })}/replay?matchId=older`)).rejects.toMatchObject({ code: "not_found" });
});

test("a hook that fails before its match is made is among the errors, and onEvent hears of it", async () => {
  await expect(as("id-lost", "Trudy").create(bazaar, { data: "lost" })).rejects.toMatchObject({ code: "busy" });
  const group = {
    call: "join()",
    message: "No row for [player], who is [player]",
    count: 1,
    stack: expect.stringContaining("lookUp"),
  };
  await eventually(async () => expect((await get("errors")).items).toContainEqual(expect.objectContaining(group)));
  const events = await (await fetch(`${server.url}/events`)).json();
  expect(events.filter(({ call }) => call === "join()")).toMatchObject([
    { type: "error", game: "bazaar", player: "id-lost" },
  ]);
});

test("a player's page has their seats, rating and history, and onEvent heard of their match", async () => {
  const id = "auth0|a/b ?#..";
  const [winner] = await queued([id, "Winnie"], ["p2", "Lou"]);
  await eventually(() => expect(winner.status).toBe("playing"));
  await winner.command("win");
  const live = await keep(as(id, "Winnie").create(bazaar));
  const query = `player=${encodeURIComponent(id)}`;
  await eventually(async () =>
    expect(await get(`player?${query}`)).toMatchObject({
      ban: null,
      matches: [{ game: "bazaar", code: live.code, name: "Winnie" }],
      games: [
        { game: "bazaar", items: [] },
        { game: "duel", standing: { name: "Winnie", wins: 1 }, items: [{ code: winner.code, rank: 1 }] },
      ],
    }),
  );
  expect(codesOf(await get(`player/history?${query}&game=duel`))).toEqual([winner.code]);

  const joined = { type: "joined", queue: "ranked", waitedMs: expect.any(Number) };
  expect((await server.http("GET", "/events")).body.filter(({ code }) => code === winner.code)).toMatchObject([
    { type: "made", game: "duel", hasEnv: true },
    joined,
    joined,
    { type: "ended", outcome: "finished", players: 2 },
  ]);
  expect(server.workerd.logs.join()).toContain("planted in onEvent");
});

test("erasing a player takes their id and name out of the console's logs", async () => {
  const [ada] = await queued(["erase-me", "Erasmus"], ["e2", "Other"]);
  await eventually(() => expect(ada.status).toBe("playing"));
  await ada.command("win");
  const other = await keep(as("e3").create(bazaar));
  const path = pathOf("bazaar", other);
  await post(`${path}/signal`, { name: "announce", payload: { text: "Erasmus (erase-me) won" } });
  await post(`${path}/kick`, { player: "erase-me", reason: "Erasmus again" });
  await other.command("trip", { text: "the bags of Erasmus, erase-me" }).catch(() => {});
  const logs = async () => JSON.stringify([await get("audit"), await get("errors")]);
  await eventually(async () => expect(await logs()).toContain("bags of Erasmus"));

  await post("player/forget", { player: "erase-me" });
  expect(await logs()).not.toMatch(/Erasmus|erase-me/);
  expect((await get("audit?limit=3")).items).toMatchObject([
    { action: "forget", player: null, outcome: "done" },
    { action: "kick", player: null, detail: "" },
    { action: "signal", detail: 'announce {"text":"[erased] ([erased]) won"}' },
  ]);
  expect((await get("player?player=erase-me")).games[1]).toMatchObject({ standing: null, items: [] });
});
