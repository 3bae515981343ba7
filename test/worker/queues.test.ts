import { expect, test } from "vitest";
import { type QueueStatus, createClient } from "../../client/index.ts";
import { duel, four, squad, stillborn, walk } from "./games.ts";
import { eventually, hosted } from "./hosted.ts";

const server = hosted();
const { http, keep, control, object, guests } = server;
const player = (options = {}) => createClient(server.url, options);
const enter = async (game: string, token: string, body: object) =>
  (await http("PUT", `/v1/games/${game}/queue`, token, body)).body;
const ask = async (method: string, game: string, token: string, region: string) =>
  (await http(method, `/v1/games/${game}/queue?region=${region}`, token)).body;

test("a ranked match changes ratings once, and its result is retried until onResult takes it", async () => {
  const [ada, bo] = [player({ name: "Ada", region: "apac" }), player({ name: "Bo", region: "apac" })];
  const statuses: QueueStatus[] = [];
  const [won, twice, lost] = await Promise.all([
    keep(ada.queue(duel, { name: "ranked", onStatus: (status) => statuses.push(status) })),
    ada.queue(duel, { name: "ranked" }),
    keep(bo.queue(duel)),
  ]);
  expect(twice).toBe(won);
  expect([won.code, won.status, statuses[0]!.state, statuses.at(-1)!.state]).toEqual([
    lost.code,
    "playing",
    "searching",
    "matched",
  ]);
  expect(await control("firstHint", `duel/${won.code}`)).toBe("apac");

  await control("refuseResults", won.code, 1);
  await won.command("win");
  await eventually(async () => expect(await control("results", won.code)).toHaveLength(2));
  const [report] = await control("results", won.code);
  expect(report).toMatchObject({
    queue: "ranked",
    rated: true,
    players: [
      { name: "Ada", rank: 1 },
      { name: "Bo", rank: 2 },
    ],
  });
  await object("Ledger", "duel").call("record", report);

  const top = await bo.leaderboard(duel, { limit: 1 });
  expect(top.items).toEqual([{ rank: 1, name: "Ada", rating: expect.any(Number), matches: 1, wins: 1 }]);
  expect(await bo.leaderboard(duel, { cursor: top.cursor })).toMatchObject({
    items: [{ rank: 2, name: "Bo", wins: 0 }],
    cursor: null,
  });
  const history = await ada.history(duel);
  expect(history).toMatchObject({
    standing: top.items[0],
    items: [{ code: won.code, rank: 1, ratingChange: top.items[0]!.rating }],
  });
  expect(JSON.stringify([top, history])).not.toContain("guest:");
  await eventually(async () => expect(await object("Ledger", "duel").call("sql", "SELECT * FROM outbox")).toEqual([]));
});

test("a match that players arranged themselves is in their history, and is not rated", async () => {
  const ada = player();
  const match = await keep(ada.create(walk));
  await keep(player().join(walk, match.code));
  await match.command("win");
  await eventually(async () =>
    expect(await ada.history(walk)).toMatchObject({ standing: null, items: [{ rank: 1, ratingChange: null }] }),
  );
});

test("a party from two regions gathers and plays on one team", async () => {
  const party = { key: "a secret between friends", size: 2 };
  const states: string[] = [];
  const first = keep(
    player({ name: "A", region: "weur" }).queue(squad, { party, onStatus: ({ state }) => states.push(state) }),
  );
  await eventually(() => expect(states).toEqual(["gathering"]));
  const matches = await Promise.all([
    first,
    keep(player({ name: "X", region: "weur" }).queue(squad)),
    keep(player({ name: "B", region: "oc" }).queue(squad, { party })),
    keep(player({ name: "Y", region: "weur" }).queue(squad)),
  ]);
  const teams = ["red", "blue"].map((team) =>
    matches[0].roster
      .filter((one) => one.team === team)
      .map(({ name }) => name)
      .sort()
      .join(""),
  );
  expect(teams.sort()).toEqual(["AB", "XY"]);
});

test("properties keep players apart and become the match's options", async () => {
  const play = (map: string) => keep(player().queue(duel, { name: "maps", properties: { map } }));
  const matches = await Promise.all(["sand", "ice", "sand", "ice"].map(play));
  expect(matches.map(({ options }) => `${options.map} ${options.laps}`)).toEqual([
    "sand 7",
    "ice 7",
    "sand 7",
    "ice 7",
  ]);
});

test("players alone in their regions meet after the wait", async () => {
  const statuses: QueueStatus[] = [];
  const far = (region: string) =>
    keep(player({ region }).queue(duel, { name: "far", onStatus: (status) => statuses.push(status) }));
  const [south, east] = await Promise.all([far("sam"), far("eeur")]);
  expect([south.code, statuses[0]!.worldwide, statuses.at(-1)!.worldwide]).toEqual([east.code, false, true]);
});

test("an empty seat is filled from the queue, and not by a stranger with the code", async () => {
  const [stays, leaves] = await Promise.all([keep(player().queue(four)), player().queue(four)]);
  leaves.leave();
  await eventually(() => expect(stays.roster).toHaveLength(1));
  await expect(player().join(four, stays.code)).rejects.toMatchObject({ code: "locked" });
  expect((await keep(player().queue(four))).code).toBe(stays.code);
});

test("a game whose setup throws refuses each way in, and does not keep making matches", async () => {
  const joins = [player().queue(stillborn), player().quickPlay(stillborn), player().create(stillborn)];
  const errors = await Promise.all(joins.map((join) => join.catch((error) => error)));
  for (const error of errors) expect(error).toMatchObject({ code: "ended", message: expect.stringContaining("log") });
  expect(await object("Lobby", "stillborn/enam").call("sql", "SELECT * FROM entries")).toEqual([]);
});

test("a cancelled player is out of the queue", async () => {
  const controller = new AbortController();
  const search = player({ region: "afr" }).queue(duel, {
    signal: controller.signal,
    onStatus: () => setTimeout(() => controller.abort(), 50),
  });
  await expect(search).rejects.toMatchObject({ code: "aborted" });
  expect(await object("Lobby", "duel/afr").call("sql", "SELECT * FROM entries")).toEqual([]);
});

test("when cancels race the matching pass, each answer is true", async () => {
  const tokens = await guests(41);
  const region = "me";
  await Promise.all(tokens.map((token) => enter("duel", token, { region })));
  const answers = await Promise.all(
    tokens.map(async (token, index) => {
      if (index === 10) await object("Lobby", "duel/me").call("ring");
      else await new Promise((resolve) => setTimeout(resolve, index * 4));
      return ask("DELETE", "duel", token, region);
    }),
  );
  const matched = answers.filter(({ state }) => state === "matched");
  expect(matched.length + answers.filter(({ state }) => state === "cancelled").length).toBe(41);
  // Both seats of every match that was made belong to people who were told so.
  const codes = new Set(matched.map(({ pass }) => pass.code));
  expect(codes.size).toBeGreaterThan(0);
  expect(matched.length).toBe(2 * codes.size);
  const rows: { lines: string }[] = await object("Lobby", "duel/me").call("sql", "SELECT lines FROM entries");
  expect(rows.flatMap(({ lines }) => lines.trim().split("\n"))).toHaveLength(matched.length);
});

test("a player whose opponent never connects is queued again", async () => {
  const region = "wnam";
  const [absent] = await guests(1);
  const states: string[] = [];
  const search = keep(player({ region, name: "Ada" }).queue(duel, { onStatus: ({ state }) => states.push(state) }));
  await enter("duel", absent!, { region });
  const { pass } = await eventually(async () => {
    const answer = await ask("GET", "duel", absent!, region);
    expect(answer.state).toBe("matched");
    return answer;
  });
  const deserted = object("Match", `duel/${pass.code}`);
  await eventually(async () => expect((await deserted.call("inspect")).sockets).toBe(1));
  await control("skip", 20_000);
  await deserted.call("ring");
  await eventually(() => expect(states.slice(states.indexOf("matched"))).toContain("searching"));
  const other = await keep(player({ region, name: "Bo" }).queue(duel));
  expect([(await search).code, other.roster.length]).toEqual([other.code, 2]);
  expect(other.code).not.toBe(pass.code);
});

test("after a reload, queue returns to the match that it gave, until the player leaves it", async () => {
  const ada = player({ region: "oc" });
  const [first] = await Promise.all([keep(ada.queue(duel)), keep(player({ region: "oc" }).queue(duel))]);
  const reloaded = player({ region: "oc", token: await ada.token() });
  const again = await reloaded.queue(duel);
  expect([again.code, again.seat, again.status]).toEqual([first.code, first.seat, "playing"]);
  again.command("count").catch(() => {});
  again.leave();
  const [next] = await Promise.all([keep(reloaded.queue(duel)), keep(player({ region: "oc" }).queue(duel))]);
  expect(next.code).not.toBe(first.code);
});

test.each([
  ["one client", "aborted"],
  ["another tab", "replaced"],
])("asking for another queue from %s ends the first search", async (where, code) => {
  const region = "eeur";
  const ada = player({ region });
  const states: string[][] = [[], []];
  const first = ada.queue(duel, { onStatus: ({ state }) => states[0]!.push(state) }).catch((error) => error.code);
  await eventually(() => expect(states[0]).toEqual(["searching"]));
  const asker = where === "one client" ? ada : player({ region, token: await ada.token() });
  const wish = { name: "maps", properties: { map: "sand" } };
  const second = keep(asker.queue(duel, { ...wish, onStatus: ({ state }) => states[1]!.push(state) }));
  expect(await first).toBe(code);
  await keep(player({ region }).queue(duel, wish));
  expect([(await second).options.laps, states[1]!.at(-1)]).toEqual([7, "matched"]);
});

test("a second tap on Play hears the search too, and can cancel it", async () => {
  const ada = player({ region: "afr" });
  const cancel = new AbortController();
  const searches = [ada.queue(duel), ada.queue(duel, { signal: cancel.signal, onStatus: () => cancel.abort() })];
  expect(await Promise.all(searches.map((one) => one.catch((error) => error.code)))).toEqual(["aborted", "aborted"]);
});

test("two tabs of one player wait quietly, and both hear of the match", async () => {
  const region = "weur";
  const [token, other] = await guests(2);
  await enter("duel", token!, { region });
  const polls = [ask("GET", "duel", token!, region), ask("GET", "duel", token!, region)];
  await enter("duel", other!, { region });
  expect((await Promise.all(polls)).map(({ state }) => state)).toEqual(["matched", "matched"]);
});

test("an abort while the opponent is awaited gives the match at once", async () => {
  const region = "sam";
  const cancel = new AbortController();
  await enter("duel", (await guests(1))[0]!, { region });
  const onStatus = ({ state }: QueueStatus) => state === "matched" && setTimeout(() => cancel.abort(), 200);
  expect((await keep(player({ region }).queue(duel, { signal: cancel.signal, onStatus }))).status).toBe("waiting");
});

test("a wait that the worldwide Lobby already had from another region keeps one id", async () => {
  const [token] = await guests(1);
  const moved = (region: string, id: string) =>
    eventually(async () => {
      const answer = await ask("GET", "duel", token!, `${region}&id=${id}`);
      expect(answer).toMatchObject({ worldwide: true });
      return answer;
    });
  for (const region of ["apac", "enam"]) {
    const { id } = await enter("duel", token!, { queue: "far", region });
    expect((await moved(region, id)).id).toBe(id);
  }
  await ask("DELETE", "duel", token!, "enam");
});
