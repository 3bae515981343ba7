// A mesh by itself, with no anchor to take the match back.
import { describe, expect, test } from "vitest";
import { MAX_HELD_BYTES } from "../../../src/match/mesh/limits.ts";
import { decodeDatagram, decodeRuns, encodeDatagram, encodeRuns } from "../../../client/peer/mesh/mesh-codec.ts";
import { NO_MOVE, decodePart, encodePart } from "../../../client/peer/mesh/part-codec.ts";
import { Stream } from "../../../src/core/math/random.ts";
import { encodeChunk } from "../../../src/core/formats/segment.ts";
import { brawl, playerOf } from "./games.ts";
import { altered, meshTable } from "./table.ts";

const ROUGH = { peerRttMs: 40, jitterMs: 20, loss: 0.1, reordering: 0.1, duplicates: 0.1 };

/** Loses what one member sends to another, while `isCut` says so. */
const cutting = (isCut: (from: number, to: number) => boolean) => (from, to, channel) =>
  altered(channel, { sendDatagram: (bytes) => isCut(from, to) || channel.sendDatagram(bytes) });

function settled(promise: Promise<unknown>) {
  const outcome = { value: "pending" };
  promise.then(
    () => (outcome.value = "answered"),
    (error) => (outcome.value = error.code),
  );
  return outcome;
}

describe("inputs and commands", () => {
  test.each([
    ["plain", {}],
    ["rollback", { rollback: true }],
    ["strict", { strictMs: 200 }],
  ])("in %s lockstep on a rough network, each runs once and every page has the same records", async (_, lockstep) => {
    const { sim, pages, troubles } = await meshTable(brawl({ lockstep }), { spectators: 1, link: ROUGH });
    const players = pages.slice(0, 3);
    const answers: Promise<unknown>[] = [];
    let events = 0;
    pages[0].match.on("shot", () => events++);
    for (let round = 0; round < 20; round++) {
      for (const { match } of players) {
        match.press("fire");
        answers.push(match.command("say", { text: "x".repeat(round % 5 ? 1 : 3000) }));
      }
      await sim.run(70);
    }
    await sim.until(Promise.all(answers));
    await sim.run(500);
    for (const { match } of pages)
      for (const player of match.confirmed.players)
        expect(player).toMatchObject({ shots: 20, said: 20, letters: 12_016 });
    expect(events).toBe(60);
    const logs = pages.map(({ member }) => member.checkpoint().records);
    const length = Math.min(...logs.map((log) => log.length));
    for (const log of logs) expect(encodeChunk(log.slice(0, length))).toEqual(encodeChunk(logs[0].slice(0, length)));
    expect(troubles()).toEqual([]);
  });

  test("with rollback a player's own press shows at once, and is never taken back", async () => {
    const { sim, pages } = await meshTable(brawl({ lockstep: { rollback: true } }), { link: { peerRttMs: 200 } });
    const { match } = pages[0];
    await sim.run(1000);
    match.press("fire");
    await sim.run(80);
    expect(playerOf(match.confirmed, 0).shots).toBe(0);
    for (let frame = 0; frame < 30; frame++) {
      expect(playerOf(match.view(), 0).shots).toBe(1);
      await sim.run(16);
    }
  });

  test("a refused command is refused with its reason, and the others forget that once it is heard", async () => {
    const { sim, pages } = await meshTable(brawl());
    await expect(sim.until(pages[1].match.command("deny"))).rejects.toMatchObject({ code: "refused", message: "No." });
    const refusals = () => pages[0].member.checkpoint().room.participants[1].refusals;
    expect(refusals()).toEqual([[1, "refused", "No."]]);
    await sim.until(pages[1].match.command("say", { text: "" }));
    expect(refusals()).toEqual([]);
  });

  test("a command is not answered until another page has run it", async () => {
    let isCut = false;
    const { sim, pages } = await meshTable(brawl(), { players: 2, tamper: cutting((from) => isCut && from === 1) });
    isCut = true;
    const answer = settled(pages[0].match.command("say", { text: "" }));
    await sim.run(1500);
    expect([playerOf(pages[0].match.confirmed, 0).said, answer.value]).toEqual([1, "pending"]);
    isCut = false;
    await sim.run(1500);
    expect([playerOf(pages[1].match.confirmed, 0).said, answer.value]).toEqual([1, "answered"]);
  });

  test("a Session that connects again while its command is on the way does not double it", async () => {
    const { sim, pages } = await meshTable(brawl(), { link: { peerRttMs: 200 } });
    const [page] = pages;
    const answer = page.match.command("say", { text: "" });
    await sim.run(50);
    page.end = page.member.connect(page.listener);
    page.listener.open();
    await sim.until(answer);
    await sim.run(500);
    expect(playerOf(pages[1].match.confirmed, 0).said).toBe(1);
  });

  test("two players who cannot hear each other play on through a third, large commands and all", async () => {
    let isCut = false;
    const isApart = (from, to) => isCut && from + to === 4;
    const tamper = (from, to, channel) =>
      altered(channel, {
        send: (bytes) => isApart(from, to) || channel.send(bytes),
        sendDatagram: (bytes) => isApart(from, to) || channel.sendDatagram(bytes),
      });
    const { sim, pages, troubles } = await meshTable(brawl(), { tamper });
    isCut = true;
    pages[0].match.press("fire");
    await sim.until(pages[0].match.command("say", { text: "x".repeat(5000) }));
    await sim.run(3000);
    expect(playerOf(pages[2].match.confirmed, 0)).toMatchObject({ shots: 1, letters: 5000 });
    expect(troubles()).toEqual([]);
  });
});

describe("sealed commands", () => {
  test("nobody reveals until every player has fixed the same hashes", async () => {
    let isCut = false;
    const { sim, pages } = await meshTable(brawl(), { tamper: cutting((_, to) => isCut && to === 3) });
    const round = () => pages[0].member.simulation.state.rounds[0];
    await sim.until(pages[0].match.command("deal"));
    isCut = true;
    for (const { match } of pages) void match.command("play", { hand: 1 });
    await sim.run(800);
    expect(round()).toMatchObject({ revealing: true, reveals: [] });
    isCut = false;
    await sim.run(1000);
    for (const { match } of pages) expect(match.confirmed).toMatchObject({ rounds: 1, hands: 3, faults: 0 });
  });
});

describe("bots", () => {
  test("one member plays them, so they need not be deterministic, and none gives a command twice", async () => {
    let calls = 0;
    const bot = (world, ctx) => {
      const me = playerOf(world, ctx.seat);
      if (me && me.said < 3 && ctx.tick > 150) ctx.command("say", { text: "" });
      if (ctx.collecting.includes("play")) ctx.command("play", { hand: calls % 3 });
      return { move: calls++ % 2 };
    };
    const rules = brawl({ hooks: { bot, bots: { fillTo: 4, afterSeconds: 1 } } });
    const { sim, pages, troubles } = await meshTable(rules, { players: 2, link: { peerRttMs: 150 } });
    await sim.until(pages[1].match.command("deal"));
    for (const { match } of pages) void match.command("play", { hand: 1 });
    await sim.run(4000);
    expect(pages[1].match.confirmed).toMatchObject({ rounds: 1, hands: 4, faults: 0 });
    expect([2, 3].map((seat) => playerOf(pages[1].match.confirmed, seat).said)).toEqual([3, 3]);
    expect(playerOf(pages[1].match.confirmed, 3).x).toBeGreaterThan(20);
    expect(troubles()).toEqual([]);
  });
});

describe("trouble", () => {
  test.each([
    ["a room command", (match) => match.setLocked(true), "room", 1],
    ["ctx.kick", (match) => match.command("expel", { seat: 2 }), "room", 3],
    ["the end", (match) => match.command("finish"), "ended", 3],
  ])("%s is left to the anchor", async (_, act, kind, reporters) => {
    const { sim, pages, troubles } = await meshTable(brawl());
    const answer = settled(act(pages[0].match));
    await sim.run(500);
    expect(troubles()).toEqual(Array.from({ length: reporters }, () => ({ kind })));
    expect([answer.value, ...pages.map(({ match }) => match.status)]).toEqual([
      "pending",
      "playing",
      "playing",
      "playing",
    ]);
  });

  test("a page whose rules differ is found within a few ticks", async () => {
    const odd = brawl({ hooks: { step: (world, ctx) => void (world.rounds += Number(ctx.tick === 150)) } });
    const { sim, pages } = await meshTable(brawl(), { rulesOf: (peer) => (peer === 3 ? odd : undefined) });
    await sim.run(2000);
    expect(pages[0].troubles).toEqual([{ kind: "differs", peer: 3 }]);
    expect(pages[0].logs).toEqual([expect.stringMatching(/seat 2: .* by tick 15[0-3]\./)]);
  });

  test("a silent player is named after a second, and nobody's memory grows meanwhile", async () => {
    const { sim, pages } = await meshTable(brawl());
    pages[2].member.stop();
    await sim.run(900);
    expect(pages[0].troubles).toEqual([]);
    await sim.run(2100);
    expect(pages[0].troubles).toEqual([{ kind: "silent", peer: 3 }]);
    const { heldBytes } = pages[0].member;
    await sim.run(4000);
    expect(pages[0].member.heldBytes).toBe(heldBytes);
  });

  test("a spectator who stops reading is sent nothing more, and holds nobody up", async () => {
    let [isFull, sent] = [false, 0];
    const tamper = (_, to, channel) =>
      to < 3
        ? channel
        : altered(channel, {
            get bufferedBytes() {
              return isFull ? 1e6 : 0;
            },
            send: () => sent++,
            sendDatagram: (bytes) => (isFull ? sent++ : channel.sendDatagram(bytes)),
          });
    const { sim, pages } = await meshTable(brawl(), { players: 2, spectators: 1, tamper });
    isFull = true;
    await sim.until(pages[0].match.command("say", { text: "x".repeat(50_000) }));
    await sim.run(4000);
    expect([sent, pages[0].troubles]).toEqual([0, []]);
    expect(pages[0].member.heldBytes).toBeLessThan(1000);
  });
});

describe("what another page sends", () => {
  const rules = brawl();
  const { layout } = rules.game;
  const say = (number, text) => ({
    number,
    index: layout.commands.findIndex(({ name }) => name === "say"),
    payload: [text],
  });
  const part = encodePart(layout, [{ ...NO_MOVE, values: [1], presses: 1, commands: [say(1, "hello")] }]);
  const runs = [{ author: 1, firstTick: 200, parts: [part, part] }];
  const status = {
    sentAtMs: 5,
    gapMs: -3,
    originMs: 1,
    confirmedTick: 199,
    digest: new Uint8Array(12),
    completeTicks: [200, 201],
  };

  test.each([
    ["part", part, (bytes) => decodePart(layout, bytes, 1)],
    ["datagram", encodeDatagram(status, runs), (bytes) => decodeDatagram(bytes, 2)],
    ["message", encodeRuns(runs), (bytes) => decodeRuns(bytes, 2)],
  ])("a damaged %s is read or refused as bad_message", (_, sound, decode) => {
    const random = new Stream([7]);
    const codes = new Set<string>();
    for (let attempt = 0; attempt < 3000; attempt++) {
      const bytes = sound.slice(0, attempt % 5 ? sound.length : random.word() % sound.length);
      for (let flips = 1 + (attempt % 4); flips > 0; flips--) bytes[random.word() % bytes.length]! ^= random.word();
      try {
        decode(bytes);
        codes.add("read");
      } catch (error) {
        codes.add(error.code);
      }
    }
    expect(codes).toEqual(new Set(["read", "bad_message"]));
  });

  test.each([0.6, -0.6, 127.9])("a clock's fraction of a millisecond, as in %d, is rounded", (ms) => {
    const given = { ...status, sentAtMs: Math.abs(ms), gapMs: ms, originMs: -ms };
    const rounded = { sentAtMs: Math.round(Math.abs(ms)), gapMs: Math.round(ms), originMs: Math.round(-ms) };
    expect(decodeDatagram(encodeDatagram(given, runs), 2)).toEqual({ status: { ...status, ...rounded }, runs });
  });

  test("datagrams that are damaged on their way stop the mesh or are harmless, and nothing throws", async () => {
    for (let seed = 1; seed <= 6; seed++) {
      const random = new Stream([seed]);
      let damages = false;
      const damage = (bytes) => bytes.map((byte) => (damages && random.word() % 300 === 0 ? random.word() : byte));
      const tamper = (from, _, channel) =>
        from === 2 ? altered(channel, { sendDatagram: (bytes) => channel.sendDatagram(damage(bytes)) }) : channel;
      const { sim, pages } = await meshTable(rules, { players: 2, seed, tamper });
      damages = true;
      await sim.run(3000);
      expect(pages[0].troubles.at(-1)).toEqual({ kind: "differs", peer: 2 });
    }
  });

  test("a player who sends parts far ahead of the ticks is refused before they fill memory", async () => {
    let channel;
    const { sim, rig, pages } = await meshTable(rules, {
      players: 2,
      tamper: (from, _, one) => (from === 2 ? (channel = one) : one),
    });
    const large = encodePart(layout, [
      { ...NO_MOVE, commands: [1, 2, 3].map((number) => say(number, "x".repeat(50_000))) },
    ]);
    const firstTick = pages[0].match.tick + 30;
    for (let count = 0; count < 40; count++)
      channel.send(encodeRuns([{ author: 1, firstTick: firstTick + count, parts: [large] }]));
    await sim.run(900);
    expect(rig.pages[0]!.refused).toEqual([{ from: 2, problem: expect.stringContaining("recent parts take over") }]);
    expect(pages[0].member.heldBytes).toBeLessThan(MAX_HELD_BYTES + 1000);
  });

  test("a spectator who sends parts is refused, and the players play on", async () => {
    let channel;
    const tamper = (from, to, one) => (from === 3 && to === 1 ? (channel = one) : one);
    const { sim, rig, pages } = await meshTable(rules, { players: 2, spectators: 1, tamper });
    channel.send(encodeRuns([{ author: 1, firstTick: pages[0].match.tick + 10, parts: [part] }]));
    await sim.run(2000);
    expect(rig.pages[0]!.refused).toEqual([{ from: 3, problem: expect.stringContaining("A spectator sent parts") }]);
    expect([playerOf(pages[0].match.confirmed, 1).shots, pages[0].troubles]).toEqual([0, []]);
  });
});
