import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { RIGHT, tagRules } from "../support/tag.ts";
import { MINUTE_MS, diceRules, host } from "./support.ts";

const GAME = { tickRate: 10, teams: ["red", "blue"], seats: { min: 2, max: 4 } };
const botRules = (bots, gameChanges = {}) => tagRules({ ...GAME, ...gameChanges }, { bot: () => RIGHT, bots });
const botSeats = ({ match }) => match.roster.filter(({ bot }) => bot).map(({ seat }) => seat);

test("someone alone gets bots after a wait, on even teams, and the replay needs no bot rule", async () => {
  const sim = host(botRules({ fillTo: 4, afterSeconds: 5 }));
  const ada = await sim.join();
  await sim.run(4500);
  expect([ada.match.status, botSeats(ada)]).toEqual(["waiting", []]);
  await sim.run(2000);
  expect([ada.match.status, botSeats(ada)]).toEqual(["playing", [1, 2, 3]]);
  expect(ada.match.roster.map(({ team }) => team)).toEqual(["red", "blue", "red", "blue"]);
  expect(sim.world.players.of(3).x).toBeGreaterThan(300);
  expect(verifyReplay(tagRules(GAME), sim.replay()).ok).toBe(true);
});

test.each([3, 4])("with %i seats filled, a bot gives way to a person, and returns when they leave", async (fillTo) => {
  const sim = host(botRules({ fillTo, afterSeconds: 0 }));
  const ada = await sim.join();
  await sim.run(1000);
  const bea = await sim.join();
  await sim.run(500);
  expect([ada.match.roster.length, botSeats(ada).length]).toEqual([fillTo, fillTo - 2]);
  expect(ada.match.roster.find(({ seat }) => seat === bea.match.seat)).toMatchObject({ team: "blue", bot: false });
  expect(sim.world.players.of(bea.match.seat).x).toBe(100);
  bea.match.leave();
  await sim.run(500);
  expect([ada.match.roster.length, botSeats(ada).length]).toEqual([fillTo, fillTo - 1]);
});

test("in a host's room, bots fill in only when the host starts", async () => {
  const sim = host(botRules({ afterSeconds: 0 }, { start: "host" }));
  const ada = await sim.join();
  await sim.run(MINUTE_MS);
  expect(botSeats(ada)).toEqual([]);
  await sim.until(ada.match.start());
  await sim.run(500);
  expect([ada.match.status, botSeats(ada)]).toEqual(["playing", [1]]);
});

test("a bot takes over a seat that stays dropped, not one that reloads, and hands it back", async () => {
  const sim = host(botRules({}));
  const [ada, bea] = [await sim.join(), await sim.join()];
  bea.link.cut(1000);
  await sim.run(5000);
  expect(sim.world.players.of(1).x).toBe(100);
  bea.link.cut(6000);
  await sim.run(5000);
  expect(botSeats(ada)).toEqual([1]);
  await sim.run(3000);
  const { x } = sim.world.players.of(1);
  await sim.run(1000);
  expect(x).toBeGreaterThan(500);
  expect([botSeats(ada), bea.match.status, sim.world.players.of(1).x]).toEqual([[], "playing", x]);
});

test("with takeOver off, a dropped seat stands still", async () => {
  const sim = host(botRules({ takeOver: false }));
  const [ada, bea] = [await sim.join(), await sim.join()];
  bea.link.cut(10_000);
  await sim.run(8000);
  expect([botSeats(ada), sim.world.players.of(1).x]).toEqual([[], 100]);
});

test("bots alone keep no match alive", async () => {
  const sim = host(botRules({ fillTo: 4, afterSeconds: 0 }));
  const ada = await sim.join();
  await sim.run(1000);
  ada.match.leave();
  await sim.run(200);
  const { tick } = sim;
  await sim.run(2 * MINUTE_MS);
  expect([sim.tick, sim.result.outcome]).toEqual([tick, "abandoned"]);
});

test("a turn-based bot whose every move is refused lets the match sleep", async () => {
  const sim = host(diceRules({}, { bot: (_world, ctx) => ctx.command("roll"), bots: { afterSeconds: 0 } }));
  const ada = await sim.join();
  await sim.run(1000);
  await sim.until(ada.match.command("roll"));
  await sim.run(MINUTE_MS);
  expect([ada.match.confirmed.rolls.length, sim.object.match]).toEqual([2, null]);
});

test("where nobody can join late, bots fill in as play starts", async () => {
  const sim = host(botRules({ fillTo: 4 }, { seats: { min: 2, max: 4, dropIn: false } }));
  const [ada] = [await sim.join(), await sim.join()];
  await sim.run(500);
  expect([ada.match.status, botSeats(ada)]).toEqual(["playing", [2, 3]]);
});
