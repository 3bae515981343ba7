// server.create in workerd: its arguments, its hooks, and what onResult hears.
import { expect, test } from "vitest";
import { createClient } from "../../client/index.ts";
import { REPORT_CODEC } from "../../src/matchmaking/ledger/stored.ts";
import { report } from "../matchmaking/reports.ts";
import { BROKEN_MAP, CLUB_ENV, clubs } from "./club.ts";
import { eventually, hosted } from "./hosted.ts";

const { open, trio } = clubs;
const server = hosted({
  env: CLUB_ENV,
  source: `
    import { createServer } from "../../src/cloudflare/index.ts";
    import { defineGame, defineRules } from "../../src/index.ts";
    import { backends, clubs } from "./club.ts";
    const sides = defineGame({ name: "sides", seats: { min: 2, max: 4 }, teams: ["red", "blue"], state: {} });
    const server = createServer({
      games: [...Object.values(clubs), defineRules(sides, {})],
      backends,
      authenticate: (id) => ({ id, name: id }),
      onResult: (result) => console.log("result " + JSON.stringify(result)),
    });
    const methods = { create: server.create, inspect: (game, code) => server.match(game, code).inspect() };
    server.app.post("/control/:name", async (c) => c.json(await methods[c.req.param("name")](...(await c.req.json())).then(
      (value) => ({ value }),
      ({ code, message }) => ({ error: code + ": " + message }),
    )));
    export default server.app;
    export const { Match, Lobby, Ledger } = server;`,
});
const { keep, control } = server;
const player = (token: string) => createClient(server.url, { token });
const resultOf = (code: string) =>
  eventually(() => JSON.parse(server.workerd.logs.find((line) => line.includes(`"code":"${code}"`))!.slice(7)));

test("named players alone sit, after a kill too, and the hooks and onResult get what they should", async () => {
  const players = [{ id: "ada", name: "Ada\u202E (1)" }, { id: "bo" }];
  const { code } = await control("create", "open", { players, options: { map: 1 }, public: true });
  await server.workerd.kill();
  await expect(player("eve").join(open, code)).rejects.toMatchObject({ code: "locked" });
  expect((await keep(player("eve").quickPlay(open, { options: { map: 1 } }))).code).not.toBe(code);
  const bo = await keep(player("bo").join(open, code, { data: { level: 2 } }));
  expect([bo.seat, bo.status]).toEqual([1, "waiting"]);
  const ada = await keep(player("ada").join(open, code, { data: { level: 1 } }));
  expect(ada.confirmed).toMatchObject({ motto: "made by null", levels: [12, 11] });
  await ada.command("win");
  expect(await resultOf(code)).toMatchObject({
    ...{ options: { map: 1 }, public: true, noShows: [] },
    players: [{ name: "Ada (1)", rank: 1 }, { name: "bo" }],
  });
});

test("onResult hears of a match that never started for want of its players", async () => {
  const { code } = await control("create", "trio", { players: ["a", "b", "c"].map((id) => ({ id })), holdSeconds: 3 });
  await keep(player("b").join(trio, code));
  expect(await resultOf(code)).toMatchObject({ reason: "no_show", players: [{ player: "b" }], noShows: ["a", "c"] });
});

test("with no players it is private and open, and a public one takes quickPlay", async () => {
  const { code } = await control("create", "open");
  expect((await keep(player("eve").join(open, code))).isHost).toBe(true);
  const listed = await control("create", "open", { public: true, options: { map: 2 } });
  expect((await keep(player("fay").quickPlay(open, { options: { map: 2 } }))).code).toBe(listed.code);
});

test("players with no team go to the smallest", async () => {
  const { code } = await control("create", "sides", { players: [{ id: "a" }, { id: "b", team: "red" }, { id: "c" }] });
  expect((await control("inspect", "sides", code)).roster).toMatchObject([
    { player: "a", team: "blue", connected: false },
    { player: "b", team: "red" },
    { player: "c", team: "red" },
  ]);
});

test("a null name or team, as a database or a roster gives it, counts as left out", async () => {
  const { code } = await control("create", "open", { players: [{ id: "gus", name: null, team: null }] });
  expect((await keep(player("gus").join(open, code))).roster).toMatchObject([{ name: "gus", team: null }]);
});

const red = (...ids: string[]) => ({ players: ids.map((id) => ({ id, team: "red" })) });

test.each([
  ["chess", {}, /^unknown_game/],
  ["open", null, "its second argument must be an object"],
  ["open", { hold: 5 }, 'has no "hold"'],
  ["open", { holdSeconds: 0 }, "holdSeconds must be a number from 1 to 2592000"],
  ["open", { holdSeconds: "900" }, "holdSeconds must be a number"],
  ["open", { public: 1 }, "public must be true or false"],
  ["open", { region: "mars" }, "region must be one of wnam"],
  ["open", { options: [] }, "options must be an object"],
  ["open", { options: { map: 100 } }, /^bad_options.*map/],
  ["open", { options: { map: BROKEN_MAP } }, /^busy/],
  ["open", { players: "ada" }, "players must be a list"],
  ["open", { players: [] }, "players has 0, and open takes from 1 to 8"],
  ["trio", { players: [{ id: "ada" }] }, "players has 1, and trio takes from 3 to 3"],
  ["open", { players: ["ada"] }, "players[0] must be an object"],
  ["open", { players: [{ id: 7 }] }, "players[0].id must be a player's id"],
  ["open", { players: [{ id: "a" }, { id: "a" }] }, "players[1].id is the same as that of players[0]"],
  ["open", { players: [{ id: "a", name: 1 }] }, "players[0].name must be a string"],
  ["open", red("a"), "players[0].team is not a team of open. It has none"],
  ["sides", red("a", "b"), "are all on one team"],
  ["sides", red("a", "b", "c"), "has 3 on red, and a team takes 2"],
])("create(%s, %j) is refused", async (game, plan, message) => {
  await expect(control("create", game, plan)).rejects.toThrow(message);
});

test("a result that the first release stored has no options, is not public, and is trusted", () => {
  const { options: _options, public: _public, ...old } = report("ABCDEF", "ada");
  expect(REPORT_CODEC.decode(JSON.stringify(old))).toEqual({ ...old, options: {}, public: false, trusted: true });
});
