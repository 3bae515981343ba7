// The game that the peer simulation plays. Every command and press has a code, and leaves it in the world when it runs.
import { defineGame, defineRules, t } from "edgetick";
import { kickCrate, withCrates } from "../engine.ts";

export const SHAPES = [
  { topology: "player", mode: "realtime" },
  { topology: "player", mode: "lockstep" },
  { topology: "mesh", mode: "lockstep" },
];
export const GRACE_SECONDS = 60;

const code = () => t.int(0, 1e6);

function build({ topology, mode, tickRate, withBots, withEngine }) {
  const isLockstep = mode === "lockstep";
  const definition = {
    name: "relay",
    mode,
    tickRate,
    seats: { min: 1, max: 5 },
    state: {
      players: t.table({ x: t.fixed(-1e4, 1e4, 1 / 16), shots: t.list(code(), 500) }, { predict: "owner" }),
      marks: t.table({ code: code(), commits: t.bool(), tick: code() }),
      bells: code(),
    },
    input: { move: t.stick(), code: code(), fire: t.press() },
    commands: { mark: { code: code(), commits: t.bool() }, expel: { seat: t.int(0, 9) }, finish: {} },
    events: { marked: { code: code(), tick: code() } },
    timers: { bell: {} },
    control(world, input, ctx) {
      const me = world.players.of(ctx.seat);
      if (!me) return;
      me.x = (me.x + input.move.x * 100 * ctx.dt) % 1000;
      if (input.fire) me.shots.push(input.code);
    },
  };
  const game = defineGame(withEngine ? withCrates(definition) : definition);
  const bots = {
    bot: (_world, ctx) => ({ move: { x: ctx.random.range(-1, 1), y: 0 } }),
    bots: { fillTo: 3, afterSeconds: 1, takeOver: true },
  };
  return defineRules(game, {
    topology,
    graceSeconds: GRACE_SECONDS,
    ...(isLockstep ? {} : { secret: { drawn: code() } }),
    ...(withBots ? bots : {}),
    start: (_world, ctx) => ctx.after(1, "bell"),
    join: (world, ctx) => void world.players.spawn({ x: ctx.random.int(0, 99) }, { owner: ctx.seat }),
    commands: {
      // Whether it is refused depends on the tick, so a second run could come out the other way.
      mark(world, { code, commits }, ctx) {
        kickCrate(world, ctx);
        if ((code + ctx.tick) % 5 === 0) return ctx.refuse("Unlucky.");
        world.marks.spawn({ code, commits, tick: ctx.tick });
        ctx.emit("marked", { code, tick: ctx.tick });
        if (commits && (isLockstep || code % 2 === 0)) ctx.commit();
        else if (commits) ctx.secret.drawn = code;
      },
      expel(_world, { seat }, ctx) {
        if (ctx.roster.some((one) => one.seat === seat)) ctx.kick(seat, "Out.");
      },
      finish: (world, _command, ctx) =>
        ctx.end({ winner: ctx.seat, reason: `${String(world.bells)} at tick ${ctx.tick}` }),
    },
    timers: {
      bell(world, _payload, ctx) {
        world.bells += ctx.random.int(1, 9);
        ctx.after(2, "bell");
      },
    },
  });
}

const built = new Map();

export function relayRules(settings) {
  const key = JSON.stringify(settings);
  if (!built.has(key)) built.set(key, build(settings));
  return built.get(key);
}
