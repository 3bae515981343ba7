// Looks inside a simulated match, and speaks to it without a client.
import { defineGame, defineRules, t } from "edgetick";
import { decodeReplay } from "../../src/core/formats/replay-file.ts";
import { decodeMessage, encodeHello, encodePacket } from "../../src/core/protocol/client-codec.ts";
import { checkWriter } from "../../src/core/protocol/lockstep/check-writer.ts";
import { PROTOCOL_VERSION } from "../../src/core/protocol/messages.ts";
import { checkInvariants } from "../../src/match/check-invariants.ts";
import { openStored } from "../../src/match/persistence/opening.ts";
import { Simulator } from "../../src/testing/simulate.ts";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** `simulate`, with the object in reach and its log in `logs`. `origin` makes it a public or a queue's match. */
export function host(rules, options = {}, origin = {}) {
  const logs = [];
  const sim = new Simulator(rules, { log: (line) => logs.push(line), ...options }, origin);
  sim.object.afterEvent = (match) => checkInvariants(match.inside);
  return Object.assign(sim, { logs });
}

/** What a crash at this moment would leave. */
export const stored = (sim) => openStored(sim.object.rules, sim.object.lastSegmentRows, sim.now);

export const segmentsOf = (sim) => decodeReplay(sim.replay());

export const admit = (sim, ...entrants) =>
  sim.object.call((match) =>
    match.admit(
      entrants.map((one) => (typeof one === "string" ? { player: one, name: one } : one)),
      sim.now,
    ),
  );

export function codeOf(work) {
  try {
    work();
  } catch (error) {
    return error.code;
  }
  return "nothing was thrown";
}

/** A socket with no client behind it: it sends only what the test says, and reads nothing unless `reads`. */
export function rawSocket(sim, { reads = false } = {}) {
  const { name, version, layout } = sim.object.rules.game;
  const packet = ({ check, ...parts } = {}) => {
    const blank = { serial: 1, tick: 0, viewLag: 0, receipt: null, inputs: [], commands: [], answered: 0 };
    return encodePacket(layout, { ...blank, ...parts, check: check && checkWriter(check) });
  };
  const far = {
    send(data) {
      if (typeof data === "string") return;
      const { notice, receipt } = decodeMessage(layout, data).header;
      socket.bytesDown += data.length;
      if (notice) socket.notices.push(notice);
      if (reads && receipt !== undefined) sim.clock.at(sim.now, () => socket.send(packet({ receipt })));
    },
    close: (code, reason) => void (socket.closed = { code, reason }),
  };
  const socket = {
    closed: null,
    bytesDown: 0,
    notices: [],
    packet,
    send: (data) => sim.object.receive(far, data),
    close: () => sim.object.closed(far),
    hello(token, changes = {}) {
      const { fingerprint } = layout;
      const hello = { protocol: PROTOCOL_VERSION, game: name, version, fingerprint, token, stream: "raw" };
      socket.send(encodeHello({ ...hello, ...changes }));
      return socket;
    },
  };
  sim.object.open(far);
  return socket;
}

export const TURN_SECONDS = 3600;

/** A turn-based game: two seats take turns to roll a die, with an hour for each turn. */
export function diceRules(gameChanges = {}, changes = {}) {
  const game = defineGame({
    name: "dice",
    mode: "turns",
    seats: { min: 2, max: 2 },
    state: {
      turn: t.seat(),
      rolls: t.list(t.int(0, 6), 500),
      players: t.table({ total: t.int(0, 9999).ownerOnly() }),
    },
    commands: { roll: {}, resign: {} },
    events: { rolled: { face: t.int(0, 6) } },
    timers: { tooSlow: {} },
    ...gameChanges,
  });
  function pass(world, ctx, face) {
    world.rolls.push(face);
    world.turn = 1 - world.turn;
    ctx.emit("rolled", { face });
    ctx.cancel("tooSlow");
    ctx.after(TURN_SECONDS, "tooSlow");
  }
  return defineRules(game, {
    secret: { lastFace: t.int(0, 6) },
    start: (_world, ctx) => ctx.after(TURN_SECONDS, "tooSlow"),
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    commands: {
      roll(world, _command, ctx) {
        if (ctx.seat !== world.turn) return ctx.refuse("It is not your turn.");
        const face = ctx.random.int(1, 6);
        world.players.of(ctx.seat).total += face + ctx.secret.lastFace;
        ctx.secret.lastFace = face;
        pass(world, ctx, face);
      },
      resign: (_world, _command, ctx) => ctx.end({ winner: 1 - ctx.seat, reason: "Resigned." }),
    },
    timers: { tooSlow: (world, _payload, ctx) => pass(world, ctx, 0) },
    ...changes,
  });
}

/** Changes to the rules of tag, by which saying "end" wins the match. */
export const ENDS_ON_REQUEST = {
  commands: {
    say(world, { text }, ctx) {
      world.said.push(text);
      if (text === "end") ctx.end({ winner: ctx.seat, reason: "Said so." });
    },
  },
};
