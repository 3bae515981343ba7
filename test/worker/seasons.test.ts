import { createClient } from "edgetick/client";
import { expect, test } from "vitest";
import { configure } from "../../src/http/config.ts";
import { counting, report } from "../matchmaking/reports.ts";
import { duel } from "./games.ts";
import { eventually, hosted } from "./hosted.ts";

const deployOf = (season?: string) => ({ settings: { season } });
const server = hosted(deployOf());
const names = ({ items }) => items.map(({ name }) => name);

test("each season has its own ratings, and a match counts in the one that it was made in", async () => {
  const [ada, bo] = ["Ada", "Bo"].map((name) => createClient(server.url, { name }));
  let played = 0;
  const meet = () => Promise.all([ada, bo].map((client) => server.keep(client.queue(duel))));
  async function finish(winner) {
    await winner.command("win");
    played++;
    await eventually(async () => expect((await ada.history(duel)).items).toHaveLength(played));
  }

  await finish((await meet())[0]);
  await server.workerd.deploy(deployOf("spring 🌱"));
  expect([names(await ada.leaderboard(duel)), (await ada.history(duel)).standing]).toEqual([[], null]);
  const spring = await meet();
  await server.workerd.deploy(deployOf("summer"));
  await finish(spring[1]);
  expect(names(await ada.leaderboard(duel))).toEqual([]);
  await finish((await meet())[0]);

  const boards = await Promise.all(
    ["", "spring 🌱", "summer", undefined].map((season) => ada.leaderboard(duel, { season })),
  );
  expect(boards.map(names)).toEqual([
    ["Ada", "Bo"],
    ["Bo", "Ada"],
    ["Ada", "Bo"],
    ["Ada", "Bo"],
  ]);
  expect(new Set(boards.map(({ items: [{ rating, matches }] }) => `${rating} ${matches}`)).size).toBe(1);
  const first = await ada.history(duel, { limit: 2 });
  const rest = await ada.history(duel, { cursor: first.cursor });
  expect([...first.items, ...rest.items].map(({ season }) => season)).toEqual(["summer", "spring 🌱", undefined]);
  expect(first.standing).toMatchObject({ rank: 1, matches: 1 });
  expect(await ada.history(duel, { season: "spring 🌱" })).toMatchObject({
    items: [{ rank: 2 }],
    standing: { rank: 2 },
  });
  expect(await ada.history(duel, { season: "" })).toMatchObject({ items: [{ rank: 1 }], standing: { rank: 1 } });
});

test("a queue matches on the skill of its own season", async () => {
  await server.workerd.deploy(deployOf("autumn"));
  const token = await server.guest();
  const player = `guest:${JSON.parse(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"))).sub}`;
  const ledger = server.object("Ledger", "duel");
  await ledger.call("record", report("WON", player, "other"));
  await ledger.call("record", { ...report("LOST", "other", player), season: "autumn" });
  await server.http("PUT", "/v1/games/duel/queue", token, { region: "oc" });
  const [{ lines }] = await server.object("Lobby", "duel/oc").call("sql", "SELECT lines FROM entries");
  expect(JSON.parse(lines.split("\t")[1]).skill).toBeLessThan(25);
});

test("a season that a client makes up is empty, and nothing is stored for it", async () => {
  const client = createClient(server.url);
  await client.history(duel);
  await server.control("readMeters");
  for (const season of ["winter", "__proto__", "1; DROP TABLE ratings", "ratings_1"]) {
    expect(await client.leaderboard(duel, { season })).toEqual({ items: [], cursor: null });
    expect(await client.history(duel, { season })).toEqual({ items: [], cursor: null, standing: null });
  }
  expect(await server.control("readMeters")).toMatchObject({ calls: 8, rowsWritten: 0 });
  await expect(client.leaderboard(duel, { season: "x".repeat(65) })).rejects.toMatchObject({ code: "bad_request" });
});

test("a page of history reads few rows, however many matches are in other seasons", async () => {
  const ledger = await server.load(
    "Ledger",
    "four",
    "ledger-1.sql",
    `${counting(9_000)} INSERT INTO results SELECT i + 9, i, (SELECT report FROM results) FROM n;
     ${counting(3_000)} INSERT INTO history SELECT 'a', i + 9, 1, 0 FROM n;`,
  );
  await ledger.call(
    "sql",
    `${counting(6_000)} INSERT INTO season_history SELECT 'a', i + 3009, 1, 0, 's' || (i / 3001) FROM n`,
  );
  for (const [matches, cursor] of [
    [null, "8990"],
    ["", "2990"],
    ["s0", "5990"],
    ["none", null],
  ]) {
    await server.control("readMeters");
    expect(await ledger.call("history", "a", 1e9, 20, { matches, standing: "" })).toMatchObject({
      cursor,
      standing: { rank: 1 },
    });
    expect((await server.control("readMeters")).rowsRead).toBeLessThan(200);
  }
});

test.each([2, null, "x".repeat(65)])("a season of %j is refused at start-up", (season) => {
  const options = { games: [duel], queues: { duel: { ranked: { season } } } };
  expect(() => configure(options, () => 1)).toThrow("queues.duel.ranked.season must be a string");
});
