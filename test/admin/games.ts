// The games that the console is tried on.
import { defineBackend, defineGame, defineRules, t } from "../../src/index.ts";

const bazaarGame = defineGame({
  name: "bazaar",
  tickRate: 10,
  seats: { min: 1, max: 4 },
  options: { stalls: t.int(0, 20_000).default(3) },
  state: {
    round: t.int(0, 99).default(1),
    said: t.list(t.string(80), 50),
    traders: t.table({ x: t.int(0, 999), y: t.int(0, 999), coins: t.int(0, 9999).ownerOnly() }),
    stalls: t.table({ price: t.int(0, 999) }),
  },
  commands: { say: { text: t.string(80) }, pay: {}, trip: { text: t.string(80) } },
  calls: { reward: { send: { coins: t.int(0, 99) } } },
  signals: {
    announce: { text: t.string(80) },
    sale: {
      percent: t.int(1, 90).default(10),
      loud: t.bool(),
      ware: t.enum(["silk", "tea"]),
      at: t.list(t.int(0, 9), 3),
    },
  },
});

export const bazaar = defineRules(bazaarGame, {
  secret: { bargain: t.string(20).default("saffron") },
  setup(world, ctx) {
    for (let count = 0; count < ctx.options.stalls; count++) world.stalls.spawn({ price: ctx.random.int(1, 999) });
  },
  join: (world, ctx) => void world.traders.spawn({ x: 120 + 45 * ctx.seat, y: 80, coins: 250 }, { owner: ctx.seat }),
  commands: {
    say: (world, { text }) => void world.said.push(text),
    pay: (_world, _command, ctx) => ctx.call("reward", { coins: 5 }, { seat: ctx.seat }),
    trip: function tripOver(_world, { text }) {
      throw new Error(`Tripped over ${text}`);
    },
  },
  signals: {
    announce: (world, { text }) => void world.said.push(text),
    sale: (world, sale) => void world.said.push(JSON.stringify(sale)),
  },
});

export const backend = defineBackend(bazaar, {
  join: function lookUp({ player, name, data }) {
    if (data === "lost") throw new Error(`No row for ${player}, who is ${name}`);
  },
  calls: {
    reward: function payOut(_sent, { player }) {
      throw new Error(`No wallet for ${player}`);
    },
  },
});

const duelGame = defineGame({
  name: "duel",
  mode: "turns",
  seats: { min: 2, max: 2 },
  state: {},
  commands: { win: {} },
});
export const duel = defineRules(duelGame, {
  commands: { win: (_world, _command, ctx) => ctx.end({ winner: ctx.seat }) },
});
