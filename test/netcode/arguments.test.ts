// What plain JavaScript can pass to the client, where TypeScript would refuse it.
import { playReplay } from "edgetick";
import { createClient } from "edgetick/client";
import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { tagRules } from "../support/tag.ts";

const badValue = (message) => expect.objectContaining({ code: "bad_value", message });

test("a listener's options are checked, in a match and in a replay", async () => {
  const rules = tagRules();
  const sim = simulate(rules);
  const { match } = await sim.join();
  await sim.run(1100);
  const player = playReplay(rules, sim.replay());
  const [{ name }] = rules.game.layout.events;
  for (const listen of [
    (options) => match.on(name, () => {}, options),
    (options) => match.onRemove(() => {}, options),
    (options) => player.on(name, () => {}, options),
  ]) {
    expect(() => listen({ when: "draw" })).toThrow(badValue('options.when is "draw", not one of drawn.'));
    expect(() => listen({ once: true })).toThrow(badValue('options has no field "once". It has when.'));
    expect(() => listen("drawn")).toThrow(badValue('options is "drawn", not an object.'));
    for (const options of [undefined, null, {}, { when: undefined }, { when: "drawn" }]) listen(options)();
  }
});

test("a misspelt identity is refused at once", () => {
  expect(() => createClient("http://localhost", { identity: "Device" })).toThrow(
    badValue('options.identity is "Device", not one of tab, device, client, auto.'),
  );
});

test("a room action with no value is refused, and does not mean seat 0 or false", async () => {
  const sim = simulate(tagRules());
  const { match } = await sim.join();
  await expect(match.kick(undefined)).rejects.toThrow("kick.value is undefined, not a number.");
  await expect(match.kick(null)).rejects.toThrow("kick.value is null, not a number.");
  await expect(match.setReady()).rejects.toThrow("ready.value is undefined");
  await expect(match.setLocked()).rejects.toThrow("lock.value is undefined");
});
