// Writes a stored match as the first release did.
import { BitWriter } from "../../src/core/codec/bits.ts";
import { writeTree } from "../../src/core/codec/tree.ts";
import { wrap } from "../../src/core/formats/envelope.ts";
import { writeSegmentV1 } from "../../src/core/formats/segment-codec.ts";

export function encodeStoredV1(segment, room) {
  const out = new BitWriter();
  writeSegmentV1(out, segment);
  writeTree(out, room);
  return wrap({ magic: "ETSG", version: 1 }, out.finish());
}
