import { readFileSync } from "node:fs";
import { playReplay } from "edgetick";
import { createClient } from "edgetick/client";
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { decodeStored } from "../../src/core/formats/stored-match.ts";
import { report } from "../matchmaking/reports.ts";
import { books, hall, party, world } from "./erasure-games.ts";
import { tablesWith, textOfReplay } from "./every-table.ts";
import { eventually, hosted } from "./hosted.ts";

const server = hosted({
  source: 'export * from "./erasure-worker.ts"; export { default } from "./erasure-worker.ts";',
});

let people = 0;
function person(name: string) {
  const id = `account-${++people}-x`;
  const client = createClient(server.url, { name, token: id });
  return { id, name, client, traces: () => tablesWith(server.workerd.storage, id, name) };
}

const forget = ({ id }) => server.control("forget", id);
const replayOf = async (game, code) => Buffer.from(await server.control("replay", game, code), "base64");

async function playRated(queue, winner, loser) {
  const count = (await loser.client.history(party)).items.length;
  const [match, other] = await Promise.all(
    [winner, loser].map(({ client }) => server.keep(client.queue(party, { name: queue }))),
  );
  await match.command("win");
  await eventually(async () => expect((await loser.client.history(party)).items).toHaveLength(count + 1));
  return other;
}

test("no table has a forgotten player's name or id, wherever they have been", async () => {
  const [zebulon, bo, cy] = ["Zebulon", "Bo", "Cy"].map(person);
  await playRated("old", zebulon, bo);
  await playRated("ranked", cy, bo);
  const lost = await playRated("ranked", zebulon, bo);
  await server.keep(lost.rematch());
  const watched = await server.keep(bo.client.create(books[2]));
  await server.keep(zebulon.client.watch(books[2], watched.code));
  const waiting = await server.keep(bo.client.create(hall));
  (await zebulon.client.join(hall, waiting.code)).leave();
  const hostedByThem = await server.keep(zebulon.client.quickPlay(books[0], { options: { title: "Zebulon's" } }));
  await server.keep(bo.client.join(books[0], hostedByThem.code));
  const players = [{ id: zebulon.id, name: "Zebulon the Great" }, { id: bo.id }];
  await server.control("create", "party", { players });
  const missed = await server.control("create", "realtime", { players, holdSeconds: 1 });
  await (await server.keep(bo.client.join(books[0], missed.code))).command("win");
  await server.http("PUT", "/v1/games/party/queue", zebulon.id, { queue: "far", name: "Zebulon" });
  await eventually(() =>
    expect(zebulon.traces()).toEqual(
      expect.arrayContaining([
        "_cf_KV",
        "a decoded match",
        "entries",
        "history",
        "listings",
        "matches",
        "notes",
        "outbox",
        "ratings",
        "ratings_1",
        "records",
        "results",
        "season_history",
      ]),
    ),
  );
  const before = await bo.client.leaderboard(party);

  await forget(zebulon);
  expect(zebulon.traces()).toEqual([]);
  const others = before.items.filter(({ name }) => name !== "Zebulon");
  expect((await bo.client.leaderboard(party)).items).toEqual(others.map((one, index) => ({ ...one, rank: index + 1 })));
  const { items } = await bo.client.history(party);
  expect(items.map(({ players: [first] }) => [first.name, first.bot])).toEqual([
    ["Deleted player", false],
    ["Cy", false],
    ["Deleted player", false],
  ]);
  expect(await zebulon.client.history(party)).toEqual({ items: [], cursor: null, standing: null });
  await expect(lost.replay()).rejects.toMatchObject({
    code: "replay_erased",
    message: expect.stringContaining("deleted"),
  });
  await expect(cy.client.replay(party, lost.code)).rejects.toMatchObject({ code: "forbidden" });
  await expect(replayOf("party", lost.code)).rejects.toThrow("replay_erased");
  expect(verifyReplay(party, await bo.client.replay(party, items[1].code))).toMatchObject({ ok: true });
  expect(playReplay(books[2], await replayOf("turns", watched.code)).cut).toBeNull();

  await forget(zebulon);
  await server.workerd.kill();
  await watched.command("say", { text: "still here" });
  expect(zebulon.traces()).toEqual([]);
});

test.each([...books, world])(
  "a live $game.name match closes their seat, and plays on with a replay from then",
  async (rules) => {
    const [gone, bo] = [person(`Quillon${rules.game.name}`), person("Bo")];
    const theirs = await server.keep(gone.client.create(rules));
    const match = await server.keep(bo.client.join(rules, theirs.code));
    await theirs.command("say", { text: "I am here" });
    await match.command("say", { text: `hello ${gone.name}!` });
    await forget(gone);
    expect([theirs.error?.code, gone.traces()]).toEqual(["kicked", []]);

    await match.command("say", { text: "alone" });
    await eventually(() =>
      expect(match.confirmed.said).toEqual(["? came", "BO came", "I am here", "hello ?!", "alone"]),
    );
    expect(match.confirmed.visits).toEqual({ Bo: 1 });
    await match.command("win");
    const bytes = await eventually(() => match.replay());
    expect(textOfReplay(bytes).toLowerCase()).not.toContain(gone.name.toLowerCase());
    expect([verifyReplay(rules, bytes).ok, playReplay(rules, bytes).cut]).toEqual([true, "forgotten"]);
    // An endless match's result has only the leavers whom its replay still shows.
    const players = [{ name: "Bo" }, ...(rules === world ? [] : [{ name: "Deleted player" }])];
    await eventually(async () => expect((await bo.client.history(rules)).items).toMatchObject([{ players }]));
    expect(gone.traces()).toEqual([]);

    // Once the match has ended, what a player typed goes too.
    await forget(bo);
    expect(tablesWith(server.workerd.storage, "I am here", bo.id)).toEqual([]);
  },
);

test("a forget that a crash cuts short says so, and calling it again finishes it", async () => {
  const [gone, bo] = [person("Xanthippe"), person("Bo")];
  await playRated("ranked", gone, bo);
  await server.keep(gone.client.create(books[2]));
  const outcomes = [];
  for (let steps = 0; outcomes.at(-1) !== "done"; steps++) {
    await server.control("failAfter", steps);
    outcomes.push(
      await forget(gone).then(
        () => "done",
        ({ message }) => message.split(":")[0],
      ),
    );
  }
  await server.control("failAfter", null);
  expect(outcomes.length).toBeGreaterThan(2);
  expect([...new Set(outcomes), gone.traces()]).toEqual(["unfinished", "done", []]);
});

test("a ban outlasts forget without the id, and a player who is let back starts afresh", async () => {
  const [gone, bo] = [person("Yevgenia"), person("Bo")];
  await playRated("ranked", gone, bo);
  await server.control("ban", gone.id, { reason: "Yevgenia cheated" });
  await forget(gone);
  expect(gone.traces()).toEqual([]);
  await expect(gone.client.create(books[2])).rejects.toMatchObject({ code: "banned" });
  await server.control("unban", gone.id);
  await playRated("ranked", gone, bo);
  expect(await gone.client.history(party)).toMatchObject({ items: [{ rank: 1 }], standing: { matches: 1 } });
  await expect(forget({ id: "" })).rejects.toThrow("bad_value");
});

test("a match that the first release stored is found through the Ledger, and its late report is filtered", async () => {
  const bytes = readFileSync(new URL("../fixtures/matches/turns-1.segment", import.meta.url));
  const { segment, room } = decodeStored(bytes);
  const [{ game }, { code, id }, [{ player, name }, other]] = [segment.definition, room.init, room.seats];
  await server.object("Match", `${game}/${code}`).call("plant", game, [...bytes]);
  const ledger = server.object("Ledger", game);
  await ledger.call("record", { ...report(code, player, other.player), game, matchId: id });
  expect(tablesWith(server.workerd.storage, name)).toContain("a decoded match");
  await forget({ id: player });
  await ledger.call("record", { ...report("LATE01", player, other.player), game });
  expect(tablesWith(server.workerd.storage, name, player)).toEqual([]);
  expect((await ledger.call("history", other.player, 99, 9)).standing.matches).toBe(2);
});
