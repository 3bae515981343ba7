// What dev tools and tests may reach behind a match. It is not part of the public API.
import type { Game } from "../../src/core/game/game.ts";
import type { Session } from "./session.ts";

/** One use of a dev tools control. The network's three take milliseconds. */
export type Tuning =
  | readonly [control: "latency" | "stall" | "disconnect", ms: number]
  | readonly [control: "predict" | "interpolate", on: boolean];

/** A page's way to a match that its Web Worker plays. */
export interface Controls {
  readonly game: Game;
  /** Resolves to false if the worker does not serve the dev tools. */
  tune(...tuning: Tuning): Promise<boolean>;
}

export const sessions = /* @__PURE__ */ new WeakMap<object, Session>();
export const workerControls = /* @__PURE__ */ new WeakMap<object, Controls>();
/** Empty until `serveDevtools` is called, so that a worker which does not call it bundles none of the controls. */
export const workerDevtools: { tune?: (match: object, ...tuning: Tuning) => void } = {};

export function sessionOf(match: object): Session {
  const session = sessions.get(match);
  if (!session) throw new TypeError("Expected a match, as quickPlay, create, join, watch or queue gives.");
  return session;
}
