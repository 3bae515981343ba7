// Games whose rules copy names wherever they can.
import { defineGame, defineRules, t } from "../../src/index.ts";

function guestBook(mode: "realtime" | "lockstep" | "turns", endless = false) {
  const text = t.string(60);
  const game = defineGame({
    name: endless ? "world" : mode,
    mode,
    seats: { min: 1, max: 4, dropIn: true },
    options: { title: text },
    state: {
      said: t.list(text, 99),
      visits: t.map(t.int(0, 99), 99),
      last: { name: t.optional(text) },
      pages: t.table({ text: t.string(1000) }),
    },
    commands: { say: { text }, win: {} },
    events: { came: { text } },
    timers: { greet: { text } },
    calls: { save: { send: { text } } },
    ...(mode !== "lockstep" && { signals: { write: { pages: t.int(0, 999) } } }),
  });
  const nameAt = (ctx) => ctx.roster.find(({ seat }) => seat === ctx.seat).name;
  function write(world, { pages }, ctx) {
    for (let page = 0; page < pages; page++) world.pages.spawn({ text: String(ctx.random()).padEnd(1000, "-") });
  }
  return defineRules(game, {
    endless,
    // The realtime world is large enough for keyframes.
    setup: (world, ctx) => write(world, { pages: mode === "realtime" ? 50 : 0 }, ctx),
    join(world, ctx) {
      const name = nameAt(ctx);
      world.said.push(`${name.toUpperCase()} came`);
      world.visits[name] = 1;
      world.last.name = name;
      ctx.after(9999, "greet", { text: name });
      ctx.emit("came", { text: name });
    },
    leave: (_world, ctx) => ctx.call("save", { text: nameAt(ctx) }, { seat: ctx.seat }),
    commands: {
      say(world, said, ctx) {
        world.said.push(said.text);
        ctx.call("save", said, { seat: ctx.seat });
      },
      win: (_world, _command, ctx) => ctx.end({ winner: ctx.seat, reason: `${nameAt(ctx)} won.` }),
    },
    timers: { greet() {} },
    ...(mode !== "lockstep" && { signals: { write } }),
  } as never);
}

export const books = [guestBook("realtime"), guestBook("lockstep"), guestBook("turns")];
export const world = guestBook("turns", true);
export const party = defineRules(
  defineGame({ name: "party", seats: { min: 2, max: 2 }, state: { count: t.int(0, 9) }, commands: { win: {} } }),
  { commands: { win: (_world, _command, ctx) => ctx.end({ winner: ctx.seat }) } },
);
export const hall = defineRules(
  defineGame({ name: "hall", mode: "turns", seats: { min: 3, max: 4 }, state: { count: t.int(0, 9) } }),
  {},
);
