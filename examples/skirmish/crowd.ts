import { HEIGHT, type Unit, WIDTH } from "./game.ts";

const NONE = -1;

/**
 * Finds a unit's neighbours without looking at every other unit. It is made afresh in each tick:
 * whatever outlives a tick must be in the world, or a client that joins later would not have it.
 */
export class Crowd {
  readonly #units: readonly Unit[];
  readonly #cellSize: number;
  readonly #columns: number;
  /** Each cell is a linked list: its first unit, and for each unit the next. */
  readonly #first: Int16Array;
  readonly #next: Int16Array;

  constructor(units: readonly Unit[], cellSize: number) {
    this.#units = units;
    this.#cellSize = cellSize;
    this.#columns = Math.ceil(WIDTH / cellSize) + 3;
    this.#first = new Int16Array(this.#columns * (Math.ceil(HEIGHT / cellSize) + 3)).fill(NONE);
    this.#next = new Int16Array(units.length);
    units.forEach((unit, index) => {
      const cell = this.#cellOf(unit);
      this.#next[index] = this.#first[cell]!;
      this.#first[cell] = index;
    });
  }

  /** Visits the others in the nine cells around a unit, always in the same order. */
  around(unit: Unit, visit: (other: Unit) => void): void {
    const middle = this.#cellOf(unit);
    for (let row = middle - this.#columns; row <= middle + this.#columns; row += this.#columns) {
      for (let cell = row - 1; cell <= row + 1; cell++) {
        for (let index = this.#first[cell] ?? NONE; index !== NONE; index = this.#next[index]!) {
          if (this.#units[index] !== unit) visit(this.#units[index]!);
        }
      }
    }
  }

  #cellOf({ x, y }: Unit): number {
    return (Math.floor(y / this.#cellSize) + 1) * this.#columns + Math.floor(x / this.#cellSize) + 1;
  }
}
