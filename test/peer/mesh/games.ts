// Lockstep games that count what happens to them.
import { defineGame, defineRules, sealed, t } from "../../../src/index.ts";

export function brawl({ tickRate = 30, lockstep = {}, min = 2, hooks = {}, topology = "mesh" } = {}) {
  const game = defineGame({
    name: "brawl",
    mode: "lockstep",
    tickRate,
    lockstep,
    seats: { min, max: 8 },
    input: { move: t.int(-1, 1), fire: t.press() },
    state: {
      players: t.table({ x: t.int(-1e6, 1e6), shots: t.int(0, 1e6), said: t.int(0, 1e6), letters: t.int(0, 1e8) }),
      rounds: t.int(0, 1e6),
      hands: t.int(0, 1e6),
      faults: t.int(0, 1e6),
    },
    events: { shot: { seat: t.seat() } },
    commands: {
      say: { text: t.string(60_000) },
      deny: {},
      deal: {},
      expel: { seat: t.seat() },
      finish: {},
      play: sealed({ hand: t.int(0, 2) }),
    },
    control(world, input, ctx) {
      const me = playerOf(world, ctx.seat);
      me.x += input.move;
      if (!input.fire) return;
      me.shots++;
      ctx.emit("shot", { seat: ctx.seat });
    },
  });
  return defineRules(game, {
    topology,
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    commands: {
      say(world, { text }, ctx) {
        playerOf(world, ctx.seat).said++;
        playerOf(world, ctx.seat).letters += text.length;
      },
      deny: (_, __, ctx) => ctx.refuse("No."),
      deal: (_, __, ctx) => ctx.collect("play", { seconds: 5 }),
      expel: (_, { seat }, ctx) => ctx.kick(seat, "Out."),
      finish: (_, __, ctx) => ctx.end({ winner: ctx.seat }),
      play(world, { revealed, faults }) {
        world.rounds++;
        world.hands += revealed.length;
        world.faults += faults.length;
      },
    },
    ...hooks,
  });
}

export function playerOf(world, seat: number) {
  return [...world.players].find(({ owner }) => owner === seat);
}
