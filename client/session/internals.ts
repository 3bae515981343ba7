// Finds the session behind a match, for the Web Worker, the dev tools and tests. It is not part of the public API.
import type { Session } from "./session.ts";

export const sessions = /* @__PURE__ */ new WeakMap<object, Session>();

export function sessionOf(match: object): Session {
  const session = sessions.get(match);
  if (!session) throw new TypeError("Expected a match, as quickPlay, create, join, watch or queue gives.");
  return session;
}
