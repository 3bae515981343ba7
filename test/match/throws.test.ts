import { defineGame, defineRules, t } from "edgetick";
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { DAY_MS, MINUTE_MS, host } from "./support.ts";

function explode() {
  throw new Error("Boom.");
}

/** Rules in which one hook calls `misbehave`, once the first player has lit the fuse. */
function rulesWith(hook, mode = "realtime", misbehave = explode) {
  const at = (name, world) => {
    if (name === hook && world.lit) misbehave(world);
  };
  const game = defineGame({
    name: "bomb",
    mode,
    start: hook === "start" ? "host" : "auto",
    tickRate: 10,
    seats: { min: 1, max: 4 },
    state: { lit: t.bool().default(hook === "setup"), heat: t.float(), players: t.table({}) },
    commands: { light: {}, poke: {} },
    timers: { fuse: {} },
    ...(mode !== "turns" && {
      control: (world) => at("control", world),
      move: { players: (_player, world) => at("move.players", world) },
    }),
  });
  return defineRules(game, {
    setup: (world) => at("setup", world),
    start: (world) => at("start", world),
    join(world, ctx) {
      world.players.spawn({}, { owner: ctx.seat });
      at("join", world);
    },
    leave: (world) => at("leave", world),
    step: (world) => at("step", world),
    commands: {
      light(world, _command, ctx) {
        world.lit = true;
        ctx.after(1, "fuse");
      },
      poke: (world) => at("commands.poke", world),
    },
    timers: { fuse: (world) => at("timers.fuse", world) },
    ...(hook === "bot" && { bot: (world) => at("bot", world), bots: { fillTo: 4, afterSeconds: 0 } }),
    ...(hook === "interest" && { interest: { players: (_player, world) => at("interest", world) ?? true } }),
  });
}

/** Lights the fuse, and then gives every hook its turn. */
async function provoke(rules) {
  const sim = host(rules);
  const [ada, bea] = [await sim.join(), await sim.join()];
  const ignoringTheEnd = (promise) => sim.until(promise).catch((error) => expect(error.code).toBe("ended"));
  await ignoringTheEnd(ada.match.command("light"));
  await ignoringTheEnd(ada.match.start());
  await ignoringTheEnd(ada.match.command("poke"));
  await sim.run(1500);
  bea.match.leave();
  await sim.join().catch((error) => expect(error.code).toBe("ended"));
  await sim.run(1000);
  return { sim, ada };
}

const EVERY_MODE = ["start", "join", "leave", "step", "commands.poke", "timers.fuse"];
const IN_A_TICK = [
  ...[...EVERY_MODE, "control", "move.players"].flatMap((hook) => ["realtime", "lockstep"].map((mode) => [hook, mode])),
  ...EVERY_MODE.map((hook) => [hook, "turns"]),
];

test.each(IN_A_TICK)("a throw in %s ends a %s match with a reason, a stack and a replay of it", async (hook, mode) => {
  const rules = rulesWith(hook, mode);
  const { sim, ada } = await provoke(rules);
  const reason = `bomb: in ${hook}() at tick ${sim.tick + 1}: Boom.`;
  expect([ada.match.status, ada.match.result]).toEqual(["ended", { outcome: "error", reason, ranks: [] }]);
  expect(sim.logs).toEqual([expect.stringMatching(/Boom\.[^]*at explode /)]);
  expect(verifyReplay(rules, await ada.match.replay())).toMatchObject({ ok: true, error: reason });
});

test.each([
  ["bot", "realtime"],
  ["bot", "turns"],
  ["interest", "realtime"],
  ["interest", "turns"],
])("a throw in %s ends a %s match, whose replay ends on the world that caused it", async (hook, mode) => {
  const rules = rulesWith(hook, mode);
  const { sim, ada } = await provoke(rules);
  expect(ada.match.result).toMatchObject({ outcome: "error", reason: expect.stringContaining("Boom.") });
  expect(sim.logs).toEqual([expect.stringMatching(/at explode /)]);
  if (hook === "bot") expect(ada.match.result.reason).toContain("in bot()");
  expect(sim.world.lit).toBe(true);
  expect(verifyReplay(rules, await ada.match.replay())).toMatchObject({ ok: true, ticks: sim.tick });
});

test("a throw in setup is the reason that a joiner is given", async () => {
  const [rules, mended] = [rulesWith("setup"), rulesWith("setup", "realtime", () => {})];
  const sim = host(rules);
  await expect(sim.join()).rejects.toMatchObject({ code: "ended", message: expect.stringMatching(/setup.*Boom/) });
  expect(verifyReplay(rules, sim.replay())).toEqual({ ok: true, ticks: 0, error: sim.result.reason });
  expect(verifyReplay(mended, sim.replay())).toMatchObject({ ok: false, tick: 0 });
});

const throwing = (value) => () => {
  throw value;
};

test.each([
  ["stores NaN", (world) => (world.heat = NaN), "heat is NaN"],
  ["recurses for ever", (world, deeper = (depth) => deeper(depth + 1) + 1) => deeper(world.heat), "call stack"],
  ["throws null", throwing(null), "null"],
  ["throws what has no text", throwing(Object.create(null)), "in step()"],
  ["throws a very long message", throwing(new Error("x".repeat(1e5))), "xxx"],
])("a rule that %s ends its match like any other", async (_, misbehave, reason) => {
  const rules = rulesWith("step", "realtime", misbehave);
  const { sim, ada } = await provoke(rules);
  expect(ada.match.result.reason).toContain(reason);
  expect(ada.match.result.reason.length).toBeLessThanOrEqual(500);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true, error: expect.stringContaining(reason) });
});

test("a throw is not retried by alarms or restarts, and is reported unrated", async () => {
  const { sim } = await provoke(rulesWith("step"));
  const { alarms } = sim.usage;
  await sim.restart();
  await sim.run(10 * MINUTE_MS);
  expect(sim.logs).toHaveLength(1);
  expect(sim.usage.alarms - alarms).toBeLessThanOrEqual(1);
  expect(Math.round(sim.alarmAt / DAY_MS)).toBe(7);
  expect(sim.neighbours.reports).toMatchObject([{ outcome: "error", rated: false }]);
});

test("another match of the same rules goes on", async () => {
  const rules = rulesWith("step");
  const bystander = host(rules);
  const { match } = await bystander.join();
  await provoke(rules);
  await bystander.run(1000);
  expect([match.status, match.confirmed.lit, match.tick > 9]).toEqual(["playing", false, true]);
});

test("the replay shows when the rule has been mended", async () => {
  const { sim } = await provoke(rulesWith("step"));
  const verdict = verifyReplay(rulesWith("nothing"), sim.replay());
  expect(verdict).toMatchObject({ ok: false, tick: sim.tick + 1, message: expect.stringContaining("do not repeat") });
});
