// Which things touch. Rapier reports pairs of colliders, and a thing may have several.

/** An entity's id, or for a part of the level, the complement of its place. */
export type Thing = number;

export interface Pair {
  readonly a: Thing;
  readonly b: Thing;
  /** How many pairs of their colliders touch. */
  count: number;
  /** Whether they touched at the end of the last step, and of the one before. */
  isTouching: boolean;
  wasTouching: boolean;
}

function keyOf(a: Thing, b: Thing): string {
  return a < b ? `${a} ${b}` : `${b} ${a}`;
}

export class Pairs {
  readonly #pairs = new Map<string, Pair>();
  /** False while every pair is known to be as it was a step ago, so that a world at rest skips `settle`. */
  #mayHaveChanged = true;

  constructor(pairs: Iterable<Pair> = []) {
    for (const pair of pairs) this.#pairs.set(keyOf(pair.a, pair.b), pair);
  }

  get size(): number {
    return this.#pairs.size;
  }

  all(): Iterable<Readonly<Pair>> {
    return this.#pairs.values();
  }

  /** Counts one of Rapier's events. */
  count(a: Thing, b: Thing, hasStarted: boolean): void {
    const pair = this.#pair(a, b);
    pair.count = Math.max(0, pair.count + (hasStarted ? 1 : -1));
    this.#mayHaveChanged = true;
  }

  /** Forgets the colliders of these things, which have been removed. */
  clear(things: ReadonlySet<Thing>): void {
    for (const pair of this.#pairs.values()) if (things.has(pair.a) || things.has(pair.b)) pair.count = 0;
    this.#mayHaveChanged = true;
  }

  /** Ends a step. */
  settle(): void {
    if (!this.#mayHaveChanged) return;
    this.#mayHaveChanged = false;
    for (const [key, pair] of this.#pairs) {
      pair.wasTouching = pair.isTouching;
      pair.isTouching = pair.count > 0;
      if (pair.isTouching !== pair.wasTouching) this.#mayHaveChanged = true;
      else if (!pair.isTouching) this.#pairs.delete(key);
    }
  }

  /** A copy of what the last step found, for `rewind`. */
  remember(): Pair[] {
    return Array.from(this.#pairs.values(), (pair) => ({ ...pair }));
  }

  /** Goes back to what an earlier step found. The counts stay, since Rapier's next events are relative to them. */
  rewind(earlier: readonly Pair[]): void {
    for (const pair of this.#pairs.values()) pair.isTouching = pair.wasTouching = false;
    for (const { a, b, isTouching, wasTouching } of earlier)
      Object.assign(this.#pair(a, b), { isTouching, wasTouching });
    this.#mayHaveChanged = true;
  }

  #pair(a: Thing, b: Thing): Pair {
    const key = keyOf(a, b);
    let pair = this.#pairs.get(key);
    if (!pair) this.#pairs.set(key, (pair = { a, b, count: 0, isTouching: false, wasTouching: false }));
    return pair;
  }
}
