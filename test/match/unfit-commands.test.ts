// A command whose own writes do not fit the schema is refused and logged, and the match goes on.
import * as current from "edgetick";
import { checkDeterminism, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import * as released from "../fixtures/release-1/client.js";
import { MINUTE_MS, host } from "./support.ts";

const WRITES = {
  list: [(world) => world.chat.push("a", "b", "c"), "chat has length 3, over its limit of 2"],
  large: [(world) => world.cells.push(1), "cells has length 101"],
  map: [(world) => Object.assign(world.counts, { a: 1, b: 2 }), "counts has length 2"],
  text: [(world, ctx) => (world.players.of(ctx.seat).tag.text = "too long"), "].tag.text has length 8"],
  nan: [(world, ctx) => (world.players.of(ctx.seat).x = NaN), "].x is NaN"],
  spawn: [(world) => world.players.spawn({ tag: { text: "too long" } }), "].tag.text has length 8"],
  event: [(_world, ctx) => ctx.emit("said", { text: "too long" }), "said.text has length 8"],
  timer: [(_world, ctx) => ctx.after(1, "bell", { text: "too long" }), "bell.text has length 8"],
  timers: [
    (_world, ctx) => Array.from({ length: 10_001 }, () => ctx.after(1, "bell", { text: "" })),
    "Over 10000 timers",
  ],
  owner: [(world) => world.players.spawn({}, { owner: -1 }), "needs a seat as owner"],
  audience: [(world, ctx) => ctx.emit("said", { text: "" }, { seeing: world.players.get(999) }), "An audience is"],
  delay: [(_world, ctx) => ctx.after(NaN, "bell", { text: "" }), "needs a number of seconds"],
  kick: [(_world, ctx) => ctx.kick(0.5), "needs a seat's number"],
  secret: [(_world, ctx) => ctx.secret.deck.push(1, 2), "deck has length 2"],
};

function chatRules({ defineGame, defineRules, sealed, t }, mode, changes = {}) {
  const text = t.string(3);
  const game = defineGame({
    name: "chat",
    mode,
    tickRate: 10,
    seats: { min: 2, max: 4 },
    state: {
      count: t.int(0, 9999),
      chat: t.list(text, 2),
      cells: t.list(t.int(0, 9), 100),
      counts: t.map(t.int(0, 9), 1),
      players: t.table({ x: t.int(0, 99), tag: { text } }),
    },
    commands: { write: { what: t.enum(Object.keys(WRITES)) }, say: { text }, shout: sealed({ text }) },
    events: { said: { text } },
    timers: { bell: { text } },
  });
  return defineRules(game, {
    ...(mode !== "lockstep" && { secret: { deck: t.list(t.int(0, 9), 1) } }),
    setup: (world) => void (world.cells = Array(100).fill(0)),
    start: (_world, ctx) => ctx.collect("shout", { seconds: 600 }),
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    commands: {
      write(world, { what }, ctx) {
        world.count += ctx.random.int(1, 9);
        ctx.emit("said", { text: "no" });
        WRITES[what][0](world, ctx);
      },
      say(world, command, ctx) {
        world.chat.push(command.text);
        ctx.emit("said", command);
      },
      shout(world, { revealed }, ctx) {
        world.count++;
        ctx.emit("said", { text: "no" });
        for (const { command } of revealed) world.chat.push(command.text);
      },
    },
    timers: { bell() {} },
    ...changes,
  });
}

/** Ada has today's client, and Bo the released one. */
async function pair(mode, changes) {
  const rules = chatRules(current, mode, changes);
  const sim = host(rules);
  const ada = await sim.join();
  sim.openMatch = released.openMatch;
  const bo = await sim.join({ definition: chatRules(released, mode, changes) });
  const [heard, desyncs] = [[], []];
  bo.match.on("said", ({ text }) => heard.push(text));
  for (const { match } of [ada, bo]) match.onDesync((desync) => desyncs.push(desync));
  await sim.run(500);
  const send = (name, payload, { match } = ada) =>
    sim.until(
      match.command(name, payload).then(
        () => "ok",
        ({ code }) => code,
      ),
    );
  async function expectAgreement(world) {
    await sim.run(3000);
    expect([sim.result, desyncs]).toEqual([null, []]);
    for (const { match } of [ada, bo]) expect(match.confirmed).toMatchObject(world);
    expect(verifyReplay(rules, sim.replay())).toEqual({ ok: true, ticks: sim.tick });
    expect(checkDeterminism(rules, sim.replay())).toMatchObject({ ok: true });
  }
  return { sim, rules, ada, bo, heard, send, expectAgreement };
}

describe.each(["realtime", "lockstep", "turns"])("in %s mode", (mode) => {
  test.each(Object.keys(WRITES).filter((what) => what !== "secret" || mode !== "lockstep"))(
    "an unfit write (%s) is refused, undone and logged once",
    async (what) => {
      const { sim, heard, send, expectAgreement } = await pair(mode);
      expect([await send("write", { what }), await send("write", { what })]).toEqual(["refused", "refused"]);
      expect(await send("say", { text: "hi" })).toBe("ok");
      await expectAgreement({ count: 0, chat: ["hi"] });
      expect(heard).toEqual(["hi"]);
      expect(sim.logs).toEqual([expect.stringContaining(WRITES[what][1])]);
    },
  );

  test("of the commands of one tick, only those that overflow are refused", async () => {
    const { sim, ada, send, expectAgreement } = await pair(mode);
    const answers = ["a", "b", "c", "d"].map((text) => ada.match.command("say", { text }));
    const settled = await sim.until(Promise.allSettled(answers));
    expect(settled.map(({ status }) => status)).toEqual(["fulfilled", "fulfilled", "rejected", "rejected"]);
    expect(settled[2].reason.message).not.toContain("chat");
    expect(await send("say", { text: "e" })).toBe("refused");
    await expectAgreement({ chat: ["a", "b"] });
  });

  test("a sealed round whose rule overflows is revealed, and its rule is undone", async () => {
    const { sim, ada, bo, heard, send, expectAgreement } = await pair(mode);
    const reveals = [];
    bo.match.onReveal("shout", ({ revealed }) => reveals.push(revealed.length));
    await send("say", { text: "hi" });
    for (const player of [ada, bo]) await send("shout", { text: "hey" }, player);
    await expectAgreement({ count: 0, chat: ["hi"] });
    expect([heard, reveals]).toEqual([["hi"], [2]]);
    expect(sim.logs).toEqual([expect.stringContaining("commands.shout() was refused for round 1")]);
  });

  test("a bot's are refused too, with a line a minute", async () => {
    const bots = { bots: { fillTo: 3, afterSeconds: 0 }, bot: (_world, ctx) => ctx.command("say", { text: "bot" }) };
    const { sim, expectAgreement } = await pair(mode, bots);
    await sim.run(1.5 * MINUTE_MS);
    await expectAgreement({ chat: ["bot", "bot"] });
    expect(sim.logs).toHaveLength(mode === "turns" ? 1 : 2);
  });

  test("a list that step trims may still run over within a tick", async () => {
    const { sim, send, expectAgreement } = await pair(mode, {
      step: ({ chat }) => void chat.splice(0, chat.length - 2),
    });
    expect(await send("write", { what: "large" })).toBe("refused");
    for (const text of ["a", "b", "c"]) expect(await send("say", { text })).toBe("ok");
    await expectAgreement({ chat: ["b", "c"] });
    expect(sim.logs).toHaveLength(1);
  });

  test("a command is refused when step throws on what it wrote", async () => {
    const step = (world, ctx) => world.chat.length > 2 && ctx.emit("said", { text: world.chat.join("-") });
    const { send, expectAgreement } = await pair(mode, { step });
    expect(await send("write", { what: "list" })).toBe("refused");
    await expectAgreement({ chat: [] });
  });

  test("an overflow in step still ends the match, and its replay repeats that", async () => {
    const { sim, rules, send } = await pair(mode, {
      step: ({ chat }) => chat.length > 0 && chat.push("x", "y"),
    });
    await send("say", { text: "a" });
    expect(sim.result).toMatchObject({ outcome: "error", reason: expect.stringContaining("chat has length 3") });
    expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true, error: sim.result.reason });
  });
});

test("a test's own edit counts towards the limit", async () => {
  const { sim, send } = await pair("turns");
  sim.world.chat = ["a", "b"];
  expect(await send("say", { text: "c" })).toBe("refused");
  expect(sim.world.chat).toEqual(["a", "b"]);
});

test("a flood of unfit commands runs only its first tick twice", async () => {
  let starts = 0;
  const { sim, send } = await pair("realtime", { step: () => starts++ });
  const [before, { tick }] = [starts, sim];
  for (let count = 0; count < 10; count++) await send("write", { what: "list" });
  expect(starts - before).toBe(sim.tick - tick + 1);
});
