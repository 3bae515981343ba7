// Compiled, never run. Each `@ts-expect-error` is a mistake that must stay a type error.
import { type Entity, type View, type World, defineGame, defineRules, grid, playReplay, sealed, t } from "edgetick";
import { createClient } from "edgetick/client";
import { simulate } from "edgetick/testing";
import { is } from "./is.ts";

export const game = defineGame({
  name: "tag",
  seats: { min: 1, max: 8 },
  teams: ["red", "blue"],
  options: { rounds: t.int(1, 9).default(3) },
  state: {
    round: t.int(0, 99),
    phase: t.enum(["warm", "live"]),
    board: t.list({ mark: t.optional(t.seat()), tags: t.map(t.bool(), 4) }, 9),
    players: t.table(
      {
        x: t.fixed(0, 2048, 1 / 16),
        y: t.float(),
        ammo: t.int(0, 30).ownerOnly(),
        kit: { plan: t.string(9).teamOnly(), hat: t.bool() },
      },
      { predict: "owner" },
    ),
    coins: t.table({ x: t.int(0, 9), y: t.int(0, 9) }),
  },
  input: { move: t.stick(), fire: t.press() },
  commands: {
    say: { text: t.string(80), loud: t.bool().default(false) },
    pass: {},
    bid: sealed({ amount: t.int(0, 9) }),
  },
  events: { collision: { a: t.seat(), b: t.seat() }, whistle: {} },
  timers: { respawn: { seat: t.seat() } },
  control(world, input, ctx) {
    const me = world.players.of(ctx.seat);
    if (!me) return;
    me.x += input.move.x * 200 * ctx.dt;
    is<boolean>()(input.fire);
    is<number>()(me.owner);
    is<number>()(me.ammo);
    is<number>()(ctx.options.rounds);
    ctx.emit("whistle");
    // @ts-expect-error Predicted code cannot end a match.
    ctx.end();
  },
  move: {
    coins(coin, world) {
      is<number | null>()(coin.owner);
      world.coins.despawn(coin);
    },
  },
});

export const rules = defineRules(game, {
  secret: { deck: t.list(t.int(0, 51), 52) },
  join(world, ctx) {
    world.players.spawn({ x: 100, kit: { hat: true } }, { owner: ctx.seat });
    world.coins.spawn();
    is<"red" | "blue" | null>()(ctx.team);
    is<number[]>()(ctx.random.shuffle(ctx.secret.deck));
    // @ts-expect-error A table predicted by its owner needs one.
    world.players.spawn({ x: 1 });
    // @ts-expect-error There is no such field.
    world.coins.spawn({ z: 1 });
    // @ts-expect-error There is no such value.
    world.phase = "over";
  },
  step(world, ctx) {
    is<number | null>()(world.board[0]!.mark);
    is<Record<string, boolean>>()(world.board[0]!.tags);
    ctx.emit("collision", { a: 0, b: 1 }, { team: "red" });
    ctx.after(3, "respawn", { seat: 0 });
    ctx.collect("bid", { seconds: 5 });
    ctx.end({ winner: "blue" });
    // @ts-expect-error The payload is incomplete.
    ctx.emit("collision", { a: 0 });
    // @ts-expect-error That command is not sealed.
    ctx.collect("say", { seconds: 5 });
    // @ts-expect-error An id is read-only.
    world.players.of(0)!.id = 3;
    // @ts-expect-error The past is read-only.
    ctx.rewind(0).players.of(0)!.x = 3;
  },
  commands: {
    say(_world, { text, loud }, ctx) {
      is<boolean>()(loud);
      if (!text) return ctx.refuse("Say something.");
    },
    pass() {},
    bid(world, { revealed }) {
      world.round = revealed[0]?.command.amount ?? 0;
    },
  },
  timers: {
    respawn(_world, { seat }) {
      is<number>()(seat);
    },
  },
  interest: [
    grid({ cellSize: 256, around: "players" }),
    { coins: (coin, _world, viewer) => coin.x > 1 || viewer.team === "red" },
  ],
  bot: (world, ctx) => ({ move: { x: world.players.of(ctx.seat)?.x ?? 0, y: 0 }, fire: true }),
});

defineRules(game, {
  // @ts-expect-error Hooks are synchronous.
  async step() {},
  // @ts-expect-error There is no such table.
  interest: grid({ cellSize: 256, around: "people" }),
});

declare function serve(world: World<typeof game>): void;
defineRules(game, { start: serve, step: (_world, ctx) => ctx.end() });

// @ts-expect-error `key` is reserved.
t.table({ key: t.int(0, 9) });

export function helperTypes(
  world: World<typeof game>,
  player: Entity<typeof game, "players">,
  view: View<typeof rules>,
): void {
  world.players.give(player, 2);
  is<number>()(view.players.of(0)!.key);
}

export async function page(): Promise<void> {
  const match = await createClient("http://localhost:8787").create(game, { options: { rounds: 5 } });
  const me = match.view().players.of(match.seat)!;
  is<number | undefined>()(me.ammo);
  is<string | undefined>()(me.kit.plan);
  is<boolean>()(me.kit.hat);
  is<"warm" | "live">()(match.confirmed.phase);
  match.setInput({ move: { x: 1, y: 0 } });
  match.press("fire");
  await match.command("say", { text: "hi" });
  await match.command("pass");
  await match.command("bid", { amount: 3 });
  match.on("collision", ({ a }, { tick }) => is<number>()(a + tick));
  // @ts-expect-error A stick is a vector.
  match.setInput({ move: 1 });
  // @ts-expect-error A press goes through `press`.
  match.setInput({ fire: true });
  // @ts-expect-error That is not a press.
  match.press("move");
  // @ts-expect-error The text is required.
  await match.command("say");
  // @ts-expect-error There is no such event.
  match.on("goal", () => {});
  // @ts-expect-error A view is read-only.
  me.x = 3;
  // @ts-expect-error A client cannot spawn.
  match.view().coins.spawn();
}

export async function test(): Promise<void> {
  const sim = simulate(rules, { seed: 1, options: { rounds: 2 } });
  const ada = await sim.join({ team: "red" });
  is<number[]>()(sim.secret.deck);
  is<number>()(sim.world.players.of(ada.match.seat)!.ammo);
  is<number>()(playReplay(rules, sim.replay()).view().round);
  const versions = [rules, rules];
  is<number>()(playReplay(versions, await new Blob([sim.replay()]).arrayBuffer()).view().round);
  // @ts-expect-error There is no such team.
  await sim.join({ team: "green" });
}
