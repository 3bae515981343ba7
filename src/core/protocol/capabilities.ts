// What two ends have agreed to speak beyond protocol 1. docs/protocol.md describes the handshake.

/** A change to a list may repeat a step, and a change to a string may be splices. */
export const EDITS = "edits";
/** A large message comes in pieces, and the client confirms each. */
export const PIECES = "pieces";
/** A lockstep client reports version 2 of the state hash. */
export const HASH_2 = "hash2";
/** The client knows the close code `banned`. Any other is told `kicked`. */
export const BANS = "bans";
/** The client can play over direct links, and this socket also carries what it says to the anchor. A plain client lacks it. */
export const PEERS = "peers";

/** The names are spelt out below, because a bundler does not inline constants of their length. */
type Plain = [typeof EDITS, typeof PIECES, typeof HASH_2, typeof BANS];

/** The additions to protocol 1 that this release speaks. A name that was released keeps its meaning for good. */
export const CAPABILITIES: readonly string[] = ["edits", "pieces", "hash2", "bans"] satisfies Plain;

/** The capabilities that both ends have. Names that this end does not know come from a later release, and are ignored. */
export function agreeOn(offered: readonly string[], supported: readonly string[] = CAPABILITIES): string[] {
  return supported.filter((name) => offered.includes(name));
}
