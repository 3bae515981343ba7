import { playReplay } from "edgetick";
import { checkDeterminism, simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { WHOLE_MAP } from "../../examples/skirmish/game.ts";
import { rules } from "../../examples/skirmish/rules.ts";

async function battle(people, options) {
  const sim = simulate(rules, { seed: 1, options });
  const players = [];
  while (players.length < people) players.push(await sim.join({ rttMs: 60 }));
  await sim.until(players[0].match.start());
  await sim.run(500);
  return { sim, players };
}

const armyOf = (world, seat) => [...world.units].filter(({ owner }) => owner === seat);

test("in steady play, bytes a client for 2,000 units are within 10% of those for 20 under the same orders", async () => {
  async function traffic(options) {
    const { sim, players } = await battle(2, options);
    const { link } = players[0];
    const [down, up] = [link.bytesDown, link.bytesUp];
    for (const y of [300, 700]) {
      for (const { match } of players) {
        void match.command("select", WHOLE_MAP);
        void match.command("order", { order: "attack", x: 800, y });
      }
      await sim.run(1000);
    }
    const marching = [...sim.world.units].filter(({ order }) => order === "attack").length;
    return { marching, down: link.bytesDown - down, up: link.bytesUp - up };
  }
  const [few, many] = [await traffic({ units: 20 }), await traffic({})];
  expect([few.marching, many.marching]).toEqual([18, 1998]);
  expect(Math.abs(many.down / few.down - 1)).toBeLessThan(0.1);
  expect(Math.abs(many.up / few.up - 1)).toBeLessThan(0.1);
});

test("four players share the units, and a box selects only a player's own that are inside it", async () => {
  const { sim, players } = await battle(4, { units: 80 });
  const [{ match }] = players;
  expect([0, 1, 2, 3].map((seat) => armyOf(sim.world, seat).length)).toEqual([20, 20, 20, 20]);
  const march = () => sim.until(match.command("order", { order: "move", x: 600, y: 300 }));
  await expect(march()).rejects.toThrow("Select some units first.");

  await sim.until(match.command("select", { ...WHOLE_MAP, left: 271 }));
  const chosen = [...sim.world.units].filter(({ selected }) => selected);
  expect(chosen).toEqual(armyOf(sim.world, 0).filter(({ x }) => x >= 271));
  await march();
  await sim.run(8000);
  expect(armyOf(sim.world, 0).filter(({ x }) => x > 500)).toEqual(chosen);
});

test("the bot beats a player who runs away, deterministically, and the replay shows it", async () => {
  const { sim, players } = await battle(1, { units: 30 });
  const [{ match }] = players;
  const heard = [];
  match.on("fell", ({ seat }) => heard.push(seat));
  match.onDesync((desync) => heard.push(desync));
  // The army leaves its keep unguarded, to keep the match short.
  for (let wait = 0; wait < 60 && !sim.result; wait++) {
    await sim.until(match.command("select", WHOLE_MAP)).catch(() => {});
    match.command("order", { order: "move", x: 1500, y: 60 }).catch(() => {});
    await sim.run(2000);
  }
  expect(match.result.ranks.map(({ bot, rank }) => [bot, rank])).toEqual([
    [true, 1],
    [false, 2],
  ]);
  expect(heard).toEqual([0]);
  expect(checkDeterminism(rules, sim.replay())).toMatchObject({ ok: true });
  const replay = playReplay(rules, sim.replay());
  replay.seek(replay.lastTick);
  expect(replay.view().fallen).toEqual([0]);
});
