import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { BASES, ROCKS, distance } from "../../examples/flag/field.ts";
import { rules } from "../../examples/flag/rules.ts";

const [LEFT, RIGHT, STILL] = [-1, 1, 0].map((x) => ({ move: { x, y: 0 } }));

/** Four people, so that no bot joins. Each has `body` on the server, and `heard`, the events that reached it. */
async function twoASide(options = {}) {
  const sim = simulate(rules, { seed: 1, options });
  const people = [];
  for (const team of ["red", "blue", "red", "blue"] as const) {
    const { match } = await sim.join({ team, rttMs: 40 + 60 * people.length, jitterMs: 10 });
    const heard = [];
    for (const name of ["collision", "tagged", "grabbed", "captured"] as const)
      match.on(name, (event, { tick }) => heard.push({ name, ...event, tick }));
    people.push({ match, heard, body: () => sim.world.players.of(match.seat) });
  }
  await sim.run(1000);
  const [red, blue, red2, blue2] = people;
  const put = async (person, at, ms = 400) => (Object.assign(person.body(), at), sim.run(ms));
  return { sim, people, red, blue, red2, blue2, put };
}

const names = ({ heard }) => heard.map(({ name }) => name);

test("a player moves at 200 px/s, however long the stick", async () => {
  const { sim, red2 } = await twoASide();
  red2.match.setInput({ move: { x: 0, y: -1000 } });
  await sim.run(300);
  const [y, tick] = [red2.body().y, sim.tick];
  await sim.run(1000);
  expect(((y - red2.body().y) * 30) / (sim.tick - tick)).toBeCloseTo(200, -0.5);
});

test("rocks and walls stop a player, with no correction", async () => {
  const { sim, red, put } = await twoASide();
  await put(red, { x: 400, y: 180 }, 1000);
  const { corrections } = red.match.stats;
  red.match.setInput(RIGHT);
  for (let step = 0; step < 120; step++) {
    await sim.run(33);
    expect(distance(red.body(), ROCKS[0])).toBeGreaterThan(ROCKS[0].radius + 9.9);
  }
  expect(red.body().x).toBe(950);
  expect(red.match.stats.corrections).toBe(corrections);
});

test("teammates collide at 20 px and not beyond, once until they part, and everyone hears it for the same tick", async () => {
  const { people, red, red2, put } = await twoASide();
  const { x, y } = red.body();
  await put(red2, { x: x + 20.0625, y });
  expect(red.heard).toEqual([]);
  await put(red2, { x: x + 20, y }, 2000);
  expect(red.heard).toEqual([{ name: "collision", a: 0, b: 2, tick: expect.any(Number) }]);
  await put(red2, { x: x + 60 });
  await put(red2, { x: x + 5 });
  expect(names(red)).toEqual(["collision", "collision"]);
  for (const { heard } of people) expect(heard).toEqual(red.heard);
});

test("a raider who is touched goes home and is frozen for two seconds, and the defender is not", async () => {
  const { sim, red, blue, put } = await twoASide();
  const home = { x: red.body().x, y: red.body().y };
  await put(red, { x: blue.body().x - 10, y: blue.body().y });
  expect(blue.heard).toMatchObject([
    { name: "collision", a: 0, b: 1 },
    { name: "tagged", seat: 0 },
  ]);
  red.match.setInput(RIGHT);
  await sim.run(1400);
  expect(red.body()).toMatchObject({ ...home, frozen: true });
  expect(blue.body().frozen).toBe(false);
  await sim.run(600);
  expect(red.body().x).toBeGreaterThan(home.x);
});

test("bringing the flag home scores, and enough captures win", async () => {
  const { sim, red, blue, put } = await twoASide({ captures: 1 });
  await put(blue, { y: 50 });
  red.match.setInput(RIGHT);
  await sim.run(3600);
  expect(red.body().carrying).toBe(true);
  red.match.setInput(LEFT);
  await sim.run(5000);
  expect(names(blue)).toEqual(["grabbed", "captured"]);
  expect(blue.match.confirmed.score).toEqual({ red: 1, blue: 0 });
  expect(blue.match.result.ranks.map(({ team, rank }) => `${team} ${rank}`)).toEqual([
    "red 1",
    "red 1",
    "blue 3",
    "blue 3",
  ]);
});

test("a flag has one carrier, and goes back when the carrier is tagged, even in its own half", async () => {
  const { red, red2, blue, put } = await twoASide();
  await put(red, BASES.blue);
  await put(red, { x: 300, y: 300 });
  await put(red2, BASES.blue);
  expect([red.body().carrying, red2.body().carrying]).toEqual([true, false]);
  await put(blue, { x: 310, y: 300 });
  expect([red.body().carrying, red2.body().carrying]).toEqual([false, true]);
});

test("a player may leave while frozen, or with the flag", async () => {
  const { sim, red, red2, blue, blue2, put } = await twoASide();
  await put(blue2, BASES.red);
  await put(red2, { x: blue.body().x, y: blue.body().y });
  red2.match.leave();
  blue2.match.leave();
  await put(blue, BASES.red, 300);
  expect(blue.body().carrying).toBe(true);
  await sim.run(3000);
  expect(red.match.status).toBe("playing");
});

test.each([
  [0, [1, 1, 1, 1]],
  [1, [3, 1, 3, 1]],
])("at the whistle, with blue on %i and red on 0, the seats rank %j", async (score, ranks) => {
  const { sim } = await twoASide({ seconds: 5 });
  sim.world.score.blue = score;
  await sim.run(5000);
  expect(sim.result.ranks.toSorted((a, b) => a.seat - b.seat).map(({ rank }) => rank)).toEqual(ranks);
});

test("eight players start apart in teams of four, and a ninth is refused", async () => {
  const sim = simulate(rules, { seed: 1 });
  for (let count = 0; count < 8; count++) await sim.join();
  const players = [...sim.world.players];
  expect(players.filter(({ team }) => team === "red")).toHaveLength(4);
  expect(new Set(players.map(({ x, y }) => `${x} ${y}`)).size).toBe(8);
  await expect(sim.join()).rejects.toMatchObject({ code: "full" });
});

test("someone alone gets bots, which defend, and beat a player who stands still; the replay verifies", async () => {
  const sim = simulate(rules, { seed: 1 });
  const { match } = await sim.join({ rttMs: 50 });
  const tagged = new Set();
  match.on("tagged", ({ seat }) => tagged.add(seat));
  await sim.run(6000);
  expect(match.roster.map(({ team, bot }) => `${team} ${bot}`)).toEqual([
    "red false",
    "blue true",
    "red true",
    "blue true",
  ]);
  match.setInput(RIGHT);
  await sim.run(4000);
  expect(tagged).toContain(match.seat);
  match.setInput(STILL);
  await sim.run(172_000);
  expect(sim.result.ranks.filter(({ rank }) => rank === 1).map(({ team }) => team)).toEqual(["blue", "blue"]);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});
