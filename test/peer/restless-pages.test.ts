// No player can keep a match moving.
import { expect, test } from "vitest";
import { sessionOf } from "../../client/session/internals.ts";
import { encodeToAnchor } from "../../src/core/protocol/peer/anchor-messages.ts";
import { brawl } from "./mesh/games.ts";
import { carriedRules, watchSnapshots, watchedSim } from "./support.ts";

test.each([
  ["recalls every mesh", brawl({ tickRate: 5 }), { type: "lost", cause: "room" }],
  ["claims the match and gives it up again", carriedRules({ tickRate: 5 }), { type: "claim", silent: false }],
])("a player who %s soon moves it only twice in 10 s", async (_, rules, message) => {
  const sim = watchedSim(rules);
  const [, bo] = [await sim.join({ rttMs: 20 }), await sim.join({ rttMs: 20 })];
  const { link } = sessionOf(bo.match);
  const terms = [];
  for (let step = 0; step < 200; step++) {
    await sim.run(250);
    terms.push(link.node.route.term);
    if (message.type === "claim") link.node.resign();
    link.state.socket.send(encodeToAnchor({ ...message, term: terms.at(-1) }));
  }
  expect(terms[120]).toBeGreaterThan(8);
  expect(terms.at(-1) - terms[120]).toBeLessThanOrEqual(6);
  await sim.until(bo.match.command("say", { text: "still playing" }));
});

test("a move does not wait for the write budget, so a run of them pauses a mesh only briefly each time", async () => {
  const sim = watchedSim(brawl({ tickRate: 10 }));
  const [ada, bo] = [await sim.join({ rttMs: 80 }), await sim.join({ rttMs: 80 })];
  await sim.run(3000);
  const watched = watchSnapshots(sim, ada);
  for (let step = 0; step < 12; step++) {
    await sim.until(bo.match.setReady(step % 2 === 0));
    await sim.run(500);
  }
  expect(sim.object.term).toBeGreaterThan(12);
  expect(watched.longestGapMs).toBeLessThan(500);
});
