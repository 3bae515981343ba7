// What two ends have agreed to speak beyond protocol 1. docs/protocol.md describes the handshake.

/** The additions to protocol 1 that this release speaks. A name that was released keeps its meaning for good. */
export const CAPABILITIES: readonly string[] = [];

/** The capabilities that both ends have. Names that this end does not know come from a later release, and are ignored. */
export function agreeOn(offered: readonly string[], supported: readonly string[] = CAPABILITIES): string[] {
  return supported.filter((name) => offered.includes(name));
}
