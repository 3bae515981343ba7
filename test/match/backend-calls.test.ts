import { defineBackend, defineGame, defineRules, t } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { MAX_WAITING_CALLS } from "../../src/match/backend/call-outbox.ts";
import { MAX_STORED_BYTES } from "../../src/match/persistence/keyframes.ts";
import { shop, shopRules } from "./backend-game.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, host, stored } from "./support.ts";

const act = (sim, { match }, what, amount) => sim.until(match.command("do", { what, amount }));
const never = () => new Promise(() => {});
const down = () => Promise.reject(new Error("The database is down."));

describe.each(["realtime", "turns"])("in %s mode", (mode) => {
  const open = async (changes) => {
    const sim = shop(shopRules(mode, changes));
    return { sim, ada: await sim.join({ player: "ada" }) };
  };

  test("a call leaves only after its tick is stored, and not at all from a tick that is lost or refused", async () => {
    const { sim, ada } = await open();
    await expect(act(sim, ada, "cheat", 3)).rejects.toMatchObject({ code: "refused" });
    sim.faults.writeMs = 5000;
    ada.match.command("do", { what: "pay", amount: 4 }).catch(() => {});
    await sim.run(3000);
    ada.match.disconnect();
    await sim.restart();
    sim.faults.writeMs = 0;
    await sim.run(5000);
    expect(sim.env.attempts).toEqual([]);
    await act(sim, await ada.rejoin(), "pay", 5);
    await sim.run(100);
    expect(sim.env.paid).toEqual([["ada", 5]]);
  });

  test("a player's calls keep their order and their ids through failures, hangs and crashes", async () => {
    const { sim, ada } = await open();
    const troubles = [down, never, down, () => sim.wait(40_000), down];
    sim.env.before = () => troubles.shift()?.();
    for (const coins of [1, 2, 3]) await act(sim, ada, "pay", coins);
    await sim.run(35_000);
    await sim.restart();
    await sim.run(3 * MINUTE_MS);
    expect(sim.env.paid).toEqual([1, 2, 3].map((coins) => ["ada", coins]));
    expect(new Set(sim.env.attempts).size).toBe(3);
    expect(sim.logs[0]).toMatch(/calls\.reward\(\) failed[^]*The database is down\.\n +at /);
  });

  test("one player's failing call holds up nobody else's", async () => {
    const { sim, ada } = await open();
    const bo = await sim.join({ player: "bo" });
    sim.env.before = () => sim.env.attempts.at(-1) === sim.env.attempts[0] && never();
    await act(sim, ada, "pay", 1);
    await act(sim, bo, "pay", 2);
    await sim.run(100);
    expect(sim.env.paid).toEqual([["bo", 2]]);
  });

  test("an answer enters once, with what was sent, and the replay verifies with no backend", async () => {
    const { sim, ada } = await open();
    sim.env.before = () => sim.wait(25_000);
    await act(sim, ada, "ask");
    await sim.run(MINUTE_MS);
    expect([sim.env.attempts.length, sim.secret.last]).toEqual([2, "Why? cats 0;"]);
    expect(verifyReplay(sim.rules, sim.replay())).toMatchObject({ ok: true });
  });

  test.each([
    ["fails", (env) => (env.before = down)],
    ["hangs", (env) => (env.before = never)],
    ["answers with what does not fit", (env) => (env.text = 7)],
  ])("the answer is null at its deadline when the handler %s", async (_, spoil) => {
    const { sim, ada } = await open();
    spoil(sim.env);
    await act(sim, ada, "ask");
    await sim.run(29_000);
    expect(sim.secret.last).toBe("");
    await sim.run(2000);
    expect(sim.secret.last).toBe("null cats 0;");
    await sim.run(20_000);
    const { length } = sim.env.attempts;
    await sim.run(2 * MINUTE_MS);
    expect([sim.env.attempts.length, sim.secret.last]).toEqual([length, "null cats 0;"]);
  });

  test("a leaver is paid, not the newcomer who takes the seat in the same tick", async () => {
    const { sim, ada } = await open();
    await sim.join({ player: "bo" });
    await act(sim, ada, "earn", 7);
    ada.match.leave();
    await sim.run(0);
    const cy = await sim.join({ player: "cy" });
    await act(sim, cy, "pay", 1);
    await sim.run(2000);
    expect([cy.match.seat, sim.env.paid.toSorted((a, b) => b[1] - a[1])]).toEqual([
      0,
      [
        ["ada", 7],
        ["cy", 1],
      ],
    ]);
  });

  test.each([
    ["finished", (sim, ada) => act(sim, ada, "win")],
    ["error", (sim, ada) => act(sim, ada, "throw").catch(() => {})],
    ["deserted", (sim, ada) => (ada.match.disconnect(), sim.run(mode === "turns" ? 31 * DAY_MS : 13 * HOUR_MS))],
  ])("finish runs once when the match is %s, on the last good state", async (outcome, end) => {
    const { sim, ada } = await open({ graceSeconds: Infinity });
    await act(sim, ada, "earn", 7);
    await end(sim, ada);
    await sim.restart();
    await sim.run(MINUTE_MS);
    expect([sim.world.said, sim.env.paid]).toEqual([[sim.result.outcome], [["ada", 7]]]);
    const verdict = verifyReplay(sim.rules, sim.replay());
    expect([verdict.ok, verdict.error?.includes("planted")]).toEqual([true, outcome === "error" || undefined]);
  });

  test("a command that calls about an empty seat is refused, and ends nobody's match", async () => {
    const gift = (_world, { amount }, ctx) => ctx.call("reward", { coins: 1 }, { seat: amount });
    const { sim, ada } = await open({ commands: { do: gift } });
    await expect(act(sim, ada, "gift", 3)).rejects.toMatchObject({ code: "refused" });
    expect([sim.result, sim.logs]).toEqual([null, [expect.stringContaining("a seat that is in ctx.roster")]]);
  });

  test("a call outlasts a deploy that has no backend", async () => {
    const { sim, ada } = await open();
    sim.env.before = down;
    await act(sim, ada, "pay", 5);
    await sim.run(2000);
    const bare = host(shopRules(mode, { leave() {}, finish() {}, answers: {} }, { calls: {} }));
    await bare.restart();
    bare.object.rows.clear();
    for (const [key, row] of sim.object.rows) bare.object.rows.set(key, row);
    await bare.join({ player: "bo" });
    await bare.run(MINUTE_MS);
    expect(stored(bare).room.backend.calls).toMatchObject([{ player: "ada", payload: { coins: 5 } }]);
    expect(bare.logs[0]).toContain("A deploy has removed its handler");
  });

  test("one player's flood of calls by way of a timer waits too", async () => {
    const hooks = {
      commands: { do: (_world, _command, ctx) => ctx.after(0.1, "pay", { seat: ctx.seat }) },
      timers: {
        pay: (_world, { seat }, ctx) => [1, 2, 3, 4].forEach((coins) => ctx.call("reward", { coins }, { seat })),
      },
    };
    const sim = shop(shopRules(mode, hooks, { timers: { pay: { seat: t.seat() } } }));
    const [ada, bo] = [await sim.join({ player: "ada" }), await sim.join({ player: "bo" })];
    sim.env.before = () => sim.wait(200);
    for (let round = 0; round < 20; round++) {
      for (let count = 0; count < 200; count++) ada.match.command("do", { what: "" }).catch(() => {});
      await sim.run(1000);
    }
    await act(sim, bo, "earn");
    expect(sim.result).toBeNull();
    expect(stored(sim).room.backend.calls.length).toBeLessThan(MAX_WAITING_CALLS / 4);
  });

  test("a throw in finish is logged, and the result stands", async () => {
    const { sim, ada } = await open({ finish: () => expect.fail("planted") });
    await act(sim, ada, "win");
    expect([sim.result.outcome, sim.logs]).toEqual(["finished", [expect.stringContaining("in finish()")]]);
  });

  test("a match outlives its replay's week until its calls are delivered", async () => {
    const { sim, ada } = await open();
    sim.env.before = down;
    await act(sim, ada, "win");
    await sim.run(9 * DAY_MS);
    expect(sim.env.attempts.length).toBeLessThan(400);
    sim.env.before = () => {};
    await sim.run(2 * HOUR_MS);
    expect([sim.env.paid, sim.storedBytes]).toEqual([[["ada", 0]], 0]);
  });

  test("one player's flood of calls waits, and ends nobody's match", async () => {
    const { sim, ada } = await open();
    const bo = await sim.join({ player: "bo" });
    sim.env.before = down;
    const sent = Array.from({ length: 900 }, () => ada.match.command("do", { what: "pay" }));
    await sim.run(20_000);
    await act(sim, bo, "earn");
    expect(stored(sim).room.backend.calls.length).toBeLessThan(140);
    sim.env.before = () => {};
    await sim.run(MINUTE_MS);
    await sim.until(Promise.all(sent));
    await sim.run(5000);
    expect(sim.env.paid).toHaveLength(900);
  });

  test("a rule that asks again at every answer writes a few rows a second, even with nobody connected", async () => {
    const { sim, ada } = await open({
      answers: { question: (_world, _answer, ctx) => ctx.call("question", { topic: "" }) },
    });
    await act(sim, ada, "ask");
    ada.match.disconnect();
    await sim.run(5000);
    const [{ rowsWritten }, { length }] = [sim.usage, sim.env.attempts];
    await sim.run(10_000);
    expect(sim.env.attempts.length - length).toBeGreaterThanOrEqual(9);
    expect(sim.usage.rowsWritten - rowsWritten).toBeLessThan(100);
  });

  test("a signal runs once, through a crash, and with nobody connected", async () => {
    const { sim, ada } = await open();
    sim.faults.writeMs = 300;
    for (const landed of [false, true]) {
      const sending = sim.signal("announce", { text: String(landed) });
      await sim.run(200);
      sim.object.crash(landed);
      await sim.until(sending);
    }
    ada.match.disconnect();
    await sim.run(15_000);
    await sim.until(sim.signal("announce", { text: "alone" }));
    expect(stored(sim).simulation.live.objects.said).toEqual(["false", "true", "alone"]);
    expect(verifyReplay(sim.rules, sim.replay()).ok).toBe(true);
  });

  test("a signal that is unknown, does not fit or comes too late is refused", async () => {
    const { sim, ada } = await open();
    await expect(sim.until(sim.signal("shout"))).rejects.toThrow("It has announce");
    await expect(sim.until(sim.signal("announce", { text: 5 }))).rejects.toThrow("announce.text is 5");
    await act(sim, ada, "win");
    await expect(sim.until(sim.signal("announce", { text: "" }))).rejects.toMatchObject({ code: "ended" });
  });

  test("ctx.kick removes a player for good, with its reason, and ctx.host follows the role", async () => {
    const { sim, ada } = await open();
    const bo = await sim.join({ player: "bo" });
    await act(sim, bo, "host");
    await act(sim, bo, "kick", 0);
    await sim.run(1000);
    await act(sim, bo, "host");
    expect(ada.match.error).toMatchObject({ code: "kicked", message: "Cheating." });
    await expect(ada.rejoin()).rejects.toMatchObject({ code: "kicked" });
    expect([sim.world.said, sim.env.paid]).toEqual([["host 0", "host 1"], [["ada", 0]]]);
    expect(verifyReplay(sim.rules, sim.replay()).ok).toBe(true);
  });
});

test("past the outbox's bound the match ends, and every call is still delivered", async () => {
  const step = (_world, ctx) => Array.from({ length: 1000 }).forEach(() => ctx.call("reward", { coins: 1 }));
  const sim = shop(shopRules("realtime", { step }));
  sim.env.before = down;
  await sim.join({ player: "ada" });
  await sim.run(3000);
  expect(sim.result).toMatchObject({ outcome: "error", reason: expect.stringContaining("too_large") });
  sim.env.before = () => sim.wait(20);
  const { rowsWritten } = sim.usage;
  await sim.run(MINUTE_MS);
  expect(sim.env.paid).toHaveLength(MAX_WAITING_CALLS + 1001);
  expect(sim.usage.rowsWritten - rowsWritten).toBeLessThan(100);
});

test("finish pays a leaver whose leave was taken back when the state outgrew storage", async () => {
  const page = "x".repeat(1_000_000);
  const sim = shop(
    shopRules("realtime", {
      secret: { pages: t.list(t.string(page.length), 20) },
      leave(_world, ctx) {
        ctx.secret.pages = Array(MAX_STORED_BYTES / page.length + 1).fill(page);
      },
    }),
  );
  const [ada] = [await sim.join({ player: "ada" }), await sim.join({ player: "bo" })];
  await act(sim, ada, "earn", 7);
  sim.faults.writeMs = 300;
  await sim.run(1000);
  ada.match.leave();
  await sim.run(5000);
  expect(sim.result.reason).toContain("over the limit");
  expect(Object.fromEntries(sim.env.paid)).toEqual({ ada: 7, bo: 0 });
});

test("commands that wait for the backend do not keep an empty match ticking", async () => {
  const sim = shop(shopRules("realtime", { graceSeconds: Infinity }));
  const ada = await sim.join({ player: "ada" });
  sim.env.before = down;
  const sent = Array.from({ length: 200 }, () => ada.match.command("do", { what: "pay" }));
  await sim.run(3000);
  ada.match.disconnect();
  for (const answer of sent) answer.catch(() => {});
  await sim.run(20_000);
  const { tick } = sim;
  await sim.run(MINUTE_MS);
  expect(sim.tick).toBe(tick);
});

test("a match that is made again under its id, as a deleted rematch is, repeats no call's id", async () => {
  const ids = new Set();
  for (const madeAtMs of [0, HOUR_MS]) {
    const sim = shop(shopRules("turns"), { create() {} });
    await sim.clock.runUntil(sim.now + madeAtMs, () => false);
    await act(sim, await sim.join({ player: "ada" }), "pay");
    await sim.run(100);
    ids.add(sim.env.attempts[0]);
  }
  expect(ids.size).toBe(2);
});

test("commands that use up a tick's calls leave the other rules theirs", async () => {
  const flood = (_world, _command, ctx) => Array.from({ length: 512 }).forEach(() => ctx.call("reward", { coins: 1 }));
  const step = (_world, ctx) => ctx.call("reward", { coins: 0 });
  const sim = shop(shopRules("realtime", { commands: { do: flood }, step }));
  const ada = await sim.join();
  const answers = await sim.until(Promise.allSettled([1, 2, 3].map(() => ada.match.command("do", { what: "" }))));
  expect([sim.result, answers.map(({ status }) => status)]).toEqual([null, ["fulfilled", "fulfilled", "rejected"]]);
});

test("a deploy that adds calls does not pay a newcomer for the seat's last player", async () => {
  const changes = { graceSeconds: 5 };
  const sim = shop(shopRules("realtime", changes));
  await sim.restart(shopRules("realtime", { ...changes, leave() {}, answers: {} }, { calls: {} }));
  const ada = await sim.join({ player: "ada" });
  await act(sim, ada, "earn", 7);
  ada.match.disconnect();
  await sim.run(30_000);
  await sim.restart(sim.rules);
  await sim.join({ player: "cy" });
  await sim.run(3000);
  expect(sim.env.paid).toEqual([[null, 7]]);
});

test("a lockstep game can call and finish, and its clients stay in step", async () => {
  const definition = { name: "step", mode: "lockstep", seats: { min: 1, max: 2 }, state: { host: t.int(-1, 9) } };
  const game = defineGame({ ...definition, commands: { win: {} }, calls: { won: {} } });
  const rules = defineRules(game, {
    step: (world, ctx) => void (world.host = ctx.host ?? -1),
    commands: { win: (_world, _command, ctx) => ctx.end({ winner: ctx.seat }) },
    finish: (_world, ctx) => ctx.call("won", {}, { seat: ctx.result.ranks[0].seat }),
  });
  const winners = [];
  const sim = host(rules, {
    backend: defineBackend(rules, { calls: { won: (_, { player }) => winners.push(player) } }),
  });
  const [ada, bo] = [await sim.join({ rttMs: 50 }), await sim.join({ player: "bo", rttMs: 90 })];
  ada.match.leave();
  await sim.run(3000);
  await sim.until(bo.match.command("win"));
  await sim.run(1000);
  expect([winners, bo.match.confirmed.host, bo.match.tick, sim.logs]).toEqual([["bo"], 1, sim.tick, []]);
  for (const trusted of [{ profile: { level: t.bool() } }, { signals: { go: {} } }]) {
    const hooks = trusted.signals ? { signals: { go() {} } } : {};
    expect(() => defineRules(defineGame({ ...definition, ...trusted }), hooks)).toThrow("lockstep mode cannot have");
  }
});
