// How the dev tools' controls reach a match that a Web Worker plays, without either thread having to bundle them.
import type { Duty } from "../session/direct-play.ts";
import type { Game } from "../../src/core/game/game.ts";

/** One use of a dev tools control. `ping` measures an idle link. */
export type Tuning =
  | readonly [control: "latency" | "stall" | "disconnect" | "vanish", ms: number]
  | readonly [control: "loss", share: number]
  | readonly [control: "predict" | "interpolate", on: boolean]
  | readonly [control: "ping" | "endAuthority"];

/** The dev tools' handle on one match. */
export interface Controls {
  readonly game: Game;
  /** Absent when a Web Worker plays the match, since a worker has no direct links. */
  duty?(): Duty | null;
  /** Resolves to false if the worker does not serve the dev tools. */
  tune(...tuning: Tuning): Promise<boolean>;
}

/** On the page: the controls of each match that a Web Worker plays. */
export const workerControls = /* @__PURE__ */ new WeakMap<object, Controls>();
/** In the worker: empty until `serveDevtools` is called. */
export const workerDevtools: { tune?: (match: object, ...tuning: Tuning) => void } = {};
