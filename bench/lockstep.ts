// What lockstep saves: examples/skirmish under the same orders in both modes, with 20 units and with 2,000.
import type { Game } from "edgetick";
import { simulate } from "edgetick/testing";
import { WHOLE_MAP } from "../examples/skirmish/game.ts";
import { rules } from "../examples/skirmish/rules.ts";

const SECONDS = 30;
/** Each player gives an order this often. The armies march up and down the map. */
const ORDER_EVERY_SECONDS = 2;

async function measure(mode: Game["mode"], units: number): Promise<Record<string, string | number>> {
  const sim = simulate({ ...rules, game: { ...rules.game, mode } }, { seed: 1, options: { units } });
  const players = [await sim.join({ rttMs: 60 }), await sim.join({ rttMs: 60 })];
  const { match, link } = players[0]!;
  await sim.until(match.start());
  await sim.run(1000);
  const [down, up] = [link.bytesDown, link.bytesUp];
  for (let second = 0; second < SECONDS; second += ORDER_EVERY_SECONDS) {
    for (const player of players) {
      const y = second % 12 < 6 ? 250 : 750;
      void player.match.command("select", WHOLE_MAP);
      void player.match.command("order", { order: "attack", x: player.match.seat === 0 ? 550 : 1050, y });
    }
    await sim.run(1000 * ORDER_EVERY_SECONDS);
  }
  const [bytesDown, bytesUp, replay] = [link.bytesDown - down, link.bytesUp - up, sim.replay()];
  return {
    mode,
    units,
    "units at the end": sim.world.units.size,
    "down, B/s": Math.round(bytesDown / SECONDS),
    "up, B/s": Math.round(bytesUp / SECONDS),
    "joining, B": (await sim.watch({ rttMs: 60 })).link.bytesDown,
    "replay, B": replay.length,
  };
}

export async function run(): Promise<void> {
  const rows = [];
  for (const mode of ["lockstep", "realtime"] as const)
    for (const units of [20, 2000]) rows.push(await measure(mode, units));
  console.log(
    `Skirmish for ${SECONDS} s on virtual time: two players, each giving an order every ${ORDER_EVERY_SECONDS} s.`,
  );
  console.log("Bytes are one client's message payloads. A replay holds records and frames, whatever the mode.");
  console.table(rows);
}
