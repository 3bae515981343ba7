/** A fault in edgetick, never in a game. It restarts the match from storage, where a rule's throw would end it. */
export class BrokenInvariant extends Error {}

/** Throws unless something that the engine relies on holds. */
export function invariant(holds: unknown, what: string): asserts holds {
  if (!holds) throw new BrokenInvariant(`An invariant of the match is broken: ${what}.`);
}
