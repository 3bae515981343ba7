// Applies a patch to the bulk of a state. state-diff.ts makes patches, and docs/formats.md describes them.
import { malformed } from "../codec/bits.ts";
import type { Packed } from "../codec/field-type.ts";
import type { Patch } from "./stored-segment.ts";

export const INSERT = 0;
export const EDIT = 1;

export type Sequence = string | readonly Packed[];

export function isSequence(value: Packed | undefined): value is Sequence {
  return typeof value === "string" || Array.isArray(value);
}

/** The result shares every item that the patch keeps, and is `old` itself if the patch keeps them all. */
export function applyPatch(old: Packed | undefined, patch: Patch): Sequence {
  if (!isSequence(old)) malformed("A patch does not fit its keyframe.");
  if (patch.length === 1 && patch[0] === old.length) return old;
  const runs: Sequence[] = [];
  let at = 0;
  for (const step of patch) {
    if (typeof step === "number") {
      if (step > 0) runs.push(old.slice(at, at + step));
      at += Math.abs(step);
    } else if (step[0] === EDIT) runs.push([applyPatch(old[at++], step[1])]);
    else runs.push(step[1] as Sequence);
  }
  if (at > old.length || runs.some((run) => typeof run !== typeof old)) malformed("A patch does not fit its keyframe.");
  if (typeof old === "string") return (runs as string[]).join("");
  const items: Packed[] = [];
  for (const run of runs) for (const item of run) items.push(item);
  return items;
}
