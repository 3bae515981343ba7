// Finds the session behind a match, for the Web Worker, the dev tools and tests. It is not part of the public API.
import type { Session } from "./session.ts";

export const sessions = /* @__PURE__ */ new WeakMap<object, Session>();

/** What a match is looked up by. A framework's proxy of a match is another object, but has the same functions. */
export function keyOfMatch(match: object): object {
  return (match as { view: object } | undefined)?.view as object;
}

export function sessionOf(match: object): Session {
  const session = sessions.get(keyOfMatch(match));
  if (!session) throw new TypeError("Expected a match, as quickPlay, create, join, watch or queue gives.");
  return session;
}
