// A tracked world compares only what it handed out. These tests hold it to a world that is rebuilt for every tick.
import { defineGame, defineRules, t } from "edgetick";
import { describe, expect, test } from "vitest";
import { LARGE_ITEMS, hashInto } from "../../src/core/codec/hash-value.ts";
import { Stream, withConveniences } from "../../src/core/math/random.ts";
import { TimerQueue } from "../../src/core/simulation/timer-queue.ts";
import { changesBetween, notedChanges } from "../../src/core/world/change-set.ts";
import { captureRow, fill, writableCell } from "../../src/core/world/entity.ts";
import { initialFrame, initialRow } from "../../src/core/world/frame.ts";
import { PredictedWorld } from "../../src/core/world/live-world.ts";
import { TrackedWorld } from "../../src/core/world/tracking/tracked-world.ts";

const point = { x: t.fixed(-50, 50, 0.25), y: t.int(-50, 50) };
const fields = {
  n: t.fixed(-9, 9, 0.1),
  f: t.float(),
  at: point,
  maybe: t.optional({ x: t.int(-50, 50), y: t.int(-50, 50) }),
  trail: t.list(point, 300),
  tiles: t.list(t.int(0, 9), 300),
  grid: t.list(t.list(t.int(0, 9), 300), 40),
  marks: t.map(point, 300),
  deep: { label: t.string(11), path: t.list(point, 300) },
};
const flat = { x: t.fixed(-50, 50, 0.25), y: t.int(-50, 50), turn: t.angle(), on: t.bool(), f: t.float() };
const rules = defineRules(
  defineGame({
    name: "tracked",
    seats: { min: 1, max: 4 },
    state: { ...fields, units: t.table(fields), dots: t.table(flat) },
  }),
  { secret: fields },
);
const { tables } = rules.game.layout;

function randomOf(...seed) {
  const stream = new Stream(seed);
  return withConveniences(() => stream.fraction());
}

/** One thing that a rule might do, chosen by `random` alone. It also returns what it saw. */
function act(world, secret, random) {
  const number = () => random.pick([0, -0, 1, random.range(-60, 60)]);
  const newPoint = () => ({ x: number(), y: number() });
  const many = (make) => Array.from({ length: random.pick([0, 1, 3, 70]) }, make);
  const among = (table) => table.get(random.int(1, 700)) ?? table.of(random.int(0, 3)) ?? table.spawn();
  const holder = () => random.pick([() => world, () => secret, () => among(world.units)])();
  const item = (list) => random.int(0, Math.max(0, list.length - 1));
  const key = () => random.pick(["a", "b", "7", "10", "constructor", `k${random.int(0, 90)}`]);
  const somePoint = (of) =>
    random.pick([() => of.at, () => of.trail[item(of.trail)], () => among(world.dots)])() ?? newPoint();
  const [one, other] = [holder(), holder()];
  const table = random.pick([world.units, world.dots]);
  const edits = [
    () => (one.n = number()),
    () => (one.f = number()),
    () => (somePoint(one).x += random.pick([0.01, 1])),
    () => (one.at = somePoint(other)),
    () => (one.at = { ...one.at, extra: 1 }),
    () => Object.isExtensible(one.at) && (one.at.extra = 1),
    () => (one.maybe = random.pick([null, undefined, somePoint(other)])),
    () => one.trail.unshift(newPoint(), somePoint(other)),
    () => one.trail.push(...many(newPoint)),
    () => one.trail.splice(item(one.trail), random.int(0, 9)),
    () => (one.trail = other.trail),
    () => (one.trail = one.trail.filter(({ y }) => y < 20)),
    () => one.trail.sort((a, b) => a.x - b.x),
    () => one.tiles.push(...many(number)),
    () => (one.tiles[item(one.tiles)] = number()),
    () => one.tiles.shift(),
    () => (one.grid[one.grid.length % 30] = other.tiles),
    () => one.grid[item(one.grid)]?.push(number()),
    () => (one.marks[key()] = somePoint(other)),
    () => many(() => (one.marks[key()] = newPoint())),
    () => delete one.marks[key()],
    () => Object.values(one.marks).forEach((mark) => (mark.y = number())),
    () => (one.deep.path = [...other.trail]),
    () => (one.deep = { ...other.deep, label: key() }),
    () => Object.assign(among(world.dots), { x: number(), turn: number(), on: random() < 0.5, f: number() }),
    () => table.spawn({}, { owner: random.pick([null, 0, 1, 2]) }),
    () => table.despawn(among(table)),
    () => many(() => world.dots.despawn({ id: random.int(1, 700) })),
    () => table.give(among(table), random.pick([null, 0, 1, 3])),
  ];
  random.pick(edits)();
  for (const list of [one.trail, one.tiles, ...one.grid]) if (list.length > 150) list.length = 150;
  return random() < 0.3 ? JSON.stringify([other, world.dots.size, world.dots.of(1)]) : "";
}

function rebuiltTick({ frame, secret }, ids, run) {
  const live = new PredictedWorld(tables, () => ids.next++);
  live.load(frame);
  const hidden = fill(rules.secret, secret, {}, writableCell);
  run(live.objects, hidden);
  const own = captureRow(tables[0], live.objects, frame[0][0]);
  const rows = live.slots.map((slots, index) => (index === 0 ? [own] : slots.capture()));
  return { frame: rows, secret: captureRow(rules.secret, hidden, secret) };
}

function startOf(dots) {
  const frame = initialFrame(tables).with(
    2,
    Array.from({ length: dots }, (_, index) => initialRow(tables[2], index + 1)),
  );
  return { frame, secret: initialRow(rules.secret) };
}

function trackedFrom(state, ids) {
  const live = new TrackedWorld(tables, rules.secret, () => ids.next++);
  live.load(state);
  return live;
}

/** Quicker than `toEqual`, and it too tells 0 from -0. */
const text = (value) => JSON.stringify(value, (_, part) => (Object.is(part, -0) ? "-0" : part));

test.each(Array.from({ length: 12 }, (_, seed) => seed))("random rules and refused commands, seed %i", (seed) => {
  const random = randomOf(seed);
  let expected = startOf(seed % 3 === 0 ? 600 : 3);
  let { frame: before } = expected;
  const [ids, expectedIds] = [{ next: 601 }, { next: 601 }];
  const live = trackedFrom(expected, ids);
  if (seed === 1) live.expose();
  for (let tick = 0; tick < 60; tick++) {
    const steps = Array.from({ length: random.int(0, 5) }, (_, step) => ({ step, isRefused: random() < 0.4 }));
    const play = (world, secret, step) => {
      const own = randomOf(seed, tick, step);
      return [0, 1, 2].map(() => act(world, secret, own));
    };
    const [seen, expectedSeen] = [[], []];
    for (const { step, isRefused } of steps) {
      const { next } = ids;
      live.attempt(() => {
        const saw = play(live.objects, live.secret, step);
        if (!isRefused) seen.push(saw);
        return !isRefused;
      });
      if (isRefused) ids.next = next;
    }
    expected = rebuiltTick(expected, expectedIds, (world, secret) => {
      for (const { step, isRefused } of steps) if (!isRefused) expectedSeen.push(play(world, secret, step));
    });
    const captured = live.capture();
    expect(seen).toEqual(expectedSeen);
    expect(text(captured)).toBe(text(expected));
    expect(changesBetween(before[2], captured.frame[2])).toEqual(changesBetween([...before[2]], captured.frame[2]));
    before = captured.frame;
    expect(hashInto(0, before, LARGE_ITEMS)).toBe(hashInto(0, structuredClone(before), LARGE_ITEMS));
  }
  expect(live.takeWarnings().join()).not.toContain("kept from an earlier tick");
});

describe("a capture", () => {
  test("notes what changed in a large table, and shares the rest", () => {
    const start = startOf(1000);
    const live = trackedFrom(start, { next: 1001 });
    const { dots } = live.objects;
    dots.get(7).x = 3;
    dots.get(8).x = 0.01;
    dots.despawn({ id: 9 });
    dots.despawn(dots.spawn());
    dots.spawn();
    const { frame } = live.capture();
    const ids = notedChanges(start.frame[2], frame[2]).map(({ old, now }) => [old?.[0], now?.[0]]);
    expect(ids).toEqual([
      [7, 7],
      [9, undefined],
      [undefined, 1002],
    ]);
    expect(live.capture().frame.map((rows, table) => rows === frame[table])).toEqual([true, true, true]);
  });

  test("does not look at a large list that was not read, and packs only the new items of one that slid", () => {
    const live = trackedFrom(startOf(0), { next: 1 });
    const world = live.objects;
    world.trail = Array.from({ length: 200 }, (_, index) => ({ x: index / 4, y: 0 }));
    const cellOf = ({ frame }) => frame[0][0][2 + tables[0].columns.findIndex(({ name }) => name === "trail")];
    const before = cellOf(live.capture());
    let reads = 0;
    Object.defineProperty(world.trail[50], "y", { get: () => (reads++, 0) });
    live.capture();
    expect(reads).toBe(1);
    live.capture();
    expect(reads).toBe(1);
    world.trail = [{ x: 1, y: 1 }, ...world.trail.slice(0, -1)];
    expect(
      cellOf(live.capture())
        .slice(1)
        .every((packed, index) => packed === before[index]),
    ).toBe(true);
  });

  test("names the path of an invalid value in a large list", () => {
    const live = trackedFrom(startOf(0), { next: 1 });
    live.objects.units.spawn({ trail: Array.from({ length: 200 }, () => ({ x: 0, y: 0 })) });
    live.capture();
    live.objects.units.get(1).trail[70].y = NaN;
    expect(() => live.capture()).toThrow(expect.objectContaining({ path: "units[1].trail[70].y" }));
  });

  test("finds a write through a kept entity, and is exact from then on", () => {
    const live = trackedFrom(startOf(1000), { next: 1001 });
    const kept = [...live.objects.dots];
    live.capture();
    kept[700].y = 5;
    const found = Array.from({ length: 32 }, () => live.capture().frame[2][700][3]);
    expect([found.at(-1), live.takeWarnings()]).toEqual([
      5,
      [expect.stringMatching(/^dots\[701\]\.y had been changed/)],
    ]);
    kept[300].y = 6;
    live.attempt(() => ((kept[301].y = 7), false));
    expect(
      live
        .capture()
        .frame[2].slice(300, 302)
        .map((row) => row[3]),
    ).toEqual([6, 0]);
  });

  test("that is the match's last misses no such write", () => {
    const live = trackedFrom(startOf(1000), { next: 1001 });
    const kept = live.objects.dots.get(900);
    live.capture();
    kept.y = 5;
    expect(live.capture(true).frame[2][899][3]).toBe(5);
  });
});

test("timers run in the order of a plain sorted list, through cancels and refusals", () => {
  const timers = { ring: { who: t.int(0, 3), at: { x: t.int(0, 1), y: t.int(0, 1) } } };
  const { type } = defineGame({ name: "timers", seats: { min: 1, max: 1 }, state: {}, timers }).layout.timers[0];
  const random = randomOf(1);
  let [pending, expected] = [[], []];
  for (let clock = 0; clock < 400; clock++) {
    const queue = new TimerQueue(pending);
    const change = () => {
      const [name, who, x, y] = [random.int(0, 1), random.int(0, 3), random.int(0, 1), random.int(0, 1)];
      if (random() < 0.85) {
        const timer = [clock + random.int(1, 9), name, [who, [x, y]]];
        queue.add(timer);
        return (expected = [...expected, timer].sort((a, b) => a[0] - b[0]));
      }
      const matching = random.pick([{}, { who }, { at: { x } }, { who, at: { x, y } }]);
      queue.cancel(name, type, matching);
      const matches = ([one, at]) =>
        (matching.who ?? one) === one && [matching.at?.x ?? at[0], matching.at?.y ?? at[1]].join() === at.join();
      expected = expected.filter((timer) => timer[1] !== name || !matches(timer[2]));
    };
    for (let command = 0; command < 4; command++) {
      const [undo, before] = [queue.savepoint(), expected];
      change();
      change();
      if (random() < 0.3) [expected] = [before, undo()];
    }
    for (let timer; (timer = queue.takeDue(clock));) {
      expect(timer).toBe(expected[0]);
      expected = expected.slice(1);
      change();
    }
    expect((pending = queue.pending)).toEqual(expected);
    expect(pending.every(([due]) => due > clock)).toBe(true);
  }
});
