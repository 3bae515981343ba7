// Games that take `edgetick load` down each of its paths.
import { defineGame, defineRules, sealed, t } from "edgetick";

export { rules as coins } from "../../../templates/realtime/src/rules.ts";
export { rules as sumo } from "../../../templates/lockstep/src/rules.ts";
export { rules as fourInARow } from "../../../templates/turns/src/rules.ts";

/** It has no bot, waits for its host, and ends once it has had a random command with every kind of field. */
export const everything = defineRules(
  defineGame({
    name: "everything",
    mode: "turns",
    start: "host",
    seats: { min: 2, max: 2 },
    state: { things: t.table({ size: t.int(0, 9) }) },
    commands: {
      all: {
        numbers: { int: t.int(-(2 ** 52), 2 ** 52), fixed: t.fixed(0.3, 0.9, 0.1), float: t.float(), angle: t.angle() },
        others: { bool: t.bool(), enum: t.enum(["a", "b"]), seat: t.seat(), ref: t.ref(), stick: t.stick() },
        nested: t.list(t.map(t.optional(t.string(2)), 2), 1),
      },
    },
  }),
  {
    commands: {
      all(_world, _command, ctx) {
        ctx.end();
      },
    },
  },
);

/** Its bot reads a field that no client is sent. */
export const peeking = defineRules(
  defineGame({
    name: "peeking",
    seats: { min: 2, max: 2 },
    state: { hands: t.table({ cards: t.list(t.int(0, 9), 3).ownerOnly() }) },
    input: { guess: t.int(0, 3), fire: t.press() },
  }),
  {
    join: (world, ctx) => void world.hands.spawn({}, { owner: ctx.seat }),
    bot: (world, ctx) => ({ guess: world.hands.of(1 - ctx.seat)!.cards.length }),
  },
);

export const duel = defineRules(
  defineGame({
    name: "duel",
    mode: "turns",
    seats: { min: 2, max: 2 },
    state: {},
    commands: { play: sealed({ hand: t.int(0, 2) }) },
  }),
  {
    start(_world, ctx) {
      ctx.collect("play", { seconds: 60 });
    },
    commands: {
      play(_world, _reveal, ctx) {
        ctx.end();
      },
    },
    bot(_world, ctx) {
      ctx.collecting.forEach((name) => ctx.command(name, { hand: 1 }));
    },
  },
);

export const broken = defineRules(defineGame({ name: "broken", seats: { min: 1, max: 1 }, state: {} }), {
  step(_world, ctx) {
    if (ctx.tick > 5) throw new Error("This rule is broken.");
  },
});
