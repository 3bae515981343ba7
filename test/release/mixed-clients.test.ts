// Clients with different capabilities in one match, in worlds large enough for the capabilities to matter.
import * as current from "edgetick";
import { expect, test } from "vitest";
import { openMatch } from "../../client/api/open-match.ts";
import * as released from "../fixtures/release-1/client.js";
import { host } from "../match/support.ts";
import { offering } from "../support/capabilities.ts";
import { SCENARIOS, playScenario } from "./scenario.ts";

const CLIENTS = [
  [current, openMatch],
  [released, released.openMatch],
  [current, offering()],
];

function busyRules({ defineGame, defineRules, t }, mode, fault = (_world, _ctx) => {}) {
  const game = defineGame({
    name: "busy",
    mode,
    tickRate: 10,
    seats: { min: 1, max: 4 },
    state: { log: t.string(9000), trail: t.list(t.int(0, 255), 500), units: t.table({ x: t.int(0, 9999) }) },
  });
  return defineRules(game, {
    setup(world, ctx) {
      world.log = "Once upon a time. ".repeat(100);
      world.trail = Array.from({ length: 500 }, () => ctx.random.int(0, 255));
      for (let x = 0; x < 300; x++) world.units.spawn({ x });
    },
    step(world, ctx) {
      world.log += `${ctx.tick} 🙂`;
      world.trail = [...world.trail.slice(30), ...Array.from({ length: 30 }, () => ctx.random.int(0, 255))];
      ctx.random.pick([...world.units]).x++;
      fault(world, ctx);
    },
  });
}

async function mixed(mode, faultOf = (_index) => undefined) {
  const sim = host(busyRules(current, mode));
  const players = [];
  for (const [index, [library, open]] of CLIENTS.entries()) {
    sim.openMatch = open;
    players.push(await sim.join({ definition: busyRules(library, mode, faultOf(index)) }));
  }
  const desyncs = players.map(() => []);
  players.forEach(({ match }, index) => match.onDesync(({ field }) => desyncs[index].push(field)));
  await sim.run(2000);
  return { sim, players, desyncs };
}

test("each client is sent the edits that it can read, though all see the same frames", async () => {
  const { sim, players } = await mixed("realtime");
  const before = players.map(({ link }) => link.bytesDown);
  await sim.run(2000);
  const [fresh, old, plain] = players.map(({ link }, index) => (link.bytesDown - before[index]) / 20);
  for (const { match } of players) {
    const { log, trail } = match.confirmed;
    expect([log, [...trail]]).toEqual([sim.world.log, [...sim.world.trail]]);
  }
  expect([fresh < 70, old > 1800, plain > 1800]).toEqual([true, true, true]);
});

test("lockstep clients that report different versions of the hash stay in step, across a reconnection", async () => {
  const { sim, players, desyncs } = await mixed("lockstep");
  for (const { link } of players) {
    link.cut(1000);
    await sim.run(3000);
  }
  expect([desyncs, sim.logs]).toEqual([[[], [], []], []]);
  for (const { match } of players) expect(sim.tick - match.tick).toBeLessThan(4);
});

test.each([0, 1, 2])("a desync of lockstep client %i is caught at its tick, and nobody else's", async (odd) => {
  const nudge = (world, ctx) => ctx.tick === 30 && [...world.units][200].x++;
  const { sim, desyncs } = await mixed("lockstep", (index) => (index === odd ? nudge : undefined));
  await sim.run(5000);
  expect(desyncs).toEqual(CLIENTS.map((_, index) => (index === odd ? ["units[201].x"] : [])));
  expect(sim.logs).toEqual([expect.stringContaining(`seat ${odd} desynced at tick 30`)]);
});

test.each(SCENARIOS)(
  "in the small golden match $variant $seed, capabilities change only the handshake",
  async (scenario) => {
    const withoutHandshakes = ({ lines }) =>
      lines.map((line) => {
        const bytes = Buffer.from(line.split(" ").at(-1), "base64");
        // A notice's text starts at any bit.
        const bits = (data) => Array.from(data, (byte) => byte.toString(2).padStart(8, "0")).join("");
        const isHandshake =
          / (up|down) /.test(line) &&
          ['"protocol"', '"welcome"'].some((key) => bits(bytes).includes(bits(Buffer.from(key))));
        return isHandshake ? line.slice(0, line.lastIndexOf(" ")) : line;
      });
    const plain = await playScenario(scenario, { ...current, openMatch: offering() });
    expect(withoutHandshakes(await playScenario(scenario))).toEqual(withoutHandshakes(plain));
  },
);
