// What the panel's controls do, on whichever thread plays the match.
import { keyOfMatch, sessionOf } from "../session/internals.ts";
import { type Controls, type Tuning, workerControls, workerDevtools } from "../thread/controls.ts";
import { NetworkConditioner } from "./network-conditioner.ts";

const networks = /* @__PURE__ */ new WeakMap<object, NetworkConditioner>();

function tune(match: object, ...[control, value]: Tuning): void {
  const session = sessionOf(match);
  const { environment, link, netcode } = session;
  if (control === "ping") {
    link.pingSoon();
    return session.wake();
  }
  if (control === "predict") return void (netcode.predictor.enabled = value);
  if (control === "interpolate") return void (netcode.interpolator.enabled = value);
  if (!networks.has(session)) networks.set(session, new NetworkConditioner(environment, link));
  networks.get(session)![control](value as number);
}

/** The controls of a match, whether this thread plays it or a Web Worker does. */
export function controlsOf(match: object): Controls {
  return (
    workerControls.get(keyOfMatch(match)) ?? {
      game: sessionOf(match).game,
      tune: async (...tuning) => (tune(match, ...tuning), true),
    }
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
