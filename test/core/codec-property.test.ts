import { isDeepStrictEqual } from "node:util";
import { defineGame, defineRules, grid, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Stream, withConveniences } from "../../src/core/math/random.ts";
import { structNode, visiblePart } from "./random-schema.ts";

const CELL = 100;

function randomRules(seed) {
  const stream = new Stream([seed]);
  const random = withConveniences(() => stream.fraction());
  const globals = structNode(random, 3);
  const tables = ["a", "b"].map((name) => ({
    name,
    node: structNode(random, 2, true),
    hidden: random() < 0.2 ? random.pick(["ownerOnly", "teamOnly"]) : null,
  }));
  const position = { x: t.fixed(0, 400, 0.5), y: t.int(0, 400) };
  const tableField = ({ node, hidden }) => {
    const table = t.table({ ...node.field, ...position });
    return hidden ? table[hidden]() : table;
  };
  const game = defineGame({
    name: "random",
    seats: { min: 1, max: 4 },
    sendRate: random.pick([30, 20, 7]),
    teams: ["red", "blue"],
    state: { ...globals.field, ...Object.fromEntries(tables.map((table) => [table.name, tableField(table)])) },
  });
  const gridded = random() < 0.5;
  const churn = (world, ctx) => {
    const { random: r } = ctx;
    if (r() < 0.5) globals.change(world, r);
    for (const { name, node } of tables) {
      const table = world[name];
      const anyOwner = () => r.pick([null, 0, 1, 2]);
      if (r() < 0.4 && table.size < 12)
        table.spawn({ ...node.make(r), x: r.int(0, 400), y: r.int(0, 400) }, { owner: anyOwner() });
      for (const entity of table) {
        if (r() < 0.5) node.change(entity, r);
        if (r() < 0.5) entity.x += r.range(-30, 30);
        if (r() < 0.03) table.give(entity, anyOwner());
        if (r() < 0.04) table.despawn(entity);
      }
    }
  };
  const rules = defineRules(game, {
    join: churn,
    step: churn,
    interest: gridded ? grid({ cellSize: CELL, around: "a" }) : undefined,
  });
  return { rules, globals, tables, gridded };
}

function expectedFor({ globals, tables, gridded }, world, roster, seat) {
  const teamOf = (who) => roster.find((entry) => entry.seat === who)?.team;
  const centre = [...world.a].find(({ owner }) => owner === seat);
  const near = (a, b) => Math.abs(Math.floor(a / CELL) - Math.floor(b / CELL)) <= 1;
  const seen = visiblePart(globals, world, {});
  for (const { name, node, hidden } of tables) {
    seen[name] = [...world[name]].flatMap((entity) => {
      const { id, owner, x, y } = entity;
      const rights = { ownerOnly: owner === seat, teamOnly: seat >= 0 && teamOf(owner) === teamOf(seat) };
      const inRange = !gridded || (centre && near(x, centre.x) && near(y, centre.y));
      const visible = owner === seat || (inRange && (!hidden || rights[hidden]));
      return visible ? [{ id, owner, x, y, ...visiblePart(node, entity, rights) }] : [];
    });
  }
  return structuredClone(seen);
}

test("after any operations on any schema, deltas, a fresh snapshot and the server's own view agree", async () => {
  const holds = async (seed) => {
    const model = randomRules(seed);
    const sim = simulate(model.rules, { seed });
    const players = [await sim.join(), await sim.join(), await sim.join(), await sim.watch()];
    await sim.run(100);
    let compared = 0;
    // With no latency a snapshot arrives within its own tick, so the server's world is the one that it shows.
    const compare = ({ match }) => {
      if (match.tick !== sim.tick) return;
      const actual = { ...match.confirmed, a: [...match.confirmed.a], b: [...match.confirmed.b] };
      const expected = expectedFor(model, sim.world, match.roster, match.seat);
      if (!isDeepStrictEqual(actual, expected)) expect(actual).toStrictEqual(expected);
      compared++;
    };
    for (const player of players) player.match.onSnapshot(() => compare(player));
    await sim.run(700);
    players[0].link.stall(1500);
    const fresh = await players[1].rejoin();
    compare(fresh);
    fresh.match.onSnapshot(() => compare(fresh));
    await sim.run(1800);
    await sim.restart();
    await sim.run(600);

    expect(sim.result).toBe(null);
    expect(compared).toBeGreaterThan(50);
    expect(verifyReplay(model.rules, sim.replay()).ok).toBe(true);
  };
  await fc.assert(fc.asyncProperty(fc.noShrink(fc.nat()), holds), { seed: 2026, numRuns: 60 });
});
