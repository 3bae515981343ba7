import { defineGame, defineRules, math, t } from "edgetick";
import { simulate } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { plain } from "../support/tag.ts";

/** Runs each function as one tick's `step`, and returns what the server and a client then hold. */
async function afterSteps(state, ...steps) {
  const pending = [];
  const game = defineGame({ name: "values", seats: { min: 1, max: 2 }, state });
  const sim = simulate(defineRules(game, { step: (world, ctx) => void pending.shift()?.(world, ctx) }), {
    log: () => {},
  });
  const { match } = await sim.join();
  pending.push(...steps);
  await sim.run(100 + steps.length * 34);
  return { world: sim.world, confirmed: match.confirmed, result: match.result, sim };
}

describe("at the end of a tick", () => {
  test("fields start as zero clamped into range, false, empty or their default", async () => {
    const { confirmed } = await afterSteps({
      low: t.int(5, 9),
      high: t.fixed(-9, -2, 0.5),
      given: t.int(0, 9).default(7),
      flag: t.bool(),
      kind: t.enum(["x", "y"]),
      text: t.string(3),
      list: t.list(t.seat(), 3).default([1, 2]),
      map: t.map(t.float(), 3),
      maybe: t.optional(t.ref()),
      nested: { turn: t.angle() },
    });
    expect({ ...confirmed }).toStrictEqual({
      low: 5,
      high: -2,
      given: 7,
      flag: false,
      kind: "x",
      text: "",
      list: [1, 2],
      map: {},
      maybe: null,
      nested: { turn: 0 },
    });
  });

  test("numbers round and clamp, and angles wrap, alike on both sides", async () => {
    const state = {
      tenth: t.fixed(0, 1, 0.1),
      over: t.int(0, 9),
      whole: t.int(-9, 9),
      turn: t.angle(),
      exact: t.float(),
      wide: t.int(0, Number.MAX_SAFE_INTEGER),
    };
    const { world, confirmed } = await afterSteps(state, (w) => {
      Object.assign(w, {
        tenth: 0.31,
        over: Infinity,
        whole: -0.2,
        turn: 2.5 * Math.PI,
        exact: 0.1 + 0.2,
        wide: 2 ** 53 - 2,
      });
      expect(w.tenth).toBe(0.31);
    });
    const snapped = { tenth: 0.3, over: 9, whole: 0, turn: Math.PI / 2, exact: 0.1 + 0.2, wide: 2 ** 53 - 2 };
    expect({ ...world }).toStrictEqual(snapped);
    expect({ ...confirmed }).toStrictEqual(snapped);
  });

  test("one object put in two places becomes two, each with the full value", async () => {
    const point = { x: t.int(0, 9), y: t.int(0, 9) };
    const { confirmed } = await afterSteps(
      { a: point, list: t.list(point, 3), things: t.table({ at: point }) },
      (w) => {
        w.a = { x: 1, y: 2 };
        w.list = [w.a, w.a];
        w.things.spawn({ at: w.a });
        w.a.y = 3;
      },
      (w) => (w.a.x = 9),
      (w) => (w.list[0].y = 8),
    );
    expect(plain(confirmed)).toEqual({
      a: { x: 9, y: 3 },
      list: [
        { x: 1, y: 8 },
        { x: 1, y: 3 },
      ],
      things: [{ id: 1, owner: null, at: { x: 1, y: 3 } }],
    });
  });

  test("a map key deleted and added again keeps nothing, and keys have one order", async () => {
    const { world, confirmed } = await afterSteps(
      { map: t.map({ items: t.list(t.int(0, 9), 3) }, 9) },
      (w) => (w.map = { zeta: { items: [1, 2] }, 名前: { items: [3] }, alpha: { items: [] } }),
      (w) => {
        delete w.map.zeta;
        w.map.zeta = { items: [] };
        w.map.beta = { items: [4] };
      },
    );
    expect(confirmed.map.zeta).toEqual({ items: [] });
    expect(Object.keys(confirmed.map)).toEqual(["alpha", "beta", "zeta", "名前"]);
    expect(Object.keys(world.map)).toEqual(Object.keys(confirmed.map));
  });

  test("a string's limit counts code points", async () => {
    const { confirmed } = await afterSteps({ text: t.string(3) }, (w) => (w.text = "🙂名é"));
    expect(confirmed.text).toBe("🙂名é");
  });

  test("math.damp stops a snapped velocity, where plain friction never does", async () => {
    const speed = t.fixed(-200, 200, 1 / 16).default(100);
    const slow = (w) => Object.assign(w, { rubbed: w.rubbed * 0.9, damped: math.damp(w.damped, 0.9, 1 / 16) });
    const { world } = await afterSteps({ rubbed: speed, damped: speed }, ...Array(120).fill(slow));
    expect(world.rubbed).toBeGreaterThan(0);
    expect(world.damped).toBe(0);
  });

  const state = {
    text: t.string(2),
    list: t.list({ n: t.int(0, 9) }, 2),
    players: t.table({ x: t.float(), kind: t.enum(["a"]) }),
  };
  test.each([
    ["NaN", (w) => (w.players.spawn().x = 0 / 0), /players\[1\]\.x is NaN.*division by zero/],
    ["undefined", (w) => w.players.spawn({ x: undefined }), /players\[1\]\.x is undefined/],
    ["a wrong type", (w) => (w.list = [{ n: 1 }, { n: "2" }]), /list\[1\]\.n is "2", not a number/],
    ["an unknown enum value", (w) => w.players.spawn({ kind: "b" }), /players\[1\]\.kind is "b", not one of a/],
    ["an overlong list", (w) => w.list.push({ n: 1 }, { n: 1 }, { n: 1 }), /list has length 3, over its limit of 2/],
    ["an overlong string", (w) => (w.text = "abc"), /text has length 3/],
    ["a misspelt field in spawn", (w) => w.players.spawn({ xx: 1 }), /players has no field "xx". It has x, kind/],
    ["a misspelt field on an entity", (w) => (w.players.spawn().xx = 1), /xx.*Declare that field/],
    ["a misspelt field on the world", (w) => (w.txet = ""), /txet.*Declare that field/],
    ["a push onto a rewound list", (_w, ctx) => ctx.rewind(0).list.push({ n: 1 }), /read-only.*Copy it first/],
    ["an assigned owner", (w) => (w.players.spawn().owner = 1), /read-only. Use give/],
    ["an unknown event", (_w, ctx) => ctx.emit("boom"), /"boom" is not one of the game's events/],
  ])("%s is an error in that tick, which says where", async (_name, mistake, message) => {
    let tick;
    const { result, sim } = await afterSteps(state, (w, ctx) => ((tick = ctx.tick), mistake(w, ctx)));
    expect(result.outcome).toBe("error");
    expect(result.reason).toMatch(message);
    expect(result.reason).toContain(`tick ${tick}`);
    expect(sim.tick).toBe(tick - 1);
  });
});

describe("a table", () => {
  test("iterates in id order, is safe to despawn from meanwhile, and never reuses an id", async () => {
    const visited = [];
    const { confirmed } = await afterSteps(
      { things: t.table({ n: t.int(0, 9) }) },
      (w) => [1, 2, 3, 4].forEach((n) => w.things.spawn({ n })),
      (w) => {
        for (const thing of w.things) {
          visited.push(thing.id);
          if (thing.id === 1)
            [thing, w.things.get(2), w.things.get(4), thing].forEach((gone) => w.things.despawn(gone));
        }
        expect([w.things.size, w.things.get(2)]).toEqual([1, undefined]);
      },
      (w) => w.things.give(w.things.spawn({ n: 5 }), 0),
    );
    expect(visited).toEqual([1, 3]);
    expect(plain(confirmed.things)).toEqual([
      { id: 3, owner: null, n: 3 },
      { id: 5, owner: 0, n: 5 },
    ]);
    expect(confirmed.things.of(0).id).toBe(5);
  });

  test("loses what a seat still owns after leave, so the next player in that seat starts clean", async () => {
    const game = defineGame({
      name: "seats",
      seats: { min: 1, max: 2 },
      state: { things: t.table({ n: t.int(0, 9) }) },
    });
    const sim = simulate(
      defineRules(game, {
        join: (world, ctx) => [1, 2].forEach((n) => world.things.spawn({ n }, { owner: ctx.seat })),
        leave: (world, ctx) => world.things.give(world.things.of(ctx.seat), null),
      }),
    );
    const [ada] = [await sim.join(), await sim.join()];
    ada.match.leave();
    await sim.run(100);
    expect((await sim.join()).match.seat).toBe(0);
    expect([...sim.world.things].map(({ id, owner }) => [id, owner])).toEqual([
      [1, null],
      [3, 1],
      [4, 1],
      [5, 0],
      [6, 0],
    ]);
  });
});

describe("a refused command", () => {
  const game = defineGame({
    name: "undo",
    seats: { min: 1, max: 1 },
    state: { sum: t.int(0, 99), rolls: t.list(t.float(), 9), things: t.table({ tags: t.list(t.int(0, 9), 9) }) },
    commands: { add: { refuse: t.bool() } },
    events: { added: {} },
    timers: { later: {} },
  });
  const rules = defineRules(game, {
    secret: { count: t.int(0, 99) },
    commands: {
      add(world, { refuse }, ctx) {
        world.sum += 0.4;
        world.rolls.push(ctx.random());
        for (const thing of world.things) thing.tags.push(1);
        if (refuse) world.things.despawn(world.things.spawn());
        if (refuse) for (const thing of world.things) world.things.despawn(thing);
        world.things.spawn();
        ctx.secret.count++;
        ctx.emit("added");
        ctx.after(0.1, "later");
        if (refuse) ctx.end();
        if (refuse) return ctx.refuse("No.");
      },
    },
    timers: { later: (world) => void (world.sum += 10) },
  });

  async function outcomeOf(refusals) {
    const sim = simulate(rules, { seed: 5 });
    const { match } = await sim.join();
    let events = 0;
    match.on("added", () => events++);
    const answers = await sim.until(Promise.allSettled(refusals.map((refuse) => match.command("add", { refuse }))));
    await sim.run(500);
    return { answers, effects: { world: plain(sim.world), secret: { ...sim.secret }, events, result: sim.result } };
  }

  test("leaves no trace, first in its tick or among others, and rejects with the rule's reason", async () => {
    const mixed = await outcomeOf([true, false, true, false, true]);
    const clean = await outcomeOf([false, false]);
    expect(mixed.effects).toEqual(clean.effects);
    // Two additions of 0.4 make 1 only if nothing was rounded between the commands.
    expect(clean.effects).toMatchObject({ world: { sum: 21 }, secret: { count: 2 }, events: 2 });
    expect(mixed.answers[0].reason).toMatchObject({ code: "refused", message: "No." });
    expect(mixed.answers.map(({ status }) => status)).toEqual([
      "rejected",
      "fulfilled",
      "rejected",
      "fulfilled",
      "rejected",
    ]);
  });
});

test("a tick runs joins, commands, control by seat, move, step and timers, in that order", async () => {
  const calls = [];
  const note =
    (name) =>
    (...args) =>
      void calls.push([args.at(-1).tick, `${name}${args.at(-1).seat ?? ""}`]);
  const game = defineGame({
    name: "order",
    seats: { min: 1, max: 2 },
    state: { things: t.table({}) },
    commands: { go: {} },
    timers: { again: {}, never: { n: t.int(0, 9) } },
    control: (world, input, ctx) => world === sim.world && note("control")(ctx),
    move: { things: note("move") },
  });
  const sim = simulate(
    defineRules(game, {
      setup(world, ctx) {
        world.things.spawn();
        ctx.after(0, "again");
        for (const n of [1, 2]) ctx.after(0.2, "never", { n });
        ctx.cancel("never", { n: 1 });
      },
      join: note("join"),
      step: note("step"),
      commands: { go: note("command") },
      timers: {
        again: (_world, _payload, ctx) => (note("timer")(ctx), ctx.after(0, "again")),
        never: (_world, { n }) => void calls.push([-1, n]),
      },
    }),
  );
  const ada = await sim.join();
  await sim.run(480);
  const answered = ada.match.command("go");
  await sim.join();
  await sim.until(answered);
  const [tick] = calls.find(([, name]) => name === "join1");
  const inThatTick = calls.filter(([when]) => when === tick).map(([, name]) => name);
  expect(inThatTick).toEqual(["join1", "command0", "control0", "control1", "move", "step", "timer"]);
  expect(calls.filter(([when]) => when < 0)).toEqual([[-1, 2]]);
});
