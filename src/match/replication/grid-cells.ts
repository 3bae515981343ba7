// The geometry of an interest grid: cells, and boxes of them.

/** A small integer near the origin, since those are the quickest keys of a map, and otherwise text. */
export type CellKey = number | string;

/** The cells from `low` to `high` on each of two or three axes, with both ends included. */
export interface CellBox {
  readonly low: readonly number[];
  readonly high: readonly number[];
}

/** Overlaps nothing, not even itself. */
export const NOWHERE: CellBox = { low: [NaN, NaN, NaN], high: [NaN, NaN, NaN] };

/** A larger box is compared with each viewer or row in turn, so that no entity costs more than this many cells. */
const MAX_LISTED_CELLS = 256;

function isWithin(cell: number, halfSide: number): boolean {
  return cell >= -halfSide && cell < halfSide;
}

/** Packs a cell near the origin into 30 bits: 15 for each of two axes, or 10 for each of three. */
export function keyOf(x: number, y: number, z?: number): CellKey {
  if (z === undefined)
    return isWithin(x, 1 << 14) && isWithin(y, 1 << 14) ? ((x + (1 << 14)) << 15) | (y + (1 << 14)) : `${x} ${y}`;
  const isSmall = isWithin(x, 512) && isWithin(y, 512) && isWithin(z, 512);
  return isSmall ? ((x + 512) << 20) | ((y + 512) << 10) | (z + 512) : `${x} ${y} ${z}`;
}

export function overlaps(a: CellBox, b: CellBox): boolean {
  return a.low.every((low, axis) => low <= b.high[axis]! && b.low[axis]! <= a.high[axis]!);
}

/** The box with one more cell on every side. */
export function widen({ low, high }: CellBox): CellBox {
  return { low: low.map((cell) => cell - 1), high: high.map((cell) => cell + 1) };
}

/** Each cell of a box, or null if it has too many to list. */
export function cellsOf(box: CellBox): CellKey[] | null {
  if (!overlaps(box, box)) return [];
  const sides = box.low.map((low, axis) => box.high[axis]! - low + 1);
  if (!(sides.reduce((product, side) => product * side) <= MAX_LISTED_CELLS)) return null;
  const [xs, ys, zs = [undefined]] = sides.map((length, axis) =>
    Array.from({ length }, (_, step) => box.low[axis]! + step),
  );
  return xs!.flatMap((x) => ys!.flatMap((y) => zs.map((z) => keyOf(x, y, z))));
}
