// What the panel's controls do, on whichever thread plays the match.
import { type Remote, type Tuning, remotes, sessionOf, workerDevtools } from "../session/internals.ts";
import { Network } from "./network.ts";

const networks = /* @__PURE__ */ new WeakMap<object, Network>();

function tune(match: object, ...[control, value]: Tuning): void {
  const { environment, link, switches } = sessionOf(match);
  if (control === "predict" || control === "interpolate") return void (switches[control] = value);
  if (!networks.has(match)) networks.set(match, new Network(environment, link));
  const network = networks.get(match)!;
  if (control === "latency") network.latencyMs = value;
  else network[control](value as number);
}

/** The controls of a match, whether this thread plays it or a Web Worker does. */
export function controlsOf(match: object): Remote {
  return (
    remotes.get(match) ?? { game: sessionOf(match).game, tune: async (...tuning) => (tune(match, ...tuning), true) }
  );
}

/**
 * Lets the page's panel control the matches that this Web Worker plays. Without it, the panel only measures them.
 *
 * @example
 * serveThreadedClient(rules);
 * serveDevtools();
 */
export function serveDevtools(): void {
  workerDevtools.tune = tune;
}
