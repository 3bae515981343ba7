// A page that has fallen behind, on a device where predicting takes real time.
import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { sessionOf } from "../../client/session/internals.ts";
import { RIGHT, tagRules } from "../support/tag.ts";

/** Stalls the way down for 1.3 s, in which Ada fires twice and Bob once. Each tick that she predicts takes `tickCostMs`. */
async function catchUp(tickCostMs) {
  const sim = simulate(tagRules({ move: { bullets: (one, world) => ++one.age > 5 && world.bullets.despawn(one) } }));
  const [ada, bob] = [await sim.join({ rttMs: 100 }), await sim.join({ rttMs: 100 })];
  ada.match.setInput(RIGHT);
  await sim.run(2000);
  const [heard, removed] = [[], []];
  ada.match.on("fired", ({ seat }, { onCancel }) => {
    heard.push(seat);
    onCancel(() => heard.push("cancelled"));
  });
  ada.match.onRemove(({ table }) => removed.push(table));

  ada.link.stall(1300, "down");
  for (const { match } of [ada, bob, ada]) {
    match.press("fire");
    await sim.run(400);
  }
  const { environment, netcode } = sessionOf(ada.match);
  const [now, predict] = [environment.now, netcode.replica.predict.bind(netcode.replica)];
  let predicted = 0;
  netcode.replica.predict = (...call) => (predicted++, predict(...call));
  environment.now = () => now() + predicted * tickCostMs;
  await sim.run(180);
  const { players, bullets, shots } = ada.match.confirmed;
  const outcome = {
    heard,
    removed,
    shots,
    bullets: bullets.size,
    x: players.of(0).x,
    keys: netcode.predictor.keys.size,
  };
  return { predicted, outcome };
}

test("a slow client does not predict again for each snapshot of a backlog, and misses nothing in them", async () => {
  const [instant, slow] = [await catchUp(0), await catchUp(0.1)];
  expect(slow.predicted).toBeLessThan(instant.predicted / 4);
  expect(slow.outcome).toEqual(instant.outcome);
  expect(slow.outcome).toMatchObject({ heard: [0, 0, 1], removed: Array(3).fill("bullets"), shots: 3, keys: 0 });
});
