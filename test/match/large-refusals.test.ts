// Large lists, a large table and refused commands together, through a crash: replays and lockstep clients see no refusal.
import { defineGame, defineRules, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { plain } from "../support/tag.ts";

const point = { x: t.int(0, 999), y: t.int(0, 999) };

function rulesOf(mode) {
  const state = { tiles: t.list(t.int(0, 9), 20_000), trail: t.list(point, 300), dots: t.table(point) };
  const commands = { dig: { at: t.int(0, 999), isRefused: t.bool() } };
  return defineRules(
    defineGame({ name: "dig", mode, seats: { min: 1, max: 3 }, state, commands, timers: { grow: {} } }),
    {
      setup(world, ctx) {
        world.tiles = Array.from({ length: 20_000 }, () => ctx.random.int(0, 9));
        for (let x = 0; x < 900; x++) world.dots.spawn({ x });
        world.trail = [...world.dots].slice(0, 300);
      },
      commands: {
        dig(world, { at, isRefused }, ctx) {
          world.tiles[at] = ctx.random.int(0, 9);
          world.trail.push({ ...world.trail.shift(), y: at });
          world.dots.despawn({ id: at });
          world.dots.spawn({ y: at });
          ctx.cancel("grow");
          ctx.after(0.1, "grow");
          if (isRefused) return ctx.refuse("Rock.");
        },
      },
      timers: {
        grow(world) {
          world.trail[7].x++;
        },
      },
    },
  );
}

test.each(["realtime", "lockstep", "turns"])("in %s mode, every client and the replay agree", async (mode) => {
  const [rules, lines] = [rulesOf(mode), []];
  const sim = simulate(rules, { log: (line) => lines.push(line) });
  const players = [await sim.join({ rttMs: 40 }), await sim.join({ rttMs: 250 })];
  const answers = [];
  for (let step = 0; step < 90; step++) {
    if (step === 30) await sim.restart();
    if (step === 60) players.push(await sim.join());
    for (const { match } of players) {
      const dig = { at: (step * 37 + match.seat) % 1000, isRefused: (step + match.seat) % 3 > 0 };
      answers.push(
        match.command("dig", dig).then(
          () => !dig.isRefused,
          () => dig.isRefused,
        ),
      );
    }
    await sim.run(300);
  }
  expect(await sim.until(Promise.all(answers))).not.toContain(false);
  await sim.run(3000);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
  expect(lines).toEqual([]);
  for (const { match } of players) expect(plain(match.confirmed)).toEqual(plain(sim.world));
});

test("a refused command's change to the options is undone too", async () => {
  const options = { prizes: t.list(t.int(0, 9), 3).default([3, 1, 2]) };
  const state = { total: t.int(0, 9999) };
  const rules = defineRules(
    defineGame({ name: "prizes", seats: { min: 1, max: 1 }, options, state, commands: { peek: {} } }),
    {
      commands: { peek: (_, __, ctx) => ctx.refuse(`${ctx.options.prizes.shift()}`) },
      step(world, ctx) {
        world.total += ctx.options.prizes[0];
      },
    },
  );
  const sim = simulate(rules);
  const { match } = await sim.join();
  await expect(sim.until(match.command("peek"))).rejects.toThrow("3");
  await sim.run(2000);
  expect([match.confirmed.total % 3, verifyReplay(rules, sim.replay()).ok]).toEqual([0, true]);
});
