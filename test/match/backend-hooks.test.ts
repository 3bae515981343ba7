import { defineBackend, defineGame, defineRules, t } from "edgetick";
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { shop, shopRules } from "./backend-game.ts";
import { MINUTE_MS, host, stored } from "./support.ts";

const act = (sim, { match }, what, amount) => sim.until(match.command("do", { what, amount }));

test("create gives the secret and join the profile, and both outlast a restart and replay with no backend", async () => {
  const asked = [];
  const hooks = {
    create: async (match) => (asked.push(match), { secret: { words: ["a", "b"] } }),
    join: async (entrant) => (asked.push(entrant), { profile: { level: entrant.data.skin * 2 } }),
  };
  const sim = shop(shopRules(), hooks, { options: { topic: "cats" } });
  const ada = await sim.join({ player: "ada", name: "Ada", data: { skin: 3 } });
  await sim.run(MINUTE_MS);
  await sim.restart();
  const back = await ada.rejoin();
  for (const what of ["level", "word"]) await act(sim, back, what);
  const match = { options: { topic: "cats" }, player: "ada", code: "SIM001" };
  expect(asked).toEqual([match, { ...match, name: "Ada", data: { skin: 3 } }]);
  expect(sim.world.said).toEqual(["level 6", "a,b"]);
  expect(verifyReplay(sim.rules, sim.replay())).toMatchObject({ ok: true });
});

test("a rule may put a profile's list in the world and add to it, and the next rule gets the profile unchanged", async () => {
  const hats = t.list(t.string(9), 4);
  const game = defineGame({
    name: "hats",
    seats: { min: 1, max: 2 },
    state: { players: t.table({ hats }) },
    commands: { reset: {} },
    profile: { hats },
  });
  const rules = defineRules(game, {
    join(world, ctx) {
      world.players.spawn(ctx.profile, { owner: ctx.seat }).hats.push("gift");
    },
    commands: { reset: (world, _, ctx) => void (world.players.of(ctx.seat).hats = ctx.profile.hats) },
  });
  const sim = simulate(rules, { backend: defineBackend(rules, { join: () => ({ profile: { hats: ["cap"] } }) }) });
  const { match } = await sim.join();
  expect(match.confirmed.players.of(0).hats).toEqual(["cap", "gift"]);
  await sim.until(match.command("reset"));
  expect(match.confirmed.players.of(0).hats).toEqual(["cap"]);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
});

test("a simulated player's name is cleaned and cut, as a real one's is", async () => {
  const { match } = await shop(shopRules()).join({ name: `\u202e${"é".repeat(200)}` });
  expect(match.roster[0].name).toBe("é".repeat(32));
});

test("a bot gets the default profile, and so does a field that a deploy adds", async () => {
  const join = (world, ctx) => void world.said.push(JSON.stringify(ctx.profile));
  const withBots = { join, bot() {}, bots: { fillTo: 2, afterSeconds: 0 } };
  const sim = shop(shopRules("realtime", withBots), { join: () => ({ profile: { level: 9 } }) });
  const ada = await sim.join();
  await sim.run(2000);
  const profile = { title: t.string(9).default("new"), level: t.int(0, 99) };
  await sim.restart(
    shopRules("realtime", { ...withBots, commands: { do: (world, _, ctx) => join(world, ctx) } }, { profile }),
  );
  await act(sim, ada, "level");
  expect(sim.world.said).toEqual(['{"level":9}', '{"level":1}', '{"title":"new","level":9}']);
});

test.each([
  ["refuses", () => ({ refuse: "You are banned." }), "refused", "You are banned."],
  ["throws", () => Promise.reject(new Error("password=hunter2")), "busy", "did not answer"],
  ["hangs", () => new Promise(() => {}), "busy", "did not answer"],
  ["misspells a field", () => ({ profile: { levle: 1 }, secret: {} }), "busy", "does not fit the game"],
  ["returns false", () => false, "busy", "does not fit the game"],
])("a hook that %s turns the player away, and holds no seat", async (_, hook, code, message) => {
  for (const name of ["create", "join"]) {
    let isBroken = true;
    const sim = shop(shopRules(), { [name]: () => (isBroken ? hook() : undefined) });
    await expect(sim.join()).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
    expect(sim.logs).toEqual(code === "busy" ? [expect.stringContaining(`the backend's ${name}() failed`)] : []);
    isBroken = false;
    expect((await sim.join()).match.seat).toBe(0);
    expect(stored(sim).room.seats).toHaveLength(1);
  }
});

test.each([
  ["no row", { profile: null }, 1],
  ["a field of no row", { profile: { level: undefined } }, 1],
  ["a null column", { profile: { level: null } }, 1],
  ["no reason to refuse", { refuse: null, profile: { level: 4 } }, 4],
])("a join hook that finds %s seats the player", async (_, decision, level) => {
  const sim = shop(shopRules(), { join: () => decision, create: () => ({ secret: null }) });
  await act(sim, await sim.join(), "level");
  expect([sim.world.said, sim.logs]).toEqual([[`level ${level}`], []]);
});

test.each([
  [new Response("No", { status: 403 }), "returned a value of the type Response"],
  [new Error("No"), "returned a value of the type Error"],
  [{ profile: Promise.resolve({ level: 4 }) }, "profile is a promise. Await it."],
  [{ level: 4 }, 'returned an object with "level"'],
  [{ refuse: true }, "returned a refuse of the type Boolean"],
  [{ profile: { level: "4" } }, 'profile.level is "4", not a number'],
  [{ profile: { levle: null } }, 'profile has no field "levle"'],
])("a join hook's odd result seats nobody, and the log names it: %#", async (decision, cause) => {
  const sim = shop(shopRules(), { join: () => decision });
  await expect(sim.join()).rejects.toMatchObject({ code: "busy" });
  expect(sim.logs).toEqual([expect.stringContaining(cause)]);
});

const ROW = {
  skin: t.enum(["red", "blue"]).default("blue"),
  isPaid: t.bool(),
  clan: t.optional(t.string(9)).default("none"),
  best: { score: t.int(0, 99).default(7) },
  pets: t.list({ isFed: t.bool().default(true) }, 2),
};

test("a profile, a secret and an answer may each be a row as SQL gives it", async () => {
  const row = { skin: null, isPaid: 1, clan: null, best: { score: null }, pets: [{ isFed: 0 }, { isFed: null }] };
  const seen = [];
  const game = defineGame({
    name: "rows",
    seats: { min: 1, max: 1 },
    state: {},
    profile: ROW,
    calls: { load: { answer: ROW } },
  });
  const rules = defineRules(game, {
    secret: ROW,
    join: (_world, ctx) => {
      seen.push(ctx.profile, structuredClone(ctx.secret));
      ctx.call("load");
    },
    answers: { load: (_world, answer) => void seen.push(answer) },
  });
  const hooks = { create: () => ({ secret: row }), join: () => ({ profile: row }), calls: { load: () => row } };
  const sim = simulate(rules, { backend: defineBackend(rules, hooks) });
  await sim.join();
  await sim.run(2000);
  const read = {
    skin: "blue",
    isPaid: true,
    clan: null,
    best: { score: 7 },
    pets: [{ isFed: false }, { isFed: true }],
  };
  expect(seen).toEqual([read, read, read]);
});

test("a saved name that an enum no longer has: the player is told the field, and the log has the value too", async () => {
  const sim = shop(shopRules("realtime", {}, { profile: ROW }), { join: () => ({ profile: { skin: "gold" } }) });
  await expect(sim.join()).rejects.toMatchObject({
    code: "busy",
    message: "The backend's join() returned a profile.skin that does not fit the game. The server's log says why.",
  });
  expect(sim.logs).toEqual([expect.stringContaining('profile.skin is "gold", not one of red, blue.')]);
});

const readProfile = (...args) => void Number(args.at(-1).profile.level);

test.each([
  ["step", { step: readProfile }, {}],
  ["answers.question", { answers: { question: readProfile } }, {}],
  ["control", {}, { control: readProfile }],
])("reading ctx.profile in %s is an error that says where it can be read", async (hook, changes, gameChanges) => {
  const join = (_world, ctx) => ctx.call("question", { topic: "cats" }, { seat: ctx.seat });
  const sim = shop(shopRules("realtime", { join, leave() {}, ...changes }, gameChanges));
  await sim.join().catch(() => {});
  await sim.run(2000);
  expect(sim.result.reason).toMatch(new RegExp(`in ${hook}\\(\\).*ctx.profile is only in join, leave and commands`));
});

test("the backend is not asked about a player whom the match would refuse, and slow hooks cannot overfill it", async () => {
  let asked = 0;
  const sim = shop(shopRules(), { join: () => (asked++, sim.wait(500)) });
  const joins = await Promise.allSettled(Array.from({ length: 6 }, () => sim.join()));
  expect(joins.flatMap(({ reason }) => reason?.code ?? [])).toEqual(["full", "full"]);
  await expect(sim.join()).rejects.toMatchObject({ code: "full" });
  expect(asked).toBe(6);
});

test.each(["realtime", "turns"])(
  "in %s mode, a player's next join waits for what their last visit earned",
  async (mode) => {
    const join = (_entrant, { env }) => ({ profile: { level: env.paid.reduce((sum, [, coins]) => sum + coins, 0) } });
    const sim = shop(shopRules(mode), { join });
    sim.env.before = () => sim.wait(3000);
    const ada = await sim.join({ player: "ada" });
    await act(sim, ada, "earn", 12);
    ada.match.leave();
    await sim.run(1);
    await act(sim, await sim.join({ player: "ada" }), "level");
    expect(sim.world.said).toEqual(["level 12"]);
  },
);

test.each(["realtime", "turns"])(
  "in %s mode, no client's bytes depend on a profile, a call or an answer",
  async (mode) => {
    async function bytesWith(level, coins, text) {
      const commands = {
        do(_world, _command, ctx) {
          ctx.call("reward", { coins }, { seat: ctx.seat });
          ctx.call("question", { topic: text });
        },
      };
      const hooks = { create: () => ({ secret: { words: [text] } }), join: () => ({ profile: { level } }) };
      const sim = shop(shopRules(mode, { commands }), hooks);
      sim.env.text = text;
      const { match, link } = await sim.join();
      const received = [];
      link.tap((bytes) => received.push([sim.now, ...bytes]));
      const watcher = await sim.watch();
      watcher.link.tap((bytes) => received.push([sim.now, ...bytes]));
      await act(sim, { match }, "go");
      await sim.join();
      await sim.run(3000);
      expect(sim.secret.last).toContain(text);
      return [received, link.bytesDown, watcher.link.bytesDown];
    }
    expect(await bytesWith(1, 2, "a")).toEqual(await bytesWith(99, 999_999, "very long"));
  },
);

test("what a game declares for its backend is not in its fingerprint", () => {
  const plain = { name: "plain", seats: { min: 1, max: 2 }, state: { x: t.bool() } };
  const declared = { profile: { a: t.bool() }, calls: { b: { send: { c: t.bool() } } }, signals: { d: {} } };
  expect(defineGame({ ...plain, ...declared }).fingerprint).toBe(defineGame(plain).fingerprint);
});

test("with no backend, a simulation seats everyone, and answers are null", async () => {
  const sim = host(shopRules());
  await act(sim, await sim.join(), "ask");
  await sim.run(500);
  expect([sim.secret.last, sim.logs]).toEqual(["null cats 0;", []]);
});

test.each([
  [
    () => shopRules("turns", {}, { calls: { reward: { coins: t.bool() } } }),
    "calls.reward.coins is not part of a call",
  ],
  [() => shopRules("turns", { answers: {} }), "answers.question is missing"],
  [() => shopRules("turns", { signals: { shout() {} } }), "signals.shout has a rule, but the game does not declare it"],
  [() => shopRules("turns", { async finish() {} }), "finish is async"],
  [() => defineBackend(shopRules(), { calls: { reward() {} } }), "backend.calls.question must be a function"],
  [() => defineBackend(shopRules(), { leave() {} }), "backend.leave is not a setting"],
  [() => simulate(shopRules(), { backends: [] }), "simulate takes one `backend`"],
  [() => defineBackend(shopRules().game, {}), "needs the result of defineRules"],
])("a mistake is refused at start-up: %#", (define, message) => {
  expect(define).toThrow(message);
});

test.each([
  [{ seat: 1 }, "Seat 1 is empty: its player may have left."],
  [0, "It got 0."],
  [{ seat: null }, 'It got {"seat":null}.'],
])("a call from step about %j ends the match, and the error names the cause", async (about, cause) => {
  const game = defineGame({ name: "typo", seats: { min: 1, max: 2 }, state: {}, calls: { pay: {} } });
  const sim = host(defineRules(game, { step: (_world, ctx) => ctx.call("pay", {}, about) }));
  await sim.join();
  await sim.run(200);
  expect(sim.result.outcome).toBe("error");
  expect(sim.result.reason).toContain("step()");
  expect(sim.result.reason).toContain(`ctx.call("pay") needs { seat } with a seat that is in ctx.roster. ${cause}`);
});

test("a misspelt signal is named", async () => {
  const sim = shop(shopRules());
  await expect(sim.until(sim.signal("anounce"))).rejects.toThrow('has no signal "anounce"');
});
