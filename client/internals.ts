// What dev tools and tests may reach behind a match. It is not part of the public API.
import type { Game } from "../src/core/api/game.ts";
import type { Environment } from "./ports.ts";
import type { Session } from "./session.ts";

export const sessions = /* @__PURE__ */ new WeakMap<object, Session>();

export interface Controls {
  readonly game: Game;
  predict: boolean;
  interpolate: boolean;
  /** Its `connect` may be replaced, which takes effect on the next connection. */
  readonly environment: Environment;
  /** Drops the socket, as a network failure would. */
  reconnect(): void;
}

export function sessionOf(match: object): Session {
  const session = sessions.get(match);
  if (!session) throw new TypeError("Expected a match, as quickPlay, create, join, watch or queue gives.");
  return session;
}

export function controlsOf(match: object): Controls {
  const { game, environment, link, switches } = sessionOf(match);
  const reconnect = (): void => {
    if (link.isUp) link.drop();
  };
  return Object.assign(switches, { game, environment, reconnect });
}
