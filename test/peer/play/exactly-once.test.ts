// What holds over datagrams through loss, bursts, reordering and duplicates.
import { defineGame, defineRules, grid, sealed, t } from "edgetick";
import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { Stream } from "../../../src/core/math/random.ts";
import { drawFor, stepsOf } from "../../lockstep/support.ts";
import { RIGHT, STILL, plain, tagRules } from "../../support/tag.ts";
import { joinDirectly } from "./over-channels.ts";

const LOSSY = { rttMs: 150, loss: 0.05 };
const MESSY = { rttMs: 120, jitterMs: 20, loss: 0.15, reordering: 0.2, duplicates: 0.2 };
const NETWORKS = {
  "heavy loss": { rttMs: 150, loss: 0.25 },
  bursts: { rttMs: 80, loss: 0.1, lossBurstMs: 80 },
  "loss, reordering and duplicates": MESSY,
};

/** Joins on a clean link, since a welcome that is lost often only makes the test long. */
async function joinThen(sim, { rttMs, ...faults }, seed = 1) {
  const player = await joinDirectly(sim, { rttMs }, seed);
  await sim.run(1000);
  Object.assign(player.link, faults);
  return player;
}

const cases = Object.entries(NETWORKS).flatMap(([name, network]) =>
  [{}, { mode: "lockstep" }, { mode: "lockstep", lockstep: { rollback: true } }].flatMap((changes, kind) =>
    (kind === 0 ? [1, 2] : [kind]).map((seed) => [name, JSON.stringify(changes), seed, network, changes]),
  ),
);

test.each(cases)("with %s, all happens once and worlds converge (%s, seed %i)", async (...given) => {
  const [, , seed, network, changes] = given;
  const sim = simulate(tagRules(changes), { seed });
  const other = await sim.join();
  const { match, refused } = await joinThen(sim, network, seed);
  const seen = {
    fired: [0, 0],
    cancelled: 0,
    heard: [],
    removed: [] as string[],
    statuses: [],
    desyncs: [],
    early: [],
  };
  const keys = new Set();
  match.on("fired", ({ seat }, { onCancel }) => {
    seen.fired[seat]++;
    onCancel(() => seen.cancelled++);
  });
  match.on("heard", ({ text }, { tick }) => {
    seen.heard.push(text);
    if (match.tick < tick) seen.early.push(text);
  });
  match.onRemove(({ entity, reason }) => seen.removed.push([entity.id, reason].join(" ")));
  match.onStatus((status) => seen.statuses.push(status));
  match.onDesync((desync) => seen.desyncs.push(desync));

  const random = new Stream([seed]);
  const said: string[] = [];
  const answers: Promise<boolean>[] = [];
  const presses = [0, 0];
  for (let round = 0; round < 60; round++) {
    match.setInput({ move: { x: random.fraction() - 0.5, y: random.fraction() - 0.5 } });
    for (const one of [other.match, match]) if (random.fraction() < 0.4 && ++presses[one.seat]) one.press("fire");
    if (random.fraction() < 0.3) {
      const text = `line ${round}`;
      said.push(text);
      answers.push(match.command("say", { text }).then(() => match.confirmed.said.includes(text)));
    }
    await sim.run(100);
    for (const { key, owner } of match.view().bullets) if (owner === match.seat) keys.add(key);
  }
  match.setInput(STILL);
  expect(await sim.until(Promise.all(answers))).not.toContain(false);
  await sim.run(3000);

  const shots = presses[0] + presses[1];
  expect(sim.world.shots).toBe(shots);
  expect(plain(sim.world.said)).toEqual(said);
  expect(seen).toMatchObject({ fired: presses, cancelled: 0, heard: said, statuses: [], desyncs: [], early: [] });
  expect(seen.removed.filter((removal) => removal.endsWith("despawned"))).toHaveLength(shots);
  expect(new Set(seen.removed).size).toBe(shots);
  if (!changes.mode) expect(keys.size, "a predicted spawn keeps its key").toBe(presses[1]);
  expect(plain(match.confirmed)).toEqual(plain(sim.world));
  expect(refused).toEqual([]);
});

test.each(["realtime", "lockstep"])("on a lossy link, another player hardly ever freezes (%s)", async (mode) => {
  const steps = [];
  for (const seed of [1, 2, 3]) {
    const step = (_, ctx) => ctx.emit("heard", { text: "an event on every tick" });
    const sim = simulate(tagRules({ mode }, { step }), { seed });
    (await sim.join()).match.setInput(RIGHT);
    const { match } = await joinThen(sim, LOSSY, seed);
    steps.push(...stepsOf(await drawFor(sim, match, 10_000, (view) => view.players.of(0).x)));
  }
  expect(steps.filter((step) => step <= 0).length / steps.length).toBeLessThanOrEqual(0.005);
});

test("at 5% loss, a lost input is repeated in time, so the player is rarely corrected", async () => {
  const sim = simulate(tagRules());
  const { match } = await joinThen(sim, LOSSY);
  for (let turn = 0; turn < 200; turn++) {
    match.setInput({ move: { x: turn % 2 ? -1 : 1, y: 0 } });
    await sim.run(100);
  }
  expect(match.stats.corrections).toBeLessThanOrEqual(2);
});

test.each([1, 2])("each confirmed world is the server's, less what the player may not see (seed %i)", async (seed) => {
  const place = { x: t.fixed(0, 4000, 1), y: t.fixed(0, 4000, 1) };
  const game = defineGame({
    name: "fog",
    seats: { min: 1, max: 2 },
    state: {
      players: t.table(place),
      ghosts: t.table({ ...place, code: t.int(0, 1e6).ownerOnly(), trail: t.list(t.int(0, 9), 6), aim: t.angle() }),
    },
  });
  const rules = defineRules(game, {
    interest: grid({ cellSize: 100, around: "players" }),
    join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
    step(world, ctx) {
      if (world.ghosts.size < 12) world.ghosts.spawn({}, { owner: ctx.random.int(0, 1) });
      for (const ghost of world.ghosts) {
        if (ctx.random() < 0.1) ghost.x = ctx.random() < 0.5 ? 3000 : 50;
        Object.assign(ghost, { code: ctx.random.int(0, 1e6), aim: ghost.aim + 0.3 });
        ghost.trail = [...ghost.trail, ctx.random.int(0, 9)].slice(-6);
        if (ctx.random() < 0.01) world.ghosts.despawn(ghost);
        else if (ctx.random() < 0.02) world.ghosts.give(ghost, 1 - ghost.owner);
      }
    },
  });
  const sim = simulate(rules, { seed });
  await sim.join();
  const { match } = await joinThen(sim, MESSY, seed);
  const expected = new Map();
  const existing = new Map();
  const [worlds, removals] = [[], []];
  match.onSnapshot(() => worlds.push([match.tick, plain(match.confirmed.ghosts)]));
  match.onRemove(({ entity, reason }) => removals.push({ id: entity.id, reason, tick: match.tick }));
  for (let ms = 0; ms < 8000; ms += 20) {
    const ghosts = plain(sim.world.ghosts);
    const visible = ghosts.filter(({ x, owner }) => x < 200 || owner === match.seat);
    existing.set(sim.tick, new Set(ghosts.map(({ id }) => id)));
    expected.set(
      sim.tick,
      visible.map((ghost) => (ghost.owner === match.seat ? ghost : { ...ghost, code: undefined })),
    );
    await sim.run(20);
  }
  const known = worlds.filter(([tick]) => expected.has(tick));
  expect(known.length).toBeGreaterThan(120);
  for (const [tick, ghosts] of known) expect(ghosts).toEqual(expected.get(tick));
  expect(new Set(removals.map(({ reason }) => reason))).toEqual(new Set(["hidden", "despawned"]));
  expect(removals.filter(({ id, reason, tick }) => reason === "despawned" && existing.get(tick)?.has(id))).toEqual([]);
});

test.each(["realtime", "lockstep"])("the result comes with the final world and events (%s)", async (mode) => {
  for (const seed of [1, 2, 3, 4]) {
    const step = (world, ctx) => {
      ctx.emit("heard", { text: String(++world.shots) });
      if (world.shots === 90) ctx.end({ winner: 0 });
    };
    const sim = simulate(tagRules({ mode }, { step }), { seed });
    const { match } = await joinThen(sim, MESSY, seed);
    let last;
    match.on("heard", ({ text }) => (last = text));
    const ended = new Promise((resolve) => match.onStatus((status) => resolve([status, match.confirmed.shots, last])));
    expect(await sim.until(ended)).toEqual(["ended", 90, "90"]);
  }
});

test("a strict lockstep match, which waits for every input, keeps going", async () => {
  const sim = simulate(tagRules({ mode: "lockstep", lockstep: { strictMs: 500 } }));
  const { match } = await joinThen(sim, LOSSY);
  const { tick } = match;
  await sim.run(5000);
  expect(match.tick - tick).toBeGreaterThan(0.95 * 5 * 30);
});

test("a player sees every turn of a turn-based match", async () => {
  const game = defineGame({
    name: "count",
    mode: "turns",
    seats: { min: 1, max: 2 },
    state: { count: t.int(0, 99) },
    commands: { add: {} },
  });
  const sim = simulate(
    defineRules(game, {
      commands: {
        add: (world) => {
          world.count++;
        },
      },
    }),
  );
  const other = await sim.join();
  const { match } = await joinThen(sim, MESSY);
  const counts = new Set();
  match.onSnapshot(() => counts.add(match.confirmed.count));
  for (let turn = 0; turn < 20; turn++) await sim.until((turn % 5 ? other.match : match).command("add"));
  await sim.run(3000);
  expect([...counts]).toEqual(Array.from({ length: 20 }, (_, index) => index + 1));
});

test("after an outage and a lost link, the events that were missed come once", async () => {
  const step = (world, ctx) => ctx.emit("heard", { text: String(++world.shots) });
  const sim = simulate(tagRules({}, { step }));
  const { match, link } = await joinThen(sim, LOSSY);
  const heard = [];
  match.on("heard", ({ text }) => heard.push(Number(text)));
  link.loss = 1;
  await sim.run(1800);
  link.loss = 0.05;
  await sim.run(1000);
  expect(sim.tick - match.tick).toBeLessThan(8);
  link.cut(200);
  await sim.run(8000);
  expect(sim.tick - match.tick).toBeLessThan(8);
  expect(new Set(stepsOf(heard))).toEqual(new Set([1]));
});

test("a command that was sent just before leaving runs, although every datagram is lost", async () => {
  const sim = simulate(tagRules());
  await sim.join();
  const { match, intercept } = await joinThen(sim, { rttMs: 100 });
  intercept("up", ({ kind }) => (kind === "datagram" ? [] : undefined));
  match.command("say", { text: "bye" }).catch(() => {});
  match.leave();
  await sim.run(500);
  expect(plain(sim.world.said)).toEqual(["bye"]);
});

test("a lockstep player who differs is repaired", async () => {
  const sim = simulate(tagRules({ mode: "lockstep" }), { log() {} });
  const { match, refused } = await joinThen(sim, LOSSY);
  const desyncs = [];
  match.onDesync(({ field }) => desyncs.push(field));
  sim.world.shots = 7;
  await sim.run(3000);
  expect([desyncs, match.confirmed.shots, refused]).toEqual([["shots"], 7, []]);
});

test.each(["realtime", "lockstep"])("a sealed round is revealed once, and its result follows (%s)", async (mode) => {
  const commands = { play: sealed({ word: t.string(20) }) };
  const rules = defineRules(defineGame({ name: "duel", mode, seats: { min: 2, max: 2 }, state: {}, commands }), {
    start: (_, ctx) => ctx.collect("play", { seconds: 8 }),
    commands: { play: (_world, _reveal, ctx) => ctx.end({ winner: 0 }) },
  });
  const sim = simulate(rules);
  const { match, refused } = await joinThen(sim, MESSY);
  const other = await sim.join();
  const reveals = [];
  match.onReveal("play", ({ revealed }) => reveals.push(revealed.map(({ command }) => command.word)));
  await sim.run(1500);
  await sim.until(
    Promise.all([match.command("play", { word: "rock" }), other.match.command("play", { word: "paper" })]),
  );
  await sim.run(5000);
  expect([reveals, match.result, refused]).toEqual([[["rock", "paper"]], sim.result, []]);
  expect(match.status).toBe("ended");
});
