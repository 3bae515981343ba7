// Each end reads bytes from another player's page.
import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { FIRST_CHANNEL_ID } from "../../../client/peer/links/frames.ts";
import { writeBatch } from "../../../client/peer/play/batch.ts";
import { dialAuthority } from "../../../client/peer/play/dial.ts";
import { servePlayer } from "../../../client/peer/play/serve.ts";
import { WholeMessageWriter } from "../../../client/peer/play/whole-messages.ts";
import { BitReader, BitWriter } from "../../../src/core/codec/bits.ts";
import { readChange } from "../../../src/core/codec/value-change.ts";
import { Stream } from "../../../src/core/math/random.ts";
import { CAPABILITIES } from "../../../src/core/protocol/capabilities.ts";
import { encodeHello } from "../../../src/core/protocol/client-codec.ts";
import { decodeHello, encodeMessage } from "../../../src/core/protocol/server-codec.ts";
import { RIGHT, tagRules } from "../../support/tag.ts";
import { joinDirectly } from "./over-channels.ts";

const NO_CLOCK = { now: () => 0, setTimer: () => () => {} };

/** An end whose channel the test speaks into. */
function loneEnd(makeEnd, rules) {
  const seen = { messages: [], closes: [], problems: [] };
  let listener;
  const channel = {
    bufferedBytes: 0,
    listen: (given) => (listener = given),
    send() {},
    sendDatagram() {},
    close() {},
    refuse: (problem) => seen.problems.push(problem),
  };
  const end = makeEnd(channel, rules, NO_CLOCK, {
    message: (data) => seen.messages.push(data),
    close: (code) => seen.closes.push(code),
  });
  return { ...seen, ...listener, end };
}

function reliableBatch(base, message) {
  const [writer, out] = [new WholeMessageWriter(), new BitWriter()];
  writer.add(message);
  out.bits(0, 8);
  writeBatch(out, { base, last: base + 1, content: writer.encode() });
  return out.finish();
}

function damage(bytes, random, from = 0) {
  const below = (limit) => random.word() % limit;
  const damaged = bytes.slice(0, below(5) ? undefined : from + below(bytes.length - from + 1));
  for (let flips = 1 + below(3); flips > 0; flips--) {
    const at = from + below(bytes.length - from || 1);
    if (below(4)) damaged[at] ^= 1 << below(8);
    else damaged.fill(below(2) * 255, at, at + below(6));
  }
  return damaged;
}

/** Plays for a while with presses and commands, which fills every part of the messages. */
async function play(sim, match, rounds) {
  match.setInput(RIGHT);
  for (let round = 0; round < rounds; round++) {
    match.press("fire");
    match.command("say", { text: round % 3 ? "hello" : "rude" }).catch(() => {});
    await sim.run(100);
    match.view();
  }
}

/** What one end's channel got in a real match. */
async function recording(rules, direction) {
  const sim = simulate(rules);
  const packets = [];
  const player = await joinDirectly(sim, { rttMs: 100, loss: 0.05 }, 1, (from, kind, bytes) => {
    if (from === direction) packets.push([kind, bytes]);
  });
  await play(sim, player.match, 12);
  return packets;
}

test.each([
  ["realtime", "down", dialAuthority],
  ["lockstep", "down", dialAuthority],
  ["realtime", "up", servePlayer],
])("a damaged stream is read or refused, and never throws (%s, %s)", async (mode, direction, makeEnd) => {
  const rules = tagRules({ mode });
  const packets = await recording(rules, direction);
  const random = new Stream([7]);
  let refusals = 0;
  for (let round = 0; round < 120; round++) {
    const lone = loneEnd(makeEnd, rules);
    // The recording acknowledges messages, so they must have been sent.
    for (let count = 0; count < 99; count++) lone.end.send(encodeMessage(rules.game.layout, { notice: {} }, null));
    const first = round === 0 ? Infinity : random.word() % packets.length;
    packets.forEach(([kind, bytes], index) => lone[kind](index < first ? bytes : damage(bytes, random)));
    if (round === 0) expect([lone.problems, lone.messages.length > 20]).toEqual([[], true]);
    expect(lone.problems.length).toBeLessThanOrEqual(1);
    if (lone.problems.length > 0) expect(lone.closes).toEqual([1006]);
    refusals += lone.problems.length;
  }
  expect(refusals).toBeGreaterThan(90);
});

function damageDatagrams(player, direction, seed) {
  const random = new Stream([seed]);
  // Damage to the first bytes hides what lies behind them, so most seeds spare those.
  const from = (bytes) => Math.min(bytes.length, [1, 5, bytes.length - 12][seed % 3]);
  player.intercept(direction, ({ kind, bytes }) =>
    kind === "datagram" && bytes[0] >= FIRST_CHANNEL_ID ? damage(bytes, random, Math.max(1, from(bytes))) : undefined,
  );
}

test.each([{}, { mode: "lockstep" }, { mode: "lockstep", lockstep: { rollback: true } }])(
  "an authority's damaged datagrams throw nothing out of a client, which names it (%j)",
  async (changes) => {
    for (let seed = 1; seed <= 12; seed++) {
      const sim = simulate(tagRules(changes), { seed, log() {} });
      const player = await joinDirectly(sim, { rttMs: 60 }, seed);
      await play(sim, player.match, 4);
      damageDatagrams(player, "down", seed);
      await play(sim, player.match, 10);
      expect(player.refused[0]).toEqual({ from: "authority", problem: expect.stringContaining("cannot be read") });
    }
  },
);

test("a player's damaged datagrams harm nobody else", async () => {
  for (let seed = 1; seed <= 6; seed++) {
    const sim = simulate(tagRules(), { seed });
    const [honest, other] = [await joinDirectly(sim, { rttMs: 60 }), await joinDirectly(sim, { rttMs: 60 })];
    damageDatagrams(other, "up", seed);
    await sim.run(500);
    await play(sim, honest.match, 10);
    await sim.run(300);
    expect([honest.match.status, honest.refused]).toEqual(["playing", []]);
    expect(honest.match.confirmed.players.of(0).ammo).toBe(1e6 - 10);
    expect(other.match.status).not.toBe("playing");
  }
});

const WELCOME = { welcome: { id: "a", epoch: 1, options: {} } };

test.each([
  [{ phase: "playing" }, "not a welcome"],
  [{ ...WELCOME, refusals: 5 }, "refusals"],
  [{ ...WELCOME, roster: [null] }, "roster"],
  [{ ...WELCOME, phase: "closed" }, "phase"],
  [{ ...WELCOME, finishedRounds: [{}] }, "finishedRounds"],
  [{ welcome: null }, "welcome"],
  [5, "not an object"],
])("the notice %j is refused", (notice, problem) => {
  const rules = tagRules({ mode: "lockstep" });
  const lone = loneEnd(dialAuthority, rules);
  lone.message(reliableBatch(0, encodeMessage(rules.game.layout, { notice }, Uint8Array.of(0))));
  expect([lone.messages, lone.closes, lone.problems]).toEqual([[], [1006], [expect.stringContaining(problem)]]);
});

test("the runner never agrees to pieces, and the hello keeps all else", () => {
  const lone = loneEnd(servePlayer, tagRules());
  const hello = { protocol: 1, game: "tag", token: "", stream: "s", resume: [4, 5], capabilities: CAPABILITIES };
  lone.message(reliableBatch(0, encodeHello(hello)));
  const capabilities = CAPABILITIES.filter((name) => name !== "pieces");
  expect(lone.messages.map(decodeHello)).toEqual([{ ...hello, capabilities }]);
});

test.each([
  ["copy", [2 ** 40, 2 ** 40]],
  ["drop", [2 ** 40, 0]],
])("a list's script cannot %s more items than its field holds", (_, numbers) => {
  const { type } = tagRules().game.layout.tables[0].columns.find(({ name }) => name === "said");
  const out = new BitWriter();
  for (const number of numbers) out.unsigned(number);
  out.bits(1, 2);
  expect(() => readChange(new BitReader(out.finish()), type, ["a"])).toThrow("A list is too long.");
});
