import { defineGame, defineRules, math, t } from "edgetick";
import { checkDeterminism, simulate } from "edgetick/testing";
import { Circle, World } from "planck";
import { expect, test } from "vitest";

const RULES = ["setup", "join", "start", "commands.poke", "control", "move.dots", "step", "timers.ring"];

/** A game in which each rule calls `extra`, with its own name. */
function rulesWith(extra) {
  const game = defineGame({
    name: "dots",
    mode: "lockstep",
    seats: { min: 1, max: 1 },
    state: { value: t.float(), dots: t.table({ x: t.float() }) },
    commands: { poke: {} },
    timers: { ring: {} },
    control: (world, _, ctx) => void extra("control", world, ctx),
    move: { dots: (_, world, ctx) => void extra("move.dots", world, ctx) },
  });
  return defineRules(game, {
    setup: (world, ctx) => void (world.dots.spawn(), extra("setup", world, ctx)),
    join: (world, ctx) => void extra("join", world, ctx),
    start: (world, ctx) => void (ctx.after(0.5, "ring"), extra("start", world, ctx)),
    step: (world, ctx) => void extra("step", world, ctx),
    commands: { poke: (world, _, ctx) => void extra("commands.poke", world, ctx) },
    timers: { ring: (world, _, ctx) => void extra("timers.ring", world, ctx) },
  });
}

async function record(rules) {
  const sim = simulate(rules, { log: () => {} });
  const { match } = await sim.join();
  match.command("poke").catch(() => {});
  await sim.run(1000);
  return sim.replay();
}

async function check(extra) {
  const rules = rulesWith(extra);
  return checkDeterminism(rules, await record(rules));
}

const inStepAt20 = (work) => (rule, world, ctx) => rule === "step" && ctx.tick === 20 && work(world, ctx);

test("rules that use math, ctx.random, exact Math functions and scratch space pass", async () => {
  const scratch = [];
  const verdict = await check((_, world, ctx) => {
    scratch.length = 0;
    scratch.push(math.sin(ctx.tick), ctx.random(), Math.sqrt(Math.abs(Math.floor(world.value))));
    world.value += scratch[0] + scratch[1] + scratch[2] / 100;
  });
  expect(verdict.ok).toBe(true);
  expect(verdict.ticks).toBeGreaterThan(28);
});

test.each([
  ["Math.random", () => Math.random()],
  ["Date", () => Date.now()],
  ["Date", () => new Date()],
  ["performance.now", () => performance.now()],
  ["crypto.randomUUID", () => crypto.randomUUID()],
  ["Math.sin", () => Math.sin(1)],
  ["Math.hypot", () => Math.hypot(3, 4)],
  ["Math.pow", () => Math.pow(2, 0.5)],
])("a use of %s is named with its rule and tick, even if it changes nothing", async (uses, work) => {
  expect(await check(inStepAt20(work))).toEqual({
    ok: false,
    tick: 20,
    rule: "step",
    uses,
    message: expect.stringContaining(`dots: step() uses ${uses} at tick 20.`),
  });
});

test.each(RULES)("%s is named when it uses Math.random, or counts outside the world", async (guilty) => {
  let count = 0;
  expect(await check((rule) => rule === guilty && Math.random())).toMatchObject({ rule: guilty });
  const verdict = await check((rule, world) => (world.value += rule === guilty ? ++count : 1));
  expect(verdict).toMatchObject({ rule: guilty, uses: "state outside the world" });
  expect(verdict.message).toContain("differ in value");
});

test("a note kept beside an entity is found, though re-running the whole match would agree", async () => {
  const speeds = new WeakMap();
  const verdict = await check((rule, world) => {
    const [dot] = world.dots;
    if (rule === "timers.ring") speeds.set(dot, 2);
    if (rule === "move.dots") dot.x += speeds.get(dot) ?? 1;
  });
  expect(verdict).toMatchObject({ rule: "move.dots", message: expect.stringContaining("dots[1].x") });
});

test("a flag that the recording used up is found by the recorded hash, with the rules that could hold it", async () => {
  let done = false;
  const verdict = await check(inStepAt20((world) => done || ((done = true), world.value++)));
  expect(verdict).toMatchObject({ ok: false, tick: 20, rule: null, uses: "state outside the world" });
  expect(verdict.message).toContain("control() or move.dots() or step()");
});

test("a match that ended on a throw passes if the throw repeats", async () => {
  expect(await check(inStepAt20((world) => world.missing.x))).toMatchObject({ ok: true });
});

test("the globals are put back after a pass, a finding and a throw", async () => {
  const globals = () => [
    Object.getOwnPropertyDescriptors(Math),
    Object.getOwnPropertyDescriptor(globalThis, "Date"),
    Object.getOwnPropertyDescriptor(Date, "now"),
    Object.getOwnPropertyDescriptor(performance, "now"),
    Object.getOwnPropertyDescriptor(crypto, "getRandomValues"),
  ];
  const before = globals();
  const rules = rulesWith(() => {});
  const bytes = await record(rules);
  expect(checkDeterminism(rules, bytes).ok).toBe(true);
  expect((await check(() => Date.now())).ok).toBe(false);
  expect(() => checkDeterminism({ ...rules, game: { ...rules.game, version: 2 } }, bytes)).toThrow("needs the rules");
  expect(globals()).toEqual(before);
});

test("every finding is listed once, and randomness that reaches the state is not also called outside state", async () => {
  let count = 0;
  const verdict = await check((rule, world, ctx) => {
    if (rule === "control") world.value = Math.random() + crypto.getRandomValues(new Uint8Array(1))[0];
    if (rule === "step" && ctx.tick >= 10) Math.sin(Date.now());
    if (rule === "timers.ring") [...world.dots][0].x = ++count;
  });
  expect(verdict.findings.map(({ rule, uses }) => `${rule} ${uses}`)).toEqual([
    "control Math.random",
    "control crypto.getRandomValues",
    "step Date",
    "step Math.sin",
    "timers.ring state outside the world",
  ]);
  expect(verdict).toMatchObject({ rule: "control", uses: "Math.random" });
  expect(verdict.message.split("\n")).toEqual(verdict.findings.map(({ message }) => message));
});

test("planck passes, though it reads Date to time each step", async () => {
  const verdict = await check((rule, world) => {
    if (rule !== "step") return;
    const space = new World({ x: 0, y: -10 });
    const body = space.createDynamicBody({ x: 0, y: world.value });
    body.createFixture(new Circle(1), { density: 1 });
    space.step(1 / 30);
    world.value = body.getPosition().y;
  });
  expect(verdict).toMatchObject({ ok: true });
});

/** An engine that times itself. Its `x` reaches a field only on each tenth tick. */
async function checkEngine(advance, save = (engine) => engine) {
  let alive = 0;
  const game = defineGame({
    name: "timed",
    seats: { min: 1, max: 1 },
    state: { x: t.float() },
    engine: {
      create: () => (alive++, { x: 0, speed: 0, tookMs: 0 }),
      save: (engine) => new TextEncoder().encode(JSON.stringify(save(engine))),
      restore: (bytes) => (alive++, JSON.parse(new TextDecoder().decode(bytes))),
      dispose: () => {
        alive--;
      },
    },
    physics(world, { engine, tick }) {
      const startMs = performance.now();
      engine.x += ++engine.speed;
      engine.tookMs = performance.now() - startMs;
      advance(engine, tick);
      if (tick % 10 === 0) world.x = engine.x;
    },
  });
  const rules = defineRules(game, {});
  const bytes = await record(rules);
  const before = alive;
  const verdict = checkDeterminism(rules, bytes);
  expect(alive).toBe(before);
  return verdict.findings?.map(({ rule, uses }) => `${rule} ${uses}`) ?? [];
}

test("an engine may time itself, and is freed", async () => {
  expect(await checkEngine(() => {})).toEqual([]);
});

test.each([
  ["performance.now", (engine, tick) => tick === 13 && (engine.x += engine.tookMs)],
  ["performance.now", (engine) => engine.tookMs > 60_000 && engine.x--],
  ["Date", (engine, tick) => tick === 13 && (engine.speed = new Date().getFullYear())],
  ["Math.random", (engine, tick) => tick === 13 && (engine.x += Math.random())],
])("%s is found when it reaches an engine's state, even if the fields show it later", async (uses, advance) => {
  expect(await checkEngine(advance)).toEqual([`physics ${uses}`]);
});

test("an engine whose save leaves something out is found", async () => {
  expect(
    await checkEngine(
      () => {},
      (engine) => ({ ...engine, speed: 0 }),
    ),
  ).toEqual(["physics state outside engine.save"]);
});
