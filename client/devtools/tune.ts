// What the panel's controls do, on whichever thread plays the match.
import { directPlays } from "../session/direct-play.ts";
import { keyOfMatch, sessionOf } from "../session/internals.ts";
import { type Controls, type Tuning, workerControls, workerDevtools } from "../thread/controls.ts";
import { NetworkConditioner } from "./network-conditioner.ts";

const networks = /* @__PURE__ */ new WeakMap<object, NetworkConditioner>();

function tune(match: object, ...[control, value]: Tuning): void {
  const session = sessionOf(match);
  const { link, netcode } = session;
  const direct = directPlays.get(session);
  if (control === "ping") {
    link.pingSoon();
    return session.wake();
  }
  if (control === "predict") return void (netcode.predictor.enabled = value);
  if (control === "interpolate") return void (netcode.interpolator.enabled = value);
  if (control === "endAuthority") return direct?.endAuthority();
  if (!networks.has(session)) networks.set(session, new NetworkConditioner(session, direct));
  networks.get(session)![control](value as number);
}

/** The controls of a match, whether this thread plays it or a Web Worker does. */
export function controlsOf(match: object): Controls {
  return (
    workerControls.get(keyOfMatch(match)) ?? {
      game: sessionOf(match).game,
      duty: () => directPlays.get(sessionOf(match))?.duty() ?? null,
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
