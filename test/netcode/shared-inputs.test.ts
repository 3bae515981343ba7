import { defineGame, defineRules, grid, t } from "edgetick";
import { simulate } from "edgetick/testing";
import { expect, test } from "vitest";

function pushers(gameChanges = {}, changes = {}) {
  const game = defineGame({
    name: "push",
    seats: { min: 1, max: 3 },
    shareInputs: true,
    state: { players: t.table({ x: t.fixed(0, 8000, 1 / 16), y: t.int(0, 1) }, { predict: "all" }) },
    input: { speed: t.int(0, 200), thought: t.int(0, 99), horn: t.bool() },
    events: { bump: {}, honk: {} },
    control(world, { speed, horn }, ctx) {
      const me = world.players.of(ctx.seat);
      if (me) me.x += speed * ctx.dt;
      if (horn && ctx.tick % 30 === 0) ctx.emit("honk");
    },
    physics(world, ctx) {
      const [a, b] = world.players;
      if (!b || b.x >= a.x + 40) return;
      b.x = a.x + 40;
      if (b.y++ === 0) ctx.emit("bump");
    },
    ...gameChanges,
  });
  const join = (world, ctx) => void world.players.spawn({ x: 100 + 100 * ctx.seat }, { owner: ctx.seat });
  return defineRules(game, { join, ...changes });
}

async function two(rules) {
  const sim = simulate(rules);
  const players = [await sim.join({ rttMs: 150 }), await sim.join({ rttMs: 150 })];
  await sim.run(2000);
  return { sim, ada: players[0], bo: players[1] };
}

const gapOn = ({ match }) => match.view().players.of(1).x - match.view().players.of(0).x;

test.each([undefined, "player"])("the one who is pushed is drawn in the present, on topology %s", async (topology) => {
  const { sim, ada, bo } = await two(pushers({}, { topology }));
  ada.match.setInput({ speed: 200 });
  await sim.run(2000);
  const { corrections } = bo.match.stats;
  await sim.run(1000);
  expect([gapOn(ada), gapOn(bo)]).toEqual([expect.closeTo(40, 0), expect.closeTo(40, 0)]);
  expect(bo.match.view().players.of(0).x).toBeGreaterThan(sim.world.players.of(0).x);
  expect(bo.match.stats.corrections).toBe(corrections);
});

test("an event from physics is predicted, one from another's control is not, and each fires once", async () => {
  const { sim, ada, bo } = await two(pushers());
  const heard = [];
  for (const name of ["bump", "honk"]) bo.match.on(name, (_, { predicted }) => heard.push([name, predicted]));
  ada.match.setInput({ speed: 100 });
  await sim.run(2000);
  ada.match.setInput({ horn: true });
  await sim.run(1000);
  ada.match.setInput({ horn: false });
  await sim.run(1000);
  expect(heard).toEqual([
    ["bump", true],
    ["honk", false],
  ]);
});

test("a client forgets the input of one who left while it was away", async () => {
  const ran = new Set();
  const { sim, ada, bo } = await two(pushers({ control: (_world, _input, ctx) => void ran.add(ctx.seat) }));
  bo.link.cut(1000);
  ada.match.leave();
  await sim.run(3000);
  ran.clear();
  await sim.run(500);
  expect([...ran]).toEqual([1]);
});

test.each([
  ["a player", true, "join", true],
  ["a spectator", true, "watch", false],
  ["a player of a game without shareInputs", false, "join", false],
])("whether another's input changes the bytes that %s gets", async (_, shareInputs, how, isShown) => {
  async function bytesWith(thought) {
    const sim = simulate(pushers({ shareInputs }));
    const [ada, other] = [await sim.join(), await sim[how]()];
    const seen = [];
    other.link.tap((bytes) => seen.push(...bytes));
    ada.match.setInput({ thought });
    await sim.run(1000);
    return seen.join();
  }
  expect((await bytesWith(11)) !== (await bytesWith(22))).toBe(isShown);
});

test("shareInputs is refused beside interest", () => {
  const interest = grid({ cellSize: 100, around: "players" });
  expect(() => pushers({}, { interest })).toThrow(/shareInputs cannot stand beside interest/);
});
