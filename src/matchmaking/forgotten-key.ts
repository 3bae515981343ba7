import { hex } from "../core/codec/hex.ts";
import { sha256 } from "../core/codec/sha256.ts";
import { encodeUtf8 } from "../core/codec/utf8.ts";
import { FORGOTTEN_ID } from "../match/erasure/mentions.ts";

/** The key under which a forgotten player can be recognised. It is a hash, so their id cannot be read from it. */
export function forgottenKeyOf(player: string): string {
  return FORGOTTEN_ID + hex(sha256(encodeUtf8(player)).subarray(0, 16));
}
