import { describe, expect, test } from "vitest";
import { sessionOf } from "../../client/session/internals.ts";
import { RIGHT, SPEED, tagGame } from "../support/tag.ts";
import { drawFor, expectAgreement, lockstepTag, started, stepsOf } from "./support.ts";

const A_FRAME = SPEED / 60;
const ROLLBACK = { lockstep: { rollback: true } };

describe("drawing", () => {
  test.each([30, 10])("is smooth under jitter at %i turns a second", async (sendRate) => {
    const { sim, players } = await started(lockstepTag({ sendRate }), [{}, { rttMs: 100, jitterMs: 60 }]);
    players[0].match.setInput(RIGHT);
    await sim.run(3000);
    const steps = stepsOf(await drawFor(sim, players[1].match, 8000, (view) => view.players.of(0).x));
    expect(Math.min(...steps)).toBeGreaterThan(0.7 * A_FRAME);
    expect(Math.max(...steps)).toBeLessThan(1.2 * A_FRAME);
  });

  test("the buffer of turns grows with jitter, and shrinks when it has passed", async () => {
    const { sim, players } = await started(lockstepTag());
    const { match, link } = players[0];
    const calmMs = match.stats.interpolationDelayMs;
    link.jitterMs = 120;
    await sim.run(4000);
    expect(match.stats.interpolationDelayMs).toBeGreaterThan(calmMs + 50);
    link.jitterMs = 0;
    await sim.run(12_000);
    expect(match.stats.interpolationDelayMs).toBeLessThan(calmMs + 10);
  });
});

test.each([
  ["without rollback", {}],
  ["with rollback", ROLLBACK],
])("catching up has a time budget for each frame, %s", async (_, gameChanges) => {
  let [tickMs, spentMs] = [0, 0];
  const definition = lockstepTag(gameChanges, { step: () => void (spentMs += tickMs) });
  const { sim, players, troubles } = await started(lockstepTag(gameChanges), [{ rttMs: 60, definition }, {}]);
  const [{ match, link }] = players;
  const { environment } = sessionOf(match);
  const { now } = environment;
  // The turns of an outage come in one message.
  link.cut(4000);
  await sim.run(3900);
  // Virtual time stands still within a call, so each tick moves this client's clock instead.
  environment.now = () => now() + spentMs;
  tickMs = 1;
  await sim.until(new Promise((resolve) => match.onStatus(resolve)));

  const frames = Array.from({ length: 4 }, () => {
    const before = match.tick;
    spentMs = 0;
    match.view();
    return { spentMs, ticks: match.tick - before };
  });
  expect(frames).toEqual(frames.map(() => ({ spentMs: 9, ticks: 9 })));
  [tickMs, spentMs] = [0, 0];
  await sim.run(1500);
  expect(sim.tick - match.tick).toBeLessThan(10);
  await expectAgreement(sim, players);
  expect(troubles).toEqual([]);
});

describe("rollback", () => {
  test("shows a player's own input before the server has heard of it", async () => {
    const movedAfter = async (gameChanges) => {
      const { sim, players } = await started(lockstepTag(gameChanges), [{ rttMs: 200 }]);
      players[0].match.setInput(RIGHT);
      await sim.run(70);
      return players[0].match.view().players.of(0).x - 100;
    };
    expect(await movedAfter(ROLLBACK)).toBeGreaterThan(0);
    expect(await movedAfter({})).toBe(0);
  });

  function listen(match) {
    const log = [];
    match.on("fired", ({ seat }, { predicted, onCancel }) => {
      log.push(`${seat} ${predicted ? "predicted" : "confirmed"}`);
      onCancel(() => log.push(`${seat} cancelled`));
    });
    return log;
  }

  test("fires an effect once, however often its tick is simulated again", async () => {
    const { sim, players } = await started(lockstepTag(ROLLBACK), [{ rttMs: 200 }, { rttMs: 200 }]);
    const logs = players.map(({ match }) => listen(match));
    players[0].match.press("fire");
    await sim.run(1500);
    expect(logs).toEqual([["0 predicted"], ["0 confirmed"]]);
  });

  test("does not take another player's effect for the one that it predicted", async () => {
    const { sim, players } = await started(lockstepTag(ROLLBACK), [{ rttMs: 200 }, { rttMs: 200 }]);
    const logs = players.map(({ match }) => listen(match));
    players[0].match.press("fire");
    await sim.run(70);
    players[1].match.press("fire");
    await sim.run(1500);
    for (const { match } of players) match.press("fire");
    await sim.run(1500);
    expect(logs).toEqual([
      ["0 predicted", "1 confirmed", "0 predicted", "1 confirmed"],
      ["1 predicted", "0 confirmed", "1 predicted", "0 confirmed"],
    ]);
  });

  test("cancels an effect when the server disagrees", async () => {
    const { control } = tagGame();
    // There is one shot between them, and the nearer player takes it first.
    const oneShot = (world, input, ctx) => control(world, { ...input, fire: input.fire && world.shots === 0 }, ctx);
    const { sim, players } = await started(lockstepTag({ ...ROLLBACK, control: oneShot }), [{}, { rttMs: 200 }]);
    const log = listen(players[1].match);
    for (const { match } of players) match.press("fire");
    await sim.run(1500);
    expect(log).toEqual(["1 predicted", "0 confirmed", "1 cancelled"]);
    expect(players[1].match.view().players.of(1).ammo).toBe(1e6);
  });

  test("a predicted bullet keeps one key and does not jump when another's spawn takes its id", async () => {
    const { sim, players } = await started(lockstepTag(ROLLBACK), [{}, { rttMs: 200 }]);
    for (const { match } of players) match.press("fire");
    const own = (await drawFor(sim, players[1].match, 1000, (view) => view.bullets.of(1))).filter(Boolean);
    expect(new Set(own.map(({ id }) => id)).size).toBe(2);
    expect(new Set(own.map(({ key }) => key)).size).toBe(1);
    expect(Math.max(...stepsOf(own.map(({ x }) => x)))).toBeLessThan(6);
    const keys = [...players[1].match.view().bullets].map(({ key }) => key);
    expect(new Set(keys).size).toBe(2);
  });

  test("hashes only confirmed ticks, so a wrong prediction is never a desync", async () => {
    const { sim, players, troubles } = await started(lockstepTag(ROLLBACK), [{ rttMs: 150 }, { rttMs: 150 }]);
    for (let turn = 0; turn < 20; turn++) {
      players[turn % 2].match.setInput({ move: { x: turn % 3, y: 1 } });
      await sim.run(170);
    }
    expect(players[0].match.stats.corrections).toBeGreaterThan(5);
    await expectAgreement(sim, players);
    expect(troubles).toEqual([]);
  });
});

test("a respawn across the map does not slide", async () => {
  const commands = { say: (world) => void (world.players.of(0).x = 5000) };
  const { sim, players } = await started(lockstepTag({}, { commands }));
  void players[0].match.command("say", { text: "" });
  const drawn = await drawFor(sim, players[1].match, 500, (view) => view.players.of(0).x);
  expect([...new Set(drawn)]).toEqual([100, 5000]);
});
