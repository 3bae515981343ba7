// Whatever a page sends its anchor or its standby is untrusted.
import { expect, test } from "vitest";
import { sessionOf } from "../../client/session/internals.ts";
import { Stream } from "../../src/core/math/random.ts";
import * as wire from "../../src/core/protocol/peer/anchor-messages.ts";
import { Simulation } from "../../src/core/simulation/simulation.ts";
import { decodeToAnchor } from "../../src/match/anchor/peer-reader.ts";
import { decodeDispatch, encodeDispatch } from "../../src/match/carry/dispatch.ts";
import { encodeDelta } from "../../src/core/protocol/encode-delta.ts";
import { emptyBaseline } from "../../src/core/protocol/delta.ts";
import { RIGHT } from "../support/tag.ts";
import { carriedMatch } from "./support.ts";

const linkOf = ({ match }) => sessionOf(match).link;
const sendRaw = (player, bytes) => linkOf(player).state.socket.send(bytes);
const json = (value) => Uint8Array.of(wire.TO_ANCHOR, ...new TextEncoder().encode(JSON.stringify(value)));

function dispatchOf(player, change = (checkpoint) => checkpoint) {
  const { role, route } = linkOf(player).node;
  return encodeDispatch({
    term: route.term,
    number: 1,
    isFinal: false,
    anchorTick: 0,
    checkpoint: change(role.checkpoint()),
  });
}

async function busyMatch() {
  const match = await carriedMatch(3);
  match.players[1].match.setInput(RIGHT);
  match.players[1].match.press("fire");
  await match.sim.until(match.players[2].match.command("say", { text: "kept" }));
  return match;
}

async function expectOthersPlayOn({ sim, players }, culprit) {
  await sim.run(4000);
  const others = players.filter((one) => one !== culprit);
  await sim.until(others[0].match.command("say", { text: "after" }));
  await sim.run(500);
  for (const { match } of others)
    expect(match).toMatchObject({ status: "playing", confirmed: { said: ["kept", "after"] } });
}

const withState = (change) => (checkpoint) => ({
  ...checkpoint,
  state: { ...checkpoint.state, ...change(checkpoint.state) },
});
const withRow = (table, change) =>
  withState(({ frame }) => ({ frame: frame.with(table, frame[table].with(0, change(frame[table][0]))) }));

test.each([
  ["a value out of range", withRow(1, (row) => row.with(2, -5))],
  ["a text that is too long", withRow(0, (row) => row.with(3, ["x".repeat(81)]))],
  ["an id that was never given out", withState(() => ({ nextId: 1 }))],
  ["an owner who cannot exist", withRow(1, (row) => row.with(1, 99))],
  ["a seat twice in its roster", withState(({ roster }) => ({ roster: [roster[0], roster[0]] }))],
  ["a state of another tick", withState(({ tick }) => ({ tick: tick + 1 }))],
  [
    "a record with a profile",
    (one) => ({ ...one, records: one.records.with(0, [{ elapsed: 1, profiles: [[0, {}]] }, 0]) }),
  ],
  ["no seats", (one) => ({ ...one, room: undefined })],
  [
    "an outcome that rules cannot give",
    (one) => ({ ...one, ending: { result: { outcome: "won", reason: "", ranks: [] }, failure: null } }),
  ],
])("a checkpoint with %s is refused, its sender is named, and the others play on", async (_, change) => {
  const match = await busyMatch();
  const [ada] = match.players;
  for (const piece of wire.encodeCheckpointPieces(dispatchOf(ada, change))) sendRaw(ada, piece);
  await expectOthersPlayOn(match, ada);
  expect(ada.match.error).toMatchObject({ code: "bad_message", message: expect.stringContaining("checkpoint") });
  expect(match.sim.log).toEqual([expect.stringMatching(/^tag: seat 0 was refused: A checkpoint/)]);
});

test("an oversized checkpoint is refused before it is all in memory", async () => {
  const match = await busyMatch();
  const [ada] = match.players;
  for (const piece of wire.encodeCheckpointPieces(new Uint8Array(3_000_000))) sendRaw(ada, piece);
  await expectOthersPlayOn(match, ada);
  expect(ada.match.error.code).toBe("too_large");
});

test("a checkpoint from a player who is not the authority changes nothing", async () => {
  const match = await busyMatch();
  const forged = dispatchOf(
    match.players[0],
    withRow(0, (row) => row.with(2, 999)),
  );
  for (const one of match.players.slice(1))
    for (const piece of wire.encodeCheckpointPieces(forged)) sendRaw(one, piece);
  await match.sim.run(500);
  expect(match.sim.object.simulation.live.expose().objects.shots).toBe(0);
});

test("only the standby can claim the match", async () => {
  const { sim, players } = await busyMatch();
  const { term, placement } = linkOf(players[0]).node.route;
  const other = players.find((_, seat) => ![placement.authority, placement.standby].includes(seat + 1));
  sendRaw(other, json({ type: "claim", term, silent: true }));
  await sim.run(1000);
  expect(sim.object.term).toBe(term);
});

test.each([
  ["an oversized signal", [json({ type: "signal", to: 1, text: "x".repeat(9000) })], "bad_message"],
  ["a huge message", [json({ type: "signal", to: 1, text: "x".repeat(90_000) })], "too_large"],
  ["a signal that is not text", [json({ type: "signal", to: 1, text: {} })], "bad_message"],
  ["a flood of signals", Array(40).fill(json({ type: "signal", to: 99, text: "x".repeat(8000) })), "rate_limited"],
  ["what is not JSON", [Uint8Array.of(wire.TO_ANCHOR, 1, 2)], "bad_message"],
])("%s closes its sender, who is named", async (_, messages, code) => {
  const match = await busyMatch();
  const culprit = match.players[2];
  for (const bytes of messages) sendRaw(culprit, bytes);
  await expectOthersPlayOn(match, culprit);
  expect(culprit.match.error.code).toBe(code);
  expect(match.sim.log).toEqual([expect.stringMatching(/^tag: seat 2 was refused/)]);
});

test("a signal that its receiver cannot read names its sender, and the match goes on", async () => {
  const match = await busyMatch();
  sendRaw(match.players[2], json({ type: "signal", to: 1, text: "nonsense" }));
  await expectOthersPlayOn(match, null);
  expect(match.sim.log[0]).toMatch(/^tag: seat 0 refused what seat 2 sent it/);
});

function mutate(bytes, random) {
  const copy = bytes.slice(0, random.fraction() < 0.1 ? Math.floor(random.fraction() * bytes.length) : undefined);
  for (let flips = 1 + (random.word() >>> 30); flips > 0; flips--)
    copy[Math.floor(random.fraction() * copy.length)] ^= 1 << (random.word() >>> 29);
  return copy;
}

test("a damaged checkpoint is refused, or is one that the rules can run on and clients can be sent", async () => {
  const { sim, players } = await busyMatch();
  const { constants } = sim.object.simulation;
  const { tables } = sim.rules.game.layout;
  const sound = dispatchOf(players[0], (one) => ({
    ...one,
    afterTick: one.state.tick - 3,
    records: one.records.slice(-3),
  }));
  const random = new Stream([15]);
  let taken = 0;
  for (let round = 0; round < 3000; round++) {
    let state;
    try {
      ({ state } = decodeDispatch(sim.rules, mutate(sound, random)).checkpoint);
    } catch (error) {
      expect(error.code).toBe("bad_message");
    }
    if (!state) continue;
    taken++;
    const simulation = new Simulation(sim.rules, constants, state);
    simulation.advance({ elapsed: 1 });
    const { tick, frame } = simulation.state;
    encodeDelta(tables, emptyBaseline(tables.length), tick, frame, frame, true);
  }
  expect(taken).toBeGreaterThan(50);
  expect(taken).toBeLessThan(2000);
});

test("a damaged message to the anchor is refused, or has its type's shape", () => {
  const random = new Stream([16]);
  const samples = [
    { type: "signal", to: 2, text: "1 0 offer" },
    { type: "report", fitness: 2, links: [[1, 20]] },
    { type: "claim", term: 3, silent: true },
  ].map(wire.encodeToAnchor);
  const outcomes = new Set();
  for (let round = 0; round < 3000; round++) {
    try {
      const message = decodeToAnchor(mutate(samples[round % 3], random));
      outcomes.add(message?.type);
      if (message?.type === "report") expect(message.links.flat().every(Number.isInteger)).toBe(true);
    } catch (error) {
      outcomes.add(error.code);
    }
  }
  expect(outcomes).toEqual(new Set(["signal", "report", "claim", undefined, "bad_message"]));
});
