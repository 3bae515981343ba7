// A match that cannot leave the edge still plays, so only the Worker's log can tell its author why.
import { defineGame, defineRules, t } from "edgetick";
import { expect, test } from "vitest";
import { carriedRules, watchedSim } from "./support.ts";

const notice = (reason) => [expect.stringMatching(`^\\w+: a match plays on the edge, because ${reason}`)];
const TOPOLOGIES = { player: carriedRules(), mesh: carriedRules({ mode: "lockstep" }, { topology: "mesh" }) };

test("a page that forgot edgetick/peer is named, once", async () => {
  const sim = watchedSim();
  await sim.join();
  await sim.run(1000);
  for (let count = 0; count < 2; count++) await sim.join({ definition: sim.rules.game });
  await sim.run(3000);
  expect(sim.log).toEqual(notice("seat 1 cannot link to other pages. Use createPeerClient, from edgetick/peer"));
});

test.each(Object.keys(TOPOLOGIES))("%s: a page with no direct link is named after 10 s, once", async (topology) => {
  const sim = watchedSim(TOPOLOGIES[topology]);
  for (const direct of [true, false, true]) await sim.join({ direct });
  await sim.run(9000);
  expect(sim.log).toEqual([]);
  await sim.run(20_000);
  expect(sim.log).toEqual(notice("seat 1 has no direct link to seat 0. .* iceServers"));
});

test("slow links, hidden tabs and a waiting room are not logged", async () => {
  const sim = watchedSim(carriedRules({ start: "host" }));
  const players = [await sim.join({ rttMs: 600 }), await sim.join({ rttMs: 600 })];
  const plain = await sim.join({ definition: sim.rules.game });
  plain.match.leave();
  await sim.until(players[0].match.start());
  await sim.run(6000);
  expect(players[0].match.topology.kind).toBe("player");
  for (const player of players) player.setTabHidden(true);
  await sim.run(15_000);
  expect([players[0].match.topology.kind, sim.log]).toEqual(["edge", []]);
});

test("a state that is too large is logged with its size", async () => {
  const game = defineGame({ name: "big", seats: { min: 1, max: 2 }, state: { text: t.string(300_000) } });
  const setup = (world) => void (world.text = "x".repeat(300_000));
  const sim = watchedSim(defineRules(game, { topology: "player", setup }));
  await sim.join();
  await sim.run(2000);
  expect(sim.log).toEqual(notice("its state takes 30\\d{4} bytes, and a page carries at most 262144"));
});

test("a crowd is logged", async () => {
  const game = defineGame({ name: "crowd", tickRate: 5, seats: { min: 33, max: 33 }, state: {} });
  const sim = watchedSim(defineRules(game, { topology: "player" }));
  for (let seat = 0; seat < 33; seat++) await sim.join({ direct: false });
  await sim.run(500);
  expect(sim.log).toEqual(notice("over 32 people are connected"));
});
