// Finds what two lists or two strings have in common, in order. It is a heuristic, like rsync's: it looks for long
// blocks by their hashes, and then for shorter ones in the gaps. Each block size takes one linear pass.
// The result depends only on the items' values, never on their identity.
import { type Packed, same } from "./field-type.ts";
import { hashText, mix } from "./hash.ts";

export type Sequence = string | readonly Packed[];

/** The old items from `from` up to `fromEnd`, and the new items from `to` up to `toEnd`. */
export interface Span {
  readonly from: number;
  readonly to: number;
  readonly fromEnd: number;
  readonly toEnd: number;
}

/** A list that slides by a few items, as a trail does, is recognised without hashing. */
const QUICK_SHIFTS = [1, -1, 0, 2, -2, 3, -3, 4, -4];
/** Such a slide must explain all but this many of the new items. */
const MAX_QUICK_LEFTOVER_ITEMS = 8;
/** Each pass looks for blocks this many times shorter than the last. */
const BLOCK_DIVISOR = 8;
/** Where under one item in this many differs in place, the edits are scattered and only short blocks are worth a pass. */
const SCATTERED_ITEMS = 32;
const HASH_BASE = 0x01000193;

function spanBefore({ from, to }: Span, run: Span): Span {
  return { from, to, fromEnd: run.from, toEnd: run.to };
}

function spanAfter({ fromEnd, toEnd }: Span, run: Span): Span {
  return { from: run.fromEnd, to: run.toEnd, fromEnd, toEnd };
}

function shorterSide({ from, to, fromEnd, toEnd }: Span): number {
  return Math.min(fromEnd - from, toEnd - to);
}

/** `same`, with the usual answer given in line. Only a zero needs more, since it may be a float's -0. */
function isEqual(a: Packed | undefined, b: Packed | undefined): boolean {
  return (a === b && a !== 0) || same(a, b);
}

/** The longest run of equal items that reaches both ways from `from` and `to`, within a span. It may be empty. */
function runThrough(before: Sequence, after: Sequence, span: Span, from: number, to: number): Span {
  const [mostBack, mostAhead] = [
    Math.min(from - span.from, to - span.to),
    Math.min(span.fromEnd - from, span.toEnd - to),
  ];
  let back = 0;
  let ahead = 0;
  while (back < mostBack && isEqual(before[from - back - 1], after[to - back - 1])) back++;
  while (ahead < mostAhead && isEqual(before[from + ahead], after[to + ahead])) ahead++;
  return { from: from - back, to: to - back, fromEnd: from + ahead, toEnd: to + ahead };
}

/** What is left between the items that both start with and those that both end with. */
export function changedSpan(before: Sequence, after: Sequence): Span {
  const whole = { from: 0, to: 0, fromEnd: before.length, toEnd: after.length };
  const rest = spanAfter(whole, runThrough(before, after, whole, 0, 0));
  return spanBefore(rest, runThrough(before, after, rest, before.length, after.length));
}

function hashItem(item: Packed): number {
  if (typeof item === "number") return mix(mix(1, item | 0), ((item % 1) * 2 ** 31) ^ (item / 2 ** 32));
  if (typeof item === "string") return hashText(item) | 0;
  let hash = item ? item.length + 1 : 0;
  if (item) for (const part of item) hash = mix(hash, hashItem(part));
  return hash;
}

/** The polynomial hash of each prefix of some items, from which any block's hash follows in one step. */
class BlockHashes {
  readonly #start: number;
  readonly #prefixes: Int32Array;

  constructor(items: Sequence, start: number, end: number) {
    const prefixes = new Int32Array(end - start + 1);
    for (let at = 0; at < end - start; at++)
      prefixes[at + 1] = Math.imul(prefixes[at]!, HASH_BASE) + hashItem(items[start + at]!);
    this.#start = start;
    this.#prefixes = prefixes;
  }

  /** `power` is `HASH_BASE` to the power of `length`. The hash has 30 bits, which a Map holds without boxing. */
  of(start: number, length: number, power: number): number {
    const at = start - this.#start;
    return (this.#prefixes[at + length]! - Math.imul(this.#prefixes[at]!, power)) >> 2;
  }
}

class BlockSearch {
  readonly runs: Span[] = [];
  readonly #before: Sequence;
  readonly #after: Sequence;
  readonly #minItems: number;
  readonly #oldHashes: BlockHashes;
  readonly #newHashes: BlockHashes;

  constructor(before: Sequence, after: Sequence, span: Span, minItems: number) {
    this.#before = before;
    this.#after = after;
    this.#minItems = minItems;
    this.#oldHashes = new BlockHashes(before, span.from, span.fromEnd);
    this.#newHashes = new BlockHashes(after, span.to, span.toEnd);
    this.#search(span, Infinity);
  }

  #search(span: Span, maxBlockItems: number): void {
    if (shorterSide(span) < this.#minItems) return;
    const block = Math.max(this.#minItems, Math.floor(Math.min(maxBlockItems, shorterSide(span) / 4)));
    let power = 1;
    for (let count = 0; count < block; count++) power = Math.imul(power, HASH_BASE);
    for (let rest = span; ;) {
      const run = this.#nearestRun(rest, block, power);
      const gap = run ? spanBefore(rest, run) : rest;
      if (block > this.#minItems)
        this.#search(gap, Math.min(block / BLOCK_DIVISOR, this.#isScattered(gap) ? SCATTERED_ITEMS : Infinity));
      if (!run) return;
      this.runs.push(run);
      rest = spanAfter(rest, run);
    }
  }

  #isScattered({ from, to, fromEnd, toEnd }: Span): boolean {
    const length = toEnd - to;
    if (length !== fromEnd - from) return false;
    let allowed = length / SCATTERED_ITEMS;
    for (let at = 0; at < length && allowed >= 0; at++)
      if (!same(this.#before[from + at], this.#after[to + at])) allowed--;
    return allowed >= 0;
  }

  /**
   * Looks ever further from the span's start for a block that both sides have, so its time follows the distance.
   * Repeating values match in many places, and then it takes the one that shifts the items least.
   */
  #nearestRun(span: Span, block: number, power: number): Span | null {
    const [before, after, oldHashes] = [this.#before, this.#after, this.#oldHashes];
    for (let reach = 2 * block; shorterSide(span) >= block; reach *= 4) {
      const [fromEnd, toEnd] = [
        Math.min(span.fromEnd, span.from + reach + block),
        Math.min(span.toEnd, span.to + reach),
      ];
      const newBlocks = new Map<number, number>();
      for (let to = span.to; to + block <= toEnd; to += block) newBlocks.set(this.#newHashes.of(to, block, power), to);
      let [bestFrom, bestTo, bestShift] = [0, 0, Infinity];
      for (let from = span.from; from + block <= fromEnd && bestShift > 0; from++) {
        const to = newBlocks.get(oldHashes.of(from, block, power));
        if (to === undefined) continue;
        const shift = Math.abs(from - span.from - (to - span.to));
        if (shift >= bestShift || !same(before[from], after[to])) continue;
        bestFrom = from;
        bestTo = to;
        bestShift = shift;
      }
      if (bestShift < Infinity) {
        const run = runThrough(before, after, span, bestFrom, bestTo);
        // A shorter run means that hashes collided. Giving up keeps the time linear, even if a player arranged that.
        return run.toEnd >= bestTo + block ? run : null;
      }
      if (fromEnd === span.fromEnd && toEnd === span.toEnd) break;
    }
    return null;
  }
}

function quickSlide(before: Sequence, after: Sequence, span: Span): Span | null {
  const length = span.toEnd - span.to;
  const middle = length >> 1;
  for (const shift of QUICK_SHIFTS) {
    const from = span.from + middle + shift;
    if (from < span.from || from >= span.fromEnd) continue;
    const run = runThrough(before, after, span, from, span.to + middle);
    if (length - (run.toEnd - run.to) <= Math.min(MAX_QUICK_LEFTOVER_ITEMS, middle)) return run;
  }
  return null;
}

/** Runs of equal items within a span, in order on both sides. Runs shorter than `minItems` may be missed. */
export function commonRuns(before: Sequence, after: Sequence, span: Span, minItems: number): Span[] {
  const search = (part: Span): Span[] =>
    shorterSide(part) < minItems ? [] : new BlockSearch(before, after, part, minItems).runs;
  const slide = shorterSide(span) > 0 && quickSlide(before, after, span);
  return slide ? [...search(spanBefore(span, slide)), slide, ...search(spanAfter(span, slide))] : search(span);
}

/** The spans before, between and after the runs. There is one more than there are runs, and some may be empty. */
export function gapsAround(span: Span, runs: readonly Span[]): Span[] {
  let rest = span;
  const gaps = runs.map((run) => {
    const gap = spanBefore(rest, run);
    rest = spanAfter(rest, run);
    return gap;
  });
  return [...gaps, rest];
}
