// The result screen, and the match that follows it.
import { expect, test } from "vitest";
import { tagRules } from "../support/tag.ts";
import { ENDS_ON_REQUEST, MINUTE_MS, admit, codeOf, host } from "./support.ts";

const column = ({ match }, name) => match.roster.map((entry) => entry[name]);
const ask = (sim, player, code = "NEXT") => sim.object.call((match) => match.rematch(player, code, sim.now));

async function ended(game = {}) {
  const sim = host(tagRules({ tickRate: 5, seats: { min: 3, max: 3 }, ...game }, ENDS_ON_REQUEST));
  const players = [await sim.join(), await sim.join(), await sim.join()];
  const watcher = await sim.watch();
  await sim.until(players[0].match.command("say", { text: "end" }));
  await sim.run(1000);
  return { sim, players, watcher };
}

function successor(game) {
  const rules = tagRules({ tickRate: 5, ...game }, { bot: () => undefined });
  return host(rules, {}, { expected: 2, heldFor: ["Player 1", "Player 2"] });
}

test("the result screen shows who leaves, who returns, and whose link dies without a word", async () => {
  const { sim, players } = await ended();
  await sim.run(20_000);
  players[1].match.leave();
  await sim.run(500);
  expect(column(players[0], "connected")).toEqual([true, false, true]);
  await players[1].rejoin();
  await sim.run(500);
  expect(column(players[0], "connected")).toEqual([true, true, true]);
  players[2].link.stall(10 * MINUTE_MS);
  await sim.run(95_000);
  // An ended match does not wake to look for dead links, and finds them at its next event.
  ask(sim, "Player 1");
  await sim.run(500);
  expect(column(players[0], "connected")).toEqual([true, true, false]);
});

test("seats are held for a player who is reloading, and not for one who has left", async () => {
  const { sim, players } = await ended();
  players[1].match.disconnect();
  players[2].match.leave();
  await sim.run(1000);
  expect(ask(sim, "Player 1").heldFor).toEqual(["Player 1", "Player 2"]);
  await sim.run(10_000);
  expect(ask(sim, "Player 1").heldFor).toEqual(["Player 1"]);
});

test("a spectator may reload the result and ask first, and gets the players' code with no seat and no replay", async () => {
  const { sim, watcher } = await ended();
  const { match } = await watcher.rejoin();
  expect(ask(sim, "Spectator 4", "FIRST")).toMatchObject({ code: "FIRST", entrant: null, expected: 3 });
  await sim.run(100);
  await sim.restart();
  expect([match.result.reason, ask(sim, "Player 1").code]).toEqual(["Said so.", "FIRST"]);
  await expect(match.replay()).rejects.toMatchObject({ code: "forbidden" });
});

test("a rematch that a spectator opened is still there for its players, whose 30 s begin with the first", async () => {
  const sim = successor({ seats: { min: 2, max: 2, dropIn: false } });
  await sim.run(5 * MINUTE_MS);
  const { match } = await sim.join();
  await sim.run(29_000);
  expect(match.status).toBe("waiting");
});

test.each([
  ["auto", true],
  ["auto", false],
  ["host", true],
  ["host", false],
])("the first to ask cannot shut the other out (start: %s, dropIn: %s)", async (start, dropIn) => {
  const sim = successor({ start, seats: { min: 2, max: 2, dropIn } });
  const first = await sim.join();
  await sim.until(first.match.start());
  expect(codeOf(() => admit(sim, "Stranger"))).toBe("full");
  await sim.until(first.match.setLocked(true));
  await sim.run(28_000);
  expect(first.match.status).toBe("waiting");
  await sim.join();
  await sim.run(500);
  expect([first.match.status, column(first, "bot")]).toEqual(["playing", [false, false]]);
});

test("after 30 s, the start that the host asked for goes ahead with a bot", async () => {
  const sim = successor({ start: "host", seats: { min: 2, max: 2, dropIn: false } });
  const first = await sim.join();
  await sim.until(first.match.start());
  await sim.run(31_000);
  expect([first.match.status, column(first, "bot")]).toEqual(["playing", [false, true]]);
});
