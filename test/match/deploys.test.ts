import { defineGame, defineRules, t } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { plain, tagRules } from "../support/tag.ts";
import { DAY_MS, MINUTE_MS, admit, codeOf, diceRules, host } from "./support.ts";

const count = () => t.int(0, 1e6);

function shop(gameChanges = {}, changes = {}) {
  const game = defineGame({
    name: "shop",
    tickRate: 10,
    seats: { min: 1, max: 4 },
    options: { tax: t.int(0, 9).default(1) },
    state: {
      gold: count(),
      motto: t.string(20),
      stalls: t.table({
        kind: t.enum(["fish", "fruit"]),
        at: { x: t.fixed(0, 99, 0.5) },
        stock: t.list({ price: count() }, 9),
      }),
    },
    timers: { rent: { due: count() } },
    ...gameChanges,
  });
  return defineRules(game, {
    secret: { safe: count() },
    setup(world, ctx) {
      Object.assign(world, { gold: 50, motto: "Fresh" });
      ctx.secret.safe = 77;
      ctx.after(10, "rent", { due: 5 });
    },
    join(world, ctx) {
      world.stalls.spawn({ kind: "fruit", at: { x: 2.5 }, stock: [{ price: 3 }] }, { owner: ctx.seat });
    },
    timers: { rent: (world, { due }) => void (world.gold -= due) },
    ...changes,
  });
}

async function openShop() {
  const sim = host(shop(), { options: { tax: 4 } });
  const ada = await sim.join();
  await sim.run(4500);
  return { sim, ada };
}

const RESHAPED = {
  options: { music: t.bool().default(true), tax: t.int(0, 9) },
  state: {
    stalls: t.table({
      stock: t.list({ fresh: t.bool().default(true), price: count() }, 9),
      at: { y: t.int(0, 9).default(8), x: t.fixed(0, 99, 0.125) },
      kind: t.enum(["bread", "fruit", "fish"]),
    }),
    carts: t.table({ load: count() }),
    gold: count(),
    level: t.int(1, 9).default(3),
  },
  timers: { fair: {}, rent: { late: t.bool(), due: count() } },
};

test("added, removed and reordered fields open by name, with defaults", async () => {
  const { sim, ada } = await openShop();
  await sim.restart(shop(RESHAPED));
  const { match } = await ada.rejoin();
  expect(plain(match.confirmed)).toEqual({
    gold: 50,
    level: 3,
    carts: [],
    stalls: [{ id: 1, owner: 0, kind: "fruit", at: { x: 2.5, y: 8 }, stock: [{ fresh: true, price: 3 }] }],
  });
  expect([match.seat, match.options, sim.secret.safe]).toEqual([0, { music: true, tax: 4 }, 77]);
});

test("a timer keeps its payload and its time across a change of timers and tick rate", async () => {
  const { sim, ada } = await openShop();
  await sim.restart(shop({ ...RESHAPED, tickRate: 25 }));
  const { match } = await ada.rejoin();
  await sim.run((9.8 - match.time) * 1000);
  expect(sim.world.gold).toBe(50);
  await sim.run(400);
  expect(sim.world.gold).toBe(45);
});

test("a page with the old definition gets a final update_needed, and keeps its seat for the reload", async () => {
  const { sim, ada } = await openShop();
  await sim.restart(shop({ version: 2 }));
  await sim.run(2000);
  expect(ada.match).toMatchObject({ status: "closed", error: { code: "update_needed" } });
  const { messagesIn } = sim.usage;
  await sim.run(10_000);
  expect(sim.usage.messagesIn).toBe(messagesIn);
  expect((await ada.rejoin()).match.confirmed.stalls.of(0).id).toBe(1);
});

test("a deploy that changes only the rules needs no new page", async () => {
  const { sim, ada } = await openShop();
  await sim.restart(shop({}, { step: (world) => void (world.gold += 1) }));
  await sim.run(2000);
  expect(ada.match.status).toBe("playing");
  expect(ada.match.confirmed.gold).toBeGreaterThan(60);
});

const RETYPED = { version: 2, state: { gold: t.string(20), motto: t.string(20) } };

test("migrate gets the old match, and its work counts once through later restarts", async () => {
  const { sim, ada } = await openShop();
  const migrate = (world, old) => {
    world.gold = `${old.world.gold} of v${old.version}`;
    world.motto += ` ${old.world.stalls[0].kind} ${old.secret.safe}`;
  };
  const next = shop(RETYPED, { migrate });
  await sim.restart(next);
  sim.faults.failedWrites = 1;
  const { match } = await ada.rejoin();
  await sim.restart();
  await sim.run(2000);
  expect(plain(match.confirmed)).toEqual({ gold: "50 of v1", motto: "Fresh fruit 77" });
  expect(verifyReplay([shop(), next], sim.replay()).ok).toBe(true);
});

function throwing() {
  throw new Error("Not yet.");
}

test.each([
  ["a field of another type", shop(RETYPED), /gold: its stored value does not fit.*Add a migrate rule/],
  ["a migrate that throws", shop(RETYPED, { migrate: throwing }), /in migrate\(\).*Not yet/],
  ["a migrate for another version", shop(RETYPED, { migrate: (_, old) => old.version }), /gold:.*migrate did nothing/],
  ["new teams", shop({ teams: ["red", "blue"] }), /its players have no teams/],
  ["a table that became a list", shop({ state: { stalls: t.list(count(), 9) } }), /stalls: it was a table/],
  ["a field that became a table", shop({ state: { gold: t.table({ coins: count() }) } }), /gold: it was not a table/],
  ["a list that became an object", shop({ state: { stalls: t.table({ stock: { price: count() } }) } }), /stock.price/],
  ["a number that became two objects", shop({ state: { gold: { own: { coins: count() } } } }), /gold.own.coins/],
])("a match that cannot be opened for %s says why, and opens again after a rollback", async (_, next, reason) => {
  const { sim, ada } = await openShop();
  await sim.restart(next);
  const rows = new Map(sim.object.rows);
  await sim.run(20_000);
  expect(ada.match.error).toMatchObject({ code: "cannot_open", message: expect.stringMatching(reason) });
  expect(sim.logs[0]).toMatch(reason);
  expect(codeOf(() => admit(sim, "Bea"))).toBe("cannot_open");
  await sim.run(DAY_MS / 4);
  expect(sim.object.rows).toEqual(rows);
  await sim.restart(shop());
  expect((await ada.rejoin()).match.confirmed.motto).toBe("Fresh");
});

test.each([
  ["damaged", (row) => (row[40] ^= 1), /corrupt/],
  ["newer", (row) => row[4]++, /format version 3, which is newer/],
])("a %s stored match is refused with the reason, and kept", async (_, spoil, reason) => {
  const { sim, ada } = await openShop();
  await sim.restart();
  const { storedBytes } = sim;
  spoil([...sim.object.rows.values()][0]);
  await sim.run(MINUTE_MS);
  expect(ada.match.error).toMatchObject({ code: "cannot_open", message: expect.stringMatching(reason) });
  expect(sim.storedBytes).toBe(storedBytes);
});

test("a new field may have a name that every object inherits", async () => {
  const { sim, ada } = await openShop();
  await sim.restart(shop({ state: { gold: count(), constructor: count().default(4) } }));
  expect(plain((await ada.rejoin()).match.confirmed)).toEqual({ gold: 50, constructor: 4 });
});

test("a deploy that changes only a limit runs migrate, and fits the secret too", async () => {
  const { sim, ada } = await openShop();
  const migrate = (world, old) => void (world.gold = old.secret.safe);
  await sim.restart(shop({}, { secret: { safe: t.int(0, 9) }, migrate }));
  await sim.run(3000);
  expect([ada.match.confirmed.gold, sim.secret.safe]).toEqual([77, 9]);
});

test("an ended match still gives its result and replay under a definition that could not have opened it", async () => {
  const rules = shop(
    {},
    { step: (_world, ctx) => (ctx.tick === 5 ? ctx.end({ reason: "Closing time." }) : undefined) },
  );
  const sim = host(rules);
  const ada = await sim.join();
  await sim.run(2000);
  await sim.restart(shop(RETYPED));
  const { match } = await ada.rejoin();
  expect(match.result.reason).toBe("Closing time.");
  expect(verifyReplay(rules, await match.replay()).ok).toBe(true);
});

test("a deploy that takes the bot rule away dismisses the bots, and the match goes on", async () => {
  const sim = host(tagRules({}, { bot: () => undefined, bots: { fillTo: 3, afterSeconds: 0 } }));
  const ada = await sim.join();
  await sim.run(1500);
  expect(ada.match.roster).toHaveLength(3);
  await sim.restart(tagRules());
  await sim.run(1500);
  expect([ada.match.status, ada.match.roster.length]).toEqual(["playing", 1]);
});

test("a deploy that makes a match turn-based leaves its timers the time that they had", async () => {
  const { sim, ada } = await openShop();
  await sim.restart(shop({ mode: "turns" }));
  await ada.rejoin();
  await sim.run(5000);
  expect(sim.world.gold).toBe(50);
  await sim.run(2000);
  expect(sim.world.gold).toBe(45);
});

test("a turn's deadline stays where it was across a deploy", async () => {
  const sim = host(diceRules());
  await sim.join();
  await sim.join();
  await sim.run(30 * MINUTE_MS);
  await sim.restart(diceRules({ version: 2 }));
  await sim.run(29 * MINUTE_MS);
  expect(sim.world.rolls).toEqual([]);
  await sim.run(2 * MINUTE_MS);
  expect(sim.world.rolls).toEqual([0]);
});

test("a timer that migrate sets in a turn-based match counts from now, not from the last move", async () => {
  const sim = host(diceRules());
  const [ada] = [await sim.join(), await sim.join()];
  await sim.run(50 * MINUTE_MS);
  const migrate = (_world, _old, ctx) => (ctx.cancel("tooSlow"), ctx.after(20 * 60, "tooSlow"));
  await sim.restart(diceRules({ version: 2 }, { migrate }));
  await ada.rejoin();
  await sim.run(19 * MINUTE_MS);
  expect(sim.world.rolls).toEqual([]);
  await sim.run(2 * MINUTE_MS);
  expect(sim.world.rolls).toEqual([0]);
});
