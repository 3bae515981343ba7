import { readFileSync } from "node:fs";
import { join } from "node:path";
import { t } from "edgetick";
import { createLocalMatch } from "edgetick/local";
import { verifyReplay } from "edgetick/testing";
import { describe, expect, test, vi } from "vitest";
import { MODES, fixtureRules } from "../fixtures/matches/game.ts";
import { largeRules } from "../fixtures/matches/large-game.ts";
import { VARIANTS, open, run, until, useFakeTime, walkers } from "./support.ts";

useFakeTime();
const YEARS_MS = 3 * 365 * 86_400_000;
const fixture = (name) => readFileSync(join(import.meta.dirname, "../fixtures", name));
const cannotOpen = (text) => expect.objectContaining({ code: "cannot_open", message: expect.stringMatching(text) });

describe.each(Object.keys(VARIANTS))("%s", (variant) => {
  const rules = walkers(variant);

  test("a save resumes years later at its tick, with everyone in their own seat and the whole replay", async () => {
    const local = open(rules);
    const [ada] = [await until(local.join({ name: "Ada" })), await until(local.join({ name: "Bo" }))];
    ada.on("added", () => {});
    if (variant !== "turns") ada.setInput({ speed: 2 });
    await until(ada.command("add", { amount: 5 }));
    await run(27_345);
    const [saved, { tick, time }] = [local.save(), ada];
    local.close();
    expect(local.save()).toBeInstanceOf(Uint8Array);

    vi.setSystemTime(Date.now() + YEARS_MS);
    const resumed = open(rules, { saved });
    await run(YEARS_MS);
    const [bo, back] = [await resumed.join({ name: "Bo" }), await resumed.join({ name: "Ada" })];
    const events = [];
    back.on("added", (event) => events.push(event));
    expect([back.seat, bo.seat, back.status, back.confirmed.total]).toEqual([0, 1, "playing", 5]);
    // A lockstep client confirms a little behind the server.
    expect(back.tick - tick).toBeOneOf(variant.includes("lockstep") ? [0, 1, 2, 3, 4] : [0]);
    expect(Math.abs(back.time - time)).toBeLessThan(variant.includes("lockstep") ? 0.15 : 0.002);
    await run(2400);
    expect(back.confirmed.bells).toBe(2);
    await run(500);
    expect([back.confirmed.bells, back.confirmed.players.size, events]).toEqual([3, 2, []]);

    bo.command("end").catch(() => {});
    await run(500);
    expect(verifyReplay(rules, await back.replay())).toMatchObject({ ok: true });
    const afterEnd = await open(rules, { saved: resumed.save() }).join({ name: "Ada" });
    expect([afterEnd.status, afterEnd.result]).toEqual(["ended", back.result]);
    expect((await afterEnd.rematch()).confirmed.total).toBe(0);
  });

  test("a save from a listener holds the tick that it was told of", async () => {
    const local = open(rules);
    const ada = await until(local.join());
    let saved;
    ada.on("added", () => (saved = local.save()));
    await until(ada.command("add", { amount: 8 }));
    await run(200);
    expect((await open(rules, { saved }).join()).confirmed.total).toBe(8);
  });

  test("a save from before anyone joined keeps its options", async () => {
    const saved = open(rules, { options: { goal: 7 } }).save();
    expect((await open(rules, { saved: saved.buffer, options: { goal: 1 } }).join()).options).toEqual({ goal: 7 });
  });
});

test("a name finds its seat, no name takes the next, and a new name is a newcomer", async () => {
  const rules = walkers("turns", { seats: { min: 1, max: 5 } });
  const local = open(rules);
  for (const name of ["Ada", undefined, "Bo", "Bo"]) await until(local.join({ name }));
  const resumed = open(rules, { saved: local.save() });
  const seats = [];
  for (const name of [undefined, "Cy", "Bo", " Bo ", undefined]) seats.push((await resumed.join({ name })).seat);
  expect(seats).toEqual([1, 4, 2, 3, 0]);
  await expect(resumed.join({ name: "Ada" })).rejects.toMatchObject({ code: "full" });
});

test("a changed definition opens a save as a deploy would", async () => {
  const local = open(walkers("turns"));
  await until((await until(local.join())).command("add", { amount: 6 }));
  const saved = local.save();
  const state = { total: t.string(9), bells: t.int(0, 99), players: t.table({ x: t.int(0, 9) }) };
  const changed = (ruleChanges) => walkers("turns", { version: 2, state }, ruleChanges);
  expect(() => createLocalMatch(changed({}), { saved })).toThrow(cannotOpen(/total.*migrate/));
  const migrate = (world, old) => void (world.total = `was ${old.world.total}`);
  expect((await open(changed({ migrate }), { saved }).join()).confirmed.total).toBe("was 6");
});

test("damaged and foreign bytes are refused with the reason", () => {
  const rules = walkers("turns");
  const saved = open(rules).save();
  const opening = (bytes) => () => createLocalMatch(rules, { saved: bytes });
  for (let at = 0; at < saved.length; at += 7) {
    expect(opening(saved.subarray(0, at))).toThrow(cannotOpen("saved match is truncated"));
    expect(opening(saved.with(at, saved[at] ^ 16))).toThrow(cannotOpen("The saved match"));
  }
  expect(opening(fixture("matches/turns-2.replay"))).toThrow(cannotOpen('does not start with "ETSV"'));
  expect(opening(fixture("saves/turns-2.save"))).toThrow(cannotOpen("it is a match of fixture"));
  expect(opening("ETSV")).toThrow(cannotOpen("must be the bytes that save"));
  expect(vi.getTimerCount()).toBe(0);
});

test("a large state is saved with its keyframe", async () => {
  const rules = largeRules(1);
  const local = open(rules);
  const ada = await until(local.join());
  await run(3000);
  const saved = local.save();
  const { confirmed } = ada;
  expect(JSON.stringify((await open(rules, { saved }).join()).confirmed)).toBe(JSON.stringify(confirmed));
});

test.each(MODES)("the kept %s save opens, and reveals the bid that was sealed in it", async (mode) => {
  const rules = fixtureRules(mode, 1);
  const local = open(rules, { saved: fixture(`saves/${mode}-2.save`) });
  const [li, zoe] = [await until(local.join({ name: "李" })), await until(local.join({ name: "Zoë" }))];
  expect([zoe.seat, li.seat, zoe.options, zoe.confirmed.lines]).toEqual([
    0,
    1,
    { goal: 5 },
    [{ from: 0, text: "héllo 👋" }],
  ]);
  const reveal = new Promise((resolve) => li.onReveal("bid", resolve));
  await until(li.command("bid", { amount: 2 }));
  expect((await until(reveal)).revealed.map(({ command }) => command.amount)).toEqual([7, 2]);
  li.command("say", { text: "end" }).catch(() => {});
  await run(2000);
  expect(verifyReplay(rules, await li.replay())).toMatchObject({ ok: true });
});

test("a save or a name in the wrong place is refused, and does not start a new match or take another's seat", async () => {
  const rules = walkers("realtime");
  const local = open(rules);
  await until(local.join({ name: "Ada" }));
  const saved = local.save();
  for (const bare of [saved, saved.buffer])
    expect(() => createLocalMatch(rules, bare)).toThrow("second argument must be an object: { options, saved }");
  expect(() => createLocalMatch(rules, { save: saved })).toThrow('has no "save". It has options, saved.');
  expect(() => createLocalMatch(rules, { goal: 5 })).toThrow('has no "goal"');

  const later = open(rules, { saved });
  await expect(later.join("Bo")).rejects.toThrow("join's argument must be an object: { name, team }");
  await expect(later.join({ player: "Bo" })).rejects.toMatchObject({ code: "bad_value" });
  expect((await until(later.join({ name: "Ada" }))).seat).toBe(0);
});
