// Nothing that a client sends may throw out of the match, end it, or close any socket but its own.
import { defineGame, defineRules, sealed, t } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { Stream, withConveniences } from "../../src/core/math/random.ts";
import { CLOSE_CODES } from "../../src/core/protocol/close-codes.ts";
import { HELLO, MAX_MESSAGE_BYTES, MAX_PENDING_COMMANDS, PACKET } from "../../src/core/protocol/messages.ts";
import { admit, host, rawSocket } from "./support.ts";

const FIELDS = {
  int: t.int(-3, 1000),
  wide: t.int(0, 2 ** 52),
  fixed: t.fixed(0, 5, 0.1),
  float: t.float(),
  angle: t.angle(),
  kind: t.enum(["a", "b", "c"]),
  text: t.string(4),
  seat: t.seat(),
  ref: t.ref(),
  list: t.list({ on: t.bool() }, 3),
  map: t.map(t.int(0, 2), 2),
  maybe: t.optional(t.int(1, 5)),
};
/** The packed form of a valid value of `FIELDS`. */
const VALID = [7, 2 ** 50, 3, 0.25, 100, 2, "né", 1, 9, [[1]], [["k", 1]], 4];

/** A value that is out of its range makes these rules throw, and so fails the test. */
function strictRules(mode) {
  function take(world, given) {
    const { int, fixed, float, kind, text, maybe, map } = given;
    const fits = int >= -3 && int <= 1000 && fixed <= 5 && Number.isFinite(float) && kind && [...text].length <= 4;
    if (!fits || maybe > 5 || Object.values(map).some((value) => value > 2)) throw new Error(JSON.stringify(given));
    world.last = given;
  }
  const game = defineGame({
    name: "strict",
    mode,
    tickRate: 10,
    seats: { min: 1, max: 4 },
    teams: ["red", "blue"],
    state: { last: FIELDS, ran: t.int(0, 1e9) },
    commands: { put: FIELDS, bid: sealed(FIELDS) },
    ...(mode !== "turns" && {
      input: { all: FIELDS, move: t.stick(), fire: t.press() },
      control(world, { all, move }, ctx) {
        if (move.x ** 2 + move.y ** 2 > 1.000001) throw new Error("The stick is too long.");
        ctx.rewind(ctx.seat);
        take(world, all);
      },
    }),
  });
  return defineRules(game, {
    start: (_world, ctx) => ctx.collect("bid", { seconds: 1 }),
    commands: {
      put(world, given) {
        take(world, given);
        world.ran++;
      },
      bid(world, { revealed }, ctx) {
        for (const { command } of revealed) take(world, command);
        ctx.collect("bid", { seconds: 1 });
      },
    },
  });
}

async function table(mode = "realtime") {
  const rules = strictRules(mode);
  const sim = host(rules);
  const ada = await sim.join();
  const statuses = [];
  ada.match.onStatus((status) => statuses.push(status));
  const [{ token }] = admit(sim, "Mallory");
  let streams = 0;
  const seated = () => rawSocket(sim, { reads: true }).hello(token, { stream: String(streams++) });
  async function expectUnharmed() {
    await sim.run(1000);
    expect([statuses, sim.result, sim.logs]).toEqual([[], null, []]);
    expect(sim.tick - ada.match.tick).toBeLessThan(3);
    expect(verifyReplay(rules, sim.replay())).toEqual({ ok: true, ticks: sim.tick });
  }
  return { sim, token, seated, expectUnharmed };
}

const json = (text) => Uint8Array.of(HELLO, ...new TextEncoder().encode(text));

test.each([
  ["a text frame", "hello", "bad_message"],
  ["an empty frame", new Uint8Array(0), "bad_message"],
  ["an unknown first byte", Uint8Array.of(9, 9, 9), "bad_message"],
  ["a packet of zeros", new Uint8Array(999).fill(PACKET, 0, 1), "bad_message"],
  ["a hello that is null", json("null"), "bad_message"],
  ["a hello that is not JSON", json("{"), "bad_message"],
  ["a hello of the wrong shape", json('{"protocol":1,"token":{},"stream":[]}'), "bad_message"],
  ["an oversized frame", new Uint8Array(MAX_MESSAGE_BYTES + 1), "too_large"],
  ["an oversized text", "x".repeat(MAX_MESSAGE_BYTES + 1), "too_large"],
])("%s closes only its sender, before or after its hello", async (_, frame, reason) => {
  const { sim, seated, expectUnharmed } = await table();
  for (const socket of [rawSocket(sim), seated()]) {
    socket.send(frame);
    expect(socket.closed).toEqual({ code: CLOSE_CODES[reason], reason: expect.stringMatching(/\w+ \w+/) });
  }
  await expectUnharmed();
});

function fullPacket(socket, mode, tick, number) {
  return socket.packet({
    tick,
    inputs: mode === "turns" ? [] : [{ tick, values: [VALID, [600, 800]], presses: 1, viewLag: 2 }],
    commands: [
      { number, index: 0, payload: VALID },
      { number: number + 1, index: 1, payload: [Math.ceil(tick / 10), "ab", number % 2 ? VALID : null] },
      { number: number + 2, index: 2, payload: [number % 5, 0] },
    ],
    answered: number - 1,
  });
}

test("every truncation of a good packet closes its sender, and none of it counts", async () => {
  const { sim, seated, expectUnharmed } = await table();
  const whole = fullPacket(seated(), "realtime", 1, 1);
  for (let length = 1; length < whole.length; length++) {
    const socket = seated();
    socket.send(whole.slice(0, length));
    expect(socket.closed.code).toBe(CLOSE_CODES.bad_message);
  }
  await expectUnharmed();
  expect(sim.world.ran).toBe(0);
  seated().send(whole);
  await sim.run(200);
  expect(sim.world.ran).toBe(1);
});

test.each(["realtime", "lockstep", "turns"])("random and mutated frames harm nobody in %s mode", async (mode) => {
  const { sim, seated, expectUnharmed } = await table(mode);
  const stream = new Stream([mode.length]);
  const random = withConveniences(() => stream.fraction());
  const codes = new Set();
  let socket = seated();
  for (let round = 0; round < 600; round++) {
    let frame = fullPacket(socket, mode, sim.tick + 1, 1 + 3 * round);
    if (round % 8 === 0) frame = Uint8Array.from({ length: random.int(2, 60) }, () => stream.word()).fill(PACKET, 0, 1);
    for (let flips = random.int(1, 4); flips > 0; flips--)
      frame[random.int(1, frame.length - 1)] ^= 1 << random.int(0, 7);
    socket.send(frame);
    await sim.run(40);
    if (!socket.closed) continue;
    codes.add(socket.closed.code);
    socket = seated();
  }
  expect([...codes]).toEqual([CLOSE_CODES.bad_message]);
  // Many frames must have got past the decoder, or this would say little about what lies behind it.
  expect(sim.world.ran).toBeGreaterThan(50);
  await expectUnharmed();
});

test.each(["realtime", "lockstep"])("well-formed packets of extreme numbers harm nobody in %s mode", async (mode) => {
  const { seated, sim, expectUnharmed } = await table(mode);
  for (const extreme of [0, 2 ** 31, 2 ** 32, 2 ** 47, 2 ** 51]) {
    for (const float of [NaN, Infinity, -0, 1e308]) {
      const socket = seated();
      const all = VALID.with(3, float)
        .with(1, extreme * 4)
        .with(8, extreme);
      const inputs = [0, extreme].map((tick) => ({
        tick,
        values: [all, [1047, 1047]],
        presses: 1,
        viewLag: extreme / 16,
      }));
      const commands = [{ number: extreme + 1, index: 0, payload: all }];
      const check = { lastTick: extreme, hashes: [1, 2], field: "" };
      socket.send(socket.packet({ tick: extreme, viewLag: extreme / 16, inputs, commands, answered: extreme, check }));
      await sim.run(1200);
      expect(socket.closed).toBeNull();
    }
  }
  await expectUnharmed();
});

test.each([
  ["small packets", (socket) => socket.packet()],
  ["large packets", (socket) => socket.packet({ check: { lastTick: 0, hashes: [], field: "x".repeat(100_000) } })],
  ["commands", (socket, number) => socket.packet({ commands: batch(number * 100) })],
])("a flood of %s closes only its sender", async (_, frameFor) => {
  const { seated, expectUnharmed } = await table();
  const socket = seated();
  for (let sent = 0; sent < 2000 && !socket.closed; sent++) socket.send(frameFor(socket, sent));
  expect(socket.closed.code).toBe(CLOSE_CODES.rate_limited);
  await expectUnharmed();
});

function batch(after, payload = VALID) {
  return Array.from({ length: 100 }, (_, place) => ({ number: after + place + 1, index: 0, payload }));
}

test("refusals that a client never confirms are bounded in number and in size", async () => {
  const { sim, seated, expectUnharmed } = await table();
  const socket = seated();
  const invalid = VALID.with(10, [["k".repeat(1000), 3]]);
  for (let sent = 0; sent <= MAX_PENDING_COMMANDS; sent += 100) {
    socket.send(socket.packet({ commands: batch(sent, invalid) }));
    await sim.run(1000);
  }
  expect(socket.notices.find(({ refusals }) => refusals).refusals[0][1]).toBe("bad_command");
  expect(socket.closed.code).toBe(CLOSE_CODES.rate_limited);
  expect(sim.storedBytes).toBeLessThan(600_000);
  await expectUnharmed();
});

test("guessing receipts closes the guesser", async () => {
  const { seated, expectUnharmed } = await table();
  const socket = seated();
  for (let receipt = 0; receipt < 20; receipt++) socket.send(socket.packet({ receipt }));
  expect(socket.closed.code).toBe(CLOSE_CODES.bad_message);
  await expectUnharmed();
});

test("a spectator's inputs and commands do nothing", async () => {
  const { sim, expectUnharmed } = await table();
  const socket = rawSocket(sim, { reads: true }).hello(sim.object.call((match) => match.watch("Eve", sim.now)).token);
  socket.send(fullPacket(socket, "realtime", sim.tick + 1, 1));
  await expectUnharmed();
  expect([socket.notices[0].phase, sim.world.ran]).toEqual(["playing", 0]);
});
