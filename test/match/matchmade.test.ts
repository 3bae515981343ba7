// A match as its Lobby knows it: one that a queue made, or one that is listed.
import { expect, test } from "vitest";
import { tagRules } from "../support/tag.ts";
import { ENDS_ON_REQUEST, MINUTE_MS, admit, codeOf, host, stored } from "./support.ts";

const GAME = { tickRate: 5, start: "host", teams: ["red", "blue"], seats: { min: 2, max: 8 } };

/** The simulator's players are "Player 1" and so on, so its joins take up these seats in order. */
function matched(count, changes = {}) {
  const sim = host(tagRules(GAME, changes), {}, { queue: { name: "ranked", seats: count, rated: true } });
  admit(sim, ...Array.from({ length: count }, (_, place) => `Player ${place + 1}`));
  return sim;
}

test("a queue's match starts by itself once everyone has connected, and takes no more than its seats", async () => {
  const sim = matched(3);
  const [ada] = [await sim.join(), await sim.join()];
  await sim.run(5000);
  expect(ada.match.status).toBe("waiting");
  await sim.join();
  await sim.run(100);
  expect([ada.match.status, codeOf(() => admit(sim, "Di"))]).toEqual(["playing", "full"]);
});

test("the others start without a no-show, whose seat is then offered for backfill", async () => {
  const sim = matched(4);
  const [ada] = [await sim.join(), await sim.join(), await sim.join()];
  await sim.run(21_000);
  expect([ada.match.status, ada.match.roster.length]).toEqual(["playing", 3]);
  expect(sim.neighbours.listing).toMatchObject({
    phase: "playing",
    openSeats: 1,
    openSeatsByTeam: { red: 0, blue: 1 },
  });
});

test("if too few come, they are told no_show, nothing is rated, and the listing clears", async () => {
  const sim = matched(2);
  const ada = await sim.join();
  await sim.run(21_000);
  expect(ada.match.result).toMatchObject({ outcome: "abandoned", reason: "no_show" });
  expect([sim.neighbours.reports, sim.neighbours.listing.openSeats]).toEqual([[], 0]);
  await sim.run(2 * MINUTE_MS);
  expect(sim.storedBytes).toBe(0);
});

test("if nobody comes, the match is never offered for backfill, and ends as a no_show", async () => {
  const sim = matched(2);
  await sim.run(21_000);
  expect(sim.neighbours.listing).toMatchObject({ players: 0, openSeats: 0 });
  await sim.run(MINUTE_MS);
  expect(sim.result.reason).toBe("no_show");
});

test("a bot stands in for a no-show, even if the one who came is reloading at that moment", async () => {
  const sim = matched(2, { bot: () => undefined });
  const ada = await sim.join();
  await sim.run(19_500);
  ada.link.cut(1000);
  await sim.run(4000);
  expect([ada.match.status, ada.match.roster.map(({ bot }) => bot)]).toEqual(["playing", [false, true]]);
});

test("nobody can kick, lock or change team in a queue's match", async () => {
  const sim = matched(3);
  const [{ match }] = [await sim.join(), await sim.join()];
  await expect(sim.until(match.kick(1))).rejects.toMatchObject({ code: "forbidden" });
  await expect(sim.until(match.setLocked(true))).rejects.toMatchObject({ code: "forbidden" });
  await expect(sim.until(match.setTeam("blue"))).rejects.toThrow("The teams are fixed.");
});

test("a rated match that everyone abandons is reported, but not rated", async () => {
  const sim = matched(2);
  for (const { match } of [await sim.join(), await sim.join()]) match.leave();
  await sim.run(2 * MINUTE_MS);
  expect(sim.neighbours.reports).toMatchObject([
    { outcome: "abandoned", rated: false, players: [{ rank: null }, { rank: null }] },
  ]);
});

test("a listing follows its match, with revisions that rise across a restart", async () => {
  const sim = host(tagRules(GAME, ENDS_ON_REQUEST), {}, { public: true });
  let revision = -1;
  async function expectListing(parts) {
    await sim.run(1000);
    expect(sim.neighbours.listing).toMatchObject(parts);
    expect(sim.neighbours.listing.revision).toBeGreaterThan(revision);
    revision = sim.neighbours.listing.revision;
  }
  const ada = await sim.join({ name: "Ada" });
  await expectListing({ phase: "waiting", players: 1, openSeats: 7, hostName: "Ada" });
  await sim.join();
  await expectListing({ players: 2, openSeatsByTeam: { red: 3, blue: 3 } });
  await sim.restart();
  await sim.until(ada.match.setLocked(true));
  await expectListing({ openSeats: 0 });
  await sim.until(Promise.all([ada.match.setLocked(false), ada.match.start()]));
  await expectListing({ phase: "playing", openSeats: 6 });
  await sim.until(ada.match.command("say", { text: "end" }));
  await expectListing({ phase: "ended", openSeats: 0 });
  expect(stored(sim).room.ended).not.toBeNull();
});

test("an open match renews its listing about once a minute, asleep or not, and a deserted one closes it", async () => {
  const sim = host(tagRules(GAME), {}, { public: true });
  const ada = await sim.join();
  for (let minute = 0; minute < 4; minute++) {
    sim.neighbours.listing = null;
    await sim.run(MINUTE_MS + 100);
    expect(sim.neighbours.listing.openSeats).toBe(7);
  }
  ada.link.cut(Infinity);
  await sim.run(100);
  expect(sim.neighbours.listing.openSeats).toBe(0);
});

test("a private match is never listed", async () => {
  const sim = host(tagRules(GAME));
  await sim.join();
  await sim.run(2 * MINUTE_MS);
  expect(sim.neighbours.listing).toBeNull();
});

test.each([
  [4, 16_000, [false, false, false, false]],
  [1, 31_000, [false, true]],
])("a rematch that nobody can join late waits for those who may ask, of whom %i come", async (count, ms, bots) => {
  const rules = tagRules({ tickRate: 5, seats: { min: 2, max: 4, dropIn: false } }, { bot: () => undefined });
  const sim = host(rules, {}, { expected: 4 });
  const { match } = await sim.join();
  await sim.run(15_000);
  for (let index = 1; index < count; index++) {
    expect(match.status).toBe("waiting");
    await sim.join();
  }
  await sim.run(ms - sim.now);
  expect([match.status, match.roster.map(({ bot }) => bot)]).toEqual(["playing", bots]);
});
