// A game that uses every part of a backend, and a backend that keeps a ledger of what it was asked.
import { defineBackend, defineGame, defineRules, t } from "edgetick";
import { host } from "./support.ts";

export function shopRules(mode = "realtime", changes = {}, gameChanges = {}) {
  const game = defineGame({
    name: "shop",
    mode,
    tickRate: 10,
    seats: { min: 1, max: 4 },
    options: { topic: t.string(20) },
    state: { said: t.list(t.string(40), 500), players: t.table({ coins: t.int(0, 1e6) }) },
    commands: { do: { what: t.string(20), amount: t.int(0, 1e6).default(1) } },
    profile: { level: t.int(0, 99).default(1) },
    calls: {
      reward: { send: { coins: t.int(0, 1e6) } },
      question: { send: { topic: t.string(20) }, answer: { text: t.string(40) } },
    },
    signals: { announce: { text: t.string(40) } },
    ...gameChanges,
  });
  const pay = (ctx, seat, coins) => ctx.call("reward", { coins }, { seat });
  const actions = {
    earn: (world, ctx, amount) => void (world.players.of(ctx.seat).coins += amount),
    pay: (_world, ctx, amount) => pay(ctx, ctx.seat, amount),
    cheat: (_world, ctx, amount) => (pay(ctx, ctx.seat, amount), ctx.kick(0), ctx.refuse("No.")),
    ask: (_world, ctx) => ctx.call("question", { topic: "cats" }, { seat: ctx.seat }),
    level: (world, ctx) => world.said.push(`level ${ctx.profile.level}`),
    word: (world, ctx) => world.said.push(ctx.secret.words.join()),
    host: (world, ctx) => world.said.push(`host ${ctx.host}`),
    kick: (_world, ctx, seat) => ctx.kick(seat, "Cheating."),
    win: (_world, ctx) => ctx.end({ winner: ctx.seat }),
    throw(world, ctx) {
      world.players.of(ctx.seat).coins = 999;
      throw new Error("planted");
    },
  };
  return defineRules(game, {
    secret: { words: t.list(t.string(10), 9), last: t.string(60) },
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    leave: (world, ctx) => pay(ctx, ctx.seat, world.players.of(ctx.seat).coins),
    commands: { do: (world, { what, amount }, ctx) => void actions[what](world, ctx, amount) },
    answers: {
      question(_world, answer, ctx) {
        ctx.secret.last += `${answer?.text ?? null} ${ctx.sent.topic} ${ctx.seat};`;
      },
    },
    signals: { announce: (world, { text }) => void world.said.push(text) },
    finish(world, ctx) {
      world.said.push(ctx.result.outcome);
      for (const { owner, coins } of world.players) pay(ctx, owner, coins);
    },
    ...changes,
  });
}

/** `env.before` runs first in each handler, and can throw or wait. `env.paid` has each reward once, as `[player, coins]`. */
export function shop(rules = shopRules(), hooks = {}, options = {}) {
  const env = { attempts: [], paid: [], ids: new Set(), before: async () => {}, text: "Why?" };
  const backend = defineBackend(rules, {
    calls: {
      async reward({ coins }, { id, player }) {
        env.attempts.push(id);
        await env.before();
        if (!env.ids.has(id)) env.paid.push([player, coins]);
        env.ids.add(id);
      },
      async question(_sent, { id }) {
        env.attempts.push(id);
        await env.before();
        return { text: env.text };
      },
    },
    ...hooks,
  });
  return Object.assign(host(rules, { backend, env, ...options }), { env, rules });
}
