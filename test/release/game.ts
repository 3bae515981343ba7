// The game of the golden recordings. It is frozen: a change to it makes them useless.
// It takes the library as an argument, so that a page can have the released copy while the server has today's.

export const VARIANTS = {
  realtime: { mode: "realtime", tickRate: 10 },
  rollback: { mode: "lockstep", tickRate: 10, lockstep: { rollback: true } },
  strict: { mode: "lockstep", tickRate: 10, sendRate: 5, lockstep: { strictMs: 300 } },
  turns: { mode: "turns" },
};

export function goldenRules({ defineGame, defineRules, grid, sealed, t }, variant, version = 1) {
  const { mode } = VARIANTS[variant];
  const [hides, moves] = [mode !== "lockstep", mode !== "turns"];
  const at = () => t.fixed(0, 400, 1 / 16);
  const game = defineGame({
    name: variant,
    version,
    ...VARIANTS[variant],
    seats: { min: 2, max: 5 },
    start: "host",
    teams: ["red", "blue"],
    state: {
      bells: t.int(0, 9999),
      said: t.list(t.string(12), 200),
      ...(version > 1 && { added: t.bool() }),
      players: t.table(
        { x: at(), y: at(), purse: hides ? t.int(0, 9999).ownerOnly() : t.int(0, 9999) },
        { predict: moves ? "owner" : undefined },
      ),
      shots: t.table({ x: at(), y: at(), life: t.int(0, 9) }, { predict: moves ? "owner" : undefined }),
    },
    commands: { say: { text: t.string(12) }, bid: sealed({ amount: t.int(0, 9) }) },
    events: { said: { text: t.string(12) }, fired: { near: t.int(0, 9) } },
    timers: { bell: {} },
    ...(moves && {
      input: { move: t.stick(), fire: t.press() },
      control(world, { move, fire }, ctx) {
        const me = world.players.of(ctx.seat);
        if (!me) return;
        me.x += move.x * 60 * ctx.dt;
        me.y += move.y * 60 * ctx.dt;
        if (!fire) return;
        world.shots.spawn({ x: me.x, y: me.y, life: 6 }, { owner: ctx.seat });
        ctx.emit("fired", { near: [...ctx.rewind(ctx.seat).players].filter(({ x }) => x < me.x).length });
      },
      move: {
        shots(shot, world) {
          shot.x += 9;
          if (--shot.life === 0) world.shots.despawn(shot);
        },
      },
    }),
  });
  return defineRules(game, {
    ...(hides && { secret: { last: t.int(0, 9) }, interest: grid({ cellSize: 100, around: "players" }) }),
    graceSeconds: 20,
    bot: (_world, ctx) => {
      if (ctx.collecting.length > 0) ctx.command("bid", { amount: ctx.random.int(0, 9) });
      return moves ? { move: { x: ctx.random.int(-1, 1), y: 0 } } : undefined;
    },
    bots: { fillTo: 4 },
    start: (_world, ctx) => ctx.after(3, "bell"),
    join(world, ctx) {
      world.players.spawn({ x: ctx.random.range(0, 400), y: ctx.random.range(0, 200) }, { owner: ctx.seat });
    },
    commands: {
      say(world, { text }, ctx) {
        world.said.push(text);
        ctx.emit("said", { text });
        if (hides) ctx.secret.last = ctx.random.int(0, 9);
        if (text === "rude") return ctx.refuse("Be nice.");
        if (text === "end") ctx.end({ winner: ctx.team, reason: "Said so." });
      },
      bid(world, { revealed }) {
        for (const { seat, command } of revealed) world.players.of(seat).purse += command.amount;
      },
    },
    timers: {
      bell(world, _payload, ctx) {
        if (world.bells++ % 3 === 0) ctx.collect("bid", { seconds: 3 });
        ctx.after(3, "bell");
      },
    },
  });
}
