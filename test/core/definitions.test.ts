import { defineGame, defineRules, grid, t } from "edgetick";
import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { importBundled } from "../support/realtime-bundle.ts";
import { tagGame, tagRules } from "../support/tag.ts";

const definitionWith = (changes) => ({ name: "bad", seats: { min: 1, max: 2 }, state: {}, ...changes });
const gameWith = (changes) => defineGame(definitionWith(changes));
const bundled = await importBundled();

/** A field belongs to the copy of edgetick whose `t` made it. */
const badGames = (t, table = (columns) => ({ state: { players: t.table(columns) } })) => [
  [table({ x: t.int(9, 0) }), "bad: state.players.x needs numbers min <= max"],
  [table({ x: t.int(0, 0.5) }), "state.players.x needs integer limits"],
  [table({ x: t.fixed(0, 9, 0) }), "state.players.x needs a step above 0"],
  [table({ x: t.fixed(0, 9) }), "state.players.x needs a step above 0"],
  [table({ x: t.fixed(0, 9, Infinity) }), "state.players.x needs a step above 0"],
  [table({ x: t.fixed(0, Infinity, 1) }), "state.players.x needs from 1 to 2^53 steps"],
  [table({ x: t.int(0, 9).default(10) }), "state.players.x's default is 10, not an integer from 0 to 9"],
  [table({ x: 0 }), "state.players.x is not a field"],
  [table({ x: t.int }), "state.players.x is not a field"],
  [table({ owner: t.seat() }), "state.players.owner is a reserved name"],
  [table({ pos: { kind: t.enum([]) } }), "state.players.pos.kind needs one or more"],
  [table({ name: t.string() }), "state.players.name needs a greatest length"],
  [table({ hand: t.list(t.int(0, 9).ownerOnly(), 5) }), "state.players.hand[] cannot be hidden"],
  [table({ inner: t.table({}) }), "state.players.inner is a table"],
  [{ state: { deck: t.int(0, 9).ownerOnly() } }, "state.deck cannot be hidden"],
  [{ state: { fire: t.press() } }, "state.fire is a press"],
  [{ commands: { say: t.string(9) } }, "commands.say must be a plain object of fields"],
  [{ move: { bullets() {} } }, "move.bullets names no table"],
  [{ move() {} }, "move must be an object, not a function"],
  [{ commands() {} }, "commands must be an object, not a function"],
  [{ teams: 2 }, "teams must be a list of different names"],
  [{ state: { balls: t.table({}, "all") } }, "state.balls takes no default, and no options but"],
  [{ state: { balls: t.table({}, { predicted: "all" }) } }, "state.balls takes no default, and no options but"],
  [{ state: { balls: t.table({}).default([{}]) } }, "state.balls takes no default"],
  [{ tickRate: 0 }, "tickRate must be an integer from 1"],
  [{ sendRate: 60 }, "sendRate must be an integer from 1 to 30"],
  [{ seats: { min: 3, max: 2 } }, "seats.min must be an integer from 1 to 2"],
  [{ seats: undefined }, "seats.max must be"],
  [{ mode: "turn" }, "mode must be"],
  [{ name: "my game" }, "name must be"],
  [{ inputs: {} }, '"inputs" is not part of a game'],
  [{ state: undefined }, "state is missing"],
  [table({ x: undefined }), "state.players.x is not a field"],
  [table({ x: "int" }), "state.players.x is not a field"],
  [table({ x: t.list(null, 5) }), "state.players.x[] is not a field"],
  [table({ x: t.map([t.bool()], 5) }), "state.players.x[].value is not a field"],
  [table({ x: t.enum(null).default("a") }), "state.players.x needs a list of strings"],
  [table(t.enum(["a"])), "state.players must be a plain object of fields"],
];

test.each(badGames(t))("an invalid game fails at start-up and names the field: %#", (changes, message) => {
  expect(() => gameWith(changes)).toThrow(message);
});

test.each(badGames(bundled.t))("in a bundle, defineRules is what refuses an invalid game: %#", (changes, message) => {
  const game = bundled.defineGame(definitionWith(changes));
  expect(() => bundled.defineRules(game, {})).toThrow(message);
});

test.each([
  [{}, { async step() {} }, "tag: step is async"],
  [{}, { update() {} }, "update is not part of the rules"],
  [{}, { commands: { shout() {} } }, "commands.shout has a rule, but the game does not declare it"],
  [{}, { interest: grid({ cellSize: 9, around: "people", axes: ["x"] }) }, "interest.axes must be two or three"],
  [
    {},
    { interest: grid({ cellSize: 9, around: "people", bounds: { worms() {} } }) },
    "interest.bounds.worms has a rule",
  ],
  [{}, { interest: grid({ cellSize: 9, around: "people" }) }, "interest.around must name a table with x and y"],
  [{}, { interest: () => false }, "interest must be grid({ cellSize, around }), or an object"],
  [{}, { interest: grid }, "interest must be grid("],
  [{}, { interest: grid({ cellSize: 9, around: "players", spectator: "all" }) }, "interest.spectator is not a setting"],
  [{}, { commands() {} }, "commands must be an object"],
  [{}, { bot() {}, bots: { fill: 2 } }, "bots.fill is not a setting. It has fillTo"],
  [{ seats: { min: 1, max: 2, dropin: false } }, {}, "seats.dropin is not a setting"],
  [{ lockstep: { strict: true } }, {}, "lockstep.strict is not a setting"],
  [{}, { secret: { deck: t.list(t.int(0, 9)) } }, "secret.deck needs a greatest length"],
  [{}, { bots: { fillTo: 2 } }, "bots needs a bot rule"],
  [{ mode: "turns" }, {}, "turns mode cannot have control"],
  [{ mode: "lockstep" }, { interest: grid({ cellSize: 9, around: "players" }) }, "lockstep mode cannot have interest"],
])("rules that do not fit their game fail at start-up: %#", (gameChanges, changes, message) => {
  expect(() => tagRules(gameChanges, changes)).toThrow(message);
});

test("a hook that returns a promise ends its match, and says why", async () => {
  const sim = simulate(defineRules(tagGame(), { step: () => Promise.resolve() }), { log: () => {} });
  await sim.join();
  await sim.run(100);
  expect(sim.result.reason).toMatch(/step is async/);
});

test("options take their defaults, reach rules and clients, and are refused when invalid", async () => {
  const game = gameWith({
    options: { rounds: t.int(1, 9).default(3), map: t.enum(["a", "b"]) },
    state: { rounds: t.int(0, 9) },
  });
  const rules = defineRules(game, { setup: (world, ctx) => void (world.rounds = ctx.options.rounds) });
  const { match } = await simulate(rules, { options: { map: "b" } }).join();
  expect([match.options, match.confirmed.rounds]).toEqual([{ rounds: 3, map: "b" }, 3]);
  expect(() => simulate(rules, { options: { rounds: 10 } })).toThrow(
    "options.rounds is 10, not an integer from 1 to 9",
  );
  expect(() => simulate(rules, { options: { round: 2 } })).toThrow('options has no field "round"');
});

test("a client's mistakes name their cause, and cost it nothing", async () => {
  const sim = simulate(tagRules());
  const { match } = await sim.join();
  expect(() => match.setInput({ move: 1 })).toThrow("input.move is 1, not an object");
  expect(() => match.setInput({ mvoe: {} })).toThrow('input has no field "mvoe". It has move, aim, mark');
  expect(() => match.setInput({ fire: true })).toThrow("match.press");
  expect(() => match.press("jump")).toThrow("is not one of the game's presses: fire");
  expect(() => match.on("fire", () => {})).toThrow("is not one of the game's events: fired, heard");
  await expect(match.command("sya", {})).rejects.toThrow("is not one of the game's commands: say");
  await expect(match.command("say", { text: 5 })).rejects.toMatchObject({
    code: "bad_command",
    message: "say.text is 5, not a string.",
  });
  await expect(match.command("say", { text: "x".repeat(81) })).rejects.toThrow("say.text has length 81");
  await sim.until(match.command("say", { text: "still here" }));
  expect(sim.world.said).toEqual(["still here"]);
});
