// The corners of prediction and input: hand-overs, siblings, endings, departures and very slow games.
import { defineGame, defineRules, t } from "edgetick";
import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";
import { RIGHT, SPEED, tagRules } from "../support/tag.ts";
import { film, ownX, stepsOf } from "./measure.ts";

const LINK = { rttMs: 100, jitterMs: 10 };

async function pair(rules = tagRules(), link = LINK) {
  const sim = simulate(rules, { seed: 1 });
  const [ada, bob] = [await sim.join(link), await sim.join(link)];
  await sim.run(2000);
  return { sim, ada, bob };
}

/** The different things that a display showed, in order. */
async function scenes(sim, ms, read) {
  return (await film(sim, 60, ms, read)).filter((frame, index, frames) => frame !== frames[index - 1]);
}

test("an entity that predicted code gives away changes hands at once, and never vanishes", async () => {
  const game = defineGame({
    name: "pass",
    seats: { min: 1, max: 2 },
    state: { balls: t.table({}, { predict: "owner" }) },
    input: { pass: t.press() },
    control(world, input, ctx) {
      if (input.pass) world.balls.give(world.balls.of(ctx.seat), 1 - ctx.seat);
    },
  });
  const join = (world, ctx) => ctx.seat === 0 && world.balls.spawn({}, { owner: 0 });
  const { sim, ada } = await pair(defineRules(game, { join }));
  ada.match.press("pass");
  await sim.run(35);
  expect(await scenes(sim, 600, () => ada.match.view().balls.get(1)?.owner)).toEqual([1]);
  expect(ada.match.stats.corrections).toBe(0);
});

test("the pellets of one shot keep their own keys when the first is gone before it is sent", async () => {
  const control = (world, input, ctx) => {
    if (input.fire) for (const y of [10, 50, 90]) world.bullets.spawn({ y }, { owner: ctx.seat });
  };
  const step = (world) => {
    for (const bullet of world.bullets) if (bullet.y === 10) world.bullets.despawn(bullet);
  };
  const { sim, ada } = await pair(tagRules({ control }, { step }));
  ada.match.press("fire");
  const drawn = () => [...ada.match.view().bullets].map(({ key, y }) => `${key}:${y}`).join(" ");
  expect(await scenes(sim, 500, drawn)).toEqual(["", "-1:10 -2:50 -3:90", "-2:50 -3:90"]);
});

test("a predicted bullet keeps its key when its confirmation is lost with the link", async () => {
  const { sim, ada } = await pair();
  ada.match.press("fire");
  while (sim.world.shots === 0) await sim.run(1);
  ada.link.cut();
  const keys = () => [...ada.match.view().bullets].map(({ key }) => key).join();
  expect(await scenes(sim, 1000, keys)).toEqual(["-1"]);
  expect(ada.match.confirmed.bullets.size).toBe(1);
});

test("a predicted event is cancelled when the match ends before its tick", async () => {
  const { sim, ada } = await pair(tagRules({}, { step: (world, ctx) => world.said.length > 0 && ctx.end() }));
  const log = [];
  ada.match.on("fired", (_event, { onCancel }) => {
    log.push("fired");
    onCancel(() => log.push("cancelled"));
  });
  ada.match.press("fire");
  sim.world.said.push("the end");
  await sim.run(1000);
  expect([ada.match.status, sim.world.shots, log]).toEqual(["ended", 0, ["fired", "cancelled"]]);
});

test("setting one axis of a stick leaves the other as it was given", async () => {
  const { sim, ada } = await pair();
  for (const move of [{ x: 1 }, { y: 1 }, { y: 0 }]) {
    ada.match.setInput({ move });
    await sim.run(300);
  }
  const before = ownX(ada);
  await sim.run(1000);
  expect((ownX(ada) - before) / SPEED).toBeCloseTo(1, 1);
});

test("every command issued before leaving runs, however many and however close together", async () => {
  const { sim, ada } = await pair();
  const texts = Array.from({ length: 1000 }, (_, index) => `${"😀".repeat(30)} ${index}`);
  const say = (text) => ada.match.command("say", { text }).catch(({ code }) => code);
  const answers = [say(texts[0])];
  await sim.run(3);
  answers.push(...texts.slice(1).map(say));
  ada.match.leave();
  await sim.run(1500);
  expect(sim.world.said).toEqual(texts);
  expect(sim.world.players.of(0)).toBeUndefined();
  expect(new Set(await Promise.all(answers))).toEqual(new Set(["closed"]));
});

test("a player who waited through hibernation moves within two round trips of the start", async () => {
  const sim = simulate(tagRules({ seats: { min: 2, max: 2 } }), { seed: 1 });
  const ada = await sim.join({ rttMs: 40 });
  ada.match.setInput(RIGHT);
  await sim.run(20_000);
  await sim.evict();
  await sim.join({ rttMs: 40 });
  await sim.run(80 + 2 * 34);
  expect(ownX(ada)).toBeGreaterThan(100);
});

test.each([
  [1, 1, 100],
  [1, 1, 1000],
  [30, 1, 100],
  [30, 2, 1000],
])(
  "at %i ticks and %i sends a second and %i ms, steady movement is drawn steadily and never corrected",
  async (tickRate, sendRate, rttMs) => {
    const { sim, ada, bob } = await pair(tagRules({ tickRate, sendRate }), { rttMs, jitterMs: 10 });
    for (const { match } of [ada, bob]) match.setInput(RIGHT);
    await sim.run(7000);
    const frames = await film(sim, 60, 5000, () => [...ada.match.view().players].map(({ x }) => x));
    for (const seat of [0, 1]) {
      const speeds = stepsOf(frames.map((xs) => xs[seat])).map((step) => (step * 60) / SPEED);
      expect(Math.min(...speeds)).toBeGreaterThan(0.9);
      expect(Math.max(...speeds)).toBeLessThan(1.1);
    }
    expect(ada.match.stats.corrections).toBe(0);
  },
);

test("the last player's commands all run before the leave rule does", async () => {
  const leave = (world, ctx) => ctx.end({ reason: `${world.said.length} were said.` });
  const sim = simulate(tagRules({}, { leave }));
  const { match } = await sim.join(LINK);
  for (let index = 0; index < 100; index++) match.command("say", { text: "bye" }).catch(() => {});
  match.leave();
  await sim.run(1000);
  expect(sim.result?.reason).toBe("100 were said.");
});

test("an aim that flips does not stop its owner from being drawn smoothly", async () => {
  const axis = t.fixed(-1, 1, 1 / 64);
  const game = defineGame({
    name: "flip",
    seats: { min: 1, max: 2 },
    state: { players: t.table({ x: t.fixed(0, 8192, 1 / 16), aim: { x: axis, y: axis } }, { predict: "owner" }) },
    control(world, _input, ctx) {
      const me = world.players.of(ctx.seat);
      me.x += SPEED * ctx.dt;
      me.aim.x = ctx.tick % 10 < 5 ? 1 : -1;
    },
  });
  const join = (world, ctx) => void world.players.spawn({}, { owner: ctx.seat });
  const { sim, ada } = await pair(defineRules(game, { join }));
  const frames = await film(sim, 144, 2000, () => [...ada.match.view().players]);
  for (const seat of [0, 1]) {
    const speeds = stepsOf(frames.map((players) => players[seat].x)).map((step) => (step * 144) / SPEED);
    expect(Math.min(...speeds)).toBeGreaterThan(0.8);
    expect(Math.max(...speeds)).toBeLessThan(1.2);
    expect(new Set(frames.map((players) => players[seat].aim.x))).toEqual(new Set([1, -1]));
  }
});

test("predicted code that changes a list of the options leaves no trace in them, as on the server", async () => {
  const options = { speeds: t.list(t.int(0, 9), 3).default([1, 2, 3]) };
  const control = (world, _input, ctx) => void (world.players.of(ctx.seat).x += ctx.options.speeds.reverse()[0]);
  const { sim, ada } = await pair(tagRules({ options, control }));
  const { corrections } = ada.match.stats;
  await sim.run(2000);
  expect([ada.match.options, ada.match.stats.corrections]).toEqual([{ speeds: [1, 2, 3] }, corrections]);
});
