// Events and reveals reach a player who was offline, once, whatever happened to the match meanwhile.
import * as current from "edgetick";
import { describe, expect, test } from "vitest";
import { encodeTree } from "../../src/core/codec/tree.ts";
import { MAX_UNDELIVERED_BYTES } from "../../src/match/replication/undelivered.ts";
import * as released from "../fixtures/release-1/client.js";
import { MINUTE_MS, host, stored } from "./support.ts";

const MODES = ["turns", "realtime", "lockstep"];

function talkRules({ defineGame, defineRules, sealed, t }, mode, changes = {}) {
  const game = defineGame({
    name: "talk",
    mode,
    tickRate: 5,
    seats: { min: 2, max: 4 },
    state: { plays: t.int(0, 9999), wall: t.string(300_000) },
    commands: {
      say: { text: t.string(90_000), to: t.optional(t.seat()).default(null) },
      paint: {},
      finish: {},
      play: sealed({ text: t.string(20_000) }),
    },
    events: { said: { text: t.string(90_000) } },
    ...changes,
  });
  return defineRules(game, {
    graceSeconds: 3600,
    start: (_world, ctx) => ctx.collect("play", { seconds: 600 }),
    commands: {
      say: (_world, { text, to }, ctx) => ctx.emit("said", { text }, to === null ? undefined : { seat: to }),
      paint: (world) => void (world.wall = "x".repeat(200_000)),
      finish(_world, _command, ctx) {
        ctx.emit("said", { text: "bye" });
        ctx.end();
      },
      play(world, _outcome, ctx) {
        world.plays++;
        ctx.collect("play", { seconds: 600, seats: [0] });
      },
    },
  });
}

/** Ada, Bo and Cy have seats 0 to 2, and note what they hear. */
async function table(mode, { library = current, ...changes } = {}) {
  const sim = host(talkRules(current, mode, { seats: { min: 3, max: 4 }, ...changes }));
  if (library.openMatch) sim.openMatch = library.openMatch;
  const definition = talkRules(library, mode, { seats: { min: 3, max: 4 }, ...changes });
  const listen = (player) => {
    const [heard, rounds] = [[], []];
    player.match.on("said", ({ text }) => heard.push(text));
    player.match.onReveal("play", ({ round }) => rounds.push(round));
    return { ...player, heard, rounds };
  };
  const players = [];
  for (let seat = 0; seat < 3; seat++) players.push(listen(await sim.join({ rttMs: 200, definition })));
  await sim.run(1000);
  const say = (text, to = null) => sim.until(players[0].match.command("say", { text, to }));
  /** Returns when the round's rule has run, and its reveal is on its way. */
  const play = async (among = players, text = "") => {
    const { plays } = sim.world;
    for (const { match } of among) match.command("play", { text }).catch(() => {});
    while (sim.world.plays === plays) await sim.run(5);
  };
  return { sim, players, say, play, listen, definition };
}

describe.each([
  ["today's", current],
  ["the released", released],
])("with %s client", (_, library) => {
  describe.each([
    ["a turn-based match", "turns", {}],
    ["a realtime waiting room", "realtime", { start: "host" }],
    ["a lockstep waiting room", "lockstep", { start: "host" }],
  ])("%s", (_name, mode, changes) => {
    test.each(["evict", "restart"])("gives each player what they missed, once, after each %s", async (lose) => {
      const { sim, players, say } = await table(mode, { library, ...changes });
      const [ada, bo, cy] = players;
      await say("before");
      await sim.run(500);
      for (const { link } of [bo, cy]) link.cut(20_000);
      await say("one");
      await say("for Bo", 1);
      await sim[lose]();
      await say("two");
      await say("for Ada", 0);
      await sim[lose]();
      await sim.run(MINUTE_MS);
      await sim[lose]();
      bo.link.cut();
      await say("after");
      await sim.run(10_000);
      expect(ada.heard).toEqual(["before", "one", "two", "for Ada", "after"]);
      expect(bo.heard).toEqual(["before", "one", "for Bo", "two", "after"]);
      expect(cy.heard).toEqual(["before", "one", "two", "after"]);
    });
  });

  test.each(MODES)("a %s reveal that is lost with the link comes again, once", async (mode) => {
    const { sim, players, play } = await table(mode, { library });
    await play();
    await sim.run(20);
    players[1].link.cut();
    await sim.run(5000);
    players[2].link.cut();
    await sim.run(5000);
    expect(players.map(({ rounds }) => rounds)).toEqual([[1], [1], [1]]);
  });

  test.each(MODES)(
    "a %s match that everyone has dropped from keeps events and reveals while it hibernates",
    async (mode) => {
      const { sim, players, play, say } = await table(mode, { library });
      await play();
      for (const { link } of players.slice(1)) link.cut(40_000);
      await say("missed");
      await sim.run(500);
      players[0].link.cut(30_000);
      await sim.run(20_000);
      await sim.evict();
      await sim.run(MINUTE_MS);
      expect(players.map(({ heard, rounds }) => [heard, rounds])).toEqual(players.map(() => [["missed"], [1]]));
    },
  );

  test.each(MODES)("the last events of a %s match reach a player who returns after its end", async (mode) => {
    const { sim, players } = await table(mode, { library });
    players[1].link.cut(20_000);
    players[0].match.command("finish").catch(() => {});
    await sim.run(5000);
    await sim.restart();
    await sim.run(MINUTE_MS);
    expect([players[1].match.status, players[1].heard]).toEqual(["ended", ["bye"]]);
  });
});

test("what went into a dead socket before hibernation comes again", async () => {
  const { sim, players, say } = await table("turns");
  const bo = players[1];
  bo.link.stall(10 * MINUTE_MS);
  await say("one");
  await sim.evict();
  await say("two");
  await sim.evict();
  await say("three");
  bo.link.cut();
  await sim.run(11 * MINUTE_MS);
  expect(bo.heard).toEqual(["one", "two", "three"]);
});

test("what backpressure held from a socket comes after hibernation", async () => {
  const { sim, players, say } = await table("turns");
  const [ada, bo] = players;
  bo.link.stall(4000, "up");
  await sim.until(ada.match.command("paint"));
  await say("held");
  await sim.evict();
  expect(bo.heard).toEqual([]);
  await sim.run(10_000);
  await sim.evict();
  await say("next");
  await sim.run(5000);
  expect(bo.heard).toEqual(["held", "next"]);
});

test("a spectator gets what they missed, and nothing that was hidden", async () => {
  const { sim, say, listen } = await table("turns");
  const spectator = listen(await sim.watch());
  spectator.link.cut(5000);
  await say("open");
  await say("hidden", 1);
  await sim.evict();
  await sim.run(20_000);
  expect(spectator.heard).toEqual(["open"]);
});

test("neither a seat's next player nor a reloaded page gets stored events", async () => {
  const { sim, players, say, listen } = await table("turns", { start: "host" });
  const [ada, bo, cy] = players;
  cy.link.cut(10 * MINUTE_MS);
  await say("for Bo", 1);
  await say("open");
  await sim.until(ada.match.kick(bo.match.seat));
  await sim.evict();
  const [dee, cyAgain] = [listen(await sim.join()), listen(await cy.rejoin())];
  await sim.restart();
  await say("new");
  await sim.run(10_000);
  expect([dee.match.seat, dee.heard, cyAgain.heard]).toEqual([1, ["new"], ["new"]]);
});

test("a deploy that changes the events drops the stored ones", async () => {
  const { sim, players, say } = await table("turns");
  players[1].link.cut(10 * MINUTE_MS);
  await say("old");
  await sim.restart(talkRules(current, "turns", { version: 2, events: { said: { n: current.t.bool() } } }));
  await players[0].rejoin();
  await sim.run(1000);
  expect(stored(sim).room.undelivered).toBeUndefined();
});

test("a turn writes one row, and an absent player's events stay within their bound, newest last", async () => {
  const { sim, players, say } = await table("turns");
  const bo = players[1];
  bo.link.cut(5 * MINUTE_MS);
  await sim.run(5000);
  const texts = Array.from({ length: 100 }, (_, turn) => `${turn} `.padEnd(1000, "x"));
  const { rowsWritten } = sim.usage;
  for (const text of [...texts, "y".repeat(80_000)]) await say(text);
  expect(sim.usage.rowsWritten - rowsWritten).toBeLessThanOrEqual(101);
  expect(encodeTree(stored(sim).room.undelivered).length).toBeLessThan(1.05 * MAX_UNDELIVERED_BYTES);
  await sim.run(2000);
  await sim.evict();
  await sim.run(6 * MINUTE_MS);
  expect(bo.heard.length).toBeGreaterThan(60);
  expect(bo.heard).toEqual(texts.slice(-bo.heard.length));
});

test("little is stored while everyone keeps up, though the match hibernates after each turn", async () => {
  const { sim, players, say } = await table("turns");
  for (let turn = 0; turn < 150; turn++) {
    await say("hi");
    await sim.run(500);
    await sim.evict();
  }
  expect(stored(sim).room.undelivered.events.length).toBeLessThan(60);
  expect(players.map(({ heard }) => heard.length)).toEqual([150, 150, 150]);
});

test("the released client gets no more late reveals than it can download in one message", async () => {
  const { sim, players, play } = await table("turns", { library: released });
  const [ada, bo] = players;
  await play();
  await sim.run(1000);
  bo.link.cut(MINUTE_MS);
  for (let round = 0; round < 20; round++) {
    await play([ada], "x".repeat(20_000));
    await sim.run(300);
  }
  const sizes = [];
  bo.link.tap(({ length }) => sizes.push(length));
  // A match that stays in memory holds more than it stores.
  while (sizes.length === 0) await sim.until(ada.match.command("say", { text: "", to: 0 }));
  await sim.run(5000);
  expect(Math.max(...sizes)).toBeLessThan(260 * 1024);
  expect(bo.rounds).toEqual([1, ...ada.rounds.slice(-12)]);
});
