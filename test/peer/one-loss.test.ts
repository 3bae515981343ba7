// An answered command survives the loss of one page, whatever else is going on at that moment.
import { expect, test } from "vitest";
import { brawl, playerOf } from "./mesh/games.ts";
import { carriedMatch, expectReplayVerifies, watchedSim } from "./support.ts";

/** Four players, and a command that only the authority in seat 0 and its standby in seat 1 have. */
async function matchWithAnswer() {
  const { sim, players } = await carriedMatch(4);
  await sim.until(players[3].match.command("say", { text: "kept" }));
  return { sim, players };
}

async function expectKept(sim, { match }) {
  await sim.run(12_000);
  expect(match).toMatchObject({ status: "playing", confirmed: { said: ["kept"] } });
  expectReplayVerifies(sim);
}

test("the authority vanishes while the anchor is choosing a fitter standby", async () => {
  const { sim, players } = await matchWithAnswer();
  players[0].crash();
  players[1].setTabHidden(true);
  await expectKept(sim, players[3]);
});

test("a standby that is replaced makes way for the next", async () => {
  const { sim, players } = await matchWithAnswer();
  players[1].setTabHidden(true);
  await sim.run(1000);
  players[0].crash();
  await sim.run(2000);
  expect(players[3].match).toMatchObject({ topology: { kind: "player", seat: 2 }, confirmed: { said: ["kept"] } });
});

test("a standby that has claimed the match from a living authority vanishes before it hears the answer", async () => {
  const { sim, players } = await matchWithAnswer();
  players[0].link.rttMs = 300;
  players[0].link.peerRttMs = 80;
  players[0].setTabHidden(true);
  await sim.run(90);
  players[1].crash();
  await expectKept(sim, players[3]);
});

test.each([0, 250, 500, 750])(
  "the authority vanishes with every other tab hidden, and writes slow (%i)",
  async (ms) => {
    const { sim, players } = await carriedMatch(3);
    for (const one of players.slice(1)) one.setTabHidden(true);
    await sim.run(1000 + ms);
    await sim.until(players[0].match.command("say", { text: "kept" }));
    sim.faults.writeMs = 900;
    players[0].crash();
    await expectKept(sim, players[2]);
  },
);

test("the authority vanishes, and the recall takes longer to store than pages have to answer it", async () => {
  const { sim, players } = await matchWithAnswer();
  players[0].link.stallSockets(60_000);
  sim.faults.writeMs = 2100;
  sim.object.call(({ inside }) => inside.anchor.recall(0, sim.now));
  await sim.run(5000);
  sim.faults.writeMs = 0;
  await expectKept(sim, players[3]);
});

test("a mesh player vanishes, and the anchor would hibernate between the others' last checkpoints", async () => {
  const sim = watchedSim(brawl());
  const players = [await sim.join({ rttMs: 20 }), await sim.join({ rttMs: 20 }), await sim.join({ rttMs: 20 })];
  await sim.run(3000);
  expect(players[0].match.topology).toEqual({ kind: "mesh" });
  await sim.until(players[0].match.command("say", { text: "kept" }));
  players[2].crash();
  sim.object.call(({ inside }) => inside.anchor.recall(0, sim.now));
  await sim.run(200);
  if (sim.object.canHibernate) sim.object.hibernate();
  await sim.run(5000);
  expect(playerOf(players[1].match.confirmed, 0).said).toBe(1);
});

test("the standby vanishes while the authority is still finding its way back to an anchor that crashed", async () => {
  const { sim, players } = await matchWithAnswer();
  players[0].link.stallSockets(4000);
  await sim.restart();
  await sim.run(1000);
  players[1].crash();
  sim.object.call(({ inside }) => inside.anchor.recall(0, sim.now));
  await expectKept(sim, players[3]);
});
