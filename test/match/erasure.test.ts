import { defineBackend, defineGame, defineRules, t } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { lastSegmentOf } from "../../src/core/formats/rows.ts";
import { planErasure } from "../../src/match/erasure/erase-rows.ts";
import { textEraser } from "../../src/match/erasure/mentions.ts";
import { host, stored } from "./support.ts";

test.each([
  ["Zebulon", "hi ZEBULON, xZebulon2", "hi ?, x?2"],
  ["Al", "Al, al! Always Hal", "?, ?! Always Hal"],
  ["(.*)+\\", "a (.*)+\\ b", "a ? b"],
  ["名前😀", "名前😀 です", "? です"],
  ["Ada", "Ada and Ada Two", "? and Ada Two"],
  ["Twin", "Twin", "Twin"],
  ["Bo", "from account-7", "from ?"],
])("erasing %s turns %j into %j", (name, text, erased) => {
  expect(textEraser("account-7", [name], ["Ada Two", "Twin"])(text)).toBe(erased);
});

test("a forgotten player's calls are dropped and answered with null, and the others' are still delivered", async () => {
  const send = { text: t.string(40), colour: t.enum(["blue", "amber"]) };
  const game = defineGame({
    name: "asks",
    mode: "turns",
    seats: { min: 1, max: 2, dropIn: true },
    state: { answers: t.list(t.string(40), 9) },
    commands: { ask: send },
    calls: { ask: { send, answer: { text: t.string(40) } } },
  });
  const rules = defineRules(game, {
    commands: { ask: (_world, sent, ctx) => ctx.call("ask", sent, { seat: ctx.seat }) },
    answers: { ask: (world, answer) => void world.answers.push(answer?.text ?? "none") },
  });
  const delivered = [];
  let isUp = false;
  async function ask(sent, { player }) {
    if (!isUp) throw new Error("down");
    delivered.push([player, sent]);
    return { text: "yes" };
  }
  const sim = host(rules, { backend: defineBackend(rules, { calls: { ask } }) });
  const players = [await sim.join({ player: "gone", name: "Amber" }), await sim.join({ player: "bo" })];
  for (const { match } of players) await sim.until(match.command("ask", { text: "for Amber", colour: "amber" }));
  await sim.until(sim.object.request((match, nowMs) => match.operate(nowMs).dismiss("gone")));
  await sim.restart();

  const { rows } = sim.object;
  const { write } = planErasure(rules, rows, lastSegmentOf(rows.keys()), "gone", []);
  rows.clear();
  for (const [key, row] of write.put) rows.set(key, row);
  expect(JSON.stringify(stored(sim).room)).not.toMatch(/"gone"|Amber/);
  isUp = true;
  await sim.run(5000);
  expect(delivered).toEqual([["bo", { text: "for ?", colour: "amber" }]]);
  expect([sim.world.answers, verifyReplay(rules, sim.replay()).ok]).toEqual([["none", "yes"], true]);
});

test("a line-up does not wait for a forgotten player", async () => {
  const rules = defineRules(defineGame({ name: "cup", mode: "turns", seats: { min: 2, max: 3 }, state: {} }), {});
  const lineUp = ["ada", "bo", "gone"].map((player) => ({ player, team: null }));
  const sim = host(rules, {}, { holdMs: 900_000, lineUp });
  const ada = await sim.join({ player: "ada" });
  await sim.until(sim.object.request((match, nowMs) => match.operate(nowMs).dismiss("gone")));
  await sim.restart();
  const { rows } = sim.object;
  for (const [key, row] of planErasure(rules, rows, lastSegmentOf(rows.keys()), "gone", []).write.put)
    rows.set(key, row);
  await sim.join({ player: "bo" });
  await sim.run(15_000);
  expect(ada.match.status).toBe("playing");
});

test("a forgotten player is erased from other players' profiles", async () => {
  const definition = { name: "rivals", mode: "turns", seats: { min: 1, max: 2 }, state: {} };
  const rules = defineRules(defineGame({ ...definition, profile: { rival: t.string(40) } }), {});
  const backend = defineBackend(rules, { join: () => ({ profile: { rival: "Amber, account-7" } }) });
  const sim = host(rules, { backend });
  await sim.join({ player: "account-7", name: "Amber" });
  await sim.join({ player: "bo" });
  await sim.until(sim.object.request((match, nowMs) => match.operate(nowMs).dismiss("account-7")));
  await sim.restart();
  const { rows } = sim.object;
  const { write } = planErasure(rules, rows, lastSegmentOf(rows.keys()), "account-7", []);
  rows.clear();
  for (const [key, row] of write.put) rows.set(key, row);
  const { room, simulation } = stored(sim);
  expect([room.seats[0].profile, simulation.state.profiles]).toEqual([{ rival: "?, ?" }, [[1, { rival: "?, ?" }]]]);
});
