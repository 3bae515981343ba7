import { defineGame, defineRules, t } from "edgetick";
import { expect, test } from "vitest";
import { configure } from "../../src/http/config.ts";
import { carriedRules } from "./support.ts";

const rulesOf = (game, rules) =>
  defineRules(defineGame({ name: "g", seats: { min: 1, max: 4 }, state: {}, ...game }), rules);

test.each([
  [{}, { topology: "host" }, /topology must be "edge", "player" or "mesh"/],
  [{ calls: { pay: { send: {} } } }, { topology: "player" }, /cannot have calls: a player's page could forge them/],
  [{ mode: "lockstep", calls: { pay: { send: {} } } }, { topology: "mesh" }, /cannot have calls/],
  [{ signals: { go: {} } }, { topology: "player", signals: { go() {} } }, /cannot have signals/],
  [{ profile: { level: t.int(0, 9) } }, { topology: "player" }, /cannot have a profile/],
  [{ mode: "turns" }, { topology: "player" }, /cannot run turns mode/],
  [{ topology: "player" }, {}, /g: topology belongs in defineRules/],
  [{}, { topology: "player", iceServers: [] }, /g: iceServers belongs in createServer/],
  [{}, { topology: "mesh" }, /needs lockstep mode/],
  [{ mode: "lockstep", seats: { min: 1, max: 9 } }, { topology: "mesh" }, /takes up to 8 players, and seats.max is 9/],
])("%j with %j is refused at start-up, with the reason", (game, rules, reason) => {
  expect(() => rulesOf(game, rules)).toThrow(reason);
});

test("a queue is unrated by default, and one that asks for ratings is refused", () => {
  const queuesWith = (casual) =>
    configure({ games: [carriedRules()], queues: { tag: { casual } } }, () => 1).games.get("tag").queues;
  expect(queuesWith({}).get("casual")).toMatchObject({ rated: false, backfill: false });
  expect(() => queuesWith({ rated: true })).toThrow(/rated cannot be true with topology "player"/);
});
