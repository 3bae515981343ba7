// What one client's legal traffic can make the server do.
import * as current from "edgetick";
import { describe, expect, test } from "vitest";
import { CLOSE_CODES } from "../../src/core/protocol/close-codes.ts";
import { largeRules } from "../support/large-world.ts";
import { tagRules } from "../support/tag.ts";
import { admit, host, rawSocket } from "./support.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

describe.each(["realtime", "lockstep", "turns"])("in %s mode", (mode) => {
  test("hellos in a loop get 1 MB of whole states a second, while others join at once", async () => {
    const sim = host(largeRules(current, mode, 500));
    await sim.join();
    const [{ token }] = admit(sim, "Loop");
    const sockets = [];
    for (let count = 0; count < 250; count++) {
      sockets.push(rawSocket(sim, { reads: true }).hello(token));
      await sim.run(20);
    }
    expect(sockets.reduce((total, { bytesDown }) => total + bytesDown, 0)).toBeLessThan(7.7e6);
    const { now } = sim;
    await sim.join();
    expect(sim.now - now).toBeLessThan(300);
    await sim.run(600);
    expect(sockets.at(-1).notices[0]).toHaveProperty("welcome");
  });
});

test("a crowd that returns to a large world at once is welcomed over several ticks", async () => {
  const sim = host(largeRules(current, "turns", 2000));
  await sim.join();
  const passes = times(12, (index) => sim.object.call((match) => match.watch(`Fan ${index}`, sim.now)));
  await sim.run(1000);
  const sockets = passes.map(({ token }) => rawSocket(sim, { reads: true }).hello(token));
  const welcomed = () => sockets.filter(({ bytesDown }) => bytesDown > 0).length;
  await sim.run(10);
  expect(welcomed()).toBeLessThan(7);
  await sim.run(1500);
  expect(welcomed()).toBe(12);
});

test("wrong hashes in a loop get 1 MB of repairs a second", async () => {
  const sim = host(largeRules(current, "lockstep", 1500));
  const socket = rawSocket(sim, { reads: true }).hello(admit(sim, "Liar")[0].token);
  for (let count = 0; count < 40; count++) {
    await sim.run(250);
    socket.send(socket.packet({ check: { lastTick: sim.tick, hashes: [1], field: "" } }));
  }
  expect(socket.closed).toBe(null);
  expect(socket.bytesDown).toBeGreaterThan(6e6);
  expect(socket.bytesDown).toBeLessThan(15.2e6);
});

describe("packets that are slow to read", () => {
  const rules = tagRules();
  const { input, commands } = rules.game.layout;
  const FULL = {
    inputs: times(1280, () => ({ tick: 0, values: input.initial, presses: 0, viewLag: 0 })),
    commands: times(1024, () => ({ number: 0, index: 0, payload: commands[0].wire.initial })),
  };

  test.each(Object.keys(FULL))("full of %s use up the rate, which reconnecting does not refill", async (part) => {
    const sim = host(rules);
    const [{ token }] = admit(sim, "Ada");
    let accepted = 0;
    for (let attempt = 0; attempt < 5; attempt++) {
      const socket = rawSocket(sim).hello(token);
      const packet = socket.packet({ [part]: FULL[part] });
      for (socket.send(packet); !socket.closed; socket.send(packet)) accepted++;
      expect(socket.closed.code).toBe(CLOSE_CODES.rate_limited);
    }
    expect(accepted).toBeGreaterThan(5);
    expect(accepted).toBeLessThan(10);
  });
});

test("a command that waits for its seat's budget is not checked again on every tick", async () => {
  const { defineGame, defineRules, t } = current;
  const commands = { put: { text: t.string(100_000) } };
  const game = defineGame({ name: "put", seats: { min: 1, max: 1 }, state: {}, commands });
  const sim = host(defineRules(game, { commands: { put() {} } }));
  const socket = rawSocket(sim, { reads: true }).hello(admit(sim, "Ada")[0].token);
  for (let number = 1; number <= 42; number++) {
    await sim.run(500);
    socket.send(socket.packet({ commands: [{ number, index: 0, payload: ["x".repeat(100_000)] }] }));
  }
  await sim.run(100);
  const inbox = sim.object.match.inside.room.seats[0].commands;
  const waiting = inbox.next;
  let reads = 0;
  waiting.payload = new Proxy(waiting.payload, { get: (payload, key) => (reads++, payload[key]) });
  await sim.run(1000);
  expect([inbox.next === waiting, reads]).toEqual([true, 0]);
});
