// The games that the service simulation hosts: one set of rules, in several modes, shapes of room and versions.
import { defineGame, defineRules, t } from "edgetick";

export const GAME = "fair";
export const WORLDWIDE_AFTER_MS = 12_000;
const GRACE_SECONDS = 8;
const MAX_CARDS = 40;

/** A seed's cost is its ticks, so the weights favour the slow ones. */
export const PACES = [
  [46, { name: "turns", mode: "turns", dealSeconds: 12 }],
  [23, { name: "realtime at 6 Hz", mode: "realtime", tickRate: 6, dealSeconds: 2 }],
  [21, { name: "lockstep at 6 Hz", mode: "lockstep", tickRate: 6, dealSeconds: 2 }],
  [5, { name: "realtime at 30 Hz", mode: "realtime", tickRate: 30, dealSeconds: 1.5 }],
  [5, { name: "lockstep at 30 Hz", mode: "lockstep", tickRate: 30, dealSeconds: 1.5 }],
];

export const SHAPES = [
  { name: "duel", seats: { min: 2, max: 2, dropIn: false } },
  { name: "melee", seats: { min: 2, max: 3 }, graceSeconds: GRACE_SECONDS },
  { name: "teams", seats: { min: 2, max: 4, dropIn: false }, teams: ["red", "blue"], graceSeconds: GRACE_SECONDS },
  { name: "hosted", seats: { min: 2, max: 3 }, start: "host" },
  { name: "bots", seats: { min: 2, max: 2 }, bots: { afterSeconds: 3 }, graceSeconds: GRACE_SECONDS },
];

const anySkill = { skillWindow: 100, worldwideAfterSeconds: WORLDWIDE_AFTER_MS / 1000 };
export const QUEUES = { ranked: anySkill, casual: { ...anySkill, rated: false, startShortAfterSeconds: 4 } };

/** How long the docs promise that a seat waits for a player who is away. */
export function graceMsOf({ mode }, { graceSeconds }) {
  return 1000 * (graceSeconds ?? (mode === "turns" ? Infinity : 30));
}

export function rulesOf({ mode, tickRate, dealSeconds }, { seats, teams, start, bots, graceSeconds }, version) {
  const cards = () => t.list(t.int(0, 1e6), MAX_CARDS);
  const game = defineGame({
    name: GAME,
    version,
    mode,
    seats,
    ...(tickRate && { tickRate }),
    ...(teams && { teams }),
    ...(start && { start }),
    options: { map: t.int(0, 99) },
    state: {
      board: cards(),
      draws: t.int(0, 1e6),
      players: t.table({ hand: mode === "lockstep" ? cards() : cards().ownerOnly() }),
    },
    commands: { draw: {} },
    events: { drew: { draw: t.int(0, 1e6) } },
    timers: { deal: {} },
  });
  // A card depends on its moment, so a tick that runs again after a crash deals another.
  const card = (ctx) => (ctx.random.int(0, 1e6) + Math.round(ctx.time * 1000)) % 1e6;
  return defineRules(game, {
    ...(graceSeconds && { graceSeconds }),
    ...(bots && { bots, bot: () => undefined }),
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    start: (_world, ctx) => ctx.after(dealSeconds, "deal"),
    commands: {
      draw(world, _command, ctx) {
        const { hand } = world.players.of(ctx.seat);
        if (hand.length === MAX_CARDS) return ctx.refuse("Your hand is full.");
        hand.push(card(ctx));
        ctx.emit("drew", { draw: ++world.draws });
        // Elsewhere the hand is a hidden field, so the tick commits by itself.
        if (mode === "lockstep") ctx.commit();
      },
    },
    timers: {
      deal(world, _payload, ctx) {
        ctx.commit();
        if (world.board.push(card(ctx)) < ctx.random.int(2, 4)) return ctx.after(dealSeconds, "deal");
        const winner = ctx.roster.length > 0 ? ctx.random.pick(ctx.roster) : null;
        ctx.end({ winner: winner && (winner.team ?? winner.seat) });
      },
    },
  });
}
