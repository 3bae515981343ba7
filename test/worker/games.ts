// Small games for the Worker's tests and benchmarks.
import { defineGame, defineRules, t } from "../../src/index.ts";

function walkers<const Team extends string = never>(name: string, min: number, max: number, teams: Team[] = []) {
  const game = defineGame({
    name,
    seats: { min, max },
    teams,
    options: { map: t.enum(["ice", "sand"]).default("ice"), laps: t.int(1, 9).default(3) },
    state: {
      count: t.int(0, 1_000_000),
      players: t.table(
        { x: t.fixed(0, 60_000, 1 / 16), met: t.bool(), pin: t.int(0, 9999).ownerOnly() },
        { predict: "owner" },
      ),
    },
    input: { move: t.stick() },
    commands: { count: {}, win: {}, fail: {} },
    events: { collision: { a: t.seat(), b: t.seat() } },
    control(world, input, ctx) {
      const me = world.players.of(ctx.seat);
      if (me) me.x += input.move.x * 200 * ctx.dt;
    },
  });
  return defineRules(game, {
    join(world, ctx) {
      world.players.spawn({ x: 100 + 150 * ctx.seat, pin: 1234 }, { owner: ctx.seat });
    },
    step(world, ctx) {
      const [a, b] = world.players;
      if (!a || !b || a.met || Math.abs(a.x - b.x) > 20) return;
      a.met = true;
      ctx.emit("collision", { a: a.owner, b: b.owner });
    },
    commands: {
      count(world) {
        world.count++;
      },
      win(_world, _command, ctx) {
        ctx.end({ winner: ctx.team ?? ctx.seat, reason: "claimed" });
      },
      fail() {
        throw new Error("the rule fell over");
      },
    },
  });
}

export const walk = walkers("walk", 1, 8);
export const four = walkers("four", 1, 4);
export const duel = walkers("duel", 2, 2);
export const squad = walkers("squad", 2, 4, ["red", "blue"]);

/** A turn-based game. With `broken`, it is a later version that cannot open the first one's matches. */
export function tallyRules(broken = false) {
  const game = defineGame({
    name: "tally",
    version: broken ? 2 : 1,
    mode: "turns",
    seats: { min: 1, max: 2 },
    state: { moves: t.list(t.int(0, 99), 99), rings: t.int(0, 99), checksum: t.float() },
    commands: { play: { card: t.int(0, 99) }, wind: { seconds: t.float() }, hoard: {}, audit: {} },
    timers: { ring: {} },
  });
  return defineRules(game, {
    secret: { hoard: t.list(t.float(), 300_000) },
    commands: {
      play: (world, { card }) => void world.moves.push(card),
      wind(_world, { seconds }, ctx) {
        ctx.after(seconds, "ring");
      },
      hoard(_world, _command, ctx) {
        ctx.secret.hoard = Array.from({ length: 300_000 }, (_, index) => Math.sqrt(index + 0.5));
      },
      audit(world, _command, ctx) {
        world.checksum = ctx.secret.hoard.reduce((sum, value) => sum + value, 0);
      },
    },
    timers: {
      ring(world) {
        world.rings++;
      },
    },
    migrate() {
      if (broken) throw new Error("no way from version 1");
    },
  });
}

export const tally = tallyRules();

/** About 4 KB of news a tick. */
export const noise = defineRules(
  defineGame({ name: "noise", seats: { min: 1, max: 4 }, state: { values: t.list(t.float(), 500) } }),
  {
    step(world, ctx) {
      world.values = Array.from({ length: 500 }, () => ctx.random());
    },
  },
);

export const stillborn = defineRules(
  defineGame({ name: "stillborn", seats: { min: 1, max: 1 }, state: { count: t.int(0, 9) } }),
  {
    setup() {
      throw new Error("setup fell over");
    },
  },
);
