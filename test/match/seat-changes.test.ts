// What a seat's waiting commands and its budget become when its page or its player changes.
import { defineGame, defineRules, t } from "edgetick";
import { expect, test } from "vitest";
import { RecordBudget } from "../../src/match/inputs/record-budget.ts";
import { host } from "./support.ts";

const rules = defineRules(
  defineGame({
    name: "notes",
    mode: "turns",
    seats: { min: 1, max: 2 },
    state: { notes: t.list(t.int(0, 999), 999) },
    commands: { note: { n: t.int(0, 999), text: t.string(90_000).default("") } },
  }),
  { commands: { note: (world, { n }, ctx) => (n === 999 ? ctx.refuse("No.") : void world.notes.push(n)) } },
);
const ignore = () => {};

test("a move that waits on the write budget runs after a reload, before the new page's", async () => {
  const sim = host(rules);
  const ada = await sim.join({ rttMs: 10 });
  for (let n = 0; n < 30; n++) await sim.until(ada.match.command("note", { n }));
  for (const n of [999, 30]) ada.match.command("note", { n }).catch(ignore);
  await sim.run(50);
  expect(sim.world.notes).toHaveLength(30);
  const { match } = await ada.rejoin();
  await sim.until(match.command("note", { n: 31 }));
  expect(sim.world.notes).toEqual(Array.from({ length: 32 }, (_, n) => n));
});

async function overdrawn() {
  const sim = host(rules);
  const ada = await sim.join({ rttMs: 10 });
  await sim.join();
  const seat = sim.object.match.inside.room.seatNumbered(0);
  const text = "x".repeat(90_000);
  while (sim.object.match.inside.recordBudget.allowsAtMs(seat) < sim.now + 10_000)
    await sim.until(ada.match.command("note", { n: 0, text }));
  return { sim, ada };
}

test("a reload drops commands that wait on the replay's budget, so they do not hold up the new page", async () => {
  const { sim, ada } = await overdrawn();
  ada.match.command("note", { n: 1 }).catch(ignore);
  await sim.run(1500);
  const { match } = await ada.rejoin();
  await sim.until(match.command("note", { n: 2 }));
  expect(sim.world.notes.filter(Boolean)).toEqual([2]);
});

test("a newcomer does not wait for the debt of the seat's last player", async () => {
  const { sim, ada } = await overdrawn();
  ada.match.leave();
  await sim.run(1500);
  await sim.evict();
  const { match } = await sim.join({ rttMs: 10 });
  const { now } = sim;
  await sim.until(match.command("note", { n: 1 }));
  expect(match.seat).toBe(0);
  expect(sim.now - now).toBeLessThan(500);
});

test("a debt stays with its player, and the next player gets no new burst", () => {
  const [ada, bo] = ["Ada", "Bo"].map((player) => ({ number: 0, player }));
  const spent = new RecordBudget({});
  spent.spend(ada, 4_100_000, 0);
  const budget = new RecordBudget(spent.toStored(0));
  expect([budget.bytesLeft(ada, 1000), budget.bytesLeft(bo, 1000)]).toEqual([-98_000, 2000]);
});
