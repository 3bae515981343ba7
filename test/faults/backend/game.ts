// The game of the backend's fault simulation. Its secret records every call, answer and signal, as the stored ticks had them.
import { defineGame, defineRules, t } from "edgetick";

const count = () => t.int(0, 1e9);
const texts = () => t.list(t.string(60), 5000);

function build(mode, tickRate, version) {
  const game = defineGame({
    name: "bank",
    version,
    mode,
    tickRate,
    seats: { min: 1, max: 3 },
    state: { players: t.table({ who: t.string(8).ownerOnly() }) },
    commands: { note: {}, ask: {}, kick: { seat: t.seat() }, win: {}, fail: {} },
    timers: { bell: {} },
    profile: { who: t.string(8) },
    calls: {
      note: { send: { text: t.string(60) } },
      ask: { send: { text: t.string(60) }, answer: { echo: t.string(60) } },
    },
    signals: { poke: { number: count() } },
  });
  /** A tick that is lost and run again makes a different text, so a call from the lost one shows. */
  function call(world, ctx, name, seat, why = name) {
    const who = seat === null ? null : world.players.of(seat).who;
    const text = `${ctx.secret.made.length} ${why} ${who} ${ctx.tick} ${ctx.time.toFixed(3)} ${ctx.random.int(0, 1e6)}`;
    ctx.secret.made.push(text);
    ctx.call(name, { text }, seat === null ? undefined : { seat });
  }
  return defineRules(game, {
    secret: { made: texts(), answered: texts(), pokes: t.list(count(), 5000), seed: count() },
    graceSeconds: 12,
    setup: (world, ctx) => call(world, ctx, "note", null, "setup"),
    migrate: (world, _old, ctx) => call(world, ctx, "note", null, "migrate"),
    start: (_world, ctx) => ctx.after(1, "bell"),
    join: (world, ctx) => void world.players.spawn({ who: ctx.profile.who }, { owner: ctx.seat }),
    leave: (world, ctx) => call(world, ctx, "note", ctx.seat, "leave"),
    commands: {
      note(world, _command, ctx) {
        call(world, ctx, "note", ctx.seat);
        if (ctx.tick % 3 === 0) return ctx.refuse("Unlucky.");
      },
      ask: (world, _command, ctx) => call(world, ctx, "ask", ctx.seat),
      kick: (_world, { seat }, ctx) => ctx.kick(seat),
      win: (_world, _command, ctx) => ctx.end({ winner: ctx.host }),
      fail(world, _command, ctx) {
        call(world, ctx, "note", ctx.seat);
        throw new Error("planted");
      },
    },
    timers: {
      bell(world, _payload, ctx) {
        call(
          world,
          ctx,
          ctx.random.pick(["note", "ask"]),
          ctx.random.pick([null, ...ctx.roster.map(({ seat }) => seat)]),
        );
        if (ctx.time < 30) ctx.after(1.5, "bell");
      },
    },
    answers: {
      ask(_world, answer, ctx) {
        if (answer && answer.echo !== ctx.sent.text) throw new Error("An answer reached the wrong call.");
        ctx.secret.answered.push(ctx.sent.text);
      },
    },
    signals: { poke: (_world, { number }, ctx) => void ctx.secret.pokes.push(number) },
    finish(world, ctx) {
      call(world, ctx, "note", null, "finish");
      for (const { seat } of ctx.roster) call(world, ctx, "note", seat);
    },
  });
}

const built = new Map();

export function bankRules(mode, tickRate, version) {
  const key = `${mode} ${tickRate} ${version}`;
  if (!built.has(key)) built.set(key, build(mode, tickRate, version));
  return built.get(key);
}
