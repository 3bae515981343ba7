// The bytes of a change follow the edit, for lists, maps and strings.
import { t } from "edgetick";
import { describe, expect, test } from "vitest";
import { BitReader, BitWriter } from "../../src/core/codec/bits.ts";
import { same } from "../../src/core/codec/field-type.ts";
import { changeBits, planSplices } from "../../src/core/codec/plan-change.ts";
import { readChange, writeChange } from "../../src/core/codec/value-change.ts";
import { valueBits } from "../../src/core/codec/value-size.ts";
import { writeValue } from "../../src/core/codec/value.ts";
import { Stream, withConveniences } from "../../src/core/math/random.ts";
import { compileField } from "../../src/core/schema/compile.ts";
import { STATE, pack, unpack } from "../../src/core/schema/pack.ts";
import { structNode } from "./random-schema.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const typeOf = (field) => compileField(field);

function randomOf(seed) {
  const stream = new Stream([seed]);
  return withConveniences(() => stream.fraction());
}

function written(write) {
  const out = new BitWriter();
  write(out);
  return out.finish();
}

/** The size of a change. It checks that the change decodes, and that it takes exactly the bits that were planned. */
function bytesOf(type, before, after, hasEdits = true) {
  const bytes = written((out) => writeChange(out, type, before, after, hasEdits));
  const input = new BitReader(bytes);
  expect(same(readChange(input, type, before), after)).toBe(true);
  expect(8 * bytes.length - input.remainingBits).toBe(changeBits(type, before, after, hasEdits));
  return bytes.length;
}

const wholeBytes = (type, value) => written((out) => writeValue(out, type, value)).length;

const POINTS = typeOf(t.list({ x: t.int(0, 4095), y: t.int(0, 4095) }, 100_000));
const TILES = typeOf(t.list(t.int(0, 15), 100_000));
const TEXT = typeOf(t.string(1_000_000));
const point = (random) => [random.int(0, 4095), random.int(0, 4095)];

/** Each makes the item at a place of an endless list. */
const KINDS = {
  points: [POINTS, (_, random) => point(random)],
  "random tiles": [TILES, (_, random) => random.int(0, 15)],
  "tiles that repeat every 16": [TILES, (at) => (at * 7) % 16],
  "tiles that repeat every 1,001": [TILES, (at) => ((at % 1001) ** 2 % 1013) % 16],
  "mostly empty tiles": [TILES, (_, random) => (random() < 0.02 ? random.int(1, 15) : 0)],
  "long runs of one tile": [TILES, (at) => Math.floor(at / 37) % 5],
  flags: [typeOf(t.list(t.bool(), 100_000)), (_, random) => random.int(0, 1)],
};

describe.each(Object.entries(KINDS))("a list of %s", (_, [type, make]) => {
  const random = randomOf(1);
  const endless = times(80_000, (at) => make(at, random));
  const itemBytes = valueBits(type.children[0], endless[0]) / 8;

  test.each([500, 65_536])("of %i items slides either way for the price of the new items", (length) => {
    for (const by of [1, 2, 3, 7, 20, 100, length / 5].map(Math.floor)) {
      const [first, second] = [endless.slice(0, length), endless.slice(by, by + length)];
      expect(bytesOf(type, first, second), `left by ${by}`).toBeLessThanOrEqual(20 + by * itemBytes);
      expect(bytesOf(type, second, first), `right by ${by}`).toBeLessThanOrEqual(20 + by * itemBytes);
      expect(bytesOf(type, first, second, false)).toBeLessThanOrEqual(20 + by * (itemBytes + 0.75));
    }
  });

  test("gains and loses runs in several places for the price of the new items", () => {
    const before = endless.slice(0, 20_000);
    const added = endless.slice(70_003, 70_043);
    const after = before
      .toSpliced(15_000, 3000)
      .toSpliced(9000, 0, ...added)
      .toSpliced(2000, 11);
    expect(bytesOf(type, before, after)).toBeLessThanOrEqual(60 + 2 * added.length * itemBytes);
  });

  test.each([1, 3, 50, 2000])("takes a few bytes for each of %i scattered edits", (count) => {
    const before = endless.slice(0, 65_536);
    const after = before.slice();
    for (let edit = 0; edit < count; edit++) after[random.int(0, 65_535)] = endless[random.int(0, 79_999)];
    expect(bytesOf(type, before, after, false)).toBeLessThanOrEqual(6 + count * (5 + itemBytes));
  });

  test("that is shuffled, reversed or wholly new costs no more than the whole of it", () => {
    const before = endless.slice(0, 30_000);
    const shuffled = before.map((item) => [random(), item]).sort(([a], [b]) => a - b);
    for (const after of [shuffled.map(([, item]) => item), before.toReversed(), endless.slice(50_000)])
      expect(bytesOf(type, before, after)).toBeLessThanOrEqual(wholeBytes(type, after) + 12);
  });
});

test("a trail that slides while both of its ends are edited costs only those ends", () => {
  const random = randomOf(2);
  const before = times(400, () => point(random));
  for (const by of [1, 2, 9]) {
    const after = [...times(by + 1, () => point(random)), ...before.slice(1, -by - 1), point(random)];
    expect(bytesOf(POINTS, before, after)).toBeLessThanOrEqual(16 + 3 * by);
  }
});

test("an edit inside a nested list costs only that edit, even beside a row that was removed", () => {
  const random = randomOf(3);
  const type = typeOf(t.list(t.list(t.int(0, 15), 256), 256));
  const before = times(256, () => times(256, () => random.int(0, 15)));
  const after = before.with(101, before[101].with(7, (before[101][7] + 1) % 16)).toSpliced(100, 1);
  expect(bytesOf(type, before, after)).toBeLessThanOrEqual(14);
  const scrolled = before.map((row) => [...row.slice(2), 1, 2]);
  expect(bytesOf(type, before, scrolled)).toBeLessThanOrEqual(256 * 7);
});

test("a map pays for the entries that came or changed, and next to nothing for those that went", () => {
  const type = typeOf(t.map(t.int(0, 255), 10_000));
  const before = times(5000, (at) => [`key ${10_000 + at}`, at % 256]);
  const after = before.with(4000, [before[4000][0], 0]).toSpliced(500, 2000, ["key 10499a", 1]);
  expect(bytesOf(type, before, after)).toBeLessThanOrEqual(34);
  const others = before.map(([key, value]) => [`${key}!`, value]);
  expect(bytesOf(type, before, others)).toBeLessThanOrEqual(wholeBytes(type, others) + 8);
});

test("a long string pays for what was typed, wherever that was", () => {
  const random = randomOf(4);
  const before = times(20_000, () => random.pick(["the ", "a ", "Zoë ", "名前", "🙂", "match ", "tick. "])).join("");
  const at = (share) => before.indexOf("tick", before.length * share);
  const edited = `${before.slice(0, at(0.2))}!${before.slice(at(0.2), at(0.6))}${before.slice(at(0.7))}?`;
  for (const after of [`${before}x`, `x${before}`, `${before.slice(at(0.1))}hello`, edited])
    expect(bytesOf(TEXT, before, after)).toBeLessThanOrEqual(32);
  expect(bytesOf(TEXT, before, `${before}x`, false)).toBe(wholeBytes(TEXT, `${before}x`));
});

test("a splice never parts a surrogate pair, and never costs more than the whole string", () => {
  // These share a first half or a second half.
  const characters = ["🙂", "🙃", "\u{1F242}", "\u{1F243}", "a"];
  let spliced = 0;
  for (let seed = 0; seed < 1000; seed++) {
    const random = randomOf(seed);
    const text = (count) => times(count, () => random.pick(characters));
    const old = text(random.int(0, 60));
    const now = old.slice();
    for (let edit = random.int(1, 4); edit > 0; edit--)
      now.splice(random.int(0, now.length), random.int(0, 2), ...text(random.int(0, 2)));
    const [before, after] = [old.join(""), now.join("")];
    if (before === after) continue;
    expect(bytesOf(TEXT, before, after)).toBeLessThanOrEqual(wholeBytes(TEXT, after));
    let from = 0;
    for (const [kept, dropped, added] of planSplices(TEXT, before, after) ?? []) {
      const parts = [before.slice(from, (from += kept)), before.slice(from, (from += dropped)), added];
      expect(parts.every((part) => part.isWellFormed())).toBe(true);
      spliced++;
    }
  }
  expect(spliced).toBeGreaterThan(1000);
});

test("any edits to a list of any items decode, cost about the whole at most, and ignore identity", () => {
  for (let seed = 0; seed < 150; seed++) {
    const random = randomOf(seed);
    const node = structNode(random, 2);
    const type = typeOf(t.list(node.field, 1000));
    const palette = times(random.pick([1, 2, 5, 100]), () => pack(type.children[0], node.make(random), STATE));
    const items = (count) => times(count, () => random.pick(palette));
    const before = items(random.pick([0, 3, 20, 150]));
    const after = before.slice();
    for (let edit = random.int(1, 6); edit > 0; edit--) {
      const at = random.int(0, after.length);
      if (random() < 0.6 || at === after.length) after.splice(at, random.int(0, 30), ...items(random.int(0, 30)));
      else after[at] = pack(type.children[0], node.change(unpack(type.children[0], after[at]), random), STATE);
    }
    if (same(before, after)) continue;
    expect(Math.ceil(valueBits(type, after) / 8)).toBe(wholeBytes(type, after));
    for (const hasEdits of [true, false]) {
      const stepBytes = hasEdits ? 10 : 6 + ((before.length + after.length) * 3) / 8;
      expect(bytesOf(type, before, after, hasEdits), `seed ${seed}`).toBeLessThanOrEqual(
        wholeBytes(type, after) + stepBytes,
      );
      const code = (old, now) => written((out) => writeChange(out, type, old, now, hasEdits));
      const copy = (list) => list.map((item) => structuredClone(item));
      expect(code(copy(before), copy(after))).toEqual(code(before, after));
    }
  }
});

test("each item is read a bounded number of times, however long the list and however it changed", () => {
  function reads(length, change) {
    const random = randomOf(5);
    const list = times(length, () => random.int(0, 15));
    let count = 0;
    const counted = (items) => new Proxy(items, { get: (target, key) => (count++, target[key]) });
    changeBits(TILES, counted(list), counted(change(list, random)), true);
    return count;
  }
  const changes = [
    (list, random) => list.map(() => random.int(0, 15)),
    (list) => list.toSorted((a, b) => a - b),
    (list, random) => list.filter(() => random() < 0.95),
  ];
  for (const change of changes)
    for (const length of [400, 40_000]) expect(reads(length, change)).toBeLessThan(30 * length);
});
