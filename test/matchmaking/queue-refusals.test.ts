// What a queue does with players' data, and with a match that refuses one of them or cannot be reached.
import { expect, test } from "vitest";
import { EdgetickError } from "../../src/core/errors.ts";
import { valueOf } from "../../src/matchmaking/rpc.ts";
import { duel } from "../worker/games.ts";
import { virtualObjects } from "./virtual-objects.ts";

const requestOf = (player, changes = {}) => ({
  id: `${player} ${JSON.stringify(changes).length}`,
  ...{ player, name: player, queue: "default", properties: {}, party: null, skill: 25, region: "weur" },
  ...changes,
});

/** Searches as the first release's client does: it polls again after "busy", and enters again after "cancelled". */
async function search({ lobbyAt }, request) {
  const call = lobbyAt("duel", request.region);
  for (let requeue = false; ; requeue = true) {
    let answer = valueOf(await call((lobby) => lobby.enter(request, requeue)));
    while (answer.state === "searching") {
      const result = await call((lobby) => lobby.queueNews(request.player, true));
      if (result.refusal?.code !== "busy") answer = valueOf(result);
    }
    if (answer.state === "matched") return answer;
  }
}

function refusing(code) {
  const asked = [];
  const admit = ({ entrants }) => {
    asked.push(entrants.map(({ player, data }) => `${player}:${data}`).sort());
    if (entrants.some(({ player }) => player === "bo"))
      return { refusal: { code, message: "No.", player: "bo" }, listing: null };
    return { value: entrants.map((_, seat) => ({ seat, token: "t" })), listing: null };
  };
  return { asked, objects: virtualObjects({ games: [duel] }, { admit }) };
}

test.each([
  ["refused", "weur"],
  ["busy", "weur"],
  ["refused", "oc"],
  ["busy", "oc"],
])("%s ends the search of that player in %s, and the other keeps their place", async (code, region) => {
  const { asked, objects } = refusing(code);
  const ada = search(objects, requestOf("ada", { data: "1" }));
  await expect(objects.until(search(objects, requestOf("bo", { region, data: "2" })))).rejects.toMatchObject({ code });
  const refusedAtMs = objects.clock.nowMs;
  const [answer] = await objects.until(Promise.all([ada, search(objects, requestOf("cy"))]));
  expect(answer.waitedMs).toBeGreaterThan(refusedAtMs);
  expect(asked).toEqual([
    ["ada:1", "bo:2"],
    ["ada:1", "cy:undefined"],
  ]);
});

test("a match that cannot be reached is asked for a minute, and then its players are told", async () => {
  const admit = () => Promise.reject(new EdgetickError("busy", "Overloaded."));
  const objects = virtualObjects({ games: [duel] }, { admit });
  const searches = ["ada", "bo"].map((player) => search(objects, requestOf(player)).catch(({ code }) => code));
  expect(await objects.until(Promise.all(searches))).toEqual(["busy", "busy"]);
  expect(Math.floor(objects.clock.nowMs / 10_000)).toBe(6);
});

test.each([
  ["before they were told of it search again", false, "matched"],
  ["as it was made are told so", true, "ended"],
])("players whose new match ended %s", async (_, made, outcome) => {
  const answers = [{ refusal: { code: "ended", message: "This match has ended." }, listing: null, made }];
  const admit = ({ entrants }) =>
    answers.pop() ?? { value: entrants.map((_one, seat) => ({ seat, token: "t" })), listing: null };
  const objects = virtualObjects({ games: [duel] }, { admit });
  const searches = ["ada", "bo"].map((player) =>
    search(objects, requestOf(player)).catch(({ code }) => ({ state: code })),
  );
  expect(await objects.until(Promise.all(searches))).toMatchObject([{ state: outcome }, { state: outcome }]);
});

test("new data keeps a player's place, outlives a restart, and is dropped once they are seated", async () => {
  const { asked, objects } = refusing("refused");
  const enter = (data) =>
    objects.until(objects.lobbyAt("duel", "weur")((l) => l.enter(requestOf("ada", { data }), false)));
  await enter('"old"');
  await objects.run(2000);
  expect(valueOf(await enter('"newer"')).waitedMs).toBeGreaterThan(2000);
  const lobby = objects.hosts.get("duel/weur");
  lobby.evict();
  await objects.until(search(objects, requestOf("cy")));
  expect(asked).toEqual([['ada:"newer"', "cy:undefined"]]);
  expect(JSON.stringify(lobby.sql.query("SELECT lines FROM entries"))).not.toContain("newer");
});

test("a Lobby bounds the data of all its entries, and still takes players who bring none", async () => {
  const objects = virtualObjects({ games: [duel] });
  await objects.until(objects.lobbyAt("duel", "weur")(async () => {}));
  const lobby = objects.hosts.get("duel/weur").get();
  const enter = async (player, data) => (await lobby.enter(requestOf(player, { data }), false)).refusal?.code;
  const data = "1".repeat(4000);
  for (let count = 0; count < 2000; count++) expect(await enter(`p${count}`, data)).toBeUndefined();
  expect([await enter("ada", data), await enter("bo")]).toEqual(["busy", undefined]);
  await lobby.cancel("p0");
  expect(await enter("ada", data)).toBeUndefined();
});
