import { defineVariant } from "edgetick";
import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { rules as cards } from "../../examples/cards/rules.ts";
import { rules as flag, rulesOnPlayer } from "../../examples/flag/rules.ts";

test("a variant plays the same rules under its own name and topology, and leaves the original alone", async () => {
  const seen = [];
  for (const rules of [flag, rulesOnPlayer]) {
    const sim = simulate(rules, { seed: 1 });
    const { match } = await sim.join();
    await sim.run(6000);
    seen.push([rules.game.name, match.topology.kind, match.confirmed.players.size]);
  }
  expect(seen).toEqual([
    ["flag", "edge", 4],
    ["flag-player", "player", 4],
  ]);
});

test("a variant is checked as any definition is", () => {
  expect(() => defineVariant(flag, { name: "no spaces", topology: "player" })).toThrow("name");
  expect(() => defineVariant(cards, { name: "cards-player", topology: "player" })).toThrow("cards-player: topology");
});

test.each([
  [flag.game, { name: "casual", topology: "player" }, "defineVariant needs the result of defineRules"],
  [flag, undefined, 'flag: defineVariant needs a name of its own, such as "flag-casual"'],
  [flag, { topology: "player" }, "needs a name of its own"],
  [flag, { name: "flag", topology: "player" }, "needs a name of its own"],
  [flag, { name: "casual", topology: "mesh", mode: "lockstep" }, "flag: defineVariant cannot change mode"],
])("a wrong call of defineVariant is refused with its cause (%#)", (rules, changes, message) => {
  expect(() => defineVariant(rules, changes)).toThrow(
    expect.objectContaining({ code: "bad_definition", message: expect.stringContaining(message) }),
  );
});
