// A match on virtual time, played in the page or through the two sides of a threaded client.
import { simulate } from "edgetick/testing";
import { expect } from "vitest";
import { openMatch } from "../../client/api/open-match.ts";
import { serve } from "../../client/thread/serve.ts";
import { attach } from "../../client/thread/threaded-client.ts";

/** A page and its worker. Messages are cloned, and take 1 to 4 ms. */
export async function threaded(rules, link = { rttMs: 100 }) {
  const sim = simulate(rules, { seed: 1, log: () => {} });
  const other = await sim.join();
  const player = await sim.join(link);
  const page = { hidden: false, frozen: null, received: 0, onResume: new Set() };
  const listeners = [];
  let [sent, lastAtMs] = [0, 0];
  const portOf = (side) => ({
    addEventListener: (type, listener) => type === "message" && (listeners[side] = listener),
    postMessage(message) {
      const data = structuredClone(message);
      const deliver = () => listeners[1 - side]({ data });
      if (side === 1) page.received++;
      lastAtMs = Math.max(lastAtMs, sim.now + 1 + (sent++ % 4));
      sim.clock.at(lastAtMs, () => (side === 1 && page.frozen ? page.frozen.push(deliver) : deliver()));
    },
  });
  serve([rules], portOf(1), () => ({ quickPlay: async () => player.match }));
  const surroundings = {
    // A page and its worker share one device's clock, from different origins.
    now: () => sim.now * (link.clockRate ?? 1) - 777,
    setTimer: (callback, delayMs) => sim.clock.at(sim.now + delayMs, callback),
    onResume: (callback) => (page.onResume.add(callback), () => page.onResume.delete(callback)),
    isHidden: () => page.hidden,
    reportError: (error) => expect.unreachable(String(error)),
  };
  const client = attach(portOf(0), {}, "http://localhost", {}, surroundings);
  const match = await sim.until(client.quickPlay(rules.game));
  await sim.run(1500);
  return { sim, client, match, other, player, page };
}

/** As `threaded`, with no worker. */
async function inPage(rules, link = { rttMs: 100 }) {
  const sim = simulate(rules, { seed: 1, log: () => {} });
  const other = await sim.join();
  const page = { onResume: new Set() };
  const onResume = (callback) => (page.onResume.add(callback), () => page.onResume.delete(callback));
  sim.openMatch = (definition, pass, environment, services) =>
    openMatch(definition, pass, { ...environment, onResume }, services);
  const player = await sim.join(link);
  sim.openMatch = openMatch;
  await sim.run(1500);
  return { sim, match: player.match, other, player, page };
}

/** For `describe.each`. In both, `match` has seat 1, and `player` holds its link and its session. */
export const PLACES = [
  ["in the page", inPage],
  ["in a Web Worker", threaded],
];
