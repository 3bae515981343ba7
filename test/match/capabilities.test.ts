import { expect, test } from "vitest";
import { CAPABILITIES, agreeOn } from "../../src/core/protocol/capabilities.ts";
import { CLOSE_CODES } from "../../src/core/protocol/close-codes.ts";
import { admit, diceRules, host, rawSocket } from "./support.ts";

async function greet(changes) {
  const sim = host(diceRules());
  const socket = rawSocket(sim, { reads: true }).hello(admit(sim, "Ada")[0].token, changes);
  await sim.run(100);
  const welcomes = () => socket.notices.flatMap(({ welcome }) => welcome ?? []);
  return { sim, socket, welcomes };
}

test("two ends agree on the names that both have", () => {
  expect(agreeOn(["later", "b", "a", "b"], ["a", "b", "c"])).toEqual(["a", "b"]);
});

test("a hello of plain protocol 1 gets a welcome of plain protocol 1", async () => {
  const { welcomes } = await greet({});
  expect(welcomes().map(Object.keys)).toEqual([["id", "epoch", "options"]]);
});

test("a later client is told what this server speaks, and the agreement outlasts hibernation", async () => {
  const { sim, welcomes } = await greet({ capabilities: ["from a later release", ...CAPABILITIES] });
  await sim.evict();
  await sim.join();
  expect(welcomes().map(({ capabilities }) => capabilities)).toEqual([CAPABILITIES, CAPABILITIES]);
});

test.each([["all"], [[1]], [null], [{}]])("capabilities of %j are refused, with the reason", async (capabilities) => {
  const { socket } = await greet({ capabilities });
  expect(socket.closed).toEqual({ code: CLOSE_CODES.bad_message, reason: expect.stringContaining("list of names") });
});
