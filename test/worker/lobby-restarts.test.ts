import { expect, test } from "vitest";
import { eventually, hosted } from "./hosted.ts";

const server = hosted();
const { http, control, object, guests, load } = server;

/** Asks as a client does, again if the server was busy, until two players have their passes. */
async function matchTwo(queue: string, regions: string[], lobbies: string[]) {
  const tokens = await guests(2);
  for (const [index, token] of tokens.entries()) {
    await eventually(async () =>
      expect((await http("PUT", "/v1/games/duel/queue", token, { queue, region: regions[index] })).status).toBe(200),
    );
  }
  let done = false;
  const hurry = async () => {
    while (!done) {
      for (const name of lobbies)
        await object("Lobby", name)
          .call("ring")
          .catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, 15));
    }
  };
  const wait = async (token: string, index: number) => {
    for (;;) {
      const { status, body } = await http("GET", `/v1/games/duel/queue?region=${regions[index]}`, token);
      if (status !== 503 && body.state !== "searching") return body;
    }
  };
  const [answers] = await Promise.all([Promise.all(tokens.map(wait)).finally(() => (done = true)), hurry()]);
  return answers;
}

test.each([
  ["a region's Lobby", "ranked", ["oc", "oc"], "duel/oc"],
  ["a Lobby that hands a player on", "far", ["sam", "me"], "duel/sam"],
  ["the worldwide Lobby", "far", ["afr", "apac"], "duel/world"],
])("%s, crashed at each of its writes in turn, loses no waiting player", async (_, queue, regions, victim) => {
  const lobbies = [...new Set([...regions.map((region) => `duel/${region}`), victim, "duel/world"])];
  await object("Lobby", victim).call("inspect");
  let crashes = 0;
  for (; ; crashes++) {
    await control("failAfter", victim, crashes);
    const answers = await matchTwo(queue, regions, lobbies);
    expect(answers.map(({ state }) => state)).toEqual(["matched", "matched"]);
    expect(answers[0].pass.code).toBe(answers[1].pass.code);
    expect(answers[0].pass.seat + answers[1].pass.seat).toBe(1);
    if (await control("disarm", victim)) break;
  }
  expect(crashes).toBeGreaterThanOrEqual(4);
  expect(await object("Lobby", victim).boots()).toBeGreaterThan(4);
});

test("a Lobby that crashes during quickPlay gives the player one seat", async () => {
  const lobby = object("Lobby", "walk/eeur");
  await lobby.call("inspect");
  const seats = [];
  for (const [writes, token] of (await guests(3)).entries()) {
    await control("failAfter", "walk/eeur", writes % 2);
    seats.push((await http("POST", "/v1/games/walk/quick-play", token, { region: "eeur" })).body);
    expect(await control("disarm", "walk/eeur")).toBe(false);
    await eventually(async () =>
      expect((await lobby.call("list", { options: {} }, "", 9)).items).toMatchObject([{ players: writes + 1 }]),
    );
  }
  expect(seats).toMatchObject([0, 1, 2].map((seat) => ({ seat, code: seats[0].code })));
});

test("a Ledger crashed at each of its writes in turn counts every result once", async () => {
  const ledger = object("Ledger", "squad");
  await ledger.call("inspect");
  const players = ["a", "b"].map((player, index) => ({
    player,
    name: player,
    team: null,
    rank: index + 1,
    left: false,
  }));
  let results = 0;
  for (let crashed = true; crashed; results++) {
    const report = {
      matchId: `m${results}`,
      game: "squad",
      code: `R${results}`,
      queue: "q",
      rated: true,
      endedAtMs: 0,
      outcome: "finished",
      reason: "",
      players,
    };
    await control("failAfter", "squad", results);
    await ledger.call("record", report).catch(() => {});
    await eventually(() => ledger.call("record", report));
    await eventually(async () => expect(await ledger.call("sql", "SELECT * FROM outbox")).toEqual([]));
    expect((await control("results", report.code)).length).toBeGreaterThanOrEqual(1);
    crashed = !(await control("disarm", "squad"));
  }
  expect(results).toBeGreaterThan(6);
  expect((await ledger.call("leaderboard", 0, 9)).items).toMatchObject([
    { name: "a", matches: results, wins: results },
    { matches: results },
  ]);
  expect((await ledger.call("history", "b", 99, 99)).items).toHaveLength(results);
});

test("a Ledger stored in format 1 opens, and one in a later format is left alone", async () => {
  const ledger = await load("Ledger", "four", "ledger-1.sql");
  expect((await http("GET", "/v1/games/four/leaderboard")).body.items[1]).toEqual({
    rank: 2,
    name: "B",
    rating: -1.83,
    matches: 1,
    wins: 0,
  });
  expect((await ledger.call("history", "a", 99, 9)).items).toMatchObject([{ code: "DONE01", ratingChange: 3.44 }]);
  expect([await ledger.call("skillOf", "a"), await ledger.call("signingKey")]).toEqual([
    27.635,
    "a key that signs nothing",
  ]);
  await ledger.call("ring");
  await eventually(async () => expect(await control("results", "DONE01")).toHaveLength(1));
  await load("Ledger", "noise", "ledger-1.sql", "UPDATE meta SET value = '3' WHERE name = 'format'");
  expect((await http("GET", "/v1/games/noise/leaderboard")).body.error.code).toBe("busy");
  await eventually(() => expect(server.workerd.logs.join()).toContain("stored in format 3"));
});

test.each([1, 2])(
  "a Lobby stored in format %i opens and carries on, and an idle one ends with no alarm",
  async (format) => {
    await control("skip", 1_800_000_000_000 - Date.now() - (await control("skip", 0)));
    const lobby = await load("Lobby", "four/weur", `lobby-${format}.sql`);
    expect((await http("GET", "/v1/games/four/matches?region=weur")).body.items).toMatchObject([
      { code: "ABC123", hostName: "Zoë" },
    ]);
    expect(await lobby.call("homeOfParty", "k", "me")).toBe("oc");
    const news = async (player: string) => (await lobby.call("queueNews", player, false)).value;
    expect([await news("a"), await news("c")]).toMatchObject([
      { state: "gathering" },
      { pass: { code: "MADE01", seat: 1, token: "secret" } },
    ]);
    await eventually(async () => expect(await news("b")).toMatchObject({ pass: { code: "NEW001", seat: 0 } }));

    // The last thing to lapse is the note of where each player was sent, after a day.
    await control("skip", 25 * 3_600_000);
    await eventually(async () => {
      await lobby.call("ring");
      await new Promise((resolve) => setTimeout(resolve, 100));
      expect((await lobby.call("inspect")).alarm).toBeNull();
    });
    expect(
      await lobby.call("sql", "SELECT shard FROM entries UNION SELECT shard FROM listings UNION SELECT key FROM notes"),
    ).toEqual([]);
  },
);
