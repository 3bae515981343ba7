// The game that the fault simulation plays: one set of rules for each mode, in three versions to deploy.
import { defineGame, defineRules, t } from "edgetick";
import { kickCrate, withCrates } from "./engine.ts";

export const MODES = ["realtime", "lockstep", "turns"];
export const VERSIONS = [1, 2, 3];
/** Low, since a seed's cost is its ticks. Every time limit of a match is in seconds, so none depends on it. */
export const TICK_RATE = 6;
export const GRACE_SECONDS = 40;
/** Every hidden text is this and one more character: its owner's name, or `NOBODY`. */
export const CANARY = "~#@^~";
export const NOBODY = "!";

/** With bots, the state is large enough to be stored as keyframes and patches. */
const LOG_CHARACTERS = 12_000;

const count = () => t.int(0, 1e9);

function stateOf(mode, version) {
  const hand = mode === "lockstep" ? t.string(8) : t.string(8).ownerOnly();
  const x = t.fixed(-1e4, 1e4, 1 / 16);
  const options = { predict: mode === "turns" ? undefined : "owner" };
  const marks = t.table({ code: count() });
  const mural = { text: t.string(30_000), strokes: t.list(t.int(0, 255), 200) };
  if (version === 1) return { score: count(), retired: t.bool(), players: t.table({ x, hand }, options), marks, mural };
  // Version 2 adds, removes and reorders fields. Version 3 renames one, which takes a migrate rule.
  const players = t.table({ hand, luck: t.int(0, 9).default(7), x }, options);
  return { marks, mural, players, [version === 2 ? "score" : "points"]: count() };
}

function build(mode, version, withBots, withEngine) {
  const score = version === 3 ? "points" : "score";
  const moving = {
    input: { move: t.stick(), fire: t.press() },
    control(world, input, ctx) {
      const me = world.players.of(ctx.seat);
      if (!me) return;
      me.x += input.move.x * 100 * ctx.dt;
      if (input.fire) for (const other of ctx.rewind(ctx.seat).players) me.x += other.x % 7;
    },
  };
  const definition = {
    name: "storm",
    version,
    mode,
    tickRate: TICK_RATE,
    seats: { min: withBots ? 2 : 1, max: 4 },
    teams: ["red", "blue"],
    state: stateOf(mode, version),
    commands: { mark: { code: count() }, finish: {}, spill: {}, paint: { isLarge: t.bool() } },
    events: { whisper: { text: t.string(8) }, marked: { code: count() } },
    timers: { bell: {} },
    ...(mode === "turns" ? {} : moving),
  };
  const game = defineGame(withEngine ? withCrates(definition) : definition);
  const bots = {
    bot: (_world, ctx) => (mode === "turns" ? undefined : { move: { x: ctx.random.range(-1, 1), y: 0 } }),
    bots: { fillTo: 3, afterSeconds: 1, takeOver: true },
  };
  return defineRules(game, {
    ...(mode === "lockstep" ? {} : { secret: { vault: t.string(8).default(CANARY + NOBODY), log: t.string(99_999) } }),
    setup(_world, ctx) {
      if (mode !== "lockstep" && withBots) ctx.secret.log = "€".repeat(LOG_CHARACTERS);
    },
    ...(withBots ? bots : {}),
    graceSeconds: GRACE_SECONDS,
    start: (_world, ctx) => ctx.after(2, "bell"),
    join(world, ctx) {
      const { name } = ctx.roster.find(({ seat }) => seat === ctx.seat);
      const hand = CANARY + (name.length === 1 ? name : NOBODY);
      world.players.spawn({ x: ctx.random.int(0, 99), hand }, { owner: ctx.seat });
    },
    commands: {
      // Whether it is refused depends on the tick, so a second run after a restart could come out the other way.
      mark(world, { code }, ctx) {
        world.marks.spawn({ code });
        kickCrate(world, ctx, version);
        // A refusal must also undo edits to a large list, and to the timers.
        world.mural.strokes.unshift(code % 256);
        world.mural.strokes.splice(200);
        ctx.cancel("bell");
        ctx.after(1, "bell");
        if (mode !== "lockstep") ctx.secret.log += `${code} `.repeat(20);
        ctx.emit("whisper", { text: world.players.of(ctx.seat).hand }, { seat: ctx.seat });
        ctx.emit("marked", { code });
        if ((code + ctx.tick) % 4 === 0) return ctx.refuse("Unlucky.");
      },
      // A large text makes messages come in pieces, and the rest is sent as edits.
      paint({ mural }, { isLarge }, ctx) {
        mural.text = isLarge ? `${ctx.tick} `.repeat(9000).slice(0, 17_000) : `${mural.text.slice(3)}${ctx.tick}`;
        mural.strokes = [...mural.strokes, ...Array.from({ length: 60 }, () => ctx.random.int(0, 255))].slice(-200);
      },
      spill: ({ mural }) => void mural.strokes.push(...Array(201).fill(0)),
      finish: (world, _command, ctx) =>
        ctx.end({ winner: ctx.seat, reason: `${String(world[score])} at tick ${ctx.tick}` }),
    },
    timers: {
      bell(world, _payload, ctx) {
        world[score] += ctx.random.int(1, 9);
        ctx.after(2, "bell");
      },
    },
    migrate(world, old) {
      world[score] = old.world.score;
    },
  });
}

const built = new Map();

export function faultRules(mode, version, withBots, withEngine = false) {
  const key = `${mode} ${version} ${withBots} ${withEngine}`;
  if (!built.has(key)) built.set(key, build(mode, version, withBots, withEngine));
  return built.get(key);
}
