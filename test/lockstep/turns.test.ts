import { defineGame, defineRules, grid, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { RIGHT, SPEED, STILL, plain, tagRules } from "../support/tag.ts";
import { expectAgreement, lockstepTag, started } from "./support.ts";

const FOUR = Array.from({ length: 4 }, () => ({ rttMs: 60, jitterMs: 5 }));

/** The longest time for which a client's confirmed tick stood still. */
async function longestWaitMs(sim, { match }, ms) {
  let [longest, last] = [0, sim.now];
  const stop = match.onSnapshot(() => ([longest, last] = [Math.max(longest, sim.now - last), sim.now]));
  await sim.run(ms);
  stop();
  return Math.max(longest, sim.now - last);
}

describe("turns close on a deadline", () => {
  test("with one of four frozen for 5 s, the other three lose no turn, and that one catches up", async () => {
    const { sim, players, troubles } = await started(lockstepTag(), FOUR);
    const [frozen, ...others] = players;
    const ticks = others.map(({ match }) => {
      const seen = [];
      match.onSnapshot(() => seen.push(match.tick));
      match.setInput(RIGHT);
      return seen;
    });
    const heard = [];
    frozen.match.on("heard", ({ text }) => heard.push(text));
    const before = sim.tick;
    frozen.link.stall(5000);
    void others[0].match.command("say", { text: "meanwhile" });

    expect(await longestWaitMs(sim, others[0], 5000)).toBeLessThan(45);
    expect(sim.tick - before).toBeGreaterThanOrEqual(150);
    for (const seen of ticks) {
      expect(seen.length).toBeGreaterThanOrEqual(149);
      expect(seen).toEqual(seen.map((_, index) => seen[0] + index));
    }
    await sim.run(1000);
    expect(sim.tick - frozen.match.tick).toBeLessThan(10);
    expect(heard).toEqual(["meanwhile"]);
    await expectAgreement(sim, players);
    expect(troubles).toEqual([]);
  });

  test("a silent seat has done nothing new, and its late command goes into the next turn, once", async () => {
    const { sim, players } = await started(lockstepTag());
    const [ada, bo] = players;
    const ticks = [];
    bo.match.on("heard", (_, { tick }) => ticks.push(tick));
    ada.match.setInput(RIGHT);
    await sim.run(300);
    const { x } = sim.world.players.of(0);
    ada.link.stall(600);
    const said = ada.match.command("say", { text: "late" });
    await sim.run(600);
    const arrival = sim.tick;
    expect(sim.world.players.of(0).x - x).toBeCloseTo(SPEED * 0.6, -1);
    await sim.until(said);
    await sim.run(500);
    expect(ticks).toEqual([arrival + 1]);
  });

  test("joins and leaves are in the record, so every client and the replay run them on the same tick", async () => {
    const rules = lockstepTag({}, { leave: (world, ctx) => void world.said.push(`${ctx.seat} at ${ctx.tick}`) });
    const { sim, players, troubles, watched } = await started(rules);
    const cy = watched(await sim.join({ rttMs: 200 }));
    players[1].match.leave();
    await expectAgreement(sim, [players[0], cy]);
    expect([...cy.match.confirmed.players].map(({ owner }) => owner)).toEqual([0, 2]);
    expect(cy.match.confirmed.said).toHaveLength(1);
    expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
    expect(troubles).toEqual([]);
  });

  test("a turn holds several ticks when sendRate is lower, and every one of them runs", async () => {
    const { sim, players, troubles } = await started(lockstepTag({ sendRate: 5 }));
    const { snapshots } = players[0].match.stats;
    players[0].match.setInput(RIGHT);
    expect(await longestWaitMs(sim, players[0], 4000)).toBeLessThan(45);
    expect(players[0].match.stats.snapshots - snapshots).toBe(20);
    await expectAgreement(sim, players);
    expect(troubles).toEqual([]);
  });

  test("a client sees the match end only once it has run the last tick", async () => {
    const rules = lockstepTag({}, { step: (world, ctx) => world.shots > 0 && ctx.end({ winner: 0 }) });
    const { sim, players } = await started(rules);
    const atEnd = [];
    for (const { match } of players) match.onStatus((status) => atEnd.push([status, match.confirmed.shots]));
    players[0].match.press("fire");
    await sim.run(1000);
    expect(atEnd).toEqual([
      ["ended", 1],
      ["ended", 1],
    ]);
  });
});

describe("strict turns", () => {
  const strict = (changes = {}) => lockstepTag({ lockstep: { strictMs: 1000 }, ...changes });

  test.each([30, 10])("keep full speed while everyone is on time, at %i turns a second", async (sendRate) => {
    const links = [{ rttMs: 20 }, { rttMs: 250, jitterMs: 20 }];
    const { sim } = await started(strict({ sendRate }), links);
    await sim.run(1500);
    const before = sim.tick;
    await sim.run(5000);
    expect(sim.tick - before).toBeGreaterThanOrEqual(149);
  });

  test("wait for a stalled player, whose press still lands on the tick it was made for", async () => {
    const { sim, players, troubles } = await started(strict());
    const ticks = [];
    players[1].match.on("fired", (_, { tick }) => ticks.push(tick));
    const before = sim.tick;
    players[0].link.stall(700);
    players[0].match.press("fire");
    await sim.run(650);
    expect(sim.tick - before).toBeLessThanOrEqual(2);
    await sim.run(1500);
    expect(ticks).toHaveLength(1);
    expect(ticks[0] - before).toBeLessThanOrEqual(5);
    const resumed = sim.tick;
    await sim.run(2000);
    expect(sim.tick - resumed).toBeGreaterThanOrEqual(59);
    await expectAgreement(sim, players);
    expect(troubles).toEqual([]);
  });

  test("time out once, go on without that player, and wait again when it is back", async () => {
    const { sim, players } = await started(strict());
    const before = sim.tick;
    players[0].link.stall(4000);
    const waitMs = await longestWaitMs(sim, players[1], 4000);
    expect(waitMs).toBeGreaterThan(900);
    expect(waitMs).toBeLessThan(1200);
    expect(sim.tick - before).toBeGreaterThanOrEqual(85);
    await sim.run(3000);
    players[0].link.stall(500);
    expect(await longestWaitMs(sim, players[1], 1500)).toBeGreaterThan(300);
  });

  test("never wait for a spectator", async () => {
    const { sim, players } = await started(strict());
    const spectator = await sim.watch({ rttMs: 60 });
    await sim.run(1000);
    spectator.link.stall(2000);
    expect(await longestWaitMs(sim, players[0], 2000)).toBeLessThan(45);
  });
});

describe("changing the mode", () => {
  test("a game with no hidden state changes mode by changing that one word", async () => {
    async function play(mode) {
      const { sim, players } = await started(tagRules({ mode }));
      const [ada, bo] = players;
      const heard = [];
      bo.match.on("heard", ({ text }) => heard.push(text));
      bo.match.on("fired", ({ seat }) => heard.push(seat));
      bo.match.onRemove(({ table, reason }) => heard.push(`${table} ${reason}`));
      ada.match.setInput(RIGHT);
      await sim.run(1000);
      ada.match.setInput(STILL);
      ada.match.press("fire");
      await sim.run(200);
      await sim.until(ada.match.command("say", { text: "hi" }));
      await expect(sim.until(ada.match.command("say", { text: "rude" }))).rejects.toThrow("Be nice.");
      await sim.run(2000);
      return { heard, view: plain(bo.match.view()) };
    }
    const lockstep = await play("lockstep");
    expect(lockstep.heard).toEqual([0, "hi", "bullets despawned"]);
    expect(lockstep.view.players[0].x).toBeCloseTo(100 + SPEED, -1);
    expect(lockstep).toEqual(await play("realtime"));
  });

  const point = { x: t.int(0, 9), y: t.int(0, 9) };
  test.each([
    ["the hidden field units.gold", { units: t.table({ gold: t.int(0, 9).ownerOnly() }) }, {}],
    ["the hidden field units.plan.goal", { units: t.table({ plan: { goal: t.int(0, 9).teamOnly() } }) }, {}],
    ["the hidden table units", { units: t.table(point).ownerOnly() }, {}],
    ["interest", { units: t.table(point) }, { interest: grid({ cellSize: 4, around: "units" }) }],
    ["secret", {}, { secret: { deck: t.int(0, 9) } }],
  ])("lockstep refuses %s at start-up, with the reason", (what, state, hooks) => {
    const define = (mode) =>
      defineRules(defineGame({ name: "fog", mode, teams: ["a", "b"], seats: { min: 1, max: 2 }, state }), hooks);
    expect(() => define("realtime")).not.toThrow();
    expect(() => define("lockstep")).toThrow(`cannot have ${what}: every client runs the whole simulation`);
  });

  test("a lockstep client that is given the game is told to pass the rules", async () => {
    const rules = lockstepTag();
    await expect(simulate(rules).join({ definition: rules.game })).rejects.toThrow("pass its rules");
  });
});
