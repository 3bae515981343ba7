import { checkDeterminism, verifyReplay } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { RIGHT, tagGame } from "../support/tag.ts";
import { expectAgreement, lockstepTag, started } from "./support.ts";

describe("rejoining", () => {
  test("a rejoin's and a spectator's cost does not grow with the match's age", async () => {
    const { sim, players } = await started(lockstepTag());
    let [ada] = players;
    async function costOf(enter) {
      let ticksRun = 0;
      const player = await enter({ rttMs: 60, definition: lockstepTag({}, { step: () => ticksRun++ }) });
      await sim.run(500);
      expect(sim.tick - player.match.tick).toBeLessThan(5);
      return { player, bytes: player.link.bytesDown, ticksRun };
    }
    async function costs() {
      const [rejoin, watch] = [await costOf((link) => ada.rejoin(link)), await costOf((link) => sim.watch(link))];
      ada = rejoin.player;
      watch.player.match.leave();
      return [rejoin, watch];
    }
    const young = await costs();
    for (let second = 0; second < 60; second++) {
      players[1].match.setInput({ mark: second });
      await sim.run(1000);
    }
    (await costs()).forEach(({ bytes, ticksRun }, index) => {
      expect(bytes).toBeLessThan(1.05 * young[index].bytes);
      expect(ticksRun).toBeLessThanOrEqual(16);
    });
  });

  test("after a short outage a client runs the turns that it missed, so it hears each event once", async () => {
    const { sim, players, troubles } = await started(lockstepTag());
    const heard = [];
    players[0].match.on("heard", ({ text }) => heard.push(text));
    void players[1].match.command("say", { text: "just before" });
    await sim.run(100);
    players[0].link.cut(2000);
    await sim.until(players[1].match.command("say", { text: "during" }));
    await sim.run(4000);
    expect(heard).toEqual(["just before", "during"]);
    await expectAgreement(sim, players);
    expect(troubles).toEqual([]);
  });

  test("after a long outage it starts from the latest frame", async () => {
    let ticksRun = 0;
    const definition = lockstepTag({}, { step: () => ticksRun++ });
    const { sim, players, troubles } = await started(lockstepTag(), [{ rttMs: 60, definition }, {}]);
    players[1].match.setInput(RIGHT);
    players[0].link.cut(20_000);
    ticksRun = 0;
    await sim.run(22_000);
    expect(ticksRun).toBeLessThan(70);
    await expectAgreement(sim, players);
    expect(troubles).toEqual([]);
  });

  test("a lockstep match survives a restart, and a command in flight runs once", async () => {
    const rules = lockstepTag();
    const { sim, players, troubles } = await started(rules);
    players[0].match.setInput(RIGHT);
    await sim.run(2300);
    const said = players[1].match.command("say", { text: "once" });
    await sim.run(80);
    const before = sim.tick;
    await sim.restart();
    expect(before - sim.tick).toBeLessThanOrEqual(35);
    await sim.until(said);
    await sim.run(1000);
    expect(players.map(({ match }) => match.status)).toEqual(["playing", "playing"]);
    expect(sim.world.said).toEqual(["once"]);
    const { x } = sim.world.players.of(0);
    await expectAgreement(sim, players);
    expect(sim.world.players.of(0).x).toBeGreaterThan(x);
    expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
    expect(troubles).toEqual([]);
  });
});

describe("desync", () => {
  /** A match in which one client's `step` goes wrong on one tick. */
  async function planted(fault, { spectator = false, game = {} } = {}) {
    let faultyTick = Infinity;
    const definition = lockstepTag(game, { step: (world, ctx) => ctx.tick === faultyTick && fault(world, ctx) });
    const { sim, players, troubles, watched } = await started(lockstepTag(game));
    const link = { rttMs: 150, jitterMs: 20, definition };
    const odd = watched(await (spectator ? sim.watch(link) : sim.join(link)));
    players[0].match.setInput(RIGHT);
    await sim.run(1000);
    faultyTick = sim.tick + 1;
    await sim.run(2000);
    const found = troubles.splice(0);
    await sim.run(2000);
    await expectAgreement(sim, [...players, odd]);
    expect(troubles).toEqual([]);
    return { found, tick: faultyTick };
  }
  const nudge = (world) => (world.players.of(1).y += 1 / 16);

  test.each([
    ["a player", {}, "seat 2"],
    ["a player with rollback", { game: { lockstep: { rollback: true } } }, "seat 2"],
    ["a player with long turns", { game: { sendRate: 2 } }, "seat 2"],
    ["a spectator", { spectator: true }, "a spectator"],
  ])("one planted in %s is found within 2 s, named on both sides, and repaired", async (_, setting, who) => {
    const { found, tick } = await planted(nudge, setting);
    expect(found).toEqual([
      { tick, field: "players[2].y" },
      expect.stringContaining(`${who} desynced at tick ${tick}, first in "players[2].y"`),
    ]);
  });

  test.each([
    ["an extra entity", (world) => world.bullets.spawn({}, { owner: 0 }), "bullets[4]"],
    ["an extra random draw", (_, ctx) => ctx.random(), "(random draws)"],
    ["a rule that throws on one client", (world) => world.missing.x, "in step() at tick"],
  ])("%s is named", async (_, fault, field) => {
    const { found, tick } = await planted(fault);
    expect(found[0]).toEqual({ tick, field: expect.stringContaining(field) });
  });

  test("a client that always differs is repaired about once a second, and harms nobody else", async () => {
    const definition = lockstepTag({}, { step: (world) => world.shots++ });
    const { sim, players, troubles } = await started(lockstepTag(), [{}, { rttMs: 60, definition }]);
    troubles.length = 0;
    await sim.run(10_000);
    expect(troubles.filter((one) => one.field === "shots").length).toBeGreaterThanOrEqual(8);
    expect(troubles.filter((one) => one.field).length).toBeLessThanOrEqual(11);
    expect([sim.world.shots, players[0].match.confirmed.shots]).toEqual([0, 0]);
  });

  test.each([
    ["plain", {}],
    ["rollback", { lockstep: { rollback: true } }],
    ["strict", { lockstep: { strictMs: 300 }, sendRate: 10 }],
  ])("an honest %s match reports none, through rewinds, stalls, rejoins and restarts", async (_, settings) => {
    const { control } = tagGame();
    function rewinding(world, input, ctx) {
      control(world, input, ctx);
      const seen = [...ctx.rewind(ctx.seat).players].reduce((sum, { x, y }) => sum + x + y, 0);
      world.players.of(ctx.seat).mark = Math.round(seen * 16);
    }
    const rules = lockstepTag({ ...settings, control: rewinding });
    const links = [{ rttMs: 30 }, { rttMs: 180, jitterMs: 40 }, { rttMs: 500, clockRate: 1.01 }];
    const { sim, players, troubles, watched } = await started(rules, links);
    const upsets = [
      () => players[1].link.stall(1500),
      async () => (players[1] = watched(await players[1].rejoin())),
      () => sim.restart(),
      () => players[0].link.cut(300),
      async () => players.push(watched(await sim.watch({ rttMs: 80 }))),
      () => sim.restart(),
      async () => (players[2] = watched(await players[2].rejoin())),
    ];
    for (const [round, upset] of upsets.entries()) {
      await upset();
      for (let beat = 0; beat < 8; beat++) {
        players[beat % 3].match.setInput({ move: { x: 1, y: (round + beat) % 2 } });
        players[beat % 3].match.press("fire");
        await sim.run(310);
      }
    }
    await sim.run(2000);
    await expectAgreement(sim, players);
    expect(troubles).toEqual([]);
    expect(checkDeterminism(rules, sim.replay())).toMatchObject({ ok: true });
  });
});
