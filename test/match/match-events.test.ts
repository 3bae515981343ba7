// What `onEvent` is told, and when.
import { verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { replayFromRows } from "../../src/core/formats/replay-writer.ts";
import { EventHook, MAX_RUNNING_EVENT_HOOKS } from "../../src/runtime/event-hook.ts";
import { lockstepTag } from "../lockstep/support.ts";
import { RIGHT, tagRules } from "../support/tag.ts";
import { shop, shopRules } from "./backend-game.ts";
import { ENDS_ON_REQUEST, HOUR_MS, MINUTE_MS, admit, diceRules, host } from "./support.ts";

function heard(sim) {
  const events = [];
  sim.object.onEvent = (event) => events.push(event);
  return Object.assign(sim, { events, types: () => events.map(({ type }) => type) });
}

test("a match tells of each player's coming and going once, and of its end", async () => {
  const sim = heard(host(tagRules({}, ENDS_ON_REQUEST)));
  const players = [];
  for (const player of ["ada", "bo", "cy", "di"]) players.push(await sim.join({ player, name: player.toUpperCase() }));
  const [ada, bo, , di] = players;
  await sim.watch();
  admit(sim, "never-came");
  ada.link.cut(1500);
  await sim.run(4000);
  bo.match.leave();
  await sim.run(1000);
  await sim.until(sim.object.request((match, nowMs) => match.operate(nowMs).kick("cy", "Out.")));
  di.link.cut(HOUR_MS);
  await sim.run(3 * MINUTE_MS);
  await sim.until(ada.match.command("say", { text: "end" }));
  ada.match.leave();
  await sim.run(1000);

  expect(sim.events.map(({ type, player, reason }) => [type, player, reason].join(" ").trim())).toEqual([
    ...["ada", "bo", "cy", "di"].map((player) => `joined ${player}`),
    "left bo left",
    "left cy kicked",
    "left di expired",
    "ended  Said so.",
  ]);
  const match = { game: "tag", matchId: "simulated", region: "local", public: false, queue: null };
  expect(sim.events[1]).toMatchObject({ ...match, name: "BO", seat: 1, team: null, waitedMs: null });
  expect(sim.events.at(-1)).toMatchObject({ ...match, outcome: "finished", players: 1, tick: sim.tick });
  expect(sim.events.at(-1).durationMs).toBe(sim.events.at(-1).atMs);
});

test("made comes first, with the options", async () => {
  const sim = heard(shop(shopRules(), { create: () => ({}) }, { options: { topic: "cats" } }));
  await sim.join();
  expect(sim.types()).toEqual(["made", "joined"]);
  expect(sim.events[0].options).toEqual({ topic: "cats" });
});

test("no crash repeats an event, or takes back what one told of", async () => {
  for (let crashAtMs = 0; crashAtMs < 400; crashAtMs += 10) {
    const sim = heard(host(tagRules({}, ENDS_ON_REQUEST)));
    sim.faults.writeMs = 60;
    sim.clock.at(crashAtMs, () => sim.object.crash(crashAtMs % 20 === 0));
    const ada = await sim.join({ rttMs: 40 });
    await sim.until(ada.match.command("say", { text: "end" }));
    await sim.run(5000);
    const changes = sim.types().filter((type) => type !== "restarted");
    expect([["joined", "ended"], ["joined"], ["ended"]]).toContainEqual(changes);
  }
});

test("a crash that cuts players off is a restart, and hibernation is not", async () => {
  const sim = heard(host(diceRules()));
  const [ada] = [await sim.join(), await sim.join()];
  await sim.run(MINUTE_MS);
  expect(sim.object.match).toBeNull();
  await sim.until(ada.match.command("roll"));
  expect(sim.types()).toEqual(["joined", "joined"]);
  await sim.restart();
  await sim.run(5000);
  expect(sim.events.slice(2)).toMatchObject([{ type: "restarted", migrated: false }]);
});

test("a rule's error comes with its stack, once the replay that reproduces it is stored", async () => {
  const sim = heard(shop());
  const ada = await sim.join();
  let verdict;
  sim.object.onEvent = (event) => {
    sim.events.push(event);
    if (event.type === "error") verdict = verifyReplay(sim.rules, replayFromRows(sim.object.rows));
  };
  ada.match.command("do", { what: "throw" }).catch(() => {});
  await sim.run(1000);
  const [, error, ended] = sim.events;
  expect(error).toMatchObject({ type: "error", call: null, message: expect.stringContaining("planted") });
  expect(error.stack).toContain("backend-game.ts");
  expect(verdict).toMatchObject({ ok: true, error: error.message });
  expect(ended).toMatchObject({ type: "ended", outcome: "error" });
});

test("a match whose rules threw before the start keeps its replay", async () => {
  const rules = diceRules({}, { join: () => [][0].x });
  const sim = host(rules);
  await sim.join().catch(() => {});
  await sim.run(HOUR_MS);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true, error: expect.stringContaining("join()") });
});

test("a call that keeps failing is one error a minute", async () => {
  const sim = heard(shop());
  sim.env.before = () => Promise.reject(new Error("The database is down."));
  const ada = await sim.join({ player: "ada" });
  await sim.until(ada.match.command("do", { what: "pay" }));
  await sim.run(50_000);
  expect(sim.env.attempts.length).toBeGreaterThan(2);
  expect(sim.events.slice(1)).toMatchObject([
    { type: "error", call: "reward", player: "ada", message: "The database is down." },
  ]);
});

test("a desync names the player and the field", async () => {
  const sim = heard(host(lockstepTag()));
  await sim.join();
  const drifts = lockstepTag({}, { step: (world, ctx) => ctx.tick === 40 && world.shots++ });
  const bo = await sim.join({ player: "bo", definition: drifts });
  bo.match.setInput(RIGHT);
  await sim.run(6000);
  expect(sim.events.filter(({ type }) => type === "desync")).toMatchObject([
    { player: "bo", seat: 1, desyncTick: 40, field: expect.stringContaining("shots") },
  ]);
});

describe("the author's hook", () => {
  const event = { type: "made", game: "tag", code: "ABCDEF" };
  const settle = () => new Promise((resolve) => setImmediate(resolve));
  function hooked(hook) {
    const state = { nowMs: 0, calls: 0, logs: [] };
    const ports = { now: () => state.nowMs, log: (line) => state.logs.push(line) };
    return Object.assign(state, { hook: new EventHook(() => (state.calls++, hook()), ports) });
  }

  test.each([
    ["throws", () => [][0].x],
    ["rejects", () => Promise.reject(new Error("no"))],
  ])("one that %s gets each event once, and one line a minute", async (_, hook) => {
    const state = hooked(hook);
    for (const nowMs of [0, 1, 2, MINUTE_MS + 2]) {
      state.nowMs = nowMs;
      state.hook.emit(event);
      await settle();
    }
    expect([state.calls, state.logs.length]).toEqual([4, 2]);
    expect(state.logs[0]).toContain('tag: match ABCDEF: onEvent() threw on "made"');
  });

  test("one that hangs holds a bounded number of events, and is tried again a minute later", async () => {
    const state = hooked(() => new Promise(() => {}));
    for (let count = 0; count < 2 * MAX_RUNNING_EVENT_HOOKS; count++) state.hook.emit(event);
    await settle();
    expect([state.calls, state.logs]).toEqual([MAX_RUNNING_EVENT_HOOKS, [expect.stringContaining("dropped")]]);
    state.nowMs = MINUTE_MS;
    state.hook.emit(event);
    await settle();
    expect(state.calls).toBe(MAX_RUNNING_EVENT_HOOKS + 1);
  });
});
