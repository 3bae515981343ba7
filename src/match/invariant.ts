/** Throws unless something that the engine relies on holds. A failure is a fault in edgetick, never in a game. */
export function invariant(holds: unknown, what: string): asserts holds {
  if (!holds) throw new Error(`An invariant of the match is broken: ${what}.`);
}
