// Moves a packed value by a share of a change. Interpolation and the fading of a correction are both that.
import { type FieldType, type Packed, wrapAngle } from "../codec/field-type.ts";
import { isAxis } from "../schema/layout.ts";
import { type Quat, unit } from "../schema/quat.ts";
import { JUMP_SHARE_OF_RANGE, JUMP_SPEED_FACTOR, JUMP_UNITS } from "./jump-limits.ts";

type Cell = Packed | undefined;
type Parts = readonly Packed[];

/** How many ticks a change took, and how many the one before it took. That is 0 if there was none. */
export type Pace = readonly [ticks: number, ticksBefore: number];

/** Whether a number went from `from` to `to` by more than any movement could take it. `before` is its value before. */
export function isJump(type: FieldType, from: Cell, to: Cell, before: Cell, pace: Pace): boolean {
  const { kind } = type;
  if (!type.isSmooth || typeof from !== "number" || typeof to !== "number" || kind === "angle") return false;
  if (kind === "optional") return isJump(type.children[0]!, from, to, before, pace);
  const [ticks, ticksBefore] = pace;
  const change = Math.abs(to - from);
  const range = kind === "fixed" ? type.high - type.low : Infinity;
  const limit = Math.min(range * JUMP_SHARE_OF_RANGE, (JUMP_UNITS * type.divisor) / type.step);
  if (!(change > limit * Math.sqrt(ticks))) return false;
  // A new entity has no speed to compare with: it is more likely a fast bullet than a teleport.
  if (typeof before !== "number") return !ticksBefore || change === Infinity;
  return !(change < JUMP_SPEED_FACTOR * (Math.abs(from - before) / ticksBefore) * ticks);
}

/**
 * `value` plus `share` of the change from `from` to `to`, the short way round for an angle or a rotation.
 * The result has the items of `value`. One that jumps, or that `from` or `to` lacks, stays as it is.
 */
export function shift(
  type: FieldType,
  value: Cell,
  from: Cell,
  to: Cell,
  share: number,
  before: Cell,
  pace: Pace,
): Cell {
  const { kind, children } = type;
  if (from === to || !type.isSmooth || value == null || from == null || to == null) return value;
  if (kind === "optional") return shift(children[0]!, value, from, to, share, before, pace);
  if (typeof value === "number") {
    const change = (to as number) - (from as number);
    if (kind === "angle") return wrapAngle(value + wrapAngle(change) * share);
    const moved = value + change * share;
    return kind === "fixed" ? Math.min(type.high, Math.max(type.low, moved)) : moved;
  }
  if (kind === "quat") {
    const start = unit(from as Quat, value as Quat);
    const end = unit(to as Quat, start);
    return unit(value as Quat).map((part, index) => part + (end[index]! - start[index]!) * share);
  }
  let hasJumped = false;
  const parts = (value as Parts).map((part, index) => {
    const child = children[index] ?? children[0]!;
    // A map's entries seldom move, so each is first looked for in its own place.
    const isIt = (entry: Cell): boolean => kind !== "map" || (entry as Parts)?.[0] === (part as Parts)[0];
    const [start, end, earlier] = ([from, to, before] as (Parts | undefined)[]).map((whole) =>
      isIt(whole?.[index]) ? whole?.[index] : whole?.find(isIt),
    );
    if (!isJump(child, start, end, earlier, pace)) return shift(child, part, start, end, share, earlier, pace)!;
    hasJumped ||= isAxis(type.names[index]!);
    return part;
  });
  return hasJumped ? value : parts;
}
