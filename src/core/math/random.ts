import { fail } from "../errors.ts";

/** A number in [0, 1), with conveniences. */
export interface Random {
  (): number;
  /** An integer from `min` to `max`, both included. */
  int(min: number, max: number): number;
  /** A number in [min, max). */
  range(min: number, max: number): number;
  pick<Item>(items: readonly Item[]): Item;
  /** Shuffles in place, and returns the same array. */
  shuffle<Item>(items: Item[]): Item[];
}

const SIGMA = [0x61707865, 0x3320646e, 0x79622d32, 0x6b206574];

/** The ChaCha20 block function of RFC 8439. `input` is the counter followed by the three nonce words. */
export function chachaBlock(key: readonly number[], input: readonly number[]): Uint32Array {
  const start = new Uint32Array(16);
  start.set(SIGMA);
  start.set(key, 4);
  start.set(input, 12);
  const words = start.slice();
  const stir = (sum: number, addend: number, target: number, shift: number): void => {
    const mixed = words[target]! ^ (words[sum]! += words[addend]!);
    words[target] = (mixed << shift) | (mixed >>> (32 - shift));
  };
  for (let quarter = 0; quarter < 80; quarter++) {
    // Four columns, then four diagonals.
    const a = quarter & 3;
    const slant = (quarter >> 2) & 1;
    const b = 4 + ((a + slant) & 3);
    const c = 8 + ((a + 2 * slant) & 3);
    const d = 12 + ((a + 3 * slant) & 3);
    stir(a, b, d, 16);
    stir(c, d, b, 12);
    stir(a, b, d, 8);
    stir(c, d, b, 7);
  }
  return words.map((word, index) => word + start[index]!);
}

/** A keyed stream whose whole state is `position`. Its key cannot be worked out from its output. */
export class Stream {
  position = 0;
  readonly #key: readonly number[];
  readonly #nonce: readonly number[] | undefined;
  #block: Uint32Array | undefined;
  #blockIndex = -1;

  constructor(key: readonly number[], nonce?: readonly number[]) {
    this.#key = key;
    this.#nonce = nonce;
  }

  word(): number {
    const blockIndex = Math.floor(this.position / 16);
    // A busy endless match passes 2^32 blocks in days. Its stream has no nonce, so the last word counts on.
    if (blockIndex !== this.#blockIndex)
      this.#block = chachaBlock(this.#key, [blockIndex, ...(this.#nonce ?? [0, 0, blockIndex / 2 ** 32])]);
    this.#blockIndex = blockIndex;
    return this.#block![this.position++ % 16]!;
  }

  /** 53 random bits, as a number in [0, 1). */
  fraction(): number {
    return ((this.word() >>> 5) * 0x4000000 + (this.word() >>> 6)) / 0x20000000000000;
  }
}

export function withConveniences(next: () => number): Random {
  const int = (min: number, max: number): number => min + Math.floor(next() * (max - min + 1));
  return Object.assign(() => next(), {
    int,
    range: (min: number, max: number): number => min + next() * (max - min),
    pick: <Item>(items: readonly Item[]): Item =>
      items.length > 0 ? items[int(0, items.length - 1)]! : fail("bad_value", "random.pick needs at least one item."),
    shuffle<Item>(items: Item[]): Item[] {
      for (let last = items.length - 1; last > 0; last--) {
        const other = int(0, last);
        [items[last], items[other]] = [items[other]!, items[last]!];
      }
      return items;
    },
  });
}

export function randomHex(entropy: () => number, words: number): string {
  return Array.from({ length: words }, () => (entropy() >>> 0).toString(16).padStart(8, "0")).join("");
}
