// Large worlds and floods of events, over a link of 400 kbit/s.
import * as current from "edgetick";
import { describe, expect, test } from "vitest";
import { CLOSE_CODES } from "../../src/core/protocol/close-codes.ts";
import { MAX_PIECED_BYTES, MORE_PIECES, PIECE_BYTES } from "../../src/core/protocol/messages.ts";
import * as released from "../fixtures/release-1/client.js";
import { admit, host, rawSocket } from "../match/support.ts";
import { largeRules } from "../support/large-world.ts";

const SLOW = { rttMs: 150, trace: { up: [30], down: [30] } };
const MODES = ["realtime", "lockstep", "turns"];

function watchStatus({ match }) {
  const statuses = [];
  match.onStatus((status) => statuses.push(status));
  return statuses;
}

describe.each(MODES)("in %s mode", (mode) => {
  test("megabytes of state arrive once, and their player then keeps up", async () => {
    const pages = mode === "turns" ? 4000 : 2000;
    const sim = host(largeRules(current, mode, pages));
    const fast = await sim.join();
    const slow = await sim.join(SLOW);
    const statuses = watchStatus(slow);
    expect(sim.now).toBeGreaterThan(20 * pages);
    await sim.until(slow.match.command("say", { text: "here" }));
    await sim.run(5000);
    expect([slow.match.confirmed.said, fast.match.confirmed.said, statuses, sim.logs]).toEqual([1, 1, [], []]);
    expect(sim.tick - slow.match.tick).toBeLessThan(5);
    expect(slow.link.bytesDown).toBeLessThan(1050 * pages);
    expect([...slow.match.confirmed.pages].at(-1).text).toBe([...sim.world.pages].at(-1).text);
  });

  test("a change of 1 MB arrives with no reconnection", async () => {
    const sim = host(largeRules(current, mode, 0));
    const slow = await sim.join(SLOW);
    const statuses = watchStatus(slow);
    await sim.until(slow.match.command("grow", { pages: 1000 }));
    await sim.run(3000);
    expect([slow.match.confirmed.pages.size, statuses, sim.logs]).toEqual([1000, [], []]);
  });

  test.each([
    ["today's", current],
    ["the released", released],
  ])("%s client stays near the present during a flood of chat, and hears all again after it", async (_, library) => {
    const sim = host(largeRules(current, mode, 0));
    const loud = await sim.join({ rttMs: 50 });
    if (library.openMatch) sim.openMatch = library.openMatch;
    const slow = await sim.join({ ...SLOW, definition: largeRules(library, mode, 0) });
    const statuses = watchStatus(slow);
    const [heard, heardByLoud, counts] = [[], [], []];
    slow.match.on("said", ({ text }) => heard.push(text));
    loud.match.on("said", ({ text }) => heardByLoud.push(text));
    for (let second = 0; second < 40; second++) {
      for (let line = 0; line < 90; line++) void loud.match.command("say", { text: `${second} ${line} `.padEnd(1000) });
      await sim.run(1000);
      counts.push(sim.world.said);
      expect(slow.match.confirmed.said).toBeGreaterThanOrEqual(counts.at(-15) ?? 0);
    }
    await sim.run(12_000);
    await sim.until(loud.match.command("say", { text: "last" }));
    await sim.run(1500);
    expect([heard.at(-1), slow.match.confirmed.said, statuses, sim.logs]).toEqual(["last", 3601, [], []]);
    expect([new Set(heard).size, heardByLoud.length]).toEqual([heard.length, 3601]);
  });
});

test("a download that is cut long after the join's deadline starts again", async () => {
  const sim = host(largeRules(current, "turns", 1500));
  const open = sim.openMatch;
  let socket;
  sim.openMatch = (definition, pass, environment, services) => {
    const spied = { ...environment, connect: (listener) => (socket = environment.connect(listener)) };
    return open(definition, pass, spied, services);
  };
  sim.clock.at(sim.now + 25_000, () => socket.close());
  const slow = await sim.join(SLOW);
  expect(slow.match.confirmed.pages.size).toBe(1500);
  expect(slow.link.bytesDown).toBeGreaterThan(2.5e6);
});

test("a join over a link too slow for even one piece fails, and does not blame the server", async () => {
  const sim = host(largeRules(current, "turns", 100));
  const trickle = { trace: { up: [30], down: [1000] } };
  const error = await sim.join(trickle).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "unreachable", message: expect.stringContaining("network too slow") });
  expect(error.message).not.toContain("server");
});

test("a match that leaves memory during a download lets it finish", async () => {
  const sim = host(largeRules(current, "turns", 1500));
  sim.clock.at(5000, () => sim.object.hibernate());
  const slow = await sim.join(SLOW);
  const statuses = watchStatus(slow);
  await sim.until(slow.match.command("say", { text: "here" }));
  expect([slow.match.confirmed.said, statuses]).toEqual([1, []]);
});

test("a client drops a socket whose pieces never end", async () => {
  const sim = host(largeRules(current, "turns", 0));
  const open = sim.openMatch;
  let listener;
  sim.openMatch = (definition, pass, environment, services) => {
    const connect = (given) => environment.connect((listener = given));
    return open(definition, pass, { ...environment, connect }, services);
  };
  const { match } = await sim.join({ rttMs: 50 });
  const piece = new Uint8Array(4 + PIECE_BYTES).fill(MORE_PIECES, 1);
  for (let bytes = 0; bytes < MAX_PIECED_BYTES; bytes += PIECE_BYTES) listener.message(piece);
  expect(match.status).toBe("playing");
  listener.message(piece);
  expect(match.status).toBe("reconnecting");
});

test("a guess at a piece's receipt closes the socket", async () => {
  const sim = host(largeRules(current, "turns", 0));
  const socket = rawSocket(sim).hello(admit(sim, "Ada")[0].token);
  socket.send(Uint8Array.of(0, MORE_PIECES, 1, 2));
  expect(socket.closed.code).toBe(CLOSE_CODES.bad_message);
});

test("a burst of events that fills the window does not stop a turn-based match's messages", async () => {
  const sim = host(largeRules(current, "turns", 0));
  sim.openMatch = released.openMatch;
  const { match } = await sim.join({ definition: largeRules(released, "turns", 0) });
  let heard = 0;
  match.on("said", () => heard++);
  await sim.until(match.command("shout", { times: 2000 }));
  await sim.until(match.command("say", { text: "after" }));
  expect(heard).toBe(2001);
});

test("in turns mode, a long download does not leave a player's countdown behind", async () => {
  const sim = host(largeRules(current, "turns", 200));
  const ada = await sim.join();
  const bo = await sim.join(SLOW);
  expect(sim.now).toBeGreaterThan(2000);
  await sim.run(500);
  expect(Math.abs(ada.match.time - bo.match.time)).toBeLessThan(0.2);
});
