// Giving up a seat, and going away without giving it up.
import { expect, test, vi } from "vitest";
import { sessionOf } from "../../client/session/internals.ts";
import { tagRules } from "../support/tag.ts";
import { DAY_MS, MINUTE_MS, diceRules, host } from "./support.ts";

async function table() {
  const sim = host(diceRules());
  const [ada, bo] = [await sim.join({ rttMs: 80 }), await sim.join({ rttMs: 80 })];
  await sim.run(1000);
  return { sim, ada, bo };
}

test("a turn-based player who leaves while the link is down gives up the seat when it is back", async () => {
  const { sim, ada, bo } = await table();
  ada.link.cut(3000);
  await sim.run(500);
  ada.match.leave();
  expect(ada.match.status).toBe("closed");
  await sim.run(6000);
  expect([ada.match.status, bo.match.roster.map(({ seat }) => seat)]).toEqual(["closed", [1]]);
});

/** Makes the open socket lose everything from now on, with no close event, as when a phone changes network. */
function killSilently({ match }) {
  const { socket } = sessionOf(match).link.state;
  socket.send = socket.close = () => {};
}

test("a turn-based player who leaves on a link that has died unnoticed gives up the seat", async () => {
  const { sim, ada, bo } = await table();
  killSilently(ada);
  ada.match.leave();
  expect(ada.match.status).toBe("closed");
  await sim.run(2500);
  expect(bo.match.roster.map(({ seat }) => seat)).toEqual([1]);
});

test.each([0, 5000])("a leave that is lost as the link breaks for %i ms is sent again", async (offlineMs) => {
  const { sim, ada, bo } = await table();
  ada.match.leave();
  ada.link.cut(offlineMs);
  await sim.run(offlineMs + 1500);
  expect(bo.match.roster.map(({ seat }) => seat)).toEqual([1]);
});

test.each(["realtime", "lockstep"])("a leave on a dead link frees a seat in a %s waiting room", async (mode) => {
  const sim = host(tagRules({ mode, start: "host" }));
  const [ada, bo] = [await sim.join({ rttMs: 80 }), await sim.join({ rttMs: 80 })];
  killSilently(ada);
  ada.match.leave();
  await sim.run(2500);
  expect(bo.match.roster.map(({ seat }) => seat)).toEqual([1]);
});

test("a leave that is answered opens no other socket", async () => {
  const { sim, ada, bo } = await table();
  const connect = vi.spyOn(sessionOf(ada.match).environment, "connect");
  ada.match.leave();
  await sim.run(MINUTE_MS);
  expect([connect.mock.calls.length, bo.match.roster.length]).toEqual([0, 1]);
});

test("a leave that was only slow is harmless when it is sent again, even to a player who has come back", async () => {
  const { sim, ada, bo } = await table();
  ada.link.stall(3000);
  ada.match.leave();
  await sim.run(3200);
  const { match } = await ada.rejoin();
  await sim.run(MINUTE_MS);
  expect([match.status, bo.match.roster.length]).toEqual(["playing", 2]);
});

test("an attempt to leave stops after a while, and never takes the seat from a page that has since returned to it", async () => {
  const { sim, ada, bo } = await table();
  ada.link.cut(3000);
  bo.link.cut(MINUTE_MS);
  await sim.run(500);
  for (const { match } of [ada, bo]) match.leave();
  const { match } = await ada.rejoin();
  await sim.run(2 * MINUTE_MS);
  expect([match.status, match.roster.length]).toEqual(["playing", 2]);
});

test("disconnect closes the client and keeps the seat", async () => {
  const { sim, ada, bo } = await table();
  ada.match.disconnect();
  await sim.run(DAY_MS);
  expect([ada.match.status, ada.match.error, bo.match.roster[0].connected]).toEqual(["closed", null, false]);
  expect((await ada.rejoin()).match.seat).toBe(0);
});

test("a rule can tell a departure in play from a change of team in the waiting room", async () => {
  const leave = (_world, ctx) => ctx.started && ctx.end({ reason: "Forfeit." });
  const sim = host(tagRules({ teams: ["red", "blue"], start: "host" }, { leave }));
  const [ada, bo] = [await sim.join(), await sim.join()];
  await sim.until(bo.match.setTeam("red"));
  await sim.until(ada.match.start());
  await sim.run(500);
  expect(sim.result).toBeNull();
  bo.match.leave();
  await sim.run(500);
  expect(sim.result.reason).toBe("Forfeit.");
});

test("a move that is made just before disconnecting is still sent", async () => {
  const { sim, ada } = await table();
  ada.match.command("roll").catch(() => {});
  ada.match.disconnect();
  await sim.run(1000);
  expect(sim.world.rolls).toHaveLength(1);
});

test("a command that is issued just before leaving runs even with no grace period", async () => {
  const sim = host(tagRules({}, { graceSeconds: 0 }));
  const [ada] = [await sim.join(), await sim.join()];
  await sim.run(1010);
  ada.match.command("say", { text: "bye" }).catch(() => {});
  ada.match.leave();
  await sim.run(1000);
  expect([sim.world.said, sim.world.players.size]).toEqual([["bye"], 1]);
});

test("a spectator who leaves while offline can watch again", async () => {
  const { sim } = await table();
  const eve = await sim.watch();
  eve.link.cut(3000);
  await sim.run(500);
  eve.match.leave();
  const { match } = await eve.rejoin();
  await sim.run(10_000);
  expect(match.status).toBe("playing");
});

test("a match that stops ticking as its last player leaves keeps an alarm, so a crash cannot strand it", async () => {
  for (let delayMs = 0; delayMs < 250; delayMs += 25) {
    const sim = host(tagRules({ mode: "lockstep" }));
    const ada = await sim.join();
    await sim.run(1000 + delayMs);
    sim.faults.writeMs = 40;
    ada.match.leave();
    for (let elapsedMs = 0; elapsedMs < 1500; elapsedMs += 5) {
      await sim.run(5);
      expect(sim.object.alarmAtMs).not.toBeNull();
    }
  }
});

test.each([
  ["turns mode", diceRules()],
  ["a waiting room", tagRules({ start: "host" })],
])("in %s, a leave whose write is lost in a crash is sent again", async (_mode, rules) => {
  const sim = host(rules);
  const [ada, bo] = [await sim.join({ rttMs: 80 }), await sim.join({ rttMs: 80 })];
  await sim.run(1000);
  sim.faults.writeMs = 500;
  ada.match.leave();
  await sim.run(300);
  sim.object.crash();
  await sim.run(5000);
  expect(bo.match.roster.map(({ seat }) => seat)).toEqual([1]);
});

test("a page that leaves while a deploy makes it out of date still gives up its seat", async () => {
  const sim = host(tagRules({ start: "host" }));
  const ada = await sim.join({ rttMs: 80 });
  ada.link.cut(3000);
  ada.match.leave();
  await sim.restart(tagRules({ start: "host", version: 2 }));
  await sim.run(6000);
  expect(sim.object.call(({ inside }) => inside.room.people)).toEqual([]);
});

test("a match that is left while its Lobby is down tells the Lobby once it is back", async () => {
  const sim = host(diceRules(), {}, { public: true });
  const players = [await sim.join(), await sim.join()];
  await sim.run(1000);
  sim.neighbours.lostListings = 4;
  for (const { match } of players) match.disconnect();
  await sim.run(1000);
  expect(sim.neighbours.listing.deserted).toBeUndefined();
  await sim.run(5 * MINUTE_MS);
  expect([sim.neighbours.listing.deserted, sim.neighbours.lostListings]).toEqual([true, 0]);
});
