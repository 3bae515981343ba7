// Decides how each write stores the bulk of the state: whole, as a patch against a keyframe, or as a new keyframe.
import { encodeTree } from "../../core/codec/tree.ts";
import { type EncodedBulk, bulkOf, wholeBulkOf } from "../../core/formats/segment-codec.ts";
import { diffBulk } from "../../core/formats/state-diff.ts";
import { type KeyframeUse, encodeKeyframe } from "../../core/formats/stored-match.ts";
import type { Bulk } from "../../core/formats/stored-segment.ts";
import type { State } from "../../core/simulation/state.ts";

/** Matches share 128 MB, and a state is in memory several times over. */
export const MAX_STORED_BYTES = 16_000_000;
/** A state this small takes about a millisecond to write whole, so it stays in the segment's row. */
const MAX_INLINE_BYTES = 32 * 1024;
/** A patch is not worth making once what it takes out and puts in comes to this share of the state. */
const MAX_SHARE_CHANGED = 0.75;
/** A patch that never grows may still hold one old change, so this share of every patch counts as wasted. */
const MIN_SHARE_WASTED = 1 / 8;

export interface Keyframe extends KeyframeUse {
  readonly bulk: Bulk;
  readonly storedBytes: number;
  /** The size of the first patch against it, which is about what changes between two writes. */
  readonly firstPatchBytes?: number;
}

export interface BulkPlan {
  /** Null when the state is whole in the segment's row. */
  readonly keyframe: Keyframe | null;
  /** The size of the whole state, or for a patched one an upper bound. */
  readonly stateBytes: number;
  /** What goes in the segment's row. */
  readonly encoded: EncodedBulk;
  /** The bytes of `keyframe`, if this write must store it. */
  readonly newKeyframe: Uint8Array | null;
}

function patchAgainst(bulk: Bulk, base: Bulk, baseBytes: number): EncodedBulk | null {
  const patch = diffBulk(base, bulk, baseBytes * MAX_SHARE_CHANGED);
  return patch && { isPatch: true, bytes: encodeTree(patch) };
}

/** Null once patches have wasted as much as a new keyframe costs, or if only the whole state can show that it fits. */
function planPatch(bulk: Bulk, keyframe: Keyframe): BulkPlan | null {
  const encoded = patchAgainst(bulk, keyframe.bulk, keyframe.storedBytes);
  if (!encoded) return null;
  const { length } = encoded.bytes;
  const { storedBytes, firstPatchBytes = length } = keyframe;
  const wastedBytes = keyframe.wastedBytes + Math.ceil(Math.max(length - firstPatchBytes, length * MIN_SHARE_WASTED));
  const stateBytes = storedBytes + length;
  if (wastedBytes > storedBytes || stateBytes > MAX_STORED_BYTES) return null;
  return { encoded, keyframe: { ...keyframe, wastedBytes, firstPatchBytes }, newKeyframe: null, stateBytes };
}

/** A state's bulk again, in the form that it was last stored in. */
export function bulkAsStored(state: State, keyframe: Keyframe | null): EncodedBulk {
  return keyframe ? patchAgainst(bulkOf(state), keyframe.bulk, Infinity)! : wholeBulkOf({ state });
}

/** `before` and `last` are the state and the keyframe of the last write. A new keyframe gets `number`, which is that of its segment. */
export function planBulk(state: State, before: State, last: Keyframe | null, number: number): BulkPlan {
  const bulk = bulkOf(state);
  const patched = last && planPatch(bulk, last);
  if (patched) return patched;
  const whole = wholeBulkOf({ state });
  const stateBytes = whole.bytes.length;
  // A keyframe of a state that mostly changes between two writes would cost a row, and save nothing.
  if (stateBytes <= MAX_INLINE_BYTES || !diffBulk(bulkOf(before), bulk, stateBytes * MAX_SHARE_CHANGED))
    return { encoded: whole, keyframe: null, newKeyframe: null, stateBytes };
  const newKeyframe = encodeKeyframe(whole.bytes);
  const keyframe = { number, bulk, storedBytes: newKeyframe.length, wastedBytes: 0 };
  return { encoded: patchAgainst(bulk, bulk, stateBytes)!, keyframe, newKeyframe, stateBytes };
}
