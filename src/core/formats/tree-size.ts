import { bitLength } from "../codec/bits.ts";
import type { Packed } from "../codec/field-type.ts";

/** About how many bytes a value takes as a tree, without writing it. It may stop counting once it is past `most`. */
export function treeBytes(value: Packed | undefined, most = Infinity): number {
  if (typeof value === "number") return Number.isInteger(value) ? bitLength(Math.abs(value) + 4) / 4 : 8;
  let bytes = 1;
  if (typeof value === "string") {
    for (let index = 0; index < value.length && bytes <= most; index++) bytes += value.charCodeAt(index) < 128 ? 1 : 3;
  } else if (value) {
    for (let index = 0; index < value.length && bytes <= most; index++) bytes += treeBytes(value[index], most - bytes);
  }
  return bytes;
}
