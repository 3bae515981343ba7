import { checkDeterminism } from "edgetick/testing";
import { expect, test } from "vitest";
import { shop, shopRules } from "./backend-game.ts";

/** Plays a match that has a secret from `create`, an answer and a signal, to its end. */
async function check(changes) {
  const sim = shop(shopRules("turns", changes), { create: async () => ({ secret: { words: ["a", "b"] } }) });
  const { match } = await sim.join();
  for (const what of ["word", "ask"]) await sim.until(match.command("do", { what }));
  await sim.until(sim.signal("announce", { text: "Hello" }));
  await sim.until(match.command("do", { what: "level" }).catch(() => {}));
  await sim.until(match.command("do", { what: "win" }).catch(() => {}));
  await sim.run(1000);
  expect(sim.result).not.toBeNull();
  return checkDeterminism(sim.rules, sim.replay());
}

const peek = () => void Math.random();

test("checkDeterminism passes a match whose secret came from create", async () => {
  expect(await check({})).toMatchObject({ ok: true });
});

test.each([
  ["answers.question", { answers: { question: peek } }],
  ["signals.announce", { signals: { announce: peek } }],
  ["finish", { finish: peek }],
])("checkDeterminism watches %s", async (rule, changes) => {
  expect(await check(changes)).toMatchObject({ ok: false, rule, uses: "Math.random" });
});

test("checkDeterminism runs a failed tick on the state that it had, before finish", async () => {
  const failing = (before) => ({
    step(world) {
      if (!world.said.includes("level 1")) return;
      before(world);
      throw new Error("planted");
    },
  });
  expect(await check(failing((world) => world.said.includes("error") && peek()))).toMatchObject({ ok: true });
  expect(await check(failing((world) => world.said.includes("error") || peek()))).toMatchObject({ rule: "step" });
});
