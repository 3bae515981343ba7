// A game with every kind of field, whose rules stir them all, and beside it the same schema as a stranger would copy it.
import { defineGame, defineRules, sealed, t } from "edgetick";
import * as client from "./protocol-client.ts";
import * as by from "./protocol-values.ts";

export const SIGHT = 300;

const everything = {
  int: t.int(-5, 1000),
  constant: t.int(7, 7),
  huge: t.int(-(2 ** 53) + 1, 2 ** 53 - 1),
  wide: t.int(-(2 ** 48), 2 ** 48),
  tenths: t.fixed(-0.7, 0.7, 0.1),
  odd: t.fixed(1, 100, 0.3),
  float: t.float(),
  angle: t.angle(),
  bool: t.bool(),
  suit: t.enum(["clubs", "hearts", "spades"]),
  text: t.string(20),
  seat: t.seat(),
  ref: t.ref(),
  nested: { a: t.int(0, 9), deeper: { b: t.bool(), c: t.string(20) } },
  maybe: t.optional({ turn: t.angle(), to: t.ref() }),
  items: t.list({ n: t.int(0, 99), tags: t.list(t.angle(), 3) }, 8),
  scores: t.map(t.float(), 8),
};
const everythingByHand = {
  int: by.int(-5, 1000),
  constant: by.int(7, 7),
  huge: by.int(-(2 ** 53) + 1, 2 ** 53 - 1),
  wide: by.int(-(2 ** 48), 2 ** 48),
  tenths: by.fixed(-0.7, 0.7, 0.1),
  odd: by.fixed(1, 100, 0.3),
  float: by.float,
  angle: by.angle,
  bool: by.bool,
  suit: by.oneOf("clubs", "hearts", "spades"),
  text: by.string,
  seat: by.seat,
  ref: by.ref,
  nested: by.object({ a: by.int(0, 9), deeper: by.object({ b: by.bool, c: by.string }) }),
  maybe: by.optional(by.object({ turn: by.angle, to: by.ref })),
  items: by.list(by.object({ n: by.int(0, 99), tags: by.list(by.angle) })),
  scores: by.map(by.float),
};

const position = t.fixed(0, 1000, 1 / 16);
export const game = defineGame({
  name: "sampler",
  version: 3,
  seats: { min: 1, max: 4 },
  teams: ["red", "blue"],
  state: {
    players: t.table({ x: position, shots: t.int(0, 999), jumps: t.int(0, 999), aim: t.angle() }, { predict: "owner" }),
    ...everything,
    things: t.table({
      ...everything,
      mine: t.int(0, 9999).ownerOnly(),
      diary: t.string(20).ownerOnly(),
      plan: { goal: t.int(0, 9999).teamOnly(), open: t.bool() },
    }),
    drifters: t.table({ x: position, spin: t.angle(), fuel: t.int(0, 9999).ownerOnly() }),
    notes: t.table({ n: t.int(0, 9) }).ownerOnly(),
    bullets: t.table({}, { predict: "owner" }),
  },
  input: { fire: t.press(), move: t.stick(), jump: t.press(), aim: t.angle() },
  commands: { echo: everything, fail: {}, bid: sealed({ amount: t.fixed(0, 10, 0.5), on: { suit: everything.suit } }) },
  events: { fired: { seat: t.seat() }, echoed: everything, beat: { tick: t.int(0, 1e6) }, sold: { amount: t.float() } },
  control(world, input, ctx) {
    const me = world.players.of(ctx.seat);
    me.x += input.move.x * 10;
    me.aim = input.aim;
    if (input.jump) me.jumps++;
    if (!input.fire) return;
    me.shots++;
    world.bullets.spawn({}, { owner: ctx.seat });
    ctx.emit("fired", { seat: ctx.seat });
  },
});

const hidden = (field) => ({ ...field, hidden: true });
export const bidByHand = by.object({ amount: by.fixed(0, 10, 0.5), on: by.object({ suit: everythingByHand.suit }) });
const positionByHand = by.fixed(0, 1000, 1 / 16);
export const schemaByHand = {
  game: "sampler",
  version: 3,
  fingerprint: game.fingerprint,
  fields: everythingByHand,
  tables: {
    players: { x: positionByHand, shots: by.int(0, 999), jumps: by.int(0, 999), aim: by.angle },
    things: {
      ...everythingByHand,
      mine: hidden(by.int(0, 9999)),
      diary: hidden(by.string),
      plan: by.object({ goal: hidden(by.int(0, 9999)), open: by.bool }),
    },
    drifters: { x: positionByHand, spin: by.angle, fuel: hidden(by.int(0, 9999)) },
    notes: { n: by.int(0, 9) },
    bullets: {},
  },
  held: by.object({ move: by.stick, aim: by.angle }),
  presses: ["fire", "jump"],
  commands: { echo: by.object(everythingByHand), fail: by.object({}), bid: client.sealed(bidByHand) },
  events: {
    fired: by.object({ seat: by.seat }),
    echoed: by.object(everythingByHand),
    beat: by.object({ tick: by.int(0, 1e6) }),
    sold: by.object({ amount: by.float }),
  },
};

const WORDS = ["", "a", "Z", "naïve", "\uffee", "🎲", "10", "9"];

function stir(target, random) {
  const some = (most, make) => Array.from({ length: random.int(0, most) }, make);
  const float = () => random.pick([random.int(-9, 9), random(), 2 ** 53 - 1, -(2 ** 40), 1e300]);
  const item = () => ({ n: random.int(0, 99), tags: some(3, () => random.range(-4, 4)) });
  const changes = {
    int: () => random.int(-5, 1000),
    huge: () => random.pick([0, 5, 2 ** 53 - 1, -(2 ** 53) + 1]),
    wide: () => random.pick([0, 2 ** 48, -(2 ** 48)]),
    tenths: () => random.range(-1, 1),
    odd: () => random.range(0, 101),
    float,
    angle: () => random.range(-4, 4),
    bool: () => !target.bool,
    suit: () => random.pick(["clubs", "hearts", "spades"]),
    text: () => random.pick(WORDS),
    seat: () => random.int(0, 255),
    ref: () => random.pick([0, 63, 64, 2 ** 48]),
    nested: () => ({ a: random.int(0, 9), deeper: { b: random() < 0.5, c: random.pick(WORDS) } }),
    maybe: () => (random() < 0.3 ? null : { turn: random.range(-4, 4), to: random.int(0, 200) }),
    items: () =>
      target.items
        .flatMap((old) => random.pick([[old], [old], [], [item(), old], [{ ...old, n: 1 }]]))
        .concat(item())
        .slice(0, 8),
    scores: () => Object.fromEntries(some(4, () => [random.pick(WORDS), float()])),
  };
  for (const [key, change] of Object.entries(changes)) if (random() < 0.1) target[key] = change();
}

export const rules = defineRules(game, {
  interest: { drifters: ({ x }, world, { seat }) => Math.abs(x - (world.players.of(seat)?.x ?? 0)) < SIGHT },
  join(world, ctx) {
    world.players.spawn({ x: 500 }, { owner: ctx.seat });
    world.notes.spawn({ n: ctx.seat }, { owner: ctx.seat });
  },
  step(world, ctx) {
    const { random } = ctx;
    const anyone = () => random.pick([null, ...ctx.roster.map(({ seat }) => seat)]);
    stir(world, random);
    if (world.things.size < 6) world.things.spawn({}, { owner: anyone() });
    if (world.drifters.size < 30) world.drifters.spawn({ x: random.range(0, 1000), fuel: 9999 }, { owner: anyone() });
    for (const thing of world.things) {
      if (random() < 0.3) stir(thing, random);
      if (random() < 0.1) [thing.mine, thing.plan.goal, thing.diary] = [ctx.tick, ctx.tick, random.pick(WORDS)];
      if (random() < 0.02) world.things.give(thing, anyone());
      if (random() < 0.02) world.things.despawn(thing);
    }
    for (const drifter of world.drifters) {
      drifter.x += ((drifter.id % 7) - 3) * 1.5;
      drifter.spin += (drifter.id % 5) * 0.3;
      drifter.fuel -= 3;
      if (random() < 0.005) world.drifters.despawn(drifter);
    }
    if (ctx.tick % 10 === 0) ctx.emit("beat", { tick: ctx.tick });
  },
  commands: {
    echo: (_world, payload, ctx) => ctx.emit("echoed", payload),
    fail: (_world, _payload, ctx) => ctx.refuse("Not today."),
    bid: (_world, { revealed }, ctx) => revealed.forEach(({ command }) => ctx.emit("sold", { amount: command.amount })),
  },
});
