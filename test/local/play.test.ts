import { t } from "edgetick";
import { createLocalMatch } from "edgetick/local";
import { verifyReplay } from "edgetick/testing";
import { describe, expect, test, vi } from "vitest";
import { decodeSave, encodeSave } from "../../src/core/formats/saved-match.ts";
import { BOTS, VARIANTS, open, run, sight, statusesOf, until, useFakeTime, walkers } from "./support.ts";

const errors = useFakeTime();
const HOUR_MS = 3_600_000;

describe.each(Object.keys(VARIANTS))("%s", (variant) => {
  const rules = walkers(variant);

  test("two players on one screen play to the end, verify the replay and have a rematch", async () => {
    const local = open(rules, { options: { goal: 5 } });
    const [ada, bo] = [await until(local.join({ name: "Ada" })), await until(local.join())];
    expect([ada.seat, bo.seat, ada.status, ada.topology]).toEqual([0, 1, "playing", { kind: "local" }]);
    await until(ada.command("add", { amount: 2 }));
    await expect(until(bo.command("add", { amount: 13 }))).rejects.toMatchObject({ code: "refused" });
    await run(10_200);
    expect(bo.confirmed).toMatchObject({ total: 2, bells: 1 });
    expect(bo.roster.map(({ name }) => name)).toEqual(["Ada", "Player 2"]);
    await expect(ada.replay()).rejects.toMatchObject({ code: "not_ended" });

    bo.command("end").catch(() => {});
    await run(HOUR_MS);
    expect([ada.status, ada.result.outcome, vi.getTimerCount()]).toEqual(["ended", "finished", 0]);
    expect(verifyReplay(rules, await ada.replay())).toMatchObject({ ok: true });

    const again = [await ada.rematch(), await until(bo.rematch())];
    await until(again[1].command("add", { amount: 7 }));
    await run(200);
    expect([again[0].confirmed.total, again[0].options, again[0].roster.length]).toEqual([7, { goal: 5 }, 2]);
    const resumed = await open(rules, { saved: local.save() }).join({ name: "Ada" });
    expect(resumed.confirmed.total).toBe(7);
  });

  test("a run of commands is answered at once, with no write budget", async () => {
    const ada = await open(rules).join();
    await run(100);
    const startMs = performance.now();
    for (let count = 0; count < 60; count++) await until(ada.command("add", { amount: 1 }));
    expect((performance.now() - startMs) / 60).toBeLessThan(variant.includes("lockstep") ? 140 : 70);
    expect(ada.confirmed.total).toBe(60);
  });

  test("no time passes in a pause, and play goes on from it with no jump", async () => {
    const local = open(walkers(variant, {}, BOTS));
    const ada = await until(local.join());
    const statuses = statusesOf(ada);
    if (variant !== "turns") ada.setInput({ speed: 1 });
    await run(9017);
    local.pause();
    const before = sight(ada);
    const waiting = ada.command("add", { amount: 50 });
    if (variant !== "turns") ada.press("jump");
    for (const ms of [1, 16, 1000, 1000 * HOUR_MS]) {
      await run(ms);
      local.save();
      expect(sight(ada)).toEqual(before);
    }
    expect([local.paused, vi.getTimerCount()]).toEqual([true, 0]);

    local.resume();
    await run(100);
    expect(ada.time - before.time).toBeCloseTo(0.1, 1);
    expect(sight(ada).players[0].x - before.players[0].x).toBeCloseTo(variant === "turns" ? 0 : 3, 0);
    await until(waiting);
    expect([ada.confirmed.bells, ada.confirmed.players.of(0).jumps, statuses]).toEqual([0, 0, []]);
    await run(1200);
    expect(ada.confirmed.bells).toBe(1);
  });

  test("a player can join during a pause", async () => {
    const local = open(rules);
    local.pause();
    const ada = await until(local.join());
    local.resume();
    await run(1000);
    local.pause();
    const { tick } = ada;
    const bo = await until(local.join());
    await run(5000);
    expect(ada.tick - tick).toBeLessThanOrEqual(1);
    local.resume();
    await run(200);
    expect([ada.roster.length, bo.confirmed.players.size]).toEqual([2, 2]);
  });

  test("a sleeping laptop is a pause", async () => {
    const ada = await open(rules).join();
    const statuses = statusesOf(ada);
    await run(1000);
    const { time } = ada;
    const now = performance.now.bind(performance);
    vi.spyOn(performance, "now").mockImplementation(() => now() + 24 * HOUR_MS);
    await run(1000);
    expect(ada.time - time).toBeGreaterThan(0.9);
    expect(ada.time - time).toBeLessThan(1.3);
    expect([ada.confirmed.bells, statuses]).toEqual([0, []]);
  });

  test("a hidden tab, with one timer a minute, loses nobody", async () => {
    const ada = await open(rules).join();
    const statuses = statusesOf(ada);
    const set = setTimeout;
    const throttled = vi.spyOn(globalThis, "setTimeout").mockImplementation((callback) => set(callback, 60_000));
    await run(HOUR_MS / 4);
    throttled.mockRestore();
    ada.view();
    await until(ada.command("add", { amount: 1 }));
    expect([ada.confirmed.bells, ada.roster[0].connected, statuses]).toEqual([0, true, []]);
  });

  test("bots come within a second, and give way to a person", async () => {
    const local = open(walkers(variant, {}, BOTS));
    const ada = await until(local.join());
    await run(1500);
    expect(ada.roster.map(({ bot }) => bot)).toEqual([false, true, true]);
    expect(ada.confirmed.total).toBeGreaterThan(0);
    await until(local.join());
    await run(200);
    expect(ada.roster.filter(({ bot }) => bot)).toHaveLength(1);
  });

  test("leaving frees a seat, disconnecting keeps it, and a match with nobody there waits for ever", async () => {
    const local = open(rules);
    const [ada, bo] = [await until(local.join({ name: "Ada" })), await until(local.join({ name: "Bo" }))];
    await run(100);
    ada.leave();
    await run(200);
    expect(bo.roster.map(({ name }) => name)).toEqual(["Bo"]);
    bo.disconnect();
    await run(1);
    expect(vi.getTimerCount()).toBe(0);
    await run(10_000 * HOUR_MS);
    const back = await until(local.join({ name: "Bo" }));
    expect([back.seat, back.status, back.confirmed.bells]).toEqual([1, "playing", 0]);
  });

  test("close ends every player's match and leaves no timer", async () => {
    const local = open(rules);
    const ada = await until(local.join());
    await run(500);
    const pending = [ada.command("add", { amount: 1 }), local.join()];
    local.close();
    local.resume();
    for (const one of [...pending, local.join()]) await expect(one).rejects.toMatchObject({ code: "closed" });
    ada.view();
    expect([ada.status, ada.error, vi.getTimerCount()]).toEqual(["closed", null, 0]);
  });
});

test.each([20, 30, 60])(
  "at %i Hz an input is confirmed within a tick and 6 ms, and never corrected",
  async (tickRate) => {
    const ada = await open(walkers("realtime", { tickRate, sendRate: tickRate })).join();
    await run(1000);
    const lagsMs = [];
    for (let round = 0; round < 150; round++) {
      const [{ x }, startMs] = [ada.confirmed.players.of(0), performance.now()];
      ada.setInput({ speed: 1 });
      while (ada.confirmed.players.of(0).x === x) await run(1);
      lagsMs.push(performance.now() - startMs);
      ada.setInput({ speed: 0 });
      await run(120 + (round % 51));
    }
    expect(Math.max(...lagsMs)).toBeLessThanOrEqual(Math.ceil(1000 / tickRate) + 6);
    expect(ada.stats.corrections).toBe(0);
  },
);

test("the host runs the waiting room", async () => {
  const local = open(walkers("realtime", { start: "host", teams: ["red", "blue"], seats: { min: 2, max: 4 } }));
  const [ada, bo, cy] = await Promise.all([local.join({ team: "blue" }), local.join({ team: "red" }), local.join()]);
  expect([ada.status, ada.isHost, ada.roster[0].team]).toEqual(["waiting", true, "blue"]);
  await expect(local.join({ team: "green" })).rejects.toMatchObject({ code: "bad_team" });
  await until(ada.kick(cy.seat));
  await until(ada.setLocked(true));
  await expect(local.join()).rejects.toMatchObject({ code: "locked" });
  await until(bo.setReady(true));
  await until(ada.start());
  await run(100);
  expect([bo.status, cy.error.code]).toEqual(["playing", "kicked"]);
});

test("two players get both seats of a game that bots would fill", async () => {
  const local = open(walkers("turns", { seats: { min: 2, max: 2, dropIn: false } }, { bot: BOTS.bot }));
  const [ada] = [await until(local.join()), await until(local.join())];
  await run(1000);
  expect([ada.status, ...ada.roster.map(({ bot }) => bot)]).toEqual(["playing", false, false]);
  await expect(local.join()).rejects.toMatchObject({ code: "locked" });
});

test("a match is never too old, and an absent player keeps their seat", async () => {
  const rules = walkers("realtime", {}, { graceSeconds: 1 });
  const local = open(rules);
  await until(Promise.all([local.join(), local.join()]));
  const save = decodeSave(local.save());
  const ada = await open(rules, { saved: encodeSave({ ...save, nowMs: save.nowMs + 100 * HOUR_MS }) }).join();
  await run(12_000);
  expect([ada.status, ada.roster.length]).toEqual(["playing", 2]);
});

test.each(["realtime", "turns"])(
  "players who join together all get into a %s game with no drop-in",
  async (variant) => {
    const local = open(walkers(variant, { seats: { min: 1, max: 4, dropIn: false } }));
    const [ada] = await until(Promise.all([local.join(), local.join(), local.join()]));
    await run(200);
    expect(ada.confirmed.players.size).toBe(3);
  },
);

test("with no backend, a profile has its defaults and a call's answer is null", async () => {
  const backend = {
    profile: { level: t.int(0, 9).default(4) },
    calls: { ask: { send: {}, answer: { number: t.int(0, 9) } } },
  };
  const rules = walkers("turns", backend, {
    join(world, ctx) {
      world.total = ctx.profile.level;
      ctx.call("ask", {});
    },
    answers: { ask: (world, answer) => void (world.bells = answer === null ? 99 : 0) },
  });
  const ada = await open(rules).join();
  await run(100);
  expect(ada.confirmed).toMatchObject({ total: 4, bells: 99 });
});

test("a rule that throws ends the match, and its stack is logged", async () => {
  const step = (_world, ctx) => {
    if (ctx.tick > 5) throw new Error("Oops.");
  };
  const ada = await open(walkers("realtime", {}, { step })).join();
  await run(1000);
  expect(ada.result.outcome).toBe("error");
  expect(errors.splice(0)).toEqual([expect.stringContaining("Oops.")]);
});

test("wrong arguments are refused by name", async () => {
  const rules = walkers("turns");
  expect(() => createLocalMatch(rules.game)).toThrow("pass the result of defineRules");
  expect(() => createLocalMatch(rules, { options: { goal: 99 } })).toThrow(/options.goal/);
  await expect(open(rules).join({ name: 7 })).rejects.toMatchObject({ code: "bad_value" });
});
