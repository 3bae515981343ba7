import { hex } from "../../core/codec/hex.ts";
import { sha256 } from "../../core/codec/sha256.ts";
import { encodeUtf8 } from "../../core/codec/utf8.ts";
import type { Participant } from "../room/seat.ts";

/** Enough that no two participants of a match share one. */
const ALIAS_BYTES = 8;

const aliases = /* @__PURE__ */ new WeakMap<Participant, string>();

/** What pages know a participant by. It opens nothing at the anchor, and does not give the token away. */
export function aliasOf(participant: Participant): string {
  let alias = aliases.get(participant);
  if (!alias) aliases.set(participant, (alias = hex(sha256(encodeUtf8(participant.token)).subarray(0, ALIAS_BYTES))));
  return alias;
}
